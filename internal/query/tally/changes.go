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

// Changes compares the states at the end with those a day before.
func (s Selection) Changes() (changes []Change) {
	last := compact.TestRef{}
	s.Spells(s.To-compact.OneDay, s.To, func(p *Part, spell *compact.State) {
		if ref := (compact.TestRef{HistoryID: p.ID, TestID: spell.Test}); spell.Level <= compact.Flaky && ref != last {
			last = ref
			if change, changed := s.change(p, spell.Slot); changed {
				changes = append(changes, change)
			}
		}
	})
	return changes
}

func (s Selection) change(p *Part, slot int32) (Change, bool) {
	now, was := p.stateOfSlot(slot, s.To), p.stateOfSlot(slot, s.To-compact.OneDay)
	if was.Level == compact.Unknown {
		was = passing
	}
	c := Change{TestRef: compact.TestRef{HistoryID: p.ID, TestID: p.tests[slot]}, LastGood: cmp.Or(now.LastGood, was.LastGood), FirstBad: cmp.Or(now.FirstBad, was.FirstBad), Onset: compact.Forever}
	if now.FirstBad != 0 {
		c.Onset = now.Onset
	} else if was.FirstBad != 0 {
		c.Onset = was.Onset
	}
	switch {
	case now.Level == compact.Broken && was.Level == compact.Broken:
		c.Turn = StillBroken
	case now.Level == compact.Broken:
		c.Turn = Broke
	case now.Level == compact.Flaky && (was.Level == compact.Passing || was.Level == compact.Flaky && now.Onset > was.Onset):
		c.Turn = Worsened
	case now.Level == compact.Passing && was.Level != compact.Passing:
		c.Turn = Recovered
	default:
		return c, false
	}
	for f, started := range p.LatestFailures(c.TestID, s.To) {
		if f.Finding.Counts() {
			c.ClusterID, c.InView = s.Clusters[f.Cluster], true
			return c, c.Turn != Worsened || started >= s.From
		}
	}
	return c, c.Turn != Worsened
}

// ChangeGroup is the tests that took one turn for one cause. Its Change is that with the earliest onset.
type ChangeGroup struct {
	Change
	Tests, Jobs int
}

// GroupChanges orders by turn, then by jobs and tests hit. It leaves out the changes without a cluster.
func (s Selection) GroupChanges(changes []Change) (groups []ChangeGroup) {
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.ClusterID == 0 })
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Turn, b.Turn), cmp.Compare(a.ClusterID, b.ClusterID), cmp.Compare(min(b.LastGood, 1), min(a.LastGood, 1)),
			cmp.Compare(a.Onset, b.Onset), cmp.Compare(a.TestID, b.TestID), cmp.Compare(a.HistoryID, b.HistoryID))
	})
	for len(changes) > 0 {
		first := changes[0]
		var tests, jobs []int32
		for ; len(changes) > 0 && changes[0].Turn == first.Turn && changes[0].ClusterID == first.ClusterID; changes = changes[1:] {
			tests, jobs = append(tests, changes[0].TestID), append(jobs, s.History(changes[0].HistoryID).JobID)
		}
		groups = append(groups, ChangeGroup{first, distinct(tests), distinct(jobs)})
	}
	slices.SortFunc(groups, func(a, b ChangeGroup) int {
		return cmp.Or(cmp.Compare(a.Turn, b.Turn), b.Jobs-a.Jobs, b.Tests-a.Tests, cmp.Compare(b.Onset, a.Onset), cmp.Compare(a.ClusterID, b.ClusterID))
	})
	return groups
}
