package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/pgtest"
	"github.com/flakeline/flakeline/internal/simulate"
	"github.com/flakeline/flakeline/internal/store/storetest"
)

func (m *machine) admin(args ...string) string {
	m.t.Helper()
	return m.run(0, "flakeline-admin", args...)
}

// execute runs statements, and returns the number of rows of the last.
func execute(t testing.TB, database, statements string) int64 {
	t.Helper()
	conn := storetest.Must(pgx.Connect(t.Context(), database))
	defer conn.Close(t.Context())
	return storetest.Must(conn.Exec(t.Context(), statements)).RowsAffected()
}

func TestAfterADeletionAllIsAsIfTheRunsHadNeverBeen(t *testing.T) {
	builds := troubled(time.Now().Add(-time.Hour), 3)
	const leak = "the vault's password is swordfish, says the janitor"
	builds[0].Attempts[3] = ci.Attempt{Suite: "journal", Test: "TestRead", Status: ci.Failed, Text: leak}
	folder, database := bucketFolder(t, builds), pgtest.URL(t)
	m := machineWith(t, "FLAKELINE_DATABASE_URL="+database)
	m.ingest(folder)
	s := m.serve("--interval", "1s", folder)
	traces := func() int64 {
		return execute(t, database, `SELECT FROM signatures WHERE example LIKE '%janitor%' UNION ALL SELECT FROM tests WHERE name = 'TestOnlyIn2' UNION ALL SELECT FROM jobs WHERE name = 'ci-2'`)
	}
	wantSame(t, "the traces before", 3, traces())

	wantParts(t, m.admin("delete", "run", "ci-0", "1000"), "Deleted 1 run")
	wantParts(t, m.admin("delete", "job", "ci-2"), "30 runs")
	wantParts(t, m.run(1, "flakeline-admin", "delete", "job", "ci-2"), "has no job ci-2")
	firstBad := *get[api.List[api.Test]](s, "tests?state=broken&job=ci-1").Items[0].FirstBadBuild
	for _, run := range get[api.List[api.Run]](s, "runs?job=ci-1").Items {
		if run.Build == firstBad {
			status, _ := s.ask(http.MethodDelete, "api/v1/projects/default/runs/"+strconv.FormatInt(run.ID, 10), nil)
			wantSame(t, "the statuses", http.StatusOK, status)
		}
	}
	left := slices.DeleteFunc(slices.Clone(builds), func(b simulate.Build) bool {
		return b.Run.Job == "ci-2" || b.Run.Key() == "1000" && b.Run.Job == "ci-0" || b.Run.Build == firstBad && b.Run.Job == "ci-1"
	})
	wantParts(t, m.ingest(folder), "No new runs")
	s.settlesOn(undisturbed(t, left))
	wantSame(t, "the traces after", 0, traces())

	// The server's memory of the deleted cluster must not keep the same failure from getting a new one.
	s.ask(http.MethodPost, "api/v1/projects/default/uploads?job=again&build=1", strings.NewReader(string(simulate.JUnit(builds[0].Attempts[3:4]))))
	eventually(t, "it has a cluster", func() bool { return len(get[api.List[api.Cluster]](s, "clusters?job=again").Items) == 1 })

	s.stop()
	wantParts(t, m.run(2, "flakeline-admin", "delete", "project", "default"), "59 runs", "--yes")
	m.admin("delete", "project", "default", "--yes")
	execute(t, database, `DO $$ DECLARE name text; kept bigint; BEGIN
		FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename !~ '^(river|flakeline)_' LOOP
			EXECUTE format('SELECT count(*) FROM %I', name) INTO kept;
			ASSERT kept = 0, name || ' still has rows';
		END LOOP; END $$`)
}

func TestRetentionKeepsTrendsAndEvidence(t *testing.T) {
	builds := troubled(time.Now().Add(-time.Hour), 2)
	folder := bucketFolder(t, builds)
	m := newMachine(t)
	m.github.AddRepo(repo)
	m.github.AddIssue(repo, ci.Issue{Title: "TestOpen flakes", Body: "```\n--- FAIL: TestOpen\n    open_test.go:12: cannot lock the folder, which process 77 holds\n```"})
	m.ingest(folder, "github:"+repo)
	s := m.serve()
	job := strconv.Itoa(int(get[api.List[api.Job]](s, "jobs").Items[0].ID))
	// Later, the cured flake has not failed for 14 days, which only a window as long as this one still counts.
	lastWeek := "&to=" + time.Now().UTC().AddDate(0, 0, -9).Format(time.DateOnly) + "T23:59:59Z"
	ask := func() []string {
		var answers []string
		for _, route := range []string{"trend?" + allTime + lastWeek, "trend?cluster=1&" + allTime, "trend?cluster=2&" + allTime, "jobs/" + job + "/days?" + allTime} {
			answers = append(answers, s.text("api/v1/projects/default/"+route))
		}
		return answers
	}
	evidence := func() int { return get[api.List[api.Cluster]](s, "clusters?q=lock&"+allTime).Items[0].Failures }
	trends, failures := ask(), evidence()

	config := filepath.Join(t.TempDir(), "flakeline.yaml")
	writeFile(t, config, "projects:\n  - name: default\n    retention: 15d\n    sources: ["+folder+", 'github:"+repo+"']\n")
	wantParts(t, m.ingest("--config", config), "expired")
	if runs := get[api.Summary](s, "summary").Runs; runs < 30 || runs > 50 {
		t.Errorf("%d runs are left", runs)
	}
	wantParts(t, m.ingest("--config", config), "No new runs")
	m.admin("rebuild")
	wantSame(t, "the trends", trends, ask())
	wantSame(t, "the failures of the open issue", failures, evidence())
	wantSame(t, "the broken tests", 2, len(get[api.List[api.Test]](s, "tests?state=broken").Items))
}

// exactAnswers has ids and all.
func (s *server) exactAnswers() (answers []string) {
	for _, route := range []string{"summary", "runs", "tests", "clusters", "clusters/1", "failures", "attempts", "runs/30/failures", "trend", "troubles", "rules",
		"issues", "issues?q=checksum", "issues/" + repo + "/1", "issues/" + repo + "/2/duplicates", "bot/drafts"} {
		if !strings.Contains(route, "?") {
			route += "?" + allTime
		}
		answers = append(answers, s.text("api/v1/projects/default/"+route))
	}
	return answers
}

// livedIn has runs, issues and people's decisions.
func livedIn(m *machine, source string) *server {
	m.github.AddRepo(repo)
	for _, title := range []string{"TestClose fails", "A bad checksum in TestClose"} {
		m.github.AddIssue(repo, ci.Issue{Title: title, Body: "```\n--- FAIL: TestClose\n    close_test.go:31: the checksum of segment 4 does not match its header\n```"})
	}
	read := []string{"--since", "all", source, "github:" + repo}
	m.ingest(read...)
	s := m.serve()
	for _, edit := range [][3]string{{http.MethodPatch, "clusters/1", `{"title": "A title of our own"}`},
		{http.MethodPut, "rules/locks", `{"text": "cannot lock", "infrastructure": true}`}} {
		if status, body := s.ask(edit[0], "api/v1/projects/default/"+edit[1], strings.NewReader(edit[2]), "Content-Type", "application/json"); status != http.StatusOK {
			m.t.Fatal(status, body)
		}
	}
	s.stop()
	m.ingest(read...)
	return m.serve("--bot", "off")
}

func TestARebuildGivesTheSameAnswers(t *testing.T) {
	database := pgtest.URL(t)
	m := machineWith(t, "FLAKELINE_DATABASE_URL="+database)
	s := livedIn(m, bucketFolder(t, troubled(time.Now().Add(-time.Hour), 3)))
	want := s.exactAnswers()
	s.stop()
	execute(t, database, `
		DELETE FROM states; DELETE FROM history_tests; DELETE FROM issue_facts; DELETE FROM issue_links; DELETE FROM issue_search; DELETE FROM issue_duplicates;
		UPDATE attempts SET finding = 2, rule_id = NULL WHERE status = 2; UPDATE signatures SET leader = hash, reason = '';
		UPDATE clusters SET title = '', pattern = '' WHERE id IN (SELECT cluster_id FROM signatures)`)
	m.admin("rebuild")
	wantSame(t, "the answers", want, m.serve("--bot", "off").exactAnswers())
}

func TestABackupMovesThePrivatePostgresToAnotherServerAndBack(t *testing.T) {
	first, external, second := machineWith(t, "FLAKELINE_DATA_DIR="+t.TempDir()), newMachine(t), machineWith(t, "FLAKELINE_DATA_DIR="+t.TempDir())
	want := livedIn(first, bucketFolder(t, troubled(time.Now().Add(-time.Hour), 3))).exactAnswers()
	secret := string(storetest.Must(first.command("flakeline-admin", "token", "create", "--scope", "upload").Output()))
	file := filepath.Join(t.TempDir(), "backup.zip")
	wantParts(t, first.admin("backup", file), "1 project with 90 runs")
	wantParts(t, first.run(1, "flakeline-admin", "restore", file), "overwrites nothing")

	whole := storetest.Must(os.ReadFile(file))
	writeFile(t, file+".cut", string(whole[:len(whole)/2]))
	wantParts(t, external.run(1, "flakeline-admin", "restore", file+".cut"), "only a part")
	spoilt := slices.Clone(whole)
	spoilt[strings.Index(string(whole), "test_names.tsv")+40] ^= 0xff
	writeFile(t, file+".spoilt", string(spoilt))
	wantParts(t, external.run(1, "flakeline-admin", "restore", file+".spoilt"), "test_names.tsv")

	external.admin("restore", file)
	external.admin("backup", file)
	second.admin("restore", file)
	s := second.serve("--bot", "off")
	wantSame(t, "the answers", want, s.exactAnswers())
	status, body := s.ask(http.MethodPost, "api/v1/projects/default/uploads?job=new&build=1",
		strings.NewReader(`<testsuite><testcase name="TestNew"><failure>the oven is cold</failure></testcase></testsuite>`), "Authorization", "Bearer "+strings.TrimSpace(secret))
	if status != http.StatusOK {
		t.Errorf("an upload after the restore answered %d %s", status, body)
	}
}

func TestCheckNamesWhatCannotBeRead(t *testing.T) {
	m := newMachine(t)
	m.github.AddRepo(repo)
	config := filepath.Join(t.TempDir(), "flakeline.yaml")
	good := "projects:\n  - name: a\n    bot: {mode: live, repo: " + repo + "}\n    sources:\n      - " + bucketFolder(t, troubled(time.Now(), 2)[28:32]) + "\n      - github:" + repo + "\n"
	writeFile(t, config, good)
	wantParts(t, m.admin("check", "--config", config), "1 project", "the database: it answers", "2 jobs", "workflow runs can be read", "would write in "+repo+", as flakeline")
	writeFile(t, config, good+"      - github:example/missing\n      - "+t.TempDir()+"\n")
	wantParts(t, m.run(1, "flakeline-admin", "check", "--config", config), "FAIL  github:example/missing", "spelling", "2 checks failed")
	writeFile(t, config, good+"    retention: 2d\n")
	wantParts(t, m.run(2, "flakeline-admin", "check", "--config", config), "retention must be 14d or more")
	if writes := m.github.Writes(); len(writes) > 0 {
		t.Errorf("it wrote %v", writes)
	}
	wantParts(t, m.run(1, "flakeline-admin", "backup", "-"), "holds nothing")
}
