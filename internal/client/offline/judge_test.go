package offline

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

func TestClustersThatBreakTogetherAreAGroup(t *testing.T) {
	p := newProject()
	for n := range 20 {
		var attempts []ci.Attempt
		for test := range 12 {
			// The fifth breaks later than the first four.
			attempt := ci.Attempt{Suite: "shop", Test: fmt.Sprint("case", test), Status: ci.Passed}
			if test < 4 && n >= 8 || test == 4 && n >= 10 {
				attempt.Status, attempt.Text = ci.Failed, "Failed"
			}
			attempts = append(attempts, attempt)
		}
		run := ci.Run{Job: "unit", Build: fmt.Sprint(n), Kind: ci.Periodic, Started: time.Unix(int64(n)*3600, 0), Result: ci.Failure}
		p.add(&ci.Delivery{Run: run, Reports: []ci.Report{{Attempts: attempts}}})
	}
	p.place()
	for hours, runs := range map[time.Duration]int{24: 12, 5: 6} {
		_, clusters := p.Judge(hours * time.Hour)
		want := fmt.Sprintf("All 4 began in build 8 of unit, and failed together in %d of the %[1]d runs in which any of them failed.", runs)
		if at := slices.IndexFunc(clusters, func(c Cluster) bool { return c.Group != nil }); at < 0 || clusters[at].Group.Evidence() != want {
			t.Errorf("over %d hours the clusters are %+v", hours, clusters)
		}
	}
}

func TestOnlyAMainlineIsBroken(t *testing.T) {
	p := newProject()
	for n := range 12 {
		run := ci.Run{Job: "unit", Build: fmt.Sprint(n), Kind: ci.Postsubmit, Branch: []string{"main", "wip", "release-1.4"}[n%3], Commit: fmt.Sprint(n),
			Started: time.Unix(int64(n)*3600, 0), Result: ci.Success}
		attempt := ci.Attempt{Suite: "shop", Test: "pays", Status: ci.Passed}
		if run.Branch != "main" {
			run.Result, attempt.Status, attempt.Text = ci.Failure, ci.Failed, "TypeError: discount voucher lacks a currency rounding rule"
		}
		p.add(&ci.Delivery{Run: run, Reports: []ci.Report{{Attempts: []ci.Attempt{attempt}}}})
	}
	p.place()
	tests, _ := p.Judge(24 * time.Hour)
	var got string
	for _, test := range tests {
		got += fmt.Sprintf("%s %t %s; ", test.Branch, test.Presubmit, test.State)
	}
	if want := "main true unknown; release-1.4 false broken; "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNamesMakeTheSameTestsAsOnAServer(t *testing.T) {
	p := newProject()
	for n := range 8 {
		failed := func(test, file string) ci.Attempt {
			return ci.Attempt{Suite: "shop", Test: test, Status: ci.Failed, Text: "TypeError: no rounding rule", Origin: &ci.Origin{File: file}}
		}
		p.add(&ci.Delivery{
			Run: ci.Run{Job: "unit", Build: fmt.Sprint(n), Kind: ci.Postsubmit, Branch: "main", Commit: fmt.Sprint(n), Started: time.Unix(int64(n)*3600, 0), Result: ci.Failure},
			Reports: []ci.Report{
				{Attempts: []ci.Attempt{failed("pays", "a.js"), failed(fmt.Sprint("dials host:", 40000+n), "a.js")}},
				{Attempts: []ci.Attempt{{Suite: "shop", Test: "pays", Status: ci.Passed, Origin: &ci.Origin{File: "b.js"}}}}}})
	}
	p.groupNames()
	p.place()
	tests, _ := p.Judge(24 * time.Hour)
	var got string
	for _, test := range tests {
		got += fmt.Sprintf("%s %d/%d %s; ", test.Label(), test.Failures, test.Runs, test.State)
	}
	if want := "pays (in a.js) 8/8 broken; dials host:40007 8/8 broken; "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
