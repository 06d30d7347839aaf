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
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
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
	wantSame(t, "the entries of the deletion", 1, execute(t, database, `DELETE FROM audit WHERE action = 'delete_project'`))
	execute(t, database, `DO $$ DECLARE name text; kept bigint; BEGIN
		FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename !~ '^(river_|flakeline_|redaction$)' LOOP
			EXECUTE format('SELECT count(*) FROM %I', name) INTO kept;
			ASSERT kept = 0, name || ' still has rows';
		END LOOP; END $$`)
}

func TestAFolderThatIsWrittenAnewBringsANewRun(t *testing.T) {
	m, folder := newMachine(t), t.TempDir()
	report := filepath.Join(folder, "nightly/junit.xml")
	write := func(day string) {
		writeFile(t, report, `<testsuite timestamp="2025-03-`+day+`T10:00:00Z"><testcase name="TestPress"/></testsuite>`)
	}
	write("10")
	m.ingest("--job-name", "press", folder)
	m.admin("delete", "job", "press")
	wantParts(t, m.ingest("--job-name", "press", folder), "No new runs")
	write("11")
	wantParts(t, m.ingest("--job-name", "press", folder), "Stored 1 new run")
	m.admin("delete", "source", folder)
	wantSame(t, "the sources", 0, len(get[api.List[api.Source]](m.serve(), "sources").Items))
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
	expired := builds[slices.IndexFunc(builds, func(b simulate.Build) bool { return b.Run.Build == "1012" && b.Run.Result == ci.Success })]
	path, report := uploadOf(expired)
	status, _ := s.ask(http.MethodPost, path, strings.NewReader(string(report)))
	wantSame(t, "the answers to an expired run", http.StatusConflict, status)
	m.admin("rebuild")
	wantSame(t, "the trends", trends, ask())
	wantSame(t, "the failures of the open issue", failures, evidence())
	wantSame(t, "the broken tests", 2, len(get[api.List[api.Test]](s, "tests?state=broken").Items))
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

func TestCheckReadsFilesAndTriesTheDataFolder(t *testing.T) {
	data, dir := filepath.Join(t.TempDir(), "data"), t.TempDir()
	m, issues, changelog := machineWith(t, "FLAKELINE_DATA_DIR="+data), filepath.Join(dir, "issues.csv"), filepath.Join(dir, "CHANGELOG.md")
	writeFile(t, issues, "number,title\n1,The press jams\n")
	writeFile(t, changelog, "## v1.2.0\n\n- Fixed the press. (#2)\n")
	wantParts(t, m.admin("check", "--repo", repo, issues, changelog), "1 issue.", "1 change in 1 release", "no database yet")
	if _, err := os.Stat(data); err == nil {
		t.Error("it made the data folder")
	}
	wantParts(t, m.run(1, "flakeline-admin", "check", issues, changelog), "whose issues", "whose changelog", "2 checks failed")
	wantParts(t, m.run(1, "flakeline-admin", "check", "--data-dir", filepath.Join(issues, "data")), "FAIL  the data folder", "a file is in the way")

	m.ingest("--repo", repo, issues)
	writeFile(t, issues, "number,title\n1,The press jams\nnone,The press leaks\n")
	wantParts(t, m.run(1, "flakeline-admin", "check", "--repo", repo, issues), "answers", "line 3", "1 unreadable part", "1 check failed")
}

func TestADeletionRedrafts(t *testing.T) {
	m := newMachine(t)
	m.ingest(bucketFolder(t, troubled(time.Now().Add(-time.Hour), 2)))
	// With its bot off, the server only shows what the command has left.
	s := m.serve("--bot", "off")
	drafts := func() string { return s.text("api/v1/projects/default/bot/drafts") }
	wantParts(t, drafts(), "ci-0", "ci-1")
	m.admin("delete", "job", "ci-1")
	if left := drafts(); !strings.Contains(left, "ci-0") || strings.Contains(left, "ci-1") {
		t.Errorf("the drafts are %s", left)
	}
}

func TestTheMarkOfALongFolder(t *testing.T) {
	database, folder, backup := pgtest.URL(t), t.TempDir(), filepath.Join(t.TempDir(), "backup.zip")
	write := func(run int, tests ...string) {
		writeFile(t, filepath.Join(folder, strconv.Itoa(run), "junit.xml"), sourcetest.JUnit(tests...))
	}
	for run := range 600 {
		write(run, "TestPress")
	}
	first, m := newMachine(t), machineWith(t, "FLAKELINE_DATABASE_URL="+database)
	first.ingest(folder)
	first.admin("backup", backup)
	m.admin("restore", backup)
	m.admin("rebuild")
	write(0, "TestPress", "TestCrate")
	wantParts(t, m.ingest(folder), "No new runs", "--recheck")
	wantParts(t, m.ingest("--recheck", folder), "Stored 1 new run")
	m.admin("delete", "source", folder)
	wantSame(t, "the marks", 0, execute(t, database, `SELECT FROM source_marks`))
}
