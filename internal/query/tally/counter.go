package tally

import (
	"slices"
	"sort"

	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// RanSets lists the sets of the selected runs. They may repeat.
func (p *Part) RanSets() (ids []int64) {
	for run := p.FirstRun; run < p.EndRun; run++ {
		if id := p.Runs[run].RanSet; id != 0 && (len(ids) == 0 || ids[len(ids)-1] != id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Counter counts the runs of a part's tests.
type Counter struct {
	// failed is parallel to the history's tests.
	history *History
	failed  []failedRuns
	// Tests are those that any of the runs names as executed, sorted.
	Tests  []int32
	groups []runGroup
	// unproven counts the runs that only seem to have passed a test. It is nil if none left tests out.
	unproven func(id int32, test verdict.Test) int
}

// runGroup is the runs that imply the same of the tests that they do not name.
type runGroup struct {
	compact.Execution
	runs int
	// naming counts, for each of the counter's tests, the runs that name it. It is nil if they all have the set only.
	naming []int32
	only   compact.Set
}

// Counter calls load for the sets of RanSets, unless it has lately counted the same runs.
func (p *Part) Counter(load func(ids []int64) (compact.Sets, error)) (*Counter, error) {
	return Remember(p, func() (*Counter, error) {
		sets, err := load(p.RanSets())
		if err != nil {
			return nil, err
		}
		c := &Counter{history: p.History, failed: p.failedRuns()}
		if h, first, end := p.History, p.FirstRun, p.EndRun; p.leavesOut {
			c.unproven = func(id int32, test verdict.Test) int {
				places := h.unproven(id, test, end, sets)
				return len(places) - sort.SearchInts(places, first)
			}
		}
		bySet := map[compact.Execution]map[int64]int{}
		for _, run := range p.SelectedRuns() {
			set := run.RanSet
			if run.RanSet = 0; bySet[run.Execution] == nil {
				bySet[run.Execution] = map[int64]int{}
			}
			bySet[run.Execution][set]++
		}
		var members []int32
		for _, set := range sets {
			if members = set.AppendTo(members[:0]); c.Tests == nil {
				c.Tests = slices.Clone(members)
			} else if more := lacking(members, c.Tests); len(more) > 0 {
				c.Tests = slices.Concat(c.Tests, more)
				slices.Sort(c.Tests)
			}
		}
		for execution, runs := range bySet {
			c.groups = append(c.groups, c.group(execution, runs, sets))
		}
		return c, nil
	})
}

// lacking keeps those of some sorted ids that others lack.
func lacking(ids, others []int32) []int32 {
	kept, at := ids[:0], 0
	for _, id := range ids {
		for at < len(others) && others[at] < id {
			at++
		}
		if at == len(others) || others[at] != id {
			kept = append(kept, id)
		}
	}
	return kept
}

func (c *Counter) group(execution compact.Execution, runsBySet map[int64]int, sets compact.Sets) runGroup {
	g := runGroup{Execution: execution}
	if len(runsBySet) > 1 {
		g.naming = make([]int32, len(c.Tests))
	}
	for id, runs := range runsBySet {
		set := sets[id]
		g.runs, g.only = g.runs+runs, set
		for i := range g.naming {
			if set.Has(c.Tests[i]) {
				g.naming[i] += int32(runs)
			}
		}
	}
	return g
}

// ImpliesUnlisted reports whether some run passed the tests that it does not name.
func (c *Counter) ImpliesUnlisted() bool {
	return slices.ContainsFunc(c.groups, func(g runGroup) bool { return g.PassesUnlisted })
}

// Standing gives a test its counts, whichever tests the window narrows to. It leaves out the state.
func (c *Counter) Standing(id int32, test verdict.Test) (s verdict.Standing) {
	for i := range c.groups {
		g, runs := &c.groups[i], 0
		if c.history.implies(g.Coverage, id, test) || g.naming == nil && g.only.Has(id) {
			runs = g.runs
		} else if g.naming != nil {
			if at, named := slices.BinarySearch(c.Tests, id); named {
				runs = int(g.naming[at])
			}
		}
		if s.Runs += runs; g.Inferred && !test.JobLevel {
			s.Inferred += runs
		}
	}
	if slot, found := slices.BinarySearch(c.history.tests, id); found {
		n := c.failed[slot]
		s.Failures, s.Flakes, s.Excused = int(n.all), int(n.flaked), int(n.excused)
		if c.unproven != nil {
			s.Runs -= c.unproven(id, test)
		}
	}
	return s
}

// failedRuns counts the runs in which a test failed, those in which it also passed, and those with a failure that does not count.
type failedRuns struct{ all, flaked, excused int32 }

func (p *Part) failedRuns() []failedRuns {
	// last holds, for each count, one more than the place of the run that it last took.
	counts, last := make([]failedRuns, len(p.tests)), make([]failedRuns, len(p.tests))
	for _, f := range p.Failures[p.failureFrom(p.FirstRun):p.failureFrom(p.EndRun)] {
		n, in, run := &counts[f.Slot], &last[f.Slot], f.Run+1
		if in.all != run {
			in.all, n.all = run, n.all+1
		}
		if f.Flaked && in.flaked != run {
			in.flaked, n.flaked = run, n.flaked+1
		}
		if !f.Finding.Counts() && in.excused != run {
			in.excused, n.excused = run, n.excused+1
		}
	}
	return counts
}
