package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

const (
	passingReport = `<testsuite><testcase name="TestOpen"/></testsuite>`
	failingReport = `<testsuite><testcase name="TestOpen"><failure>the lock file is stale</failure></testcase></testsuite>`
)

func TestAFolderDoesNotOverwriteAnotherOfItsName(t *testing.T) {
	for _, test := range []struct {
		name           string
		second         sourcetest.Files
		moved, refused bool
		passed, failed int
	}{
		{name: "other results", second: sourcetest.Files{"1/a.xml": failingReport}, refused: true, passed: 1},
		{name: "other files", second: sourcetest.Files{"1/b.xml": failingReport}, refused: true, passed: 1},
		{name: "a copy that has grown", second: sourcetest.Files{"1/a.xml": passingReport, "1/b.xml": failingReport}, passed: 1, failed: 1},
		{name: "moved and rewritten", second: sourcetest.Files{"1/a.xml": failingReport}, moved: true, passed: 1, failed: 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			st, project := storetest.New(t)
			runner := &pipeline.Runner{Store: st, Observer: unobserved{}, Now: time.Now}
			first, second := filepath.Join(t.TempDir(), "reports"), filepath.Join(t.TempDir(), "reports")
			sourcetest.Files{"1/a.xml": passingReport}.Write(t, first)
			test.second.Write(t, second)
			storetest.Must(runner.ReadSource(t.Context(), project, pipeline.Source{Location: first}, pipeline.Schedule{}))
			if test.moved {
				if err := os.RemoveAll(first); err != nil {
					t.Fatal(err)
				}
			}
			_, err := runner.ReadSource(t.Context(), project, pipeline.Source{Location: second}, pipeline.Schedule{})
			if (err != nil) != test.refused || test.refused && !strings.Contains(err.Error(), "--job-name") {
				t.Errorf("got the error %v", err)
			}
			if got := storetest.Must(storetest.Query(st).Summary(t.Context(), project.ID)); int(got.Passed) != test.passed || int(got.Failed) != test.failed {
				t.Errorf("stored %d passed and %d failed, want %d and %d", got.Passed, got.Failed, test.passed, test.failed)
			}
		})
	}
}

// heardNotes passes on what a pass says.
type heardNotes struct {
	unobserved
	notes chan string
}

func (h heardNotes) Note(_, sentence string) { h.notes <- sentence }

func TestAPassSaysThatItWaitsForAnother(t *testing.T) {
	st, project := storetest.New(t)
	dir, heard, done := t.TempDir(), heardNotes{notes: make(chan string, 10)}, make(chan error, 1)
	sourcetest.Files{"1/a.xml": passingReport}.Write(t, dir)
	row := storetest.Must(sourcedb.EnsureSource(t.Context(), st, project.ID, dir, time.Time{}, time.Time{}))
	err := st.WithLock(t.Context(), fmt.Sprint("source ", row.ID), func() error {
		go func() {
			runner := &pipeline.Runner{Store: st, Observer: heard, Now: time.Now}
			_, err := runner.ReadSource(t.Context(), project, pipeline.Source{Location: dir}, pipeline.Schedule{})
			done <- err
		}()
		if note := <-heard.notes; !strings.Contains(note, "Waiting") {
			t.Errorf("it said %q", note)
		}
		return nil
	})
	if passed := <-done; err != nil || passed != nil {
		t.Fatal(err, passed)
	}
	if runs := storetest.Must(storetest.Query(st).Summary(t.Context(), project.ID)).Runs; runs != 1 {
		t.Errorf("stored %d runs after the wait, want 1", runs)
	}
}

func TestAPassTellsOfEachWarningOnce(t *testing.T) {
	st, project := storetest.New(t)
	dir, heard, files := t.TempDir(), heardNotes{notes: make(chan string, 100)}, sourcetest.Files{}
	for n := range 60 {
		files[fmt.Sprint(n, "/a.xml")] = sourcetest.JUnitAt(fmt.Sprint("day ", n/2), "a")
	}
	files.Write(t, dir)
	runner := &pipeline.Runner{Store: st, Observer: heard, Now: time.Now}
	storetest.Must(runner.ReadSource(t.Context(), project, pipeline.Source{Location: dir}, pipeline.Schedule{}))
	close(heard.notes)
	var notes string
	for note := range heard.notes {
		notes += note + "\n"
	}
	for part, want := range map[string]int{`warning: the timestamp "day 0" cannot be read`: 1, "warning: ": 20, "Further warnings": 1} {
		if got := strings.Count(notes, part); got != want {
			t.Errorf("%q is there %d times, want %d:\n%s", part, got, want, notes)
		}
	}
}
