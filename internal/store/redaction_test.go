package store_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/util/lists"
)

const refused = "db_test.go:4: login refused by the database server for this account of "

// buildOf has a fingerprint that, like a real one, holds none of its text.
func buildOf(n int, attempts ...string) *ci.Delivery {
	d := build(n, reportOf("r", attempts...))
	d.Fingerprint = fmt.Sprint(n)
	return d
}

func (r results) deleteBuild(n int) {
	r.t.Helper()
	id := storetest.Must(historydb.FindRun(r.t.Context(), r.st, r.project.ID, "unit", fmt.Sprint(n)))
	if err := rundb.DeleteRun(r.t.Context(), r.st, r.project.ID, id); err != nil {
		r.t.Fatal(err)
	}
}

func (r results) redraft() {
	r.t.Helper()
	runner := &pipeline.Runner{Store: r.st, Now: func() time.Time { return firstStart.Add(12 * time.Hour) }}
	if err := runner.Redraft(r.t.Context(), r.project, pipeline.BotSettings{}); err != nil {
		r.t.Fatal(err)
	}
}

func (r results) clusterIDs() (ids []int64) {
	for _, f := range storetest.Must(storetest.Query(r.st).Failures(r.t.Context(), r.scope(time.Time{}), 0, 1000)) {
		ids = append(ids, f.ClusterID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func TestADeletedRunLeavesNoText(t *testing.T) {
	// The first has a signature of its own. The second shares one, and is the example that the others are packed against.
	for name, texts := range map[string][2]string{
		"its own signature":  {refused + "Quillfeather", refused + "Marigold"},
		"a shared signature": {refused + "port 40404", refused + "port 50505"},
	} {
		t.Run(name, func(t *testing.T) {
			r, word := newResults(t), texts[0][strings.LastIndex(texts[0], " ")+1:]
			r.deliver(buildOf(1, "a: "+texts[0], "b"))
			for n := 2; n < 7; n++ {
				r.deliver(buildOf(n, "a: "+texts[1], "b"))
			}
			r.redraft()
			clusters := r.clusterIDs()
			wantEqual(t, r.clustersWith(word), clusters)
			wantEqual(t, len(storetest.Must(botdb.Drafts(t.Context(), r.st, r.project.ID))), 1)
			r.deleteBuild(1)
			wantEqual(t, storetest.Holding(t, r.st, strings.ToLower(word)+`\b`), nil)
			wantEqual(t, r.clustersWith(word), []int64{})
			wantEqual(t, r.failures(), slices.Repeat([]string{"a: " + texts[1]}, 5))
			r.deliver(buildOf(7, "a: "+refused+"Juniper", "b"), buildOf(8, "a: "+texts[0], "b"))
			wantEqual(t, r.clusterIDs(), clusters)
		})
	}
}

func TestADeletedRunLeavesNoName(t *testing.T) {
	for _, outcome := range []string{"", ": " + refused} {
		r := newResults(t)
		for n := range 10 {
			r.deliver(buildOf(n, fmt.Sprintf("reads /tmp/tmp%da8f3k2/cfg", n)+strings.Repeat(": "+refused, n%2), "b"))
		}
		last := buildOf(10, "reads /tmp/Quill6a8f3k2/cfg"+outcome, "b")
		last.Reports[0].Attempts[1].Origin = &ci.Origin{File: "quill/b_test.go"}
		r.deliver(last)
		r.redraft()
		wantEqual(t, storetest.Holding(t, r.st, "quill6"), []string{"bot_log", "drafts", "test_names", "tests"})
		wantEqual(t, len(r.find("quill").Tests), 1)
		r.deleteBuild(10)
		wantEqual(t, storetest.Holding(t, r.st, "quill"), nil)
		wantEqual(t, len(r.find("quill").Tests), 0)
		wantEqual(t, r.find("reads").Tests[0].Name, "reads /tmp/tmp9a8f3k2/cfg")
		// The name of an earlier run is no longer found either.
		r.deleteBuild(2)
		wantEqual(t, len(r.find("tmp2a8").Tests), 0)
	}
}

func TestANamedClusterOutlivesItsText(t *testing.T) {
	r := newResults(t)
	r.deliver(buildOf(1, "a: "+refused+"Quillfeather", "b"), buildOf(2, "a", "b"))
	clusters := r.clusterIDs()
	if err := clusterdb.RenameCluster(t.Context(), r.st, r.project.ID, clusters[0], "Logins"); err != nil {
		t.Fatal(err)
	}
	for _, n := range []int{3, 4} {
		storetest.Must(rundb.DeleteJob(t.Context(), r.st, r.project.ID, "unit"))
		wantEqual(t, storetest.Holding(t, r.st, "quillfeather"), nil)
		r.deliver(buildOf(n, "a: "+refused+"Quillfeather", "b"))
		wantEqual(t, r.clusterIDs(), clusters)
		wantEqual(t, storetest.Holding(t, r.st, "quillfeather"), []string{"clusters", "failures' texts", "signatures"})
	}
}

// secretBuild has two tests that differ only in a password, one of which fails.
func secretBuild(n int, job string) *ci.Delivery {
	d := buildOf(n, "connect[pg://app:Zq8one@db]: login as --password Zq8three was refused on try "+fmt.Sprint(n), "connect[pg://app:Zq8two@db]", "ping")
	d.Run.Job, d.Run.URL = job, "https://ci.example/b?token=Zq8four4"
	d.Run.Commit = "token=Zq8seven"
	return d
}

func TestNamesThatDifferInASecretStayTwo(t *testing.T) {
	r := newResults(t)
	other := r.sibling("other")
	for n := range 3 {
		r.deliver(secretBuild(n, "db password=Zq8five"), secretBuild(n, "db password=Zq8six"))
	}
	other.deliver(secretBuild(0, "db password=Zq8five"))
	tests := r.tests(time.Time{}, query.TestFilter{})
	wantEqual(t, len(slices.Compact(tests)), 6)
	wantEqual(t, slices.DeleteFunc(tests, func(line string) bool { return strings.Contains(line, "/3") }), []string{})
	wantEqual(t, storetest.Holding(t, r.st, "zq8"), nil)
	if name := "password=Zq8five"; r.st.StoredName(r.project.ID, name) == r.st.StoredName(other.project.ID, name) {
		t.Error("two projects share a mark")
	}
	run := storetest.Must(rundb.FindJob(t.Context(), r.st, r.project.ID, secretBuild(9, "db password=Zq8five").Run))
	failure := query.CheckedFailure{Attempt: secretBuild(9, "").Reports[0].Attempts[0]}
	checked := storetest.Must(storetest.Query(r.st).Check(t.Context(), r.project, query.CheckRequest{Run: run, Failures: []query.CheckedFailure{failure}}))
	if answer := string(storetest.Must(json.Marshal(checked))); checked[0].Blame != "already_broken" || strings.Contains(answer, "Zq8") {
		t.Error(answer)
	}
	wantEqual(t, storetest.Must(rundb.DeleteJob(t.Context(), r.st, r.project.ID, "db password=Zq8six")), 3)
}

func TestARestoreKeepsTheMarks(t *testing.T) {
	r := newResults(t)
	var backup bytes.Buffer
	storetest.Must(schema.Backup(t.Context(), r.st, &backup))
	// This database has been opened, and so has a key of its own.
	fresh := newResults(t)
	if err := fresh.st.DeleteProject(t.Context(), fresh.project); err != nil {
		t.Fatal(err)
	}
	if err := schema.Restore(t.Context(), fresh.st, storetest.Must(zip.NewReader(bytes.NewReader(backup.Bytes()), int64(backup.Len())))); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, fresh.st.StoredName(r.project.ID, "password=Zq8"), r.st.StoredName(r.project.ID, "password=Zq8"))
}

func TestFiltersTakeNamesAsCIWritesThem(t *testing.T) {
	const job, test, branch = "db password=Zq8five", "connect[pg://app:Zq8one@db]", "x/password=Zq8ref"
	r := newResults(t)
	wanted, other := secretBuild(1, job), buildOf(1, "connect[pg://app:Zq8two@db]: the disk is full", "ping")
	wanted.Run.Branch, other.Run.Job = branch, "db password=Zq8six"
	r.deliver(wanted, other)
	for narrowing, want := range map[query.Narrowing]string{
		{Jobs: query.Choice{With: job}}: "login", {Jobs: query.Choice{With: "lint, *password=Zq8five*"}}: "login", {Jobs: query.Choice{Without: job}}: "the",
		{Tests: query.Choice{With: test}}: "login", {Branches: query.Choice{With: branch}}: "login",
	} {
		scope := storetest.Must(storetest.Query(r.st).Narrow(t.Context(), r.scope(time.Time{}), narrowing))
		if got := storetest.Must(storetest.Query(r.st).Failures(t.Context(), scope, 0, 9)); len(got) != 1 || !strings.HasPrefix(got[0].Text, want) {
			t.Errorf("%v gives %v", narrowing, got)
		}
	}
	wantEqual(t, len(r.tests(time.Time{}, query.TestFilter{Query: test})), 1)
	find := r.find
	wantEqual(t, []int{len(find(test).Tests), len(find(job).Jobs), len(find("as --password Zq8three was").Clusters)}, []int{1, 1, 1})
	grid := storetest.Must(storetest.Query(r.st).Grid(t.Context(), r.scope(time.Time{}), find(job).Jobs[0], historydb.GridWindow{Query: test, Runs: 9, Rows: 9}))
	wantEqual(t, len(grid.Rows), 1)
}

// secretRules each match only the failure of secretBuild in the job "db password=Zq8five".
var secretRules = []curation.Condition{
	{Job: "db password=Zq8five"}, {Test: "*pg://app:Zq8one@*"}, {Text: `--password\s+Zq8three was refused`}, {Text: `--password \w+ was`},
}

func (r results) wantClaimed(rule curation.Condition) {
	r.t.Helper()
	r.deliver(secretBuild(1, "db password=Zq8five"), buildOf(1, "connect[pg://app:Zq8two@db]: the disk is full"))
	storetest.Must(clusterdb.ApplyRules(r.t.Context(), r.st, r.project.ID))
	stored := storetest.Must(clusterdb.Rules(r.t.Context(), r.st, r.project.ID))[0]
	wantEqual(r.t, storetest.Must(clusterdb.Claims(r.t.Context(), r.st, r.project.ID, stored.ClusterID)), []clusterdb.Claim{{Rule: "r", ClusterID: stored.ClusterID, Failures: 1}})
	wantEqual(r.t, stored.Condition, r.st.NamesOf(r.project.ID).Condition(rule))
	pattern := storetest.Must(clusterdb.GetCluster(r.t.Context(), r.st, r.project.ID, stored.ClusterID)).Pattern
	wantEqual(r.t, pattern[strings.Index(pattern, " ")+1:], stored.Text+stored.Test+stored.Job)
	wantEqual(r.t, storetest.Holding(r.t, r.st, "zq8"), nil)
}

func TestARuleLosesItsSecretsAndStillMatches(t *testing.T) {
	for _, rule := range secretRules {
		r := newResults(t)
		if err := clusterdb.PutRule(t.Context(), r.st, r.project.ID, curation.Rule{Name: "r", Condition: rule, Title: "Bad password=Zq8title"}, curation.NoConflict); err != nil {
			t.Fatal(err)
		}
		r.wantClaimed(rule)
	}
}

// upgrade runs statements that leave the database as a release before redaction would have, and then redacts it.
func (r results) upgrade(statements string, args ...any) {
	r.t.Helper()
	storetest.Must(r.st.Exec(r.t.Context(), statements, args...))
	storetest.Must(r.st.Exec(r.t.Context(), `UPDATE redaction SET steps = 0`))
	if err := schema.RedactStored(r.t.Context(), r.st); err != nil {
		r.t.Fatal(err)
	}
}

func TestAnUpgradeKeepsRulesMatching(t *testing.T) {
	for _, rule := range secretRules {
		r := newResults(t)
		r.upgrade(`
			WITH own AS (INSERT INTO clusters (project_id, title, pattern, generic) VALUES ($1, $5,
				concat('text: ' || nullif($2, ''), 'test: ' || nullif($3, ''), 'job: ' || nullif($4, '')), false) RETURNING id)
			INSERT INTO rules (project_id, name, text, test, job, title, named_cluster, cluster_id, issue_repo, issue_number, infrastructure)
			SELECT $1, 'r', $2, $3, $4, $5, 0, id, '', 0, true FROM own`, r.project.ID, rule.Text, rule.Test, rule.Job, "Bad password=Zq8title")
		r.upgrade(`SELECT 'a second pass changes nothing'`)
		r.wantClaimed(rule)
	}
}

func TestAnUpgradeRedactsCommits(t *testing.T) {
	r := newResults(t)
	for n := range 2 {
		d := buildOf(n, "a")
		d.Run.Kind, d.Run.Commit, d.Run.Pulls = ci.Presubmit, "token=Zq8base", []ci.Pull{{Number: 1, Head: "token=Zq8head"}}
		r.deliver(d)
	}
	r.upgrade(`UPDATE runs SET (commit, pull_heads, code) = ('token=Zq8base', '{token=Zq8head}', 'unit token=Zq8base token=Zq8head') WHERE build = '0'`)
	wantEqual(t, storetest.Holding(t, r.st, "zq8"), nil)
	wantEqual(t, storetest.Must(r.st.Exec(t.Context(), `SELECT DISTINCT commit, pull_heads, code FROM runs`)).RowsAffected(), 1)
}

func TestAnUpgradeDropsWhatWasReadFromAChangelogWithASecret(t *testing.T) {
	r := newResults(t)
	r.upgrade(`
		WITH repo AS (INSERT INTO repos (project_id, name) VALUES ($1, 'shop/cart') RETURNING id),
		     file AS (INSERT INTO changelogs (project_id, location, repo_id, version, text) SELECT $1, 'CHANGELOG.md', id, '', $2 FROM repo)
		INSERT INTO changes SELECT id, 0, '1.2.0', 'v1.2.0', 'other', '', 'password', 'Zq8entry was the default', '{3}', '{}', '{}', '{}', '' FROM repo`,
		r.project.ID, "# v1.2.0\n\n- password: Zq8entry was the default (#3)\n")
	wantEqual(t, storetest.Holding(t, r.st, "zq8"), nil)
}

func TestAnUpgradeErasesWhatEarlierDeletionsLeft(t *testing.T) {
	r := newResults(t)
	r.deliver(buildOf(1, "a: "+refused+"Quillfeather", "b"))
	r.deliver(buildOf(2, "a: "+refused+"Marigold", "b"))
	clusters := r.clusterIDs()
	r.upgrade(`
		WITH deleted AS (DELETE FROM runs WHERE build = '1' RETURNING *)
		INSERT INTO deleted_runs (project_id, ci_job, build, try, fingerprint, started) SELECT project_id, ci_job, build, try, fingerprint, started FROM deleted`)
	wantEqual(t, storetest.Holding(t, r.st, "quillfeather"), nil)
	wantEqual(t, r.failures(), []string{"a: " + refused + "Marigold"})
	wantEqual(t, r.clusterIDs(), clusters)
}

func TestAnUpgradeLearnsARulesSecretsFromItsFailures(t *testing.T) {
	r := newResults(t)
	if err := clusterdb.PutRule(t.Context(), r.st, r.project.ID, curation.Rule{Name: "r", Condition: curation.Condition{Job: "unit"}}, curation.NoConflict); err != nil {
		t.Fatal(err)
	}
	r.deliver(buildOf(1, "a: refused"))
	storetest.Must(clusterdb.ApplyRules(t.Context(), r.st, r.project.ID))
	r.upgrade(`
		WITH job AS (UPDATE jobs SET name = 'db password=Zq8five'), test AS (UPDATE tests SET name = 'connect[pg://app:Zq8one@db]'),
		     text AS (UPDATE signatures SET example = 'login as --password Zq8three was refused')
		UPDATE rules SET (text, test, job) = ('Zq8three was', 'connect*Zq8one*', '*Zq8five')`)
	wantEqual(t, storetest.Holding(t, r.st, "zq8"), nil)
	stored := func(name string) string { return r.st.StoredName(r.project.ID, name) }
	claim := clusterdb.Claimer(storetest.Must(clusterdb.Rules(t.Context(), r.st, r.project.ID)))
	for test, want := range map[string]string{"connect[pg://app:Zq8one@db]": "r", "connect[pg://app:Zq8two@db]": ""} {
		wantEqual(t, claim(curation.Failure{Job: stored("db password=Zq8five"), Test: stored(test), Text: "--password [REDACTED] was refused"}).Name, want)
	}
}

func (r results) find(text string) query.Found {
	return storetest.Must(storetest.Query(r.st).Find(r.t.Context(), r.project, text, 9))
}

func (r results) clustersWith(text string) []int64 {
	return lists.Map(r.find(text).Clusters, func(c query.FoundCluster) int64 { return c.ID })
}
