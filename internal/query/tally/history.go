// Package tally counts runs, failures and states in memory. A large project has half a million failures
// in a fortnight, which Postgres takes a second to group, and a pass over these slices a few milliseconds.
package tally

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

var passing = &compact.State{Level: compact.Passing}

// History is a job's runs with their failures and states. It never changes, so any number may read it.
type History struct {
	compact.Job
	// Runs are oldest first, and Failures follow their runs.
	Runs     []compact.Run
	Failures []compact.Failure
	// OnlyFailing are the sorted cases that are reported only when they fail.
	OnlyFailing []int32
	// Earlier keeps what was looked up about the time before it.
	Earlier *sync.Map
	memos   memos

	// states are by test, then by time. tests holds the sorted ids of those with a failure or a state.
	states      []compact.State
	tests       []int32
	lastFailure int64
	// retires is when its broken tests become unknown for want of runs, or 0 if it has none.
	retires compact.Time
	// leavesOut means that the quiet output of some run shows that it left tests out.
	leavesOut bool
	// executions are the different ones of its runs, and executionOf has each run's place among them.
	executions  []compact.Execution
	executionOf []int32
	// byTest holds places in Failures. A test's begin at its slot's failuresFrom.
	byTest, failuresFrom, statesFrom []int32
}

// Revised returns a history that has h's runs and states up to a time, and the given ones from there on.
// The failures index the given runs, and it takes over all three slices. H may be nil.
func (h *History) Revised(job compact.Job, from compact.Time, runs []compact.Run, failures []compact.Failure, spells []compact.State) *History {
	next := &History{Job: job, Earlier: &sync.Map{}}
	slices.SortFunc(failures, func(a, b compact.Failure) int { return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.ID, b.ID)) })
	var keptRuns []compact.Run
	var keptFailures []compact.Failure
	if h != nil {
		keptRuns = h.Runs[:h.runFrom(from)]
		keptFailures, next.Earlier = h.Failures[:h.failureFrom(len(keptRuns))], h.Earlier
		for i := range failures {
			failures[i].Run += int32(len(keptRuns))
		}
		for _, s := range h.states {
			if s.Until < from && !s.CutAtRetirement {
				spells = append(spells, s)
			}
		}
	}
	next.Runs, next.Failures, next.states = slices.Concat(keptRuns, runs), slices.Concat(keptFailures, failures), slices.Clone(spells)
	next.leavesOut = slices.ContainsFunc(next.Runs, func(run compact.Run) bool { return run.Shown.LeavesOut() })
	next.indexRuns()
	next.indexExecutions()
	next.indexTests()
	return next
}

// OnlyFails reports whether a case is among OnlyFailing.
func (h *History) OnlyFails(test int32) bool {
	return lists.Has(h.OnlyFailing, test)
}

// runFrom is the place of the first run that began at t or later.
func (h *History) runFrom(t compact.Time) int {
	return sort.Search(len(h.Runs), func(i int) bool { return h.Runs[i].Started >= t })
}

func (h *History) failureFrom(run int) int {
	if run == len(h.Runs) {
		return len(h.Failures)
	}
	return int(h.Runs[run].FirstFailure)
}

// FailuresIn returns those of the run at a place.
func (h *History) FailuresIn(run int) []compact.Failure {
	return h.Failures[h.failureFrom(run):h.failureFrom(run+1)]
}

// FailuresOf is FailuresIn for a pointer into Runs.
func (h *History) FailuresOf(run *compact.Run) []compact.Failure {
	if at := int(run.FirstFailure); at < len(h.Failures) && &h.Runs[h.Failures[at].Run] == run {
		return h.FailuresIn(int(h.Failures[at].Run))
	}
	return nil
}
