package verdict

import (
	"slices"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// judge finds each test's results in a history.
type judge struct {
	// History's runs have a code only if another run shares it.
	History
	outages []bool
	// failures holds each test's failed results, oldest first.
	failures      map[int32][]seen
	failedResults int
	byCode        map[string][]int
	// complete and blind are the places of such runs.
	complete, blind []int
	// leavesOut means that the quiet output of some run shows that it left tests out.
	leavesOut bool
	// described holds what Describe has answered.
	described map[int32]Test
}

func newJudge(h History) *judge {
	j := &judge{History: h, outages: make([]bool, len(h.Runs)), failures: map[int32][]seen{}, byCode: map[string][]int{}, described: map[int32]Test{}}
	for i, run := range h.Runs {
		if j.outages[i] = IsOutage(run); run.Code != "" {
			j.byCode[run.Code] = append(j.byCode[run.Code], i)
		}
		j.leavesOut = j.leavesOut || run.Shown.LeavesOut()
		if run.isComplete() {
			j.complete = append(j.complete, i)
		} else if run.isBlind() {
			j.blind = append(j.blind, i)
		}
		folded := Fold(run.Failures, h.Tests)
		for k, failure := range run.Failures {
			if own := j.failures[failure.Test]; len(own) > 0 && own[len(own)-1].run == i {
				own[len(own)-1].failures = append(own[len(own)-1].failures, failure)
			} else {
				j.failures[failure.Test] = append(own, seen{i, run.Failures[k : k+1 : k+1], j.outages[i], folded[failure.Test], !run.speaksOf(failure.Test)})
				j.failedResults++
			}
		}
	}
	if j.Runs = slices.Clone(h.Runs); h.Presubmit {
		nameBranches(j.Runs)
	}
	for _, runs := range j.byCode {
		if len(runs) == 1 {
			j.Runs[runs[0]].Code = ""
		}
	}
	return j
}

// executed returns a function that tells whether the run at a place executed a test, and is evidence about it.
func (j *judge) executed(id int32) func(int) bool {
	test, named, implied := j.Tests[id], false, false
	var last []int32
	var coverage Coverage
	unproven := j.unproven(id)
	return func(place int) bool {
		run := &j.Runs[place]
		// Most runs share their set with the one before.
		if len(run.Ran) != len(last) || len(last) > 0 && &run.Ran[0] != &last[0] {
			last = run.Ran
			_, named = slices.BinarySearch(last, id)
		}
		if run.Coverage != coverage {
			coverage, implied = run.Coverage, run.Implies(test)
		}
		if implied && !named && j.leavesOut {
			_, skipped := slices.BinarySearch(run.Skipped, id)
			if _, doubted := slices.BinarySearch(unproven, place); skipped || doubted {
				return false
			}
		}
		return (named || implied) && run.speaksOf(id)
	}
}

func (j *judge) unproven(id int32) []int {
	if !j.leavesOut {
		return nil
	}
	var failed []int
	for _, failure := range j.failures[id] {
		failed = append(failed, failure.run)
	}
	return UnprovenPasses(j.Tests[id], failed, len(j.Runs), func(i int) (Coverage, bool) {
		_, named := slices.BinarySearch(j.Runs[i].Ran, id)
		return j.Runs[i].Coverage, named
	})
}

// all appends each result of a test, which also passed in some sorted runs that do not name it.
func (j *judge) all(test int32, unreported []int, results []seen) []seen {
	failures, executed := j.failures[test], j.executed(test)
	for i := range j.Runs {
		if len(failures) > 0 && failures[0].run == i {
			results, failures = append(results, failures[0]), failures[1:]
		} else if _, passed := slices.BinarySearch(unreported, i); passed || executed(i) {
			results = append(results, seen{run: i, outage: j.outages[i]})
		}
	}
	return results
}

// aroundFailures appends the results that decide what is made of a test's failures: those, its first result,
// the next after each failure, and the runs of the same code.
func (j *judge) aroundFailures(test int32, results []seen) []seen {
	failures, executed := j.failures[test], j.executed(test)
	var places []int
	from := 0
	addNext := func(before int) {
		for ; from < before; from++ {
			if executed(from) {
				places = append(places, from)
				return
			}
		}
	}
	codes := map[string]bool{"": true}
	for _, failure := range failures {
		addNext(failure.run)
		places, from = append(places, failure.run), failure.run+1
		if code := j.Runs[failure.run].Code; !codes[code] {
			codes[code], places = true, append(places, j.byCode[code]...)
		}
	}
	addNext(len(j.Runs))
	for _, i := range lists.SortedSet(places) {
		if len(failures) > 0 && failures[0].run == i {
			results, failures = append(results, failures[0]), failures[1:]
		} else if executed(i) {
			results = append(results, seen{run: i, outage: j.outages[i]})
		}
	}
	return results
}

// A failed run that stopped early does not say what it left out. So many runs before it are asked instead.
const maxRunsToRecall = 30

// UnprovenPasses returns the runs that imply a pass of a test, but may have skipped or deselected it instead:
// since it failed, each has left out more tests of its suite than were left out then. Skips that were always
// there hold back no pass. Runs are oldest first, failed are sorted places, and at says whether a run names the test.
func UnprovenPasses(test Test, failed []int, runs int, at func(place int) (_ Coverage, named bool)) (unproven []int) {
	for k, failure := range failed {
		next, usual := runs, -1
		if k+1 < len(failed) {
			next = failed[k+1]
		}
		for i := failure + 1; i < next; i++ {
			run, named := at(i)
			if named {
				break
			}
			if !run.Implies(test) {
				continue
			}
			leftOut := run.Shown.LeftOut(test.Suite)
			if leftOut > 0 && usual < 0 {
				usual = usuallyLeftOut(test, failure, at)
			}
			if test.Setup || test.JobLevel || leftOut <= max(0, usual) {
				break
			}
			unproven = append(unproven, i)
		}
	}
	return unproven
}

func usuallyLeftOut(test Test, failure int, at func(int) (Coverage, bool)) int {
	for i := failure; i >= max(0, failure-maxRunsToRecall); i-- {
		if run, _ := at(i); run.Shown.Cover(test.Suite) {
			return run.Shown.LeftOut(test.Suite)
		}
	}
	return 0
}
