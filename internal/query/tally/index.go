package tally

import (
	"cmp"
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

func (h *History) indexRuns() {
	order, failure := make([]*compact.Run, len(h.Runs)), 0
	for i := range h.Runs {
		order[i], h.Runs[i].FirstFailure, h.Runs[i].NextOfCode = &h.Runs[i], int32(failure), compact.Forever
		for ; failure < len(h.Failures) && int(h.Failures[failure].Run) == i; failure++ {
			h.lastFailure = max(h.lastFailure, h.Failures[failure].ID)
		}
	}
	slices.SortFunc(order, func(a, b *compact.Run) int { return cmp.Or(cmp.Compare(a.Started, b.Started), cmp.Compare(a.ID, b.ID)) })
	latest := make(map[int64]*compact.Run, len(order))
	for _, run := range order {
		if earlier := latest[run.Code]; earlier != nil {
			earlier.NextOfCode = run.Started
		}
		latest[run.Code] = run
	}
}

func (h *History) indexExecutions() {
	places := map[compact.Execution]int32{}
	h.executionOf = make([]int32, len(h.Runs))
	for i := range h.Runs {
		place, known := places[h.Runs[i].Execution]
		if !known {
			place, h.executions = int32(len(h.executions)), append(h.executions, h.Runs[i].Execution)
			places[h.Runs[i].Execution] = place
		}
		h.executionOf[i] = place
	}
}

func (h *History) indexTests() {
	var slots table[int32]
	for i := range h.Failures {
		*slots.at(h.Failures[i].Test) = 1
	}
	for i := range h.states {
		*slots.at(h.states[i].Test) = 1
	}
	h.tests = slots.ids()
	for slot, test := range h.tests {
		*slots.at(test) = int32(slot)
	}
	h.failuresFrom, h.statesFrom = make([]int32, len(h.tests)+1), make([]int32, len(h.tests)+1)
	for i := range h.Failures {
		f := &h.Failures[i]
		f.Slot = *slots.at(f.Test)
		h.failuresFrom[f.Slot+1]++
	}
	slices.SortFunc(h.states, func(a, b compact.State) int {
		return cmp.Or(cmp.Compare(a.Test, b.Test), cmp.Compare(a.Since, b.Since))
	})
	for i := range h.states {
		s := &h.states[i]
		if s.Slot = *slots.at(s.Test); s.CutAtRetirement && s.Level == compact.Broken {
			h.retires = s.Until
		}
		h.statesFrom[s.Slot+1]++
	}
	for slot := range h.tests {
		h.failuresFrom[slot+1] += h.failuresFrom[slot]
		h.statesFrom[slot+1] += h.statesFrom[slot]
	}
	h.byTest = make([]int32, len(h.Failures))
	free := slices.Clone(h.failuresFrom)
	for i := range h.Failures {
		slot := h.Failures[i].Slot
		h.byTest[free[slot]] = int32(i)
		free[slot]++
	}
}

// placesOf returns where a test's failures are, oldest first.
func (h *History) placesOf(test int32) []int32 {
	slot, found := slices.BinarySearch(h.tests, test)
	if !found {
		return nil
	}
	return h.byTest[h.failuresFrom[slot]:h.failuresFrom[slot+1]]
}

// LatestFailures yields a test's failures up to a time with their starts, the newest first.
func (h *History) LatestFailures(test int32, to compact.Time) func(func(*compact.Failure, compact.Time) bool) {
	return func(yield func(*compact.Failure, compact.Time) bool) {
		for _, place := range slices.Backward(h.placesOf(test)) {
			f := &h.Failures[place]
			if started := h.Runs[f.Run].Started; started <= to && !yield(f, started) {
				return
			}
		}
	}
}

// StateAt is never nil.
func (h *History) StateAt(test int32, t compact.Time) *compact.State {
	slot, found := slices.BinarySearch(h.tests, test)
	if !found {
		return passing
	}
	return h.stateOfSlot(int32(slot), t)
}

// StatesAt yields the states of the tests that are not passing at a time.
func (h *History) StatesAt(t compact.Time) func(func(*compact.State) bool) {
	return func(yield func(*compact.State) bool) {
		for i := range h.states {
			if s := &h.states[i]; s.HoldsAt(t) && !yield(s) {
				return
			}
		}
	}
}

func (h *History) stateOfSlot(slot int32, t compact.Time) *compact.State {
	for i := h.statesFrom[slot+1] - 1; i >= h.statesFrom[slot] && h.states[i].Until > t; i-- {
		if h.states[i].Since <= t {
			return &h.states[i]
		}
	}
	return passing
}

// Onset finds the run at which a state began, unless that is older than the view.
func (h *History) Onset(s *compact.State) (run *compact.Run, found bool) {
	for i := h.runFrom(s.Onset); i < len(h.Runs) && h.Runs[i].Started == s.Onset; i++ {
		if h.Runs[i].ID == s.FirstBad {
			return &h.Runs[i], true
		}
	}
	return nil, false
}

// BeforeOnset finds a state's last good run, if it is in the view and not far before its onset.
func (h *History) BeforeOnset(s *compact.State) (run *compact.Run, found bool) {
	const reach = 50
	end := h.runFrom(s.Onset + 1)
	for i := end - 1; i >= max(0, end-reach); i-- {
		if h.Runs[i].ID == s.LastGood {
			return &h.Runs[i], true
		}
	}
	return nil, false
}

// FirstHit is the first run from a spell's first bad one on in which a cluster failed a test, or 0.
// It is not known if the spell began before the view.
func (v *View) FirstHit(ref compact.TestRef, spell *compact.State, clusterID int64, to compact.Time) (runID int64, known bool) {
	h := v.History(ref.HistoryID)
	if _, known = h.Onset(spell); !known {
		return 0, spell.FirstBad == 0
	}
	var first *compact.Run
	for _, place := range h.placesOf(ref.TestID) {
		f := &h.Failures[place]
		run := &h.Runs[f.Run]
		if run.Started > to || first != nil && run.Started > first.Started {
			break
		}
		switch {
		case run.Started < spell.Onset || f.Folded() || v.Clusters[f.Cluster] != clusterID:
		case run.ID == spell.FirstBad:
			return run.ID, true
		case f.Finding.Counts() && (first == nil || run.ID < first.ID):
			first = run
		}
	}
	if first == nil {
		return 0, true
	}
	return first.ID, true
}
