package verdict

import (
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

const (
	// BlameLookBack is how old a sighting of a flake that is still going on may be: a weekly job
	// runs four times in it. BlameLookAhead is how long the branch may take to test the same commit.
	BlameLookBack, BlameLookAhead = 30 * 24 * time.Hour, 2 * 24 * time.Hour
	// SporadicReach is how long a failure too rare to make its test flaky excuses another.
	SporadicReach = 7 * 24 * time.Hour
	// WatchfulRuns is how many runs the branch needs in that time for its silence to mean something.
	WatchfulRuns = 10
)

// Occasion is where, when and how something failed.
type Occasion struct {
	Started   time.Time
	Presubmit bool
	Pulls     []int
	// Commit is the base of a pull request.
	Branch, Commit string
	// Outage means that most of the run's tests failed, even if so many runs did that it is a breakage.
	Outage   bool
	Test     int32
	JobLevel bool
	Finding  ci.Finding
	// Wording is nil where a person has said what belongs in the cluster, so that words do not matter.
	Wording *Wording
}

// Suspect is a failure to be blamed.
type Suspect struct {
	Occasion
	Generic bool
	// TestFailsElsewhere means that its test has lately failed, in any way, off its pull request.
	TestFailsElsewhere bool
	// BranchRuns counts the branch's runs of jobs with its test, within SporadicReach and up to WatchfulRuns.
	BranchRuns int
}

// Sighting is a failure of the same cluster in another run.
type Sighting struct {
	Occasion
	Run     ci.BuildLink
	History int32
	// NextRun is the first run of its history, between it and the suspect, that could have shown the
	// failure again; or 0.
	NextRun     int64
	NextStarted time.Time
	// Then is its test's state in its own job after that run. Now is that at the suspect's run, with
	// the start of the failures that make it so.
	Then, Now ci.State
	Onset     time.Time
}

// isNobodysFault reports whether it cannot have been one pull request's own fault.
func (s Sighting) isNobodysFault() bool {
	return s.Finding.PassedAgain() || !s.Presubmit && s.Finding != ci.InAborted
}

// Accusation is the blame for a failure, and the runs that show it.
type Accusation struct {
	Blame    ci.Blame
	Reason   string
	Evidence []ci.BuildLink
}

// Evident is the blame that needs no other run to show it, or else zero.
func Evident(s Suspect) Accusation {
	switch {
	case s.Finding == ci.Infrastructure:
		return Accusation{Blame: ci.BlameInfrastructure, Reason: "A rule marks this failure as infrastructure."}
	case s.Finding == ci.InAborted:
		return Accusation{Blame: ci.BlameUnknown, Reason: "The run was aborted, which may be what failed it."}
	case !s.Presubmit && s.Finding.InOutage():
		return Accusation{Blame: ci.BlameInfrastructure, Reason: "Most of the run's tests failed together, as in an outage."}
	case !s.Presubmit && s.Finding == ci.ProvenFlake:
		return Accusation{Blame: ci.BlameKnownFlake, Reason: "The same code also passed."}
	}
	return Accusation{}
}

// Blame decides whose fault a failure is. Excusing a real fault is the worst error, so an excuse
// needs the same specific cause, seen off the pull request. A later failure is no excuse, as it may
// be this very change after its merge.
func Blame(s Suspect, sightings []Sighting) Accusation {
	if evident := Evident(s); evident.Blame != "" {
		return evident
	}
	c := newCase(s, sightings)
	rules := []func() Accusation{c.outage, c.brokenBranch, c.fixedSpell, c.flake, c.mended, c.brokenPulls, c.sporadic, c.outageOfTest, c.passedOutage, c.otherPulls, c.doubt}
	// Generic text shows no cause. It takes a pass of the same code, or two runs that went down together.
	if s.Generic && !s.Finding.PassedAgain() {
		rules = []func() Accusation{c.sharedOutage, c.genericDoubt}
	}
	for _, rule := range rules {
		if accusation := rule(); accusation.Blame != "" {
			return accusation
		}
	}
	if s.Presubmit {
		return Accusation{Blame: ci.BlameNew, Reason: "This failure has not been seen off this pull request in the 30 days before."}
	}
	return Accusation{Blame: ci.BlameNew, Reason: "This failure has not been seen on the branch in the 30 days before."}
}
