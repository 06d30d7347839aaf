package tally

import (
	"slices"
	"sort"

	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// ranSets lists the sets of the selected runs. They may repeat.
func (p *Part) ranSets() (ids []int64) {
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
	// Sets are those that the runs executed.
	Sets   compact.Sets
	groups []runGroup
	// unproven counts the runs that only seem to have passed a test. It is nil if none left tests out.
	unproven func(id int32, test verdict.Test) int
}

// runGroup is the runs that imply the same of the tests that they do not name.
type runGroup struct {
	compact.Execution
	runs  int
	bySet []setRuns
	// named has naming for the broken and flaky tests, which every list asks about.
	named map[int32]int
}

// setRuns counts the runs that name the same tests.
type setRuns struct {
	compact.Set
	runs int
}

// Counter calls load for the sets that the runs executed, unless it has lately counted the same runs.
func (p *Part) Counter(load func(ids []int64) (compact.Sets, error)) (*Counter, error) {
	return Remember(p, func() (*Counter, error) {
		sets, err := load(p.ranSets())
		if err != nil {
			return nil, err
		}
		c := &Counter{history: p.History, failed: p.failedRuns(), Sets: sets}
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
		for execution, runsBySet := range bySet {
			g := runGroup{Execution: execution}
			for id, runs := range runsBySet {
				g.runs, g.bySet = g.runs+runs, append(g.bySet, setRuns{sets[id], runs})
			}
			c.groups = append(c.groups, g.withNamed(p.states))
		}
		return c, nil
	})
}

func (g runGroup) withNamed(states []compact.State) runGroup {
	if len(g.bySet) > 1 {
		g.named = map[int32]int{}
		for i := range states {
			if states[i].Level <= compact.Flaky {
				g.named[states[i].Test] = g.naming(states[i].Test)
			}
		}
	}
	return g
}

// naming counts its runs that name a test as executed.
func (g *runGroup) naming(id int32) (runs int) {
	if runs, known := g.named[id]; known {
		return runs
	}
	for i := range g.bySet {
		if g.bySet[i].Has(id) {
			runs += g.bySet[i].runs
		}
	}
	return runs
}

// Names reports whether any of the runs names a test as executed.
func (c *Counter) Names(id int32) bool {
	return slices.ContainsFunc(c.groups, func(g runGroup) bool { return g.naming(id) > 0 })
}

// ImpliesUnlisted reports whether some run passed the tests that it does not name.
func (c *Counter) ImpliesUnlisted() bool {
	return slices.ContainsFunc(c.groups, func(g runGroup) bool { return g.PassesUnlisted })
}

// Standing gives a test its counts, whichever tests the window narrows to. It leaves out the state.
func (c *Counter) Standing(id int32, test verdict.Test) (s verdict.Standing) {
	for i := range c.groups {
		g := &c.groups[i]
		runs := g.runs
		if !c.history.implies(g.Coverage, id, test) {
			runs = g.naming(id)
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
