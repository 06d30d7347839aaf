package verdict

import (
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Enough to see a pattern, few enough to open them all.
const maxEvidence = 3

// accuse words an accusation on some hits. In the reason, %s is the first of them.
func accuse(blame ci.Blame, hits []*hit, reason string) Accusation {
	first := hits[0].Link
	where := "build " + first.Build + " of " + first.Job + ", on " + first.Started.UTC().Format(time.DateOnly)
	accusation := Accusation{Blame: blame, Reason: strings.Replace(reason, "%s", where, 1)}
	for _, h := range hits {
		if len(accusation.Evidence) < maxEvidence && !slices.Contains(accusation.Evidence, h.Link) {
			accusation.Evidence = append(accusation.Evidence, h.Link)
		}
	}
	return accusation
}

// doubt is the blame of a failure that no sighting can tell of. It names the likest that there is.
func (c *blameCase) doubt() Accusation {
	elsewhere := func(sightings []Sighting) (hits []*hit) {
		for _, seen := range sightings {
			if seen.Side != OwnChange && !c.isLater(seen.Trial) {
				hits = append(hits, &hit{Sighting: seen})
			}
		}
		return hits
	}
	same, inOthers, unlike := elsewhere(c.inTest), elsewhere(c.inOtherTests), elsewhere(c.unlike)
	near := append(those(unlike, func(h *hit) bool { return resembles(c.Symptom, h.Symptom) }), elsewhere(c.near)...)
	switch {
	case len(same) > 0:
		return accuse(ci.BlameUnknown, same, "The same failure was seen in %s, but "+c.weakness(same[0].Sighting)+".")
	case c.isChance():
		return Accusation{Blame: ci.BlameUnknown, Reason: "The same code also passed, but nothing shows such a flake of this test off this change, which may have brought it."}
	case c.run.Outage:
		return Accusation{Blame: ci.BlameUnknown, Reason: "Most of the run's tests failed, and nothing shows an outage elsewhere, so the change may be the cause. A retest will tell."}
	case len(inOthers) > 0:
		return accuse(ci.BlameUnknown, inOthers, "Another test failed with the same text in %s, which says too little of this one.")
	case len(near) > 0:
		return accuse(ci.BlameUnknown, near, "A failure somewhat like it was seen in %s, but it differs in a value, a word or a place that is not known to vary.")
	case len(unlike) > 0:
		return accuse(ci.BlameNew, unlike, "The test's latest failures elsewhere read otherwise. The last was in %s.")
	case c.run.Side == Mainline:
		return Accusation{Blame: ci.BlameNew, Reason: "The test had not failed in any stored run of the 30 days before."}
	}
	return Accusation{Blame: ci.BlameNew, Reason: "The test had not failed off this change in any stored run of the 30 days before."}
}

// weakness says why a sighting of the same failure cannot tell.
func (c *blameCase) weakness(seen Sighting) string {
	switch {
	case seen.Side == OtherBranch:
		return "for another branch"
	case seen.Side == GuessedBranch:
		return "nothing shows that its branch is a mainline"
	case seen.Side == UnknownBranch:
		return "that job does not say which branch it tests"
	case seen.Side == UnknownChange:
		return "nothing shows that it tested another change"
	case seen.Finding == ci.InAborted:
		return "that run was aborted"
	case seen.Finding == ci.Folded:
		return "there it only repeated another test's failure"
	}
	return "this text says too little to show that the cause is the same. A retest will tell"
}
