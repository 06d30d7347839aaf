package quarantine

import (
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
)

// Cover is what the quarantines of its cluster mean for a failure.
type Cover struct {
	// Now covers it in a check. Then did when its run ran. Either may be nil.
	Now, Then *ci.Quarantine
	// objection is why one that is in force does not.
	objection string
}

// Add takes in one quarantine, with its Objection to the failure.
func (c *Cover) Add(q ci.Quarantine, objection string, inForce, heldDuringRun bool) {
	if objection != "" {
		if inForce {
			c.objection = objection
		}
		return
	}
	if inForce && c.Now == nil {
		c.Now = &q
	}
	if heldDuringRun && c.Then == nil {
		c.Then = &q
	}
}

// Explain adds to the reason for a failure's blame what a reader needs to know of the quarantine.
func (c Cover) Explain(a verdict.Accusation) verdict.Accusation {
	switch {
	case c.Now != nil:
		a.Reason = Notice(*c.Now) + " " + a.Reason
	case a.Blame.Excused():
	case c.Then != nil:
		a.Reason += " " + pastNotice(*c.Then)
	case c.objection != "":
		a.Reason += " Its cluster is quarantined, but " + c.objection + "."
	}
	return a
}

// As in blame, a cause strikes any test once it has struck this many others.
const testsOfARoamingCause = 3

// Objector weighs the failures of one run against a quarantine's sightings.
type Objector struct {
	Choice
	byTest map[int32][]Sighting
	// roaming remembers roams for the tests with no sighting, by the hash of their symptom. An outage has thousands.
	roaming map[uint64]bool
}

// Objector returns one for a single goroutine.
func (c Choice) Objector() Objector {
	o := Objector{c, map[int32][]Sighting{}, map[uint64]bool{}}
	for _, s := range c.Sightings {
		o.byTest[s.testKey()] = append(o.byTest[s.testKey()], s)
	}
	return o
}

func (o Objector) roams(f Failure) bool {
	if !f.Symptom.Specific || o.byTest[f.testKey()] != nil {
		return roams(f, o.Sightings)
	}
	does, known := o.roaming[f.Symptom.Hash]
	if !known {
		does = roams(f, o.Sightings)
		o.roaming[f.Symptom.Hash] = does
	}
	return does
}

// Objection says why a quarantine does not cover a failure of its cluster, or is empty if it does.
// The failure's Symptom is from cluster.SymptomOf, and struck counts the tests that its cluster failed in its run.
func (o Objector) Objection(f Failure, struck int) string {
	if f.isCutShort() {
		return "the run was aborted"
	}
	if f.SaysTooLittle() {
		return "this text says too little to show that the failure is the same"
	}
	if struck > o.MaxTests {
		return "only for runs in which it fails up to " + words.Count(o.MaxTests, "test") + ", and here it failed " + words.Number(struck)
	}
	inTest := o.byTest[f.testKey()]
	// A change's own failure does not excuse it, and teaches nothing of what varies.
	counted := slices.DeleteFunc(slices.Clone(inTest), func(s Sighting) bool {
		return !s.Vouched && (!f.Change.Known() || !s.Change.Known() || f.Change.Same(s.Change))
	})
	switch {
	case len(sameAs(f, counted)) > 0 || o.roams(f):
		return ""
	case len(inTest) == 0:
		return "not for this test"
	case len(sameAs(f, inTest)) > 0:
		return "no other change had failed so when that was decided"
	}
	return "this is not the same failure"
}

// isBare reports whether any fault could read as the failure does. As in blame, a person's rule or merge settles that.
func (f Failure) isBare() bool { return f.Symptom.Bare && f.Group == 0 }

// SaysTooLittle reports whether no quarantine can cover the failure. A test's time-out names no cause either, but it
// differs from each wrong result of that test, so a person can mean just that.
func (f Failure) SaysTooLittle() bool { return f.isBare() && (f.JobLevel || !f.Symptom.TimedOut) }

func sameAs(f Failure, sightings []Sighting) (same []Sighting) {
	samples := lists.Map(sightings, func(s Sighting) verdict.Sample { return verdict.Sample{Symptom: s.Symptom, Sure: s.Sure} })
	for i, isSame := range verdict.Same(f.Symptom, samples) {
		if isSame {
			same = append(same, sightings[i])
		}
	}
	return same
}

// roams reports whether the text names a cause that strikes now this test and now that one. One that fails the very
// same tests each time is theirs.
func roams(f Failure, sightings []Sighting) bool {
	if !f.Symptom.Specific {
		return false
	}
	tests, runs, strikes := map[int32]bool{}, map[int64]bool{}, map[[2]int64]bool{}
	for _, s := range sameAs(f, slices.DeleteFunc(slices.Clone(sightings), func(s Sighting) bool { return !s.Vouched || s.testKey() == f.testKey() })) {
		tests[s.Test], runs[s.RunID], strikes[[2]int64{int64(s.Test), s.RunID}] = true, true, true
	}
	return len(tests) >= testsOfARoamingCause && len(strikes) < len(tests)*len(runs)
}
