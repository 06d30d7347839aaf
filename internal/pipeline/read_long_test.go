package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestAMarkHoldsOnlyWhileEveryBuildIsRead(t *testing.T) {
	st, project := storetest.New(t)
	runner := &pipeline.Runner{Store: st, Observer: unobserved{}, Now: time.Now}
	long, namesake := pipeline.Source{Location: filepath.Join(t.TempDir(), "reports")}, pipeline.Source{Location: filepath.Join(t.TempDir(), "reports")}
	write := func(report string, first, last int) {
		for n := first; n <= last; n++ {
			sourcetest.Files{fmt.Sprintf("%d/a.xml", n): report}.Write(t, long.Location)
		}
	}
	want := func(what string, added, updated int, fails bool) {
		t.Helper()
		if got, err := runner.ReadSource(t.Context(), project, long, pipeline.Schedule{}); got.Read.New != added || got.Read.Updated != updated || (err != nil) != fails {
			t.Fatalf("%s: got %+v and %v", what, got, err)
		}
	}
	write(passingReport, 1, 700)
	want("at first", 700, 0, false)
	write(failingReport, 1, 1)
	want("before the sweep gets there", 0, 0, false)

	sourcetest.Files{"701/a.xml": failingReport}.Write(t, namesake.Location)
	storetest.Must(runner.ReadSource(t.Context(), project, namesake, pipeline.Schedule{}))
	write(passingReport, 701, 701)
	want("a build that is refused", 0, 0, true)
	want("a full look after it", 1, 0, true)
	if err := os.RemoveAll(namesake.Location); err != nil {
		t.Fatal(err)
	}
	want("once it can be read", 1, 0, false)
}

func TestARegroupingBringsNoDeletedRunBack(t *testing.T) {
	for _, test := range []struct {
		before, after, deleted string
		passed                 int
	}{{"runs", "shards", "1.xml", 3}, {"runs", "shards", "2", 3}, {"shards", "runs", "(all)", 1}} {
		st, project := storetest.New(t)
		runner, dir := &pipeline.Runner{Store: st, Observer: unobserved{}, Now: time.Now}, t.TempDir()
		read := func(layout string, passed int) {
			t.Helper()
			storetest.Must(runner.ReadSource(t.Context(), project, pipeline.Source{Location: dir, Options: source.Options{JobName: "unit", Layout: layout}}, pipeline.Schedule{}))
			if got := storetest.Must(storetest.Query(st).Summary(t.Context(), project.ID)).Passed; int(got) != passed {
				t.Errorf("%+v: %d passed as %s, want %d", test, got, layout, passed)
			}
		}
		sourcetest.Files{"1.xml": sourcetest.JUnit("a"), "2/a.xml": sourcetest.JUnit("b"), "3.xml": sourcetest.JUnit("c")}.Write(t, dir)
		read(test.before, 3)
		if err := rundb.DeleteRun(t.Context(), st, project.ID, storetest.Must(historydb.FindRun(t.Context(), st, project.ID, "unit", test.deleted))); err != nil {
			t.Fatal(err)
		}
		sourcetest.Files{"4.xml": sourcetest.JUnit("d")}.Write(t, dir)
		read(test.after, test.passed)
		read(test.after, test.passed)
	}
}
