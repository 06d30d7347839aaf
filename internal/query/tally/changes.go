package tally

import (
	"cmp"
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Turn is what became of a test in the last day.
type Turn int

// The turns, in the order in which they matter.
const (
	Broke Turn = iota
	StillBroken
	Worsened
	Recovered
)

// Change is a test's turn in a history.
type Change struct {
	compact.TestRef
	Turn               Turn
	LastGood, FirstBad int64
	// Onset is the start of FirstBad, and Forever without one.
	Onset compact.Time
	// ClusterID is that of its latest failure that counts. InView is false if that is older than the view.
	ClusterID int64
	InView    bool
}

// Changes says what became of each test in the last day.
func (s Selection) Changes() (changes []Change) {
	last := compact.TestRef{}
	s.Spells(s.To-compact.OneDay, s.To, func(p *Part, spell *compact.State) {
		if ref := (compact.TestRef{HistoryID: p.ID, TestID: spell.Test}); ref != last {
			last = ref
			if change, changed := s.change(p, spell.Slot); changed {
				changes = append(changes, change)
			}
		}
	})
	return changes
}

// endedTrouble is the broken or flaky spell that a test came out of after a time, perhaps by way of unknown; or nil.
func (p *Part) endedTrouble(slot int32, now *compact.State, after, to compact.Time) *compact.State {
	for i := p.statesFrom[slot+1] - 1; i >= p.statesFrom[slot]; i-- {
		switch spell := &p.states[i]; {
		case spell.Since > to || spell == now:
		case spell.Until <= after:
			return nil
		case spell.Level <= compact.Flaky:
			return spell
		default:
			after = min(after, spell.Since-1)
		}
	}
	return nil
}

func (p *Part) failedSince(test int32, since, to compact.Time) bool {
	for f, started := range p.LatestFailures(test, to) {
		if f.Finding.Counts() {
			return started >= since
		}
	}
	return false
}

// turn also returns the spell that the turn is about, which is nil if the test took none.
func (p *Part) turn(slot int32, to compact.Time) (Turn, *compact.State) {
	yesterday := to - compact.OneDay
	now, was := p.stateOfSlot(slot, to), p.stateOfSlot(slot, yesterday)
	ended := p.endedTrouble(slot, now, yesterday, to)
	switch {
	case now.Level == compact.Broken && was.Level == compact.Broken && now.Onset <= yesterday:
		return StillBroken, now
	case now.Level == compact.Broken:
		return Broke, now
	case now.Level == compact.Passing:
		return Recovered, ended
	case now.Level != compact.Flaky:
		return 0, nil
	// A flaky test goes back to flaky when its breakage is fixed.
	case ended != nil && ended.Level == compact.Broken && !p.failedSince(now.Test, ended.Until, to):
		return Recovered, ended
	case was.Level > compact.Flaky || was.Level == compact.Flaky && now.Onset > was.Onset:
		return Worsened, now
	}
	return 0, nil
}

func (s Selection) change(p *Part, slot int32) (Change, bool) {
	turn, spell := p.turn(slot, s.To)
	if spell == nil {
		return Change{}, false
	}
	c := Change{TestRef: compact.TestRef{HistoryID: p.ID, TestID: spell.Test}, Turn: turn, LastGood: spell.LastGood, FirstBad: spell.FirstBad, Onset: compact.Forever}
	if spell.FirstBad != 0 {
		c.Onset = spell.Onset
	}
	for f, started := range p.LatestFailures(c.TestID, s.To) {
		if f.Finding.Counts() {
			c.ClusterID, c.InView = s.Clusters[f.Cluster], true
			return c, c.Turn != Worsened || started >= s.From
		}
	}
	return c, c.Turn != Worsened
}

// ChangeGroup is the tests that took one turn for one cause.
type ChangeGroup struct {
	// Changes have the earliest onset first, and those with no last good run last.
	Changes     []Change
	Turn        Turn
	ClusterID   int64
	Tests, Jobs int
}

// GroupChanges orders by turn, then by jobs and tests hit. It leaves out the changes without a cluster.
func (s Selection) GroupChanges(changes []Change) (groups []ChangeGroup) {
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.ClusterID == 0 })
	slices.SortFunc(changes, func(a, b Change) int {
		if a.Turn != b.Turn || a.ClusterID != b.ClusterID {
			return cmp.Or(cmp.Compare(a.Turn, b.Turn), cmp.Compare(a.ClusterID, b.ClusterID))
		}
		return cmp.Or(cmp.Compare(min(b.LastGood, 1), min(a.LastGood, 1)), cmp.Compare(a.Onset, b.Onset), cmp.Compare(a.TestID, b.TestID), cmp.Compare(a.HistoryID, b.HistoryID))
	})
	for len(changes) > 0 {
		all, first := changes, changes[0]
		var tests, jobs []int32
		for ; len(changes) > 0 && changes[0].Turn == first.Turn && changes[0].ClusterID == first.ClusterID; changes = changes[1:] {
			tests, jobs = append(tests, changes[0].TestID), append(jobs, s.History(changes[0].HistoryID).JobID)
		}
		groups = append(groups, ChangeGroup{all[:len(tests)], first.Turn, first.ClusterID, distinct(tests), distinct(jobs)})
	}
	slices.SortFunc(groups, func(a, b ChangeGroup) int {
		return cmp.Or(cmp.Compare(a.Turn, b.Turn), b.Jobs-a.Jobs, b.Tests-a.Tests, cmp.Compare(b.Changes[0].Onset, a.Changes[0].Onset), cmp.Compare(a.ClusterID, b.ClusterID))
	})
	return groups
}
