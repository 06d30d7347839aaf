// Package verdict judges CI history: which tests are flaky or broken and since when, and whose
// fault a failure is.
package verdict

import (
	"maps"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Version is raised whenever Judge gives another answer for some history, so that stored states
// are made again.
const Version = 5

// History is the runs of one job on one branch, oldest first.
type History struct {
	// Presubmit means that its runs test changes: pull requests, batches, and branches that are no mainline.
	Presubmit bool
	// Tests describes those that fail somewhere in it, and the troubled ones.
	Tests map[int32]Test
	Runs  []Run
	// Context is how many of the runs come before a cut (see Cuts), and have their states already.
	Context int
	// Earlier holds those states, beginning with the one that held at the first run. In their onsets,
	// a number below NoRun stands for a run before that, and may come back in the judgement.
	Earlier map[int32][]Change
	// AllTestsOf returns the sorted tests that a run executed. It is nil if Ran holds them all.
	AllTestsOf func(run int) []int32
	// Describe looks up any of those, which is seldom needed. If it is nil they have no names.
	Describe func(ids []int32) map[int32]Test
}

// Troubled returns the tests that were not passing at the cut, in no order.
func (h History) Troubled() (tests []int32) {
	for test := range h.Earlier {
		if h.isTroubled(test) {
			tests = append(tests, test)
		}
	}
	return tests
}

func (h History) isTroubled(test int32) bool {
	earlier := h.Earlier[test]
	return len(earlier) > 0 && earlier[len(earlier)-1].State != ci.Passing
}

// Test is what judging needs of a test.
type Test struct {
	Suite, Name string
	// File is its source file, if a report has told. Origin tells it from other tests of the same name, if there are any.
	File, Origin string
	// JobLevel marks the stand-in of builds that failed outside their tests, and Setup a hook.
	JobLevel, Setup bool
}

// IsStep reports whether it is a step of the CI job, which its runner reports as if it were a test.
func (t Test) IsStep() bool { return !t.JobLevel && ci.IsStep(t.Suite, t.Name) }

// Label is its name, with what tells it from other tests of that name.
func (t Test) Label() string {
	if t.Origin == "" {
		return t.Name
	}
	return t.Name + " (in " + t.Origin + ")"
}

// Coverage says what a run shows of the tests that it does not name.
type Coverage struct {
	Result ci.Result
	// JobFailure means that it failed outside its tests.
	JobFailure bool
	// PassesUnlisted means that its reports name little but failures.
	PassesUnlisted bool
	// Shown are the suites whose tests then passed unless they are named.
	Shown ci.Suites
}

func (c Coverage) listsPasses() bool { return !c.PassesUnlisted || c.Shown.Has(ci.ListedSuites) }

// Implies reports whether the run executed a test, even if no report names it.
func (c Coverage) Implies(test Test) bool {
	switch {
	case !c.Result.Conclusive():
		return false
	case test.JobLevel:
		return true
	case c.JobFailure:
		return false
	case test.Setup && c.listsPasses():
		return true
	}
	// pytest names a module that it could not collect as a test.
	return c.PassesUnlisted && (c.Shown.Cover(test.Suite) || test.Setup && c.Shown.Cover(test.Name))
}

// IsClean reports whether the run passed the cases in Judgement.OnlyFailing that it does not name.
func (c Coverage) IsClean() bool { return c.Result == ci.Success && c.listsPasses() }

// Run is what judging needs of a run.
type Run struct {
	Coverage
	Started time.Time
	// Size is how many tests it executed. Ran and Skipped are sorted, and hold at least those of
	// their tests that are in History.Tests.
	Size         int
	Ran, Skipped []int32
	// Inferred means that its tests are another run's, Unreadable that one of its files is, and Replayed that a cache gave some of its results.
	Periodic, Inferred, Unreadable, Replayed bool
	// Failures are the failed attempts.
	Failures []Failure
	// Change is what it tested, in a presubmit history.
	Change ci.Change
	// Code is equal for runs that are known to have tested the same code in the same surroundings.
	Code string
	// Kept means that the runs around it have expired. It was picked for its result, so it is evidence
	// only about the tests in OnsetOf, whose last good or first bad run it is.
	Kept    bool
	OnsetOf []int32
}

func (r *Run) speaksOf(test int32) bool { return !r.Kept || slices.Contains(r.OnsetOf, test) }

// Failure is a failed attempt.
type Failure struct {
	Test int32
	// Flaked means that the test also passed in this run, in every leg in which it failed.
	Flaked bool
	// CutOff means that it was interrupted.
	CutOff  bool
	Cluster int64
	Generic bool
	// Infrastructure means that a person's rule marks it as such.
	Infrastructure bool
}

// NoRun stands where an index into History.Runs has nothing to point at.
const NoRun = -1

// Change is a test's state as it became known at a run. Its numbers index History.Runs.
type Change struct {
	At    int
	State ci.State
	// LastGood and FirstBad are the onset of a broken or flaky state.
	LastGood, FirstBad int
}

// Result names a test in a run, by the run's index.
type Result struct {
	Run  int
	Test int32
}

// Judgement is what a history says.
type Judgement struct {
	// Changes holds the tests that have not always been passing, or those that changed after the context.
	Changes map[int32][]Change
	// Findings holds each test that failed in a run.
	Findings map[Result]ci.Finding
	// Outages holds, for each run, whether most of its tests failed.
	Outages []bool
	// OnlyFailing are the cases that have turned out to be reported only when they fail, sorted.
	OnlyFailing []int32
}

// Judge gives each test's state after each run, from the runs up to that one alone.
func Judge(h History) Judgement {
	j := newJudge(h)
	judgement := Judgement{Changes: map[int32][]Change{}, Findings: make(map[Result]ci.Finding, j.failedResults), Outages: j.outages}
	odds := newOdds(len(h.Runs))
	var results []seen
	var evidence []observation
	tests := slices.AppendSeq(h.Troubled(), maps.Keys(j.failures))
	for _, test := range lists.SortedSet(tests) {
		find := func(run int, finding ci.Finding) { judgement.Findings[Result{run, test}] = finding }
		var lapses []lapse
		unreported := j.unreported(test)
		if unreported.onlyFails {
			judgement.OnlyFailing = append(judgement.OnlyFailing, test)
		}
		// Most tests have failed only through no fault of their own, and then most of their passes change nothing.
		results = j.aroundFailures(test, results[:0])
		evidence, lapses = weigh(j.History, results, evidence[:0], find)
		if h.isTroubled(test) || len(unreported.passes)+len(unreported.lapses) > 0 || slices.ContainsFunc(evidence, func(said observation) bool { return said.outcome != passed }) {
			results = j.all(test, unreported.passes, results[:0])
			evidence, lapses = weigh(j.History, results, evidence[:0], find)
			lapses = inRunOrder(lapses, unreported.lapses, j.absences(h.Tests[test], results))
		}
		// A first result in sight that says nothing leaves only a new test unknown.
		if len(results) > 0 && (results[0].run < h.Context || len(h.Earlier[test]) > 0) {
			lapses = slices.DeleteFunc(lapses, func(l lapse) bool { return l == lapse{run: results[0].run} })
		}
		if changes := (splice{h.Context, h.Earlier[test], evidence, lapses, odds}).changes(); len(changes) > 0 {
			judgement.Changes[test] = changes
		}
	}
	return judgement
}
