package verdict

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/lists"
)

const (
	// Outages last hours, and the branch may meet one only with its next run.
	outageReach = 12 * time.Hour
	// What fewer tests of an outage had may be their own flake or breakage.
	fewestTestsOfAnOutagesCause = 5
)

// OfKnownOutage is the blame of a failure in an outage whose cause some sightings show, or else zero.
// No further sighting could make Blame say otherwise.
func OfKnownOutage(s Suspect, sightings []Sighting) Accusation {
	if !s.Outage || s.Generic {
		return Accusation{}
	}
	return newCase(s, sightings).outage()
}

// outage excuses what many tests of an outage had.
func (c *blameCase) outage() Accusation {
	found := those(c.all, c.isTellingOutage)
	// Each test words the one cause in its own way. A lone failure must keep to the ways seen.
	if !c.Outage {
		ofOutage := varietyOf(found)
		found = those(found, func(seen *Sighting) bool {
			return sameMessage(c.Wording, seen.Wording) || ofOutage.allows(c.Wording, seen.Wording)
		})
	}
	struck := map[int64]int{}
	for _, seen := range found {
		struck[seen.Run.RunID]++
	}
	return c.blameOutages(those(found, func(seen *Sighting) bool { return struck[seen.Run.RunID] >= fewestTestsOfAnOutagesCause }), c.Outage)
}

// outageOfTest is for a failure that few tests of an outage had. It comes late, as flakes and
// breakages go on during an outage.
func (c *blameCase) outageOfTest() Accusation {
	return c.blameOutages(those(c.same, func(seen *Sighting) bool {
		return c.isTellingOutage(seen) && c.sharesTest(seen) && (c.Outage || !c.isLater(seen) || c.onBase(seen))
	}), c.Outage)
}

// sharedOutage is for generic text. The evidence is that both runs lost most of their tests at about one time.
func (c *blameCase) sharedOutage() Accusation {
	return c.blameOutages(those(c.same, func(seen *Sighting) bool {
		return c.Outage && c.isTellingOutage(seen) && c.sharesTest(seen) && c.distance(seen) <= outageReach
	}), false)
}

func (c *blameCase) passedOutage() Accusation {
	if c.Finding != ci.ProvenOutage {
		return Accusation{}
	}
	return Accusation{Blame: ci.BlameInfrastructure, Reason: "Most of the run's tests failed together, and this one passed in another run of the same code."}
}

// isTellingOutage reports whether a sighting is of an outage nearby, or of a sure one of any age if
// the suspect's run is an outage too.
func (c *blameCase) isTellingOutage(seen *Sighting) bool {
	switch {
	case !seen.Outage || seen.Finding == ci.ProvenFlake || seen.Finding == ci.InAborted:
		return false
	case !c.isLater(seen) && seen.Now == ci.Broken && !seen.Presubmit:
		return false
	// The next runs may have stayed down because this change was merged.
	case c.isLater(seen) && (seen.Finding.Counts() || seen.Then == ci.Broken) && !c.sharesBase(seen):
		return false
	}
	recurs := c.Outage && seen.Finding.InOutage() && !c.isLater(seen)
	return c.distance(seen) <= outageReach || recurs && (seen.isNobodysFault() || c.wasShared(seen))
}

// wasShared reports whether an outage on a pull request hit an unrelated one too.
func (c *blameCase) wasShared(seen *Sighting) bool {
	return slices.ContainsFunc(c.all, func(other *Sighting) bool {
		return other.Outage && other.Run.RunID != seen.Run.RunID && other.Started.Sub(seen.Started).Abs() <= outageReach && !lists.Overlap(other.Pulls, seen.Pulls)
	})
}

// blameOutages minds that one other pull request may have failed everything by its own fault.
func (c *blameCase) blameOutages(found []*Sighting, onePullWillDo bool) Accusation {
	if !onePullWillDo && !slices.ContainsFunc(found, (*Sighting).isNobodysFault) && len(unrelated(found)) < 2 {
		return Accusation{}
	}
	return accuse(ci.BlameInfrastructure, found, "The same failure was part of an outage elsewhere: %s.")
}
