package verdict

import (
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/lists"
	"github.com/flakeline/flakeline/internal/words"
)

const (
	// One other pull request could share this one's commits.
	fewestOtherPulls = 2
	// What the branch never shows is more likely a mistake that is easy to make than a flake of presubmits alone.
	fewestOtherPullsOffTheBranch = 5
)

// brokenPulls finds a breakage that no run of the branch has shown: every pull request meets it.
func (c *blameCase) brokenPulls() Accusation {
	const reason = "Every pull request was already failing in the same way: %s."
	found := c.alike(func(seen *Sighting) bool { return seen.Presubmit && c.distance(seen) <= SporadicReach })
	broken := those(found, func(seen *Sighting) bool { return seen.Now == ci.Broken && !seen.Started.Before(seen.Onset) })
	if len(unrelated(broken)) >= fewestOtherPulls {
		return accuse(ci.BlameAlreadyBroken, unrelated(broken), reason)
	}
	for _, s := range spellsOf(those(found, c.isInSpell)) {
		// A flake that strikes twice running is still a flake.
		if pulls := unrelated(s); !s.hasEnded() && len(pulls) >= fewestOtherPulls && !slices.ContainsFunc(found, c.cameAndWentBefore(s)) {
			return accuse(ci.BlameAlreadyBroken, pulls, reason)
		}
	}
	return Accusation{}
}

func (c *blameCase) cameAndWentBefore(s spell) func(*Sighting) bool {
	return func(seen *Sighting) bool {
		return seen.Finding == ci.ProvenFlake && seen.Started.Before(s[len(s)-1].Started)
	}
}

// otherPulls weighs a failure that only pull requests had, and that passed for none of them. A flake
// strikes each once, where a mistake fails every run until it is mended.
func (c *blameCase) otherPulls() Accusation {
	found := c.alike(func(seen *Sighting) bool {
		return seen.Presubmit && seen.Finding != ci.InAborted && c.distance(seen) <= SporadicReach
	})
	pulls := unrelated(found)
	if len(pulls) < fewestOtherPulls {
		return Accusation{}
	}
	repeated := len(those(pulls, func(nearest *Sighting) bool {
		return slices.ContainsFunc(found, func(seen *Sighting) bool {
			return seen.Run.RunID != nearest.Run.RunID && lists.Overlap(seen.Pulls, nearest.Pulls)
		})
	}))
	blame, needed := c.flakeBlame(), fewestOtherPulls
	switch {
	case c.Outage && pulls[0].Outage:
		blame = ci.BlameInfrastructure
	case c.BranchRuns >= WatchfulRuns && len(c.alike(func(seen *Sighting) bool { return !seen.Presubmit })) == 0:
		needed = fewestOtherPullsOffTheBranch
	}
	hit := "The same failure hit " + words.Count(len(pulls), "other pull request") + " in the week before, last in %s."
	switch once := len(pulls) - repeated; {
	case c.Finding == ci.ProvenFlake || once >= needed+repeated:
		return accuse(blame, pulls, hit)
	case repeated > 0:
		return accuse(ci.BlameUnknown, pulls, hit+" It failed "+words.Number(repeated)+" of them again and passed on no retest, so each may have made the same mistake.")
	}
	return accuse(ci.BlameUnknown, pulls, hit+" The branch has not shown it and no retest has passed, so each may have made the same mistake.")
}
