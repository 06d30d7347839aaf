package storetest

import (
	"fmt"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// BareRun is a run of the job unit, with 120 tests from TestCase0 on. Those that fail only say "Failed".
func BareRun(build int, started time.Time, fails func(test int) bool) *ci.Delivery {
	run := ci.Run{Job: "unit", Build: fmt.Sprint(build), Kind: ci.Postsubmit, Repo: "o/code", Branch: "main", Commit: fmt.Sprintf("%040x", build+1),
		Started: started, Finished: started.Add(time.Second), Result: ci.Success}
	attempts := make([]ci.Attempt, 120)
	for test := range attempts {
		if attempts[test] = (ci.Attempt{Suite: "shop", Test: fmt.Sprint("TestCase", test), Status: ci.Passed}); fails(test) {
			run.Result, attempts[test].Status, attempts[test].Text = ci.Failure, ci.Failed, "Failed"
		}
	}
	return &ci.Delivery{Run: run, Reports: []ci.Report{{Path: "junit.xml", Attempts: attempts}}, Settled: true}
}

// TwoGroups is 30 hourly runs up to a time. Seven tests break in build 18, fifty others fail in build 5, and one flakes by itself.
func TwoGroups(end time.Time) (deliveries []*ci.Delivery) {
	for build := range 30 {
		deliveries = append(deliveries, BareRun(build, end.Add(time.Duration(build-29)*time.Hour), func(test int) bool {
			return test < 7 && build >= 18 || test >= 50 && test < 100 && build == 5 || test == 110 && build%6 == 2
		}))
	}
	return deliveries
}
