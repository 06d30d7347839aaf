package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func stateLine(t api.Test) string {
	return fmt.Sprint(t.Name, " ", t.State, " ", t.Failures, "/", t.Runs)
}

func absent(runs int) string { return strings.Repeat("-", runs) }

// upload sends a report as hour n of the job "unit", and analyses it.
func (c *client) upload(n int, report string) {
	c.t.Helper()
	started := end.Add(time.Duration(n) * time.Hour).Format(time.RFC3339)
	call[api.Uploaded](c, http.MethodPost, fmt.Sprintf("uploads?job=unit&branch=main&build=%d&commit=%040x&started=%s", n, n, started), report)
	storetest.Deliver(c.t, c.st, c.project)
}

func TestAMendedHookPassesAndCausesNothing(t *testing.T) {
	c := newClient(t, hourly("unit", 0, "hook of Cart="+absent(6)+red(4)+absent(12), "adds="+green(6)+absent(4)+green(12), "pays="+green(22)))
	wantLines(t, all[api.Test](c, "tests?q=hook"), stateLine, "hook of Cart passing 4/22")
	wantEqual(t, len(storetest.Must(storetest.Query(c.st).Causes(t.Context(), c.project.ID, time.Time{}))), 0)
	wantEqual(t, len(storetest.Must(storetest.Query(c.st).Causes(t.Context(), c.project.ID, end.Add(-12*time.Hour)))), 1)
	wantEqual(t, get[api.Signal](c, "signal").Verdict, "go")
}

func TestQuietOutputPassesOnlyWhatItShows(t *testing.T) {
	const rule = "------------------------------\n"
	for tool, output := range map[string]struct{ red, other, own string }{
		"go test": {
			"--- FAIL: TestOpen (0.01s)\n    open_test.go:12: locked\nFAIL\nFAIL\texample.com/m/store\t0.%ds\nFAIL\n",
			"ok  \texample.com/m/web\t0.%ds\nok  \texample.com/m/store\t0.1s [no tests to run]\n", "ok  \texample.com/m/store\t0.%ds\n"},
		"gotestsum": {
			"✖  store (1ms)\n\n=== Failed\n=== FAIL: store TestOpen (0.01s)\n    open_test.go:12: locked\n\nDONE 3 tests, 1 failure in 0.%ds\n",
			"✓  web (1ms)\n✓  store (cached)\n\nDONE 3 tests in 0.%ds\n", "✓  store (1ms)\n\nDONE 3 tests in 0.%ds\n"},
		"Ginkgo under go test": {
			"Running Suite: Store Suite - /src\nWill run 2 of 2 specs\n•\n" + rule + "• [FAILED] [0.1 seconds]\nDisk [It] opens\n/a.go:1\n\n  [FAILED] locked\n" + rule +
				"\nRan 2 of 2 Specs in 1.000 seconds\nFAIL! -- 1 Passed | 1 Failed | 0 Pending | 0 Skipped\n--- FAIL: TestStore (1.00s)\nFAIL\nFAIL\texample.com/m/store\t1.%ds\n",
			"ok  \texample.com/m/web\t0.%ds\n", "ok  \texample.com/m/store\t0.%ds\n"},
		"pytest": {
			"=== test session starts ===\ntests/test_store.py .F\n=== short test summary info ===\nFAILED tests/test_store.py::TestDisk::test_open - locked\n=== 1 failed, 1 passed in 0.%ds ===\n",
			"=== test session starts ===\ntests/test_web.py ..\ntests/test_store.py ss\n=== 2 passed, 2 skipped in 0.%ds ===\n",
			"=== test session starts ===\ntests/test_store.py ..    [100%%]\n=== 2 passed in 0.%ds ===\n"},
	} {
		t.Run(tool, func(t *testing.T) {
			c, n := newClient(t, nil), 0
			for _, step := range []struct{ report, want string }{{output.red, "broken 3/3"}, {output.other, "broken 3/3"}, {output.own, "passing 3/6"}} {
				for range 3 {
					n++
					c.upload(n, fmt.Sprintf(step.report, n))
				}
				wantLines(t, all[api.Test](c, "tests?q=open"), func(t api.Test) string { return strings.TrimPrefix(stateLine(t), t.Name+" ") }, step.want)
			}
		})
	}
}

func TestQuietOutputThatLeavesOutMorePassesNoBrokenTest(t *testing.T) {
	pytest := func(marks, totals string) string {
		failed := strings.Repeat("=== short test summary info ===\nFAILED test_store.py::test_open - locked\n", strings.Count(marks, "F"))
		return "=== test session starts ===\ntest_store.py " + marks + "\n" + failed + "=== " + totals + " in 0.%ds ===\n"
	}
	const rule, suite = "------------------------------\n", "Running Suite: Store Suite - /src\n"
	const goRed = "✖  store (1ms)\n\n=== Failed\n=== FAIL: store TestOpen (0.01s)\n    open_test.go:12: locked\n\nDONE 3 tests, 1 failure in 0.%ds\n"
	const goGreen = "✓  store (1ms)\n\nDONE 3 tests in 0.%ds\n"
	for tool, output := range map[string]struct{ red, fewer, mended string }{
		"a skip":     {pytest("F.s", "1 failed, 1 passed, 1 skipped"), pytest("s.s", "1 passed, 2 skipped"), pytest("..s", "2 passed, 1 skipped")},
		"xfail":      {pytest("F.", "1 failed, 1 passed"), pytest("x.", "1 passed, 1 xfailed"), pytest("..\ntest_web.py s", "2 passed, 1 skipped")},
		"deselected": {pytest("F.", "1 failed, 1 passed, 4 deselected"), pytest(".", "1 passed, 5 deselected"), pytest("..", "2 passed, 4 deselected")},
		"gotestsum":  {goRed, "✓  store (1ms)\n\n=== Skipped\n=== SKIP: store TestOpen (0.00s)\n\nDONE 3 tests, 1 skipped in 0.%ds\n", goGreen},
		"no summary": {goRed, "✓  store (1ms)\n\nDONE 3 tests, 1 skipped in 0.%ds\n", goGreen},
		"Ginkgo": {
			suite + "Will run 2 of 3 specs\n•\n" + rule + "• [FAILED] [0.1 seconds]\nDisk [It] opens\n/a.go:1\n\n  [FAILED] locked\n" + rule +
				"\nRan 2 of 3 Specs in 1.%d seconds\nFAIL! -- 1 Passed | 1 Failed | 0 Pending | 1 Skipped\n",
			suite + "Will run 1 of 3 specs\n•SS\n\nRan 1 of 3 Specs in 1.%d seconds\nSUCCESS! -- 1 Passed | 0 Failed | 0 Pending | 2 Skipped\n",
			"[1700000000] Store Suite - 2/3 specs ••S SUCCESS! 1.%dms PASS\n"},
	} {
		t.Run(tool, func(t *testing.T) {
			c, n := newClient(t, nil), 0
			for _, step := range []struct {
				report string
				runs   int
				want   string
			}{{output.red, 3, "broken 3/3, 0"}, {output.fewer, 2, "broken 3/3, 0"}, {output.fewer, 6, "unknown 3/3, 0"}, {output.mended, 2, "passing 3/5, 2"}} {
				for range step.runs {
					n++
					c.upload(n, fmt.Sprintf(step.report, n))
				}
				grid := get[api.Grid](c, fmt.Sprintf("jobs/%d/grid?q=open", all[api.Job](c, "jobs")[0].ID))
				wantLines(t, all[api.Test](c, "tests?q=open"), func(t api.Test) string {
					return fmt.Sprint(strings.TrimPrefix(stateLine(t), t.Name+" "), ", ", strings.Count(grid.Rows[0].Results, string(query.Passed)))
				}, step.want)
			}
		})
	}
}

func TestWhenEveryTestFailsNothingPasses(t *testing.T) {
	for _, size := range []struct{ tests, reds int }{{10, 1}, {10, 4}, {2, 1}, {1, 2}} {
		var tests []string
		for i := range size.tests {
			tests = append(tests, fmt.Sprint("Test", i, "=", green(6), red(size.reds)))
		}
		c := newClient(t, hourly("unit", 0, tests...))
		wantLines(t, all[api.Test](c, "tests?state=passing"), stateLine)
		if got := get[api.Signal](c, "signal"); got.Verdict != "no-go" {
			t.Errorf("%+v: the signal is %s", size, got.Verdict)
		}
	}
}

func TestBrokenNowIsTheSameEverywhere(t *testing.T) {
	c := newClient(t, slices.Concat(
		hourly("hourly", 0, "TestFine="+green(120), "TestGone="+green(100)+red(10)+absent(10),
			"TestNightly="+strings.Repeat("."+absent(23), 2)+strings.Repeat("F"+absent(23), 3)),
		hourly("resting", 100, "TestFine="+green(10), "TestRests="+green(5)+red(5)),
		hourly("retired", 31*24, "TestFine="+green(10), "TestRetired="+green(5)+red(5))))
	want := []string{"TestNightly", "TestRests"}
	wantNames := func(where string, names []string) {
		t.Helper()
		if slices.Sort(names); !slices.Equal(names, want) {
			t.Errorf("%s has %q", where, names)
		}
	}
	for _, window := range []time.Duration{time.Hour, 48 * time.Hour, 14 * 24 * time.Hour, 90 * 24 * time.Hour} {
		from := "from=" + end.Add(-window).Format(time.RFC3339)
		var tests, troubles []string
		for _, test := range all[api.Test](c, "tests?state=broken&"+from) {
			tests = append(tests, test.Name)
		}
		for _, trouble := range get[api.List[api.Trouble]](c, "troubles?"+from).Items {
			if trouble.Kind == "broke" || trouble.Kind == "still_broken" {
				troubles = append(troubles, trouble.Test.Name)
			}
		}
		wantNames("tests?"+from, tests)
		wantNames("troubles?"+from, troubles)
		inJobs := 0
		for _, job := range all[api.Job](c, "jobs?"+from) {
			inJobs += job.Broken
		}
		wantEqual(t, inJobs, len(want))
	}
	var signal []string
	for _, job := range get[api.Signal](c, "signal").Jobs {
		for _, test := range job.Tests {
			signal = append(signal, test.Name)
		}
	}
	wantNames("the signal", signal)
	var filtered, inGrids []string
	for _, job := range all[api.Job](c, "jobs?from=2000-01-01T00:00:00Z") {
		for _, test := range all[api.Test](c, "tests?state=broken&job="+job.Name) {
			filtered = append(filtered, test.Name)
		}
		for _, row := range get[api.Grid](c, fmt.Sprintf("jobs/%d/grid", job.ID)).Rows {
			if row.State == ci.Broken {
				inGrids = append(inGrids, row.Name)
			}
		}
	}
	wantNames("tests?job=", filtered)
	wantNames("the grids", inGrids)
	wantLines(t, all[api.Test](c, "tests?job=retired"), stateLine, "TestFine passing 0/10", "TestRetired unknown 5/10")
	wantLines(t, all[api.Test](c, "tests?job=retired&state=broken&to="+end.Add(-30*24*time.Hour).Format(time.RFC3339)), stateLine, "TestRetired broken 5/10")
}

func TestADateInTheFutureHidesNothing(t *testing.T) {
	for _, job := range []string{"unit", "clock"} {
		c := newClient(t, hourly("unit", 0, "TestA="+green(5)+red(5), "TestB="+green(10)))
		const report = `<testsuite><testcase classname="pkg" name="TestC"/></testsuite>`
		path := "uploads?branch=main&build=11&started=2999-01-01T00:00:00Z&finished=2999-01-01T00:10:00Z&job=" + job
		if first := call[api.Uploaded](c, http.MethodPost, path, report); !first.Run.Started.Truncate(time.Second).Equal(end) {
			t.Errorf("in %s the run began at %s", job, first.Run.Started)
		}
		wantEqual(t, call[api.Uploaded](c, http.MethodPost, path, report).Changed, false)
		storetest.Deliver(t, c.st, c.project)
		wantLines(t, all[api.Test](c, "tests?q=TestA"), stateLine, "TestA broken 5/10")
		wantEqual(t, get[api.Signal](c, "signal").Verdict, "no-go")
	}
}

func TestWhatFailsInEveryRunIsNotQuarantined(t *testing.T) {
	c := newClient(t, hourly("unit", 0, "TestAlways="+strings.Repeat("R", 30), "TestOften="+strings.Repeat("RR.", 10)))
	wantLines(t, get[api.Quarantine](c, "quarantine").Qualify, func(e api.QuarantineEntry) string { return e.Name }, "TestOften")
}

func TestAFirstFailureIsNotPassingBeforeItIsJudged(t *testing.T) {
	c := newClient(t, nil)
	for _, build := range slices.Concat(hourly("unit", 0, "TestA=F", "TestB=."), pullsOf(hourly("pull", 0, "TestA=F"))) {
		storetest.Must(rundb.NewWriter(c.st, c.project.ID).Save(t.Context(), []*ci.Delivery{build.Delivery()}))
	}
	want := []string{"TestA unknown 1/1", "TestB passing 0/1", "TestA unknown 1/1"}
	wantLines(t, all[api.Test](c, "tests?q=Test"), stateLine, want...)
	storetest.Deliver(t, c.st, c.project)
	wantLines(t, all[api.Test](c, "tests?q=Test"), stateLine, want...)
}

func pullsOf(builds []simulate.Build) []simulate.Build {
	for i := range builds {
		builds[i].Run.Kind, builds[i].Run.Pulls = ci.Presubmit, []ci.Pull{{Number: 7, Head: "a"}}
	}
	return builds
}
