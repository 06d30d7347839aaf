package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/lists"
)

// Enough to see a pattern, few enough to open them all.
const mostEvidence = 3

// blameCase holds the sightings off the suspect's pull request, nearest in time first.
type blameCase struct {
	Suspect
	// all are those of its cluster, and same those of them that read like it.
	all, same []*Sighting
	// roams means that the cause strikes tests at random, so that it matters little which one it hit.
	roams bool
}

func newCase(s Suspect, sightings []Sighting) *blameCase {
	c := &blameCase{Suspect: s}
	for i := range sightings {
		// A run of unknown pull requests could be this one's.
		seen := &sightings[i]
		if !seen.Presubmit || !lists.Overlap(seen.Pulls, s.Pulls) && (!s.Presubmit || len(seen.Pulls) > 0 && len(s.Pulls) > 0) {
			c.all = append(c.all, seen)
		}
	}
	slices.SortStableFunc(c.all, func(a, b *Sighting) int { return cmp.Compare(c.distance(a), c.distance(b)) })
	ofTest := varietyOf(those(c.all, c.sharesTest))
	c.same = those(c.all, func(seen *Sighting) bool {
		if c.sharesTest(seen) {
			return ofTest.allows(s.Wording, seen.Wording)
		}
		return sameMessage(s.Wording, seen.Wording)
	})
	c.roams = !s.Generic && c.isRoaming()
	return c
}

func those(sightings []*Sighting, meet func(*Sighting) bool) (found []*Sighting) {
	for _, seen := range sightings {
		if meet(seen) {
			found = append(found, seen)
		}
	}
	return found
}

func (c *blameCase) sharesTest(seen *Sighting) bool {
	return seen.Test == c.Test || seen.JobLevel && c.JobLevel
}

func (c *blameCase) sharesBranch(seen *Sighting) bool {
	return seen.Branch == c.Branch || seen.Branch == "" || c.Branch == ""
}

func (c *blameCase) distance(seen *Sighting) time.Duration { return seen.Started.Sub(c.Started).Abs() }

func (c *blameCase) isLater(seen *Sighting) bool { return seen.Started.After(c.Started) }

func (c *blameCase) sharesBase(seen *Sighting) bool {
	return c.Presubmit && c.Commit != "" && seen.Commit == c.Commit
}

// onBase reports whether the branch ran the very commit that the pull request was merged into.
func (c *blameCase) onBase(seen *Sighting) bool { return !seen.Presubmit && c.sharesBase(seen) }

// alike selects the sightings, from before the suspect's code, that meet a condition.
func (c *blameCase) alike(meets func(*Sighting) bool) []*Sighting {
	return those(c.same, func(seen *Sighting) bool {
		return (c.sharesTest(seen) || c.roams) && c.sharesBranch(seen) && (!c.isLater(seen) || c.onBase(seen)) && meets(seen)
	})
}

// isRoaming reports whether the cause is likely to strike a test that it has not struck before: it
// has broken two others, or a third of its strikes were the only one on their test. A text that
// keeps to the same few flaky tests is theirs, and says nothing of another.
func (c *blameCase) isRoaming() bool {
	strikes, broken, all := map[int32]int{}, map[int32]bool{}, 0
	for _, seen := range c.same {
		if !seen.Finding.Counts() || seen.Test == c.Test || c.isLater(seen) {
			continue
		}
		if seen.Now == ci.Broken && !seen.Started.Before(seen.Onset) {
			broken[seen.Test] = true
		}
		if seen.isNobodysFault() {
			strikes[seen.Test]++
			all++
		}
	}
	once := 0
	for _, count := range strikes {
		if count == 1 {
			once++
		}
	}
	return len(broken) >= 2 || once >= 2 && 3*once >= all
}

// unrelated keeps the nearest sighting of each pull request.
func unrelated(sightings []*Sighting) []*Sighting {
	var pulls []int
	return those(sightings, func(seen *Sighting) bool {
		if !seen.Presubmit || lists.Overlap(seen.Pulls, pulls) {
			return false
		}
		pulls = append(pulls, seen.Pulls...)
		return true
	})
}

// accuse words an accusation on some sightings, or makes none if there are none. In the format, %s
// is the nearest of them.
func accuse(blame ci.Blame, found []*Sighting, format string) Accusation {
	if len(found) == 0 {
		return Accusation{}
	}
	nearest := found[0].Run
	where := fmt.Sprintf("build %s of %s, on %s", nearest.Build, nearest.Job, nearest.Started.UTC().Format(time.DateOnly))
	accusation := Accusation{Blame: blame, Reason: fmt.Sprintf(format, where)}
	for _, seen := range found {
		if len(accusation.Evidence) < mostEvidence && !slices.Contains(accusation.Evidence, seen.Run) {
			accusation.Evidence = append(accusation.Evidence, seen.Run)
		}
	}
	return accusation
}

func (c *blameCase) doubt() Accusation {
	isEarlier := func(seen *Sighting) bool { return !c.isLater(seen) }
	earlier := those(c.same, isEarlier)
	switch {
	case c.Finding == ci.ProvenFlake:
		return Accusation{Blame: ci.BlameUnknown, Reason: "The same code also passed, but no such flake is known off this pull request, which may have brought it."}
	case c.Outage:
		return Accusation{Blame: ci.BlameUnknown, Reason: "Most of the run's tests failed. No such outage was seen elsewhere, so the change may be the cause. A retest will tell."}
	case len(earlier) == 0:
		return accuse(ci.BlameUnknown, those(c.all, isEarlier), "A failure somewhat like it was seen in %s, but the texts differ too much to call the cause the same.")
	}
	return accuse(ci.BlameUnknown, earlier, "The same failure was seen in %s, but "+c.weakness(earlier[0])+".")
}

// weakness says why a sighting is no excuse.
func (c *blameCase) weakness(seen *Sighting) string {
	switch {
	case !c.sharesBranch(seen):
		return "on another branch"
	case !c.sharesTest(seen) && !c.roams:
		return "in another test"
	case seen.Finding == ci.InAborted:
		return "that run was aborted"
	case seen.Presubmit && c.distance(seen) <= SporadicReach:
		return "on one other pull request only, whose own fault it may have been"
	}
	return "too long ago"
}

func (c *blameCase) genericDoubt() Accusation {
	switch {
	case c.Outage:
		return c.doubt()
	case c.TestFailsElsewhere:
		return Accusation{Blame: ci.BlameUnknown, Reason: "The test has failed elsewhere too, but this text says too little to show that the cause is the same. A retest will tell."}
	}
	return Accusation{}
}
