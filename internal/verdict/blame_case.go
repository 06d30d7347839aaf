package verdict

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Outages last hours, and the mainline may meet one only with its next run.
const outageReach = 12 * time.Hour

// blameCase is a suspect with its sightings sorted by how like it they are, each list newest first.
type blameCase struct {
	run *Trial
	Suspect
	// inTest and inOtherTests are the same failure, whether or not their runs are evidence.
	inTest, inOtherTests []Sighting
	// unlike are the test's other failures, and near those of its cluster in other tests.
	unlike, near []Sighting
	// failedRuns are the runs in which the test failed in any way.
	failedRuns map[*Trial]bool
	// passedHeads are the runs of changes in which it passed, by their first head.
	passedHeads map[string][]*Trial
}

func newCase(run *Trial, s Suspect) *blameCase {
	c := &blameCase{run: run, Suspect: s, failedRuns: map[*Trial]bool{}, passedHeads: map[string][]*Trial{}}
	ofTest := those(s.Sightings, c.sharesTest)
	for _, seen := range ofTest {
		c.failedRuns[seen.Trial] = true
	}
	for _, t := range s.Trials {
		if heads := t.Change.Heads; len(heads) > 0 && !slices.Contains(heads, "") && !c.failedRuns[t] {
			c.passedHeads[heads[0]] = append(c.passedHeads[heads[0]], t)
		}
	}
	c.inTest, c.unlike = c.split(ofTest)
	return c
}

// compareOtherTests is left until the test's own sightings are no excuse, which they mostly are.
func (c *blameCase) compareOtherTests() {
	c.inOtherTests, c.near = c.split(those(c.Sightings, func(seen Sighting) bool { return !c.sharesTest(seen) }))
}

func (c *blameCase) sharesTest(seen Sighting) bool {
	return seen.Test == c.Test || seen.JobLevel && c.JobLevel
}

// split parts the sightings that are the same failure from the rest. It drops those that came too late to tell.
func (c *blameCase) split(sightings []Sighting) (same, rest []Sighting) {
	sightings = those(sightings, c.isInTime)
	slices.SortStableFunc(sightings, func(a, b Sighting) int { return newestFirst(a.Trial, b.Trial) })
	samples, sharesSignature := make([]Sample, len(sightings)), false
	for i, seen := range sightings {
		samples[i] = Sample{Symptom: seen.Symptom, Sure: c.isSure(seen), Mute: seen.Side <= OwnChange || seen.isCutShort()}
		sharesSignature = sharesSignature || !samples[i].Mute && c.Signature != 0 && seen.Signature == c.Signature
	}
	isChance := c.isChance()
	for i, isSame := range Same(c.Symptom, samples) {
		// Once its own code has passed, all that is left to ask is whether the test flaked much like this before.
		isSame = isSame || isChance && c.sharesTest(sightings[i]) && resembles(c.Symptom, sightings[i].Symptom)
		// A person's word settles which signatures are one cause. Within one signature, values still count.
		if seen := sightings[i]; c.Group != 0 && seen.Group != 0 {
			isSame = c.Group == seen.Group && (isSame || !sharesSignature)
		}
		if isSame {
			same = append(same, sightings[i])
		} else {
			rest = append(rest, sightings[i])
		}
	}
	return same, rest
}

// isInTime leaves out later failures, which may be this very change after its merge. But the mainline may be
// slower than a change to test their common base, or to meet an outage.
func (c *blameCase) isInTime(seen Sighting) bool {
	return !c.isLater(seen.Trial) || c.isOnBase(seen.Trial) ||
		seen.Side == Mainline && seen.Finding.InOutage() && c.distance(seen.Trial) <= outageReach
}

func (c *blameCase) isLater(t *Trial) bool { return t.Link.Started.After(c.run.Link.Started) }

func (c *blameCase) distance(t *Trial) time.Duration {
	return t.Link.Started.Sub(c.run.Link.Started).Abs()
}

// isOnBase reports whether the mainline ran the very commit that the change was merged into.
func (c *blameCase) isOnBase(t *Trial) bool {
	return t.Side == Mainline && c.run.Side != Mainline && ci.SameCommit(t.Link.Commit, c.run.Link.Commit)
}

// isSure reports whether a sighting cannot have been one change's steady fault.
func (c *blameCase) isSure(seen Sighting) bool {
	return !seen.isCutShort() && (seen.Side == Mainline || seen.Side == OtherChange && c.passedAgain(seen))
}

// passedAgain also takes a pass of the same head where the base is not known, as many CIs do not name it.
func (c *blameCase) passedAgain(seen Sighting) bool {
	if seen.passedAgain() || len(seen.Change.Heads) == 0 || !c.sharesTest(seen) {
		return seen.passedAgain()
	}
	return slices.ContainsFunc(c.passedHeads[seen.Change.Heads[0]], func(t *Trial) bool {
		return t.Link.Job == seen.Link.Job && t.Link.Commit == seen.Link.Commit && slices.Equal(t.Change.Heads, seen.Change.Heads)
	})
}

// isChance reports whether the suspect's own code has passed the test.
func (c *blameCase) isChance() bool { return c.passedAgain(Sighting{c.run, c.Occurrence}) }

// isBare reports whether any fault could read as the suspect does.
func (c *blameCase) isBare() bool { return c.Symptom.Bare && c.Group == 0 && !c.isChance() }

// hasNoReason reports whether the suspect is a build that failed, and nobody knows why.
func (c *blameCase) hasNoReason() bool { return c.JobLevel && c.Symptom.Bare && c.Group == 0 }

// canTell reports whether a sighting says anything of the suspect. Bare text shows no cause, so
// then it takes two runs that lost most of their tests at about one time.
func (c *blameCase) canTell(seen Sighting) bool {
	if seen.Side < OwnChange || seen.isCutShort() || c.hasNoReason() {
		return false
	}
	return !c.isBare() || c.run.Outage && seen.Outage && c.distance(seen.Trial) <= outageReach
}

// ownSightings are those of the test. A later outage excuses a lone failure only by a cause that
// many tests had, as this change's own fault would go on during an outage after its merge.
func (c *blameCase) ownSightings() []Sighting {
	return those(c.inTest, func(seen Sighting) bool { return c.run.Outage || !c.isLater(seen.Trial) || c.isOnBase(seen.Trial) })
}

// roams reports whether the test has varied among the sightings, as a word may. A cause that
// fails the very same tests each time, while this one passes, is theirs.
func (c *blameCase) roams() bool {
	type strike struct {
		test int32
		run  *Trial
	}
	tests, runs, strikes, inOutage := map[int32]bool{}, map[*Trial]bool{}, map[strike]bool{}, false
	for _, seen := range c.inOtherTests {
		if seen.Side > OwnChange && c.canTell(seen) && (c.Symptom.Specific || c.Group != 0 || c.run.Outage && seen.Outage) {
			tests[seen.Test], runs[seen.Trial], strikes[strike{seen.Test, seen.Trial}] = true, true, true
			inOutage = inOutage || seen.Outage
		}
	}
	varies := len(strikes) < len(tests)*len(runs)
	return len(tests) >= valuesOfAVaryingWord && (varies || inOutage || len(c.Trials) == 0)
}

// ownTrials are the test's, and the mainline's runs since it dropped the test: by a skip or a revert, a
// breakage is over. A job that runs only the tests that a commit affects has not dropped it.
func (c *blameCase) ownTrials() []*Trial {
	type span struct{ first, last time.Time }
	spans, executed := map[int32]span{}, map[*Trial]bool{}
	for _, t := range c.Trials {
		if s := spans[t.History]; t.Side == Mainline {
			if s.first.IsZero() || t.Link.Started.Before(s.first) {
				s.first = t.Link.Started
			}
			if t.Link.Started.After(s.last) {
				s.last = t.Link.Started
			}
			spans[t.History], executed[t] = s, true
		}
	}
	since, selects := map[int32][]*Trial{}, map[int32]bool{}
	for _, t := range c.Recent {
		s, known := spans[t.History]
		switch {
		case !known || t.Side != Mainline || executed[t] || t.Outage:
		case t.Link.Started.After(s.last):
			since[t.History] = append(since[t.History], t)
		case t.Link.Started.After(s.first):
			selects[t.History] = true
		}
	}
	trials := slices.Clone(c.Trials)
	for history, runs := range since {
		// One run may still be waiting for a shard.
		if !selects[history] && len(runs) > 1 {
			trials = append(trials, runs...)
		}
	}
	return trials
}

// trialsOfAnyTest are the runs that could have shown a cause that roams.
func (c *blameCase) trialsOfAnyTest() []*Trial {
	struck := map[int32]bool{}
	for _, seen := range c.inOtherTests {
		struck[seen.History] = true
	}
	mayShow := func(t *Trial) bool { return struck[t.History] && t.Side != OwnChange }
	return append(those(c.Recent, mayShow), those(c.Trials, func(t *Trial) bool { return !mayShow(t) })...)
}

func those[T any](all []T, meet func(T) bool) (found []T) {
	for _, one := range all {
		if meet(one) {
			found = append(found, one)
		}
	}
	return found
}
