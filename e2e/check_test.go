package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestCheckPassesOnlyExcusedFailures(t *testing.T) {
	m, folder := newMachine(t), t.TempDir()
	if err := simulate.WriteBucket(filepath.Join(folder, "bucket"), breakage()[:60]); err != nil {
		t.Fatal(err)
	}
	m.ingest(filepath.Join(folder, "bucket"))
	// The token guards writes, and a check is none.
	s := m.serve("--token", "secret")
	summary := filepath.Join(folder, "summary.md")
	m.env = append(m.env, "FLAKELINE_SERVER="+s.url, "GITHUB_STEP_SUMMARY="+summary)
	report := func(name string, attempts ...ci.Attempt) string {
		path := filepath.Join(folder, name)
		writeFile(t, path, string(simulate.JUnit(attempts)))
		return path
	}
	failure := func(test, text string) ci.Attempt {
		return ci.Attempt{Suite: "journal", Test: test, Status: ci.Failed, Text: text}
	}
	known := report("known.xml", failure("TestClose", "close_test.go:35: the segment's checksum does not match its header"))
	own := report("own.xml", failure("TestClose", "close_test.go:31: the file is still open after Close"), failure("Test|<b>", "exit status 1"))
	retried := report("retried.xml", failure("TestOpen", "the port is taken"), ci.Attempt{Suite: "journal", Test: "TestOpen", Status: ci.Passed})
	corrupt := filepath.Join(folder, "corrupt.xml")
	writeFile(t, corrupt, green[:30])

	wantParts(t, m.run(0, "flakeline", "check", "--pull", "7", known, retried), "already broken: journal TestClose", "build 1059 of ci-unit", s.url+"p/default/runs/", "passed on retry")
	wantParts(t, m.run(1, "flakeline", "check", "--pull", "7", known, own), "new: journal TestClose", "Not excused: 2 of 3 failures")
	wantParts(t, string(storetest.Must(os.ReadFile(summary))), "| already broken | journal TestClose |", `Test\|\<b\>`)
	wantParts(t, m.run(1, "flakeline", "check", known, corrupt), "corrupt.xml", "cut off")
	wantParts(t, m.run(1, "flakeline", "check", known, filepath.Join(folder, "missing.xml")), "missing.xml")
	wantParts(t, m.run(1, "flakeline", "check", report("empty.xml")), "no test ran")

	wantParts(t, m.run(1, "flakeline", "check", "--job", "ci-unit", "--build", "1055"), "new: journal TestClose")
	wantParts(t, m.run(0, "flakeline", "check", "--job", "ci-unit", "--build", "1058"), "already broken")
	wantParts(t, m.run(0, "flakeline", "check", "--job", "ci-unit", "--build", "1001"), "Nothing failed")
	wantParts(t, m.run(1, "flakeline", "check", "--job", "ci-unit", "--build", "9"), "no build 9")
	if runs := get[api.Summary](s, "summary").Runs; runs != 60 {
		t.Errorf("checks left %d runs", runs)
	}

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) }))
	defer other.Close()
	m.run(1, "flakeline", "check", "--server", other.URL, known)
}
