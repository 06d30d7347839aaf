package verdict

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// A pull request may have been tested on a base from just before a fix.
const staleBaseReach = 24 * time.Hour

func (c *blameCase) brokenBranch() Accusation {
	// A flaky test stays flaky for the first runs of a breakage, but the cause has not gone since it came.
	spells := c.onlySpells()
	lasting := len(spells) > 0 && !slices.ContainsFunc(spells, spell.hasEnded)
	return accuse(ci.BlameAlreadyBroken, c.alike(func(seen *Sighting) bool {
		stillRed := (seen.Now == ci.Broken || seen.Now == ci.Unknown) && !seen.Started.Before(seen.Onset) && !c.isLater(seen)
		redOnBase := c.onBase(seen) && (seen.Then == ci.Broken || seen.Then == ci.Unknown)
		return !seen.Presubmit && seen.Finding == ci.Counted && (stillRed || redOnBase || lasting && c.sharesTest(seen))
	}), "The branch was already failing in the same way: %s.")
}

// fixedSpell is for a fault that was fixed too soon to make its test broken.
func (c *blameCase) fixedSpell() Accusation {
	spells := c.onlySpells()
	if len(spells) == 0 || slices.ContainsFunc(spells, func(s spell) bool { return !s.hasEnded() || len(s) < 2 }) {
		return Accusation{}
	}
	since := c.alike(func(seen *Sighting) bool { return seen.Started.After(spells[0][0].NextStarted) })
	if slices.ContainsFunc(since, (*Sighting).isNobodysFault) || len(unrelated(since)) >= 2 {
		return Accusation{}
	}
	return c.isBack(slices.Concat(spells...))
}

// mended keeps a fault that was fixed from excusing its own return.
func (c *blameCase) mended() Accusation {
	found := c.alike(func(seen *Sighting) bool {
		// A breakage hides a flake, and does not cure it.
		wasIll := seen.Then == ci.Broken || seen.Then == ci.Flaky && seen.Now != ci.Broken
		return seen.Finding.Counts() && wasIll && (seen.Now == ci.Passing || seen.Started.Before(seen.Onset))
	})
	if len(found) == 0 {
		return Accusation{}
	}
	if returned := c.alike(func(seen *Sighting) bool {
		return !seen.Presubmit && seen.Finding.Counts() && seen.History == found[0].History && seen.Started.After(found[0].Started)
	}); len(returned) > 0 {
		return Accusation{}
	}
	return c.isBack(found)
}

func (c *blameCase) isBack(fixed []*Sighting) Accusation {
	if onBase := those(fixed, c.onBase); len(onBase) > 0 {
		return accuse(ci.BlameAlreadyBroken, onBase, "The branch failed in the same way on this run's base, and has been fixed since: %s.")
	}
	if c.distance(fixed[0]) <= staleBaseReach {
		return accuse(ci.BlameUnknown, fixed, "The same failure was fixed only just before, after %s. A new run will tell.")
	}
	return accuse(ci.BlameNew, fixed, "The same failure had stopped after %s, and is back.")
}

func (c *blameCase) flake() Accusation {
	return accuse(c.flakeBlame(), c.alike(func(seen *Sighting) bool {
		return seen.Finding.Counts() && seen.isNobodysFault() && seen.Now == ci.Flaky && !seen.Started.Before(seen.Onset)
	}), "The test is flaky, and has failed in the same way elsewhere: %s.")
}

func (c *blameCase) sporadic() Accusation {
	return accuse(c.flakeBlame(), c.alike(func(seen *Sighting) bool {
		return seen.Finding.Counts() && seen.isNobodysFault() && c.distance(seen) <= SporadicReach
	}), "The same failure came and went elsewhere: %s.")
}

// flakeBlame calls a build that fails now and then before its tests what it is.
func (c *blameCase) flakeBlame() ci.Blame {
	if c.JobLevel {
		return ci.BlameInfrastructure
	}
	return ci.BlameKnownFlake
}

// spell is the sightings of one test in consecutive runs of one history, latest first.
type spell []*Sighting

func (s spell) hasEnded() bool { return s[0].NextRun != 0 }

// spellsOf groups earlier sightings of one test, latest first.
func spellsOf(sightings []*Sighting) (spells []spell) {
	spellOfRun := map[int64]int{}
	for _, seen := range sightings {
		if _, known := spellOfRun[seen.Run.RunID]; known {
			continue
		}
		at, goesOn := spellOfRun[seen.NextRun]
		if !goesOn {
			at, spells = len(spells), append(spells, nil)
		}
		spellOfRun[seen.Run.RunID], spells[at] = at, append(spells[at], seen)
	}
	return spells
}

// isInSpell holds for the sightings that NextRun links.
func (c *blameCase) isInSpell(seen *Sighting) bool {
	return c.sharesTest(seen) && !c.isLater(seen) && !seen.Outage && seen.Finding != ci.InAborted
}

// onlySpells returns the cause's one spell in each job of the branch, or none if it has come and
// gone as a flake does.
func (c *blameCase) onlySpells() []spell {
	found := c.alike(c.isInSpell)
	spells := spellsOf(those(found, func(seen *Sighting) bool { return !seen.Presubmit }))
	histories, began := map[int32]bool{}, c.Started
	for _, s := range spells {
		if histories[s[0].History] {
			return nil
		}
		histories[s[0].History] = true
		if first := s[len(s)-1].Started; first.Before(began) {
			began = first
		}
	}
	// A retest passes too when a breakage of the surroundings has been mended meanwhile.
	if slices.ContainsFunc(found, func(seen *Sighting) bool {
		return seen.Finding == ci.ProvenFlake && (!seen.Presubmit || seen.Started.Before(began))
	}) {
		return nil
	}
	return spells
}
