package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

var keepSecrets = flag.Bool("keep-secrets", false, "make testdata/secrets.zip anew, with the commands of -release-binaries")

// Every made-up secret begins with Zq8.
const secretJob = "db password=Zq8job"

func secretReport(n int) string {
	return fmt.Sprintf(`<testsuites><testsuite name="db token=Zq8outer1" timestamp="2025-03-01T0%[1]d:00:00Z">
		<testcase classname="db api_key=Zq8suite" name="connect[postgres://app:Zq8one@db/app]" file="password=Zq8file/db.py">
			<failure>mysql --password Zq8text%[1]d was refused by the database server on try %[1]d</failure></testcase>
		<testcase classname="db api_key=Zq8suite" name="connect[postgres://app:Zq8two@db/app]"/>
		<testcase classname="db" name="ping"/><testcase classname="db" name="migrate"/>
		</testsuite><testsuite name="empty secret=Zq8empty" timestamp="password=Zq8time"/></testsuites>`, n)
}

func (s *server) uploadSecrets(n int) {
	query := url.Values{"job": {secretJob}, "build": {fmt.Sprint(n)}, "repo": {repo}, "branch": {"main"}, "commit": {fmt.Sprint("c", n)},
		"started": {fmt.Sprintf("2025-03-01T0%d:00:00Z", n)}, "url": {"https://ci.example/b?token=Zq8address"},
		"shard": {"password=Zq8shard"}, "leg": {"password=Zq8leg"}, "name": {"password=Zq8path.xml"}}
	s.must(http.MethodPost, "api/v1/projects/default/uploads?"+query.Encode(), secretReport(n))
}

// plantSecrets sends some through each way in.
func plantSecrets(m *machine) {
	dir := m.t.TempDir()
	folder, issues, changelog := filepath.Join(dir, "password=Zq8folder"), filepath.Join(dir, "issues.jsonl"), filepath.Join(dir, "CHANGELOG.md")
	writeFile(m.t, filepath.Join(folder, "password=Zq8build", "password=Zq8report.xml"), secretReport(1))
	writeFile(m.t, filepath.Join(folder, "2", "junit.xml"), `<testsuite><testcase name="a"/><password=Zq8damage`)
	writeFile(m.t, issues, `{"number": 90, "title": "Imported password=Zq8title", "body": "curl -u bob:Zq8import x", "state": "open", "labels": ["token=Zq8label"]}`)
	writeFile(m.t, changelog, "# Changelog\n\n## v1.0.0\n\n- Stop logging password=Zq8entry (#2)\n")
	m.github.AddRepo(repo)
	issue := m.github.AddIssue(repo, ci.Issue{Title: "connect fails with password=Zq8issue", Body: "### Which tests are failing?\n\nconnect[postgres://app:Zq8one@db/app]\n\n" +
		"```\nmysql --password Zq8body was refused by the database server on try 1\n```"})
	m.github.AddComment(repo, issue.Number, "bob", "Cookie: sessionid=Zq8comment")
	m.github.AddIssue(repo, ci.Issue{PullRequest: true, Title: "Change password=Zq8pull", Body: "```release-note\nUse DB_PASS=Zq8note1\n```"})
	m.github.SetMilestone(repo, ci.Milestone{Number: 1, Title: "v1", Description: "password=Zq8milestone"})
	m.github.PublishRelease(repo, ci.Release{Tag: "v0.9.0", Name: "password=Zq8name", Body: "- Drop password=Zq8release (#2)"})
	m.github.AddRun(repo, githubtest.WorkflowRun{Workflow: "CI", RunName: "Deploy token=Zq8runname", Event: "push", Branch: "fix/password=Zq8branch", Commit: "c9",
		Created: time.Now().Add(-time.Hour), Jobs: []githubtest.Job{{Name: "e2e (password=Zq8matrix)", Conclusion: "failure",
			Log: actionsLog("fatal: cannot run sshpass -p Zq8log ssh host\n", true)}}})
	s := m.serve("--bot", "off")
	for n := 1; n < 6; n++ {
		s.uploadSecrets(n)
	}
	s.stop()
	m.command("ingest", "--since", "all", "--repo", repo, folder, "github:"+repo, issues, changelog).Run() //nolint:errcheck // The damaged report fails it.
	m.admin("rebuild")
}

func wantNoSecret(t *testing.T, database string, tables ...string) {
	t.Helper()
	st := storetest.Must(store.Connect(t.Context(), database))
	defer st.Close()
	wantSame(t, "the tables with a secret", nil, storetest.Holding(t, st, "zq8"))
	wantParts(t, strings.Join(storetest.Holding(t, st, "redacted"), " "), tables...)
}

var tablesWithMarks = []string{"tests", "test_names", "jobs", "job_claims", "runs", "reports", "signatures", "clusters", "sources", "workflow_runs",
	"issues", "comments", "milestones", "github_releases", "changelogs", "failures' texts"}

func TestNoSecretIsStored(t *testing.T) {
	database := pgtest.URL(t)
	plantSecrets(machineWith(t, "FLAKELINE_DATABASE_URL="+database))
	wantNoSecret(t, database, append(tablesWithMarks, "issue_search", "changes")...)
}

func TestAnUpgradeRedactsWhatIsStored(t *testing.T) {
	const backup = "testdata/secrets.zip"
	if today := binaries; *keepSecrets {
		binaries = cmp.Or(*releaseBinaries, today)
		m := newMachine(t)
		// That release makes no owner's token.
		writeFile(t, filepath.Join(m.dataDir(), "owner-token"), token)
		m.env = append(m.env, "FLAKELINE_TOKEN="+token)
		plantSecrets(m)
		m.admin("backup", backup)
		binaries = today
	}
	database := pgtest.URL(t)
	m := machineWith(t, "FLAKELINE_DATABASE_URL="+database)
	m.admin("restore", backup)
	wantNoSecret(t, database, tablesWithMarks...)
	// As if it had been cut short.
	execute(t, database, `UPDATE redaction SET steps = 0`)
	m.admin("rebuild")
	wantNoSecret(t, database, "issue_search", "changes")

	s := m.serve("--bot", "off")
	s.uploadSecrets(6)
	ofJob := "?job=" + url.QueryEscape(secretJob) + "&" + allTime
	eventually(t, "each test goes on in its history, and each failure is in one cluster", func() bool {
		tests := get[struct{ Items []struct{ Runs int } }](s, "tests"+ofJob).Items
		clusters := get[struct{ Items []struct{ ID, Failures int } }](s, "clusters"+ofJob).Items
		return fmt.Sprint(tests, clusters) == "[{6} {6} {6} {6}] [{1 6}]"
	})
	wantNoSecret(t, database)
}
