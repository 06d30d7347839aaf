package verdict

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
)

const (
	// BlameLookBack is how old a sighting may be: a weekly job runs four times in it.
	// BlameLookAhead is how long a mainline may take to test the same commit.
	BlameLookBack, BlameLookAhead = 30 * 24 * time.Hour, 2 * 24 * time.Hour
	// A run with so many failures that nothing explains is probably at fault for its other failures too.
	manyUnexplained = 5
)

// Trial is a run as evidence.
type Trial struct {
	Link    ci.BuildLink
	History int32
	Side    Side
	Change  ci.Change
	// Nearest marks the runs that are most like the blamed run: those of its own job and base.
	Nearest bool
	// Outage means that most of its tests failed. Batch means that it is a merge queue's, and holds the changes before it.
	Outage, Batch bool
}

// Occurrence is how a test failed.
type Occurrence struct {
	// Test is 0 for one that is not stored.
	Test     int32
	JobLevel bool
	Finding  ci.Finding
	// Collision means that the pass in its run may have been another test's.
	Collision bool
	Symptom   *cluster.Symptom
	// Group is the cluster in which a person has put it, by a rule, a merge or a split; or 0.
	Group int64
	// Signature is 0 if a rule claims it, or if no stored failure has it.
	Signature int64
}

// passedAgain reports whether judging has seen the same code pass.
func (o Occurrence) passedAgain() bool { return o.Finding.PassedAgain() && !o.Collision }

// isCutShort reports whether it is no failure of the test's own: the run was aborted, or it only repeats another.
func (o Occurrence) isCutShort() bool { return o.Finding == ci.InAborted || o.Finding == ci.Folded }

// Sighting is a failure in another run.
type Sighting struct {
	*Trial
	Occurrence
}

// Suspect is a failure to be blamed, with what is stored of its like.
type Suspect struct {
	Occurrence
	// Sightings are the failures of its test, and those of its cluster in other tests.
	Sightings []Sighting
	// Trials are the earlier runs that executed its test.
	Trials []*Trial
	// Recent are the earlier runs of any tests, in the histories of its sightings at least.
	Recent []*Trial
}

// Accusation is the blame for a failure, and the runs that show it.
type Accusation struct {
	Blame    ci.Blame
	Reason   string
	Evidence []Evidence
	// Weak marks an excuse that rests on few sightings, or on other tests. Amid has the last word on it.
	Weak bool
}

// Evidence is another run that shows a failure, and the test that it failed there.
type Evidence struct {
	ci.BuildLink
	Test int32
}

// Evident is the blame that needs no other run to show it, or else zero. The run's Side is Mainline or OwnChange.
func Evident(run *Trial, failure Occurrence) Accusation {
	switch {
	case failure.Finding == ci.Infrastructure:
		return Accusation{Blame: ci.BlameInfrastructure, Reason: "A rule marks this failure as infrastructure."}
	case failure.Finding == ci.InAborted:
		return Accusation{Blame: ci.BlameUnknown, Reason: "The run was aborted, which may be what failed it."}
	case run.Side == Mainline && failure.Finding.InOutage():
		return Accusation{Blame: ci.BlameInfrastructure, Reason: "Most of the run's tests failed together, as in an outage."}
	case failure.Finding == ci.ProvenOutage:
		return Accusation{Blame: ci.BlameInfrastructure, Reason: "Most of the run's tests failed together, and this one passed in another run of the same code."}
	case run.Side == Mainline && failure.passedAgain():
		return Accusation{Blame: ci.BlameKnownFlake, Reason: "The same code also passed."}
	}
	return Accusation{}
}

// Blame decides whose fault a failure is. It is excused if the same failure, off this change, is going
// on now, or comes and goes often enough to explain it. docs/blame.md explains the rule.
func Blame(run *Trial, s Suspect) Accusation {
	if evident := Evident(run, s.Occurrence); evident.Blame != "" {
		return evident
	}
	c := newCase(run, s)
	// Judging has seen that of a stored run, but not of one that is only checked.
	if s.Finding == ci.InOutage && run.Link.Commit != "" && c.isChance() {
		return Evident(run, Occurrence{Finding: ci.ProvenOutage})
	}
	accusation := c.weigh(c.ownSightings(), c.ownTrials())
	if accusation.Blame.Excused() {
		return accusation
	}
	if c.compareOtherTests(); c.roams() {
		if roaming := c.weigh(slices.Concat(c.inTest, c.inOtherTests), c.trialsOfAnyTest()); roaming.Blame.Excused() {
			roaming.Reason += " It strikes other tests too, and those count here."
			roaming.Weak = roaming.Weak || roaming.Blame != ci.BlameInfrastructure
			return roaming
		}
	}
	if accusation.Blame == "" {
		return c.doubt()
	}
	return accusation
}

// IsUnexplained reports whether a failure with this blame speaks against its run.
func (a Accusation) IsUnexplained(failure Occurrence) bool {
	return !a.Blame.Excused() && !failure.passedAgain()
}

// Amid withdraws a weak excuse in a run where many tests have unexplained failures.
func (a Accusation) Amid(unexplainedTests int) Accusation {
	if a.Weak && unexplainedTests >= manyUnexplained {
		a.Blame, a.Reason = ci.BlameUnknown, a.Reason+" That is too little in a run with so many failures that nothing explains."
	}
	return a
}
