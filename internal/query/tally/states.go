package tally

import "github.com/flakeline/flakeline/internal/verdict/compact"

// FailedTests lists the tests with a selected failure, sorted.
func (s Selection) FailedTests() []int32 { return s.failedTests().ids() }

// TroubledTests is FailedTests with those that were not passing at some time in the window.
func (s Selection) TroubledTests() []int32 {
	tests := s.failedTests()
	s.Spells(s.From, s.To, func(_ *Part, state *compact.State) { *tests.at(state.Test) = true })
	return tests.ids()
}

func (s Selection) failedTests() *table[bool] {
	var failed table[bool]
	for i := range s.Parts {
		p := &s.Parts[i]
		for slot, did := range p.failedSlots() {
			if did {
				*failed.at(p.tests[slot]) = true
			}
		}
	}
	return &failed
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
