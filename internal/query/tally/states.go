package tally

import (
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Standings visits each test that is broken or has a selected failure that counts, in each history, with its state at the end.
func (s Selection) Standings(visit func(compact.TestRef, compact.Level)) {
	for i := range s.Parts {
		p := &s.Parts[i]
		failed := p.failedSlots().counted
		for slot, did := range failed {
			if did {
				visit(compact.TestRef{HistoryID: p.ID, TestID: p.tests[slot]}, p.stateOfSlot(int32(slot), s.To).Level)
			}
		}
		for state := range p.BrokenAt(s.To) {
			if !failed[state.Slot] {
				visit(compact.TestRef{HistoryID: p.ID, TestID: state.Test}, compact.Broken)
			}
		}
	}
}

// FailedTests lists the tests with a selected failure, sorted.
func (s Selection) FailedTests() []int32 {
	var seen []bool
	for i := range s.Parts {
		p := &s.Parts[i]
		failed := p.failedSlots().any
		for slot, did := range failed {
			if test := int(p.tests[slot]); did {
				seen = append(seen, make([]bool, max(0, test+1-len(seen)))...)
				seen[test] = true
			}
		}
	}
	var tests []int32
	for test, did := range seen {
		if did {
			tests = append(tests, int32(test))
		}
	}
	return tests
}

// BrokenTests lists the tests that are broken at the end, once for each history.
func (s Selection) BrokenTests() (tests []int32) {
	for i := range s.Parts {
		for state := range s.Parts[i].BrokenAt(s.To) {
			tests = append(tests, state.Test)
		}
	}
	return tests
}

// Spells visits the states that held at some time from one until another, by history, test and time.
func (s Selection) Spells(from, to compact.Time, visit func(*Part, *compact.State)) {
	for i := range s.Parts {
		p := &s.Parts[i]
		for j := range p.states {
			if state := &p.states[j]; state.Since <= to && state.Until > from && p.wants(state.Slot) {
				visit(p, state)
			}
		}
	}
}

// StateDay counts the tests, in each job, that were broken and flaky at the end of a UTC day.
type StateDay struct {
	Day           compact.Time
	Broken, Flaky int
}

// StatesByDay covers the broken tests, and the flaky ones with a selected failure that counts. Days without any are left out.
// A history in firstDays counts only from that day on, and none after lastDay.
func (s Selection) StatesByDay(firstDays map[int32]compact.Time, lastDay compact.Time) []StateDay {
	// Each spell adds one from its first day, and takes it away after its last.
	steps := map[compact.Time]*[2]int{}
	step := func(day compact.Time, level compact.Level, by int) {
		if steps[day] == nil {
			steps[day] = &[2]int{}
		}
		steps[day][level] += by
	}
	for i := range s.Parts {
		p := &s.Parts[i]
		failed := p.failedSlots().counted
		for j := range p.states {
			state := &p.states[j]
			if state.Level > compact.Flaky || !failed[state.Slot] && (state.Level == compact.Flaky || !p.wants(state.Slot)) || state.Since > s.To || state.Until <= s.From {
				continue
			}
			first, end := max(state.Since, s.From).Day(), s.To.Day()+compact.OneDay
			if state.Until <= s.To {
				end = (state.Until - 1).Day()
			}
			if day, limited := firstDays[p.ID]; limited {
				first = max(first, day)
			}
			if end = min(end, lastDay+compact.OneDay); first < end {
				step(first, state.Level, 1)
				step(end, state.Level, -1)
			}
		}
	}
	var days []StateDay
	var present StateDay
	for _, next := range slices.Sorted(maps.Keys(steps)) {
		for ; present.Broken+present.Flaky > 0 && present.Day < next; present.Day += compact.OneDay {
			days = append(days, present)
		}
		present = StateDay{next, present.Broken + steps[next][compact.Broken], present.Flaky + steps[next][compact.Flaky]}
	}
	return days
}
