package api_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// hourly makes a periodic job whose last run starts some hours before end. Each test is written as
// NAME=RESULTS, with a letter for each run: . passed, F failed, R passed on retry, s skipped, - absent.
func hourly(job string, hoursAgo int, tests ...string) (builds []simulate.Build) {
	_, first, _ := strings.Cut(tests[0], "=")
	for i := range len(first) {
		started := end.Add(-time.Duration(hoursAgo+len(first)-1-i) * time.Hour)
		build := simulate.Build{Run: ci.Run{Job: job, Build: fmt.Sprint(i + 1), Kind: ci.Periodic, Repo: "example/orchard", Branch: "main",
			Commit: fmt.Sprintf("%040x", i+1), Started: started, Finished: started.Add(20 * time.Minute), Result: ci.Success}}
		for _, test := range tests {
			name, results, _ := strings.Cut(test, "=")
			attempt := ci.Attempt{Suite: "example.com/orchard/pkg/pick", Test: name, Status: ci.Passed, Duration: time.Duration(len(name)) * time.Second}
			failure := attempt
			failure.Status, failure.Text = ci.Failed, "pkg/pick/basket.go:12: the basket of "+name+" has a hole"
			switch results[i] {
			case 'F':
				attempt, build.Run.Result = failure, ci.Failure
			case 'R':
				build.Attempts = append(build.Attempts, failure)
			case 's':
				attempt.Status = ci.Skipped
			case '-':
				continue
			}
			build.Attempts = append(build.Attempts, attempt)
		}
		builds = append(builds, build)
	}
	return builds
}

func green(runs int) string { return strings.Repeat(".", runs) }

type noted struct{ notes []string }

func (n *noted) Note(_, sentence string)         { n.notes = append(n.notes, sentence) }
func (*noted) Unreadable(string, string)         {}
func (*noted) Progress(string, string, int, int) {}

// configure gives the project the keys of a config file, with files beside it as pairs of name and
// content, and returns the notes. The API's own store is never told.
func (c *client) configure(keys string, files ...string) []string {
	c.t.Helper()
	folder := c.t.TempDir()
	files = append(files, "flakeline.yaml", "projects: [{name: default, "+keys+"}]")
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(folder, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			c.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o600); err != nil {
			c.t.Fatal(err)
		}
	}
	path := filepath.Join(folder, "flakeline.yaml")
	conventions := storetest.Must(storetest.Must(config.Load(path)).Projects[0].ReadConventions(path))
	var observer noted
	runner := pipeline.Runner{Store: c.st, Observer: &observer}
	if err := runner.Adopt(c.t.Context(), pipeline.Project{Project: c.project, Conventions: conventions}); err != nil {
		c.t.Fatal(err)
	}
	storetest.Deliver(c.t, c.st, c.project)
	return observer.notes
}

// wantLines compares a line for each item.
func wantLines[T any](t *testing.T, items []T, line func(T) string, want ...string) {
	t.Helper()
	var got []string
	for _, item := range items {
		got = append(got, line(item))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func asItIs(line string) string { return line }

func orDash(text *string) string {
	if text == nil {
		return "-"
	}
	return *text
}
