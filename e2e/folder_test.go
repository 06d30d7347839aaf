package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/demo/simulate"
)

const (
	green = `<testsuite><testcase classname="pkg" name="TestOpen"/></testsuite>`
	red   = `<testsuite><testcase classname="pkg" name="TestOpen"><failure>the lock file is stale</failure></testcase></testsuite>`
)

func TestAPlainFolderWithAnUnreadableFile(t *testing.T) {
	m, folder := newMachine(t), filepath.Join(t.TempDir(), "nightly")
	for name, content := range map[string]string{"run8/a.xml": green, "run9/a.xml": red, "run10/a.xml": red, "run11/a.xml": red, "run11/b.xml": green[:30]} {
		writeFile(t, filepath.Join(folder, name), content)
	}
	wantParts(t, m.run(3, "ingest", folder), "unreadable: "+filepath.Join(folder, "run11/b.xml"), "Stored 4 new runs", "since build run9")
	writeFile(t, filepath.Join(folder, "run11/b.xml"), green)
	wantParts(t, m.ingest(folder), "0 new runs and updated 1", "Flaky: 1 test")
}

func TestAnUnfinishedBuildIsCompletedLater(t *testing.T) {
	m, folder, builds := newMachine(t), t.TempDir(), breakage()[59:60]
	writeFile(t, filepath.Join(folder, "logs/ci-unit/1059/started.json"), `{"timestamp": 1700000000}`)
	m.ingest(folder)
	s := m.serve()
	if runs := get[api.List[api.Run]](s, "runs").Items; len(runs) != 1 || runs[0].Result != "unfinished" {
		t.Errorf("got %+v", runs)
	}
	if err := simulate.WriteBucket(folder, builds); err != nil {
		t.Fatal(err)
	}
	m.ingest(folder)
	if runs := get[api.List[api.Run]](s, "runs").Items; len(runs) != 1 || runs[0].Result != "failure" || runs[0].Failed != 1 {
		t.Errorf("got %+v", runs)
	}
}

func TestAConfigFileFeedsSeveralProjects(t *testing.T) {
	m, folder := newMachine(t), t.TempDir()
	writeFile(t, filepath.Join(folder, "a/report.xml"), green)
	writeFile(t, filepath.Join(folder, "b/report.xml"), red)
	writeFile(t, filepath.Join(folder, "flakeline.yaml"), "projects:\n- {name: one, sources: [a]}\n- {name: two, sources: [{location: b, job_name: nightly}]}")
	wantParts(t, m.ingest("--config", filepath.Join(folder, "flakeline.yaml")), "Project one", "1 passed, 0 failed", "Project two", "in nightly: failed 1 of 1 run")
}

func TestMistakesGetOneLineThatNamesThem(t *testing.T) {
	m, folder := newMachine(t), t.TempDir()
	writeFile(t, filepath.Join(folder, "config/bad.yaml"), "project: []")
	writeFile(t, filepath.Join(folder, "reports/a.xml"), green)
	for _, test := range []struct {
		status        int
		command, want string
	}{
		{2, "ingest", "give a source"},
		{2, "ingest DIR/missing", "missing: no such file"},
		{2, "ingest gs://", "gs://"},
		{2, "ingest github:orchard", "github:orchard"},
		{2, "ingest https://github.com/example/orchard", "github:example/orchard"},
		{2, "ingest --snice 3d DIR", "--snice"},
		{2, "ingest --since soon DIR", `"soon"`},
		{2, "ingest --bot on DIR", "--bot on"},
		{2, "ingest --bot live github:example/orchard", "--bot-repo"},
		{2, "ingest --job [ DIR", "["},
		{2, "ingest --project a/b DIR", "a/b"},
		{2, "ingest --github-url github.example DIR", "github.example"},
		{2, "ingest --config DIR/config/bad.yaml", `unknown key "project"`},
		{2, "ingest --config DIR/none.yaml", "none.yaml"},
		{1, "ingest DIR/config", "nothing to read"},
		{1, "ingest github:example/missing", "example/missing"},
		{1, "ingest --database-url postgres:///db?host=DIR DIR/reports", "cannot connect"},
		{2, "ingest --database-url localhost DIR/reports", "database URL is malformed"},
		{2, "server --listen 8080", "--listen 8080"},
		{2, "server --listen 127.0.0.1:80800", "--listen 127.0.0.1:80800"},
		{2, "server --demo DIR", "--demo"},
	} {
		words := strings.Fields(test.command)
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], "DIR", folder)
		}
		if output := m.run(test.status, words[0], words[1:]...); strings.Count(output, "\n") != 1 || !strings.Contains(output, test.want) {
			t.Errorf("%s printed %q, want one line with %q", test.command, output, test.want)
		}
	}
}

func TestServerAndIngestShareAPrivatePostgres(t *testing.T) {
	data, reports := filepath.Join(t.TempDir(), "data"), t.TempDir()
	m := machineWith(t, "FLAKELINE_DATA_DIR="+data)
	running := func() (found bool) {
		_ = filepath.WalkDir(data, func(path string, _ os.DirEntry, _ error) error {
			found = found || filepath.Base(path) == "postmaster.pid"
			return nil
		})
		return found
	}
	writeFile(t, filepath.Join(reports, "1/a.xml"), green)
	s := m.serve()
	m.ingest(reports)
	if runs := get[api.Summary](s, "summary").Runs; runs != 1 || !running() {
		t.Errorf("got %d runs, and running = %v", runs, running())
	}
	s.kill()
	eventually(t, "Postgres stops after its last user was killed", func() bool { return !running() })

	writeFile(t, filepath.Join(reports, "2/a.xml"), green)
	wantParts(t, m.ingest(reports), "Stored 1 new run", "It holds 2 runs")
	if running() {
		t.Error("Postgres outlived ingest")
	}
}

func TestTheDemoNeverContactsGitHubAndStartsAgain(t *testing.T) {
	m := newMachine(t)
	for range 2 {
		s := m.serve("--demo")
		wantParts(t, s.text(""), "Simulated project.", "admission webhook")
		if summary := get[api.Summary](s, "summary"); !summary.Simulated || summary.Issues != len(simulate.DemoIssues())+2 || summary.Runs != len(simulate.Demo(*summary.LastRun).Builds())+len(simulate.DemoReleaseBuilds(*summary.LastRun)) {
			t.Errorf("got %+v", summary)
		}
		s.stop()
	}
	if requests := m.github.Requests(); len(requests) > 0 {
		t.Errorf("the demo asked for %v", requests)
	}
	wantParts(t, m.run(2, "ingest", "--project", "demo", t.TempDir()), "simulated")
}
