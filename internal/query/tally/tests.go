package tally

import (
	"slices"

	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Strip yields the selected runs that executed a test, oldest first, each with its last failure there or nil.
func (p *Part) Strip(id int32, test verdict.Test, sets compact.Sets) func(func(*compact.Run, *compact.Failure) bool) {
	return p.StripAfter(-compact.Forever, id, test, sets)
}

// StripAfter is Strip for the runs that began after a time.
func (p *Part) StripAfter(after compact.Time, id int32, test verdict.Test, sets compact.Sets) func(func(*compact.Run, *compact.Failure) bool) {
	return func(yield func(*compact.Run, *compact.Failure) bool) {
		type coverage struct{ known, named, implied bool }
		places, byExecution := p.placesOf(id), make([]coverage, len(p.executions))
		var unproven []int
		if p.leavesOut {
			unproven = p.unproven(id, test, p.EndRun, sets)
		}
		for i := max(p.FirstRun, p.runFrom(after+1)); i < p.EndRun; i++ {
			var failure *compact.Failure
			for ; len(places) > 0 && int(p.Failures[places[0]].Run) <= i; places = places[1:] {
				if f := &p.Failures[places[0]]; int(f.Run) == i {
					failure = f
				}
			}
			c := &byExecution[p.executionOf[i]]
			if !c.known {
				execution := &p.executions[p.executionOf[i]]
				*c = coverage{true, sets[execution.RanSet].Has(id), p.implies(execution.Coverage, id, test)}
			}
			if (c.named || c.implied && !lists.Has(unproven, i)) && !yield(&p.Runs[i], failure) {
				return
			}
		}
	}
}

// LastFailed is the start of the last selected run with a failure that counts against a test, or 0.
func (p *Part) LastFailed(test int32) compact.Time {
	for _, place := range slices.Backward(p.placesOf(test)) {
		if f := &p.Failures[place]; p.FirstRun <= int(f.Run) && int(f.Run) < p.EndRun && f.Finding.Counts() {
			return p.Runs[f.Run].Started
		}
	}
	return 0
}

// RunsOfAny lists the selected runs that executed any of some tests, oldest first.
func (p *Part) RunsOfAny(ids []int32, describe func(int32) verdict.Test, sets compact.Sets) (runs []*compact.Run) {
	executed := make([]bool, p.EndRun)
	for _, id := range ids {
		at := p.FirstRun
		for run := range p.Strip(id, describe(id), sets) {
			for &p.Runs[at] != run {
				at++
			}
			executed[at] = true
		}
	}
	for at, did := range executed {
		if did {
			runs = append(runs, &p.Runs[at])
		}
	}
	return runs
}

// Executed reports whether one of the history's runs executed a test.
func (h *History) Executed(run *compact.Run, id int32, test verdict.Test, sets compact.Sets) bool {
	return sets[run.RanSet].Has(id) || h.implies(run.Coverage, id, test)
}

// implies reports whether such a run executed a test, even if it does not name it.
func (h *History) implies(run verdict.Coverage, id int32, test verdict.Test) bool {
	return run.Implies(test) || h.OnlyFails(id) && run.IsClean()
}

// unproven returns the places of verdict.UnprovenPasses, up to a run.
func (h *History) unproven(id int32, test verdict.Test, end int, sets compact.Sets) []int {
	var failed []int
	for _, place := range h.placesOf(id) {
		if run := int(h.Failures[place].Run); run < end {
			failed = append(failed, run)
		}
	}
	return verdict.UnprovenPasses(test, failed, end, func(i int) (verdict.Coverage, bool) { return h.Runs[i].Coverage, sets[h.Runs[i].RanSet].Has(id) })
}
