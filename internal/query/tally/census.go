package tally

import (
	"iter"
	"slices"

	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Census decides which tests count as broken or flaky, for every figure and list.
//
// A broken test always counts. A flaky one counts if it ran, since a flake that has left its job keeps its state for good.
// Any other is listed only if it failed.
type Census struct {
	Selection
	// ran is parallel to the parts.
	ran []ranSlots
}

// ranSlots marks the tests that failed in a part's runs, and the flaky ones that those executed.
type ranSlots []bool

// Census asks for a part's counter only if it has a flaky test with no failure.
func (s Selection) Census(counterOf func(*Part) (*Counter, error), describe func(int32) verdict.Test) (c Census, err error) {
	c = Census{s, make([]ranSlots, len(s.Parts))}
	for i := 0; i < len(s.Parts) && err == nil; i++ {
		p := &s.Parts[i]
		c.ran[i], err = Remember(p, func() (ranSlots, error) { return p.ranSlots(counterOf, describe) })
	}
	return c, err
}

func (p *Part) ranSlots(counterOf func(*Part) (*Counter, error), describe func(int32) verdict.Test) (ranSlots, error) {
	ran := make(ranSlots, len(p.tests))
	for _, f := range p.Failures[p.failureFrom(p.FirstRun):p.failureFrom(p.EndRun)] {
		ran[f.Slot] = true
	}
	for i := 0; i < len(p.states) && p.FirstRun < p.EndRun; i++ {
		if state := &p.states[i]; state.Level == compact.Flaky && !ran[state.Slot] {
			counter, err := counterOf(p)
			if err != nil {
				return nil, err
			}
			ran[state.Slot] = counter.Standing(state.Test, describe(state.Test)).Runs > 0
		}
	}
	return ran, nil
}

// Standing is a test in a history, with its state at the end.
type Standing struct {
	compact.TestRef
	Level compact.Level
	// stood counts the failures that no retry cleared, and runs those with any.
	stood, runs int32
}

// Standings yields the tests that count, by history and test.
func (c Census) Standings() iter.Seq[Standing] {
	return func(yield func(Standing) bool) {
		for i := range c.Parts {
			p := &c.Parts[i]
			for _, standing := range remembered(p, func() []Standing { return p.standings(c.To, c.ran[i]) }) {
				if !yield(standing) {
					return
				}
			}
		}
	}
}

func (p *Part) standings(to compact.Time, ran ranSlots) (listed []Standing) {
	bySlot := make([]struct {
		stood, runs, lastRun int32
		counted              bool
	}, len(p.tests))
	for i := range p.selected {
		f := &p.selected[i]
		if f.Folded() {
			continue
		}
		t := &bySlot[f.Slot]
		if t.runs == 0 || t.lastRun != f.Run {
			t.runs, t.lastRun = t.runs+1, f.Run
		}
		if t.counted = t.counted || f.Finding.Counts(); f.Finding.Counts() && !f.Flaked {
			t.stood++
		}
	}
	for slot, t := range bySlot {
		if !p.wants(int32(slot)) {
			continue
		}
		level := p.stateOfSlot(int32(slot), to).Level
		if [...]bool{compact.Broken: true, compact.Flaky: ran[slot], compact.Unknown: t.counted, compact.Passing: t.runs > 0}[level] {
			listed = append(listed, Standing{compact.TestRef{HistoryID: p.ID, TestID: p.tests[slot]}, level, t.stood, t.runs})
		}
	}
	return slices.Clone(listed)
}

// TestLevels counts the histories in which a test is broken and flaky, and all in which it counts.
type TestLevels struct{ Broken, Flaky, All int32 }

// Tests yields each test that counts once, by id.
func (c Census) Tests() iter.Seq2[int32, TestLevels] {
	var tests table[TestLevels]
	for standing := range c.Standings() {
		levels := tests.at(standing.TestID)
		switch levels.All++; standing.Level {
		case compact.Broken:
			levels.Broken++
		case compact.Flaky:
			levels.Flaky++
		}
	}
	return tests.all()
}

// CountTests counts each test once as broken and once as flaky, in however many histories it is.
func (c Census) CountTests() (broken, flaky int) {
	for _, levels := range c.Tests() {
		broken, flaky = broken+int(min(levels.Broken, 1)), flaky+int(min(levels.Flaky, 1))
	}
	return broken, flaky
}
