package ci

import (
	"cmp"
	"time"
)

// EnoughWitnesses make a cause worth an issue. One run can fail for a reason that never returns, and one pull request for a reason of its own.
const EnoughWitnesses = 2

// Cause is a cluster of failures that keeps at least one test broken or flaky.
type Cause struct {
	ClusterID int64
	// Signatures are the hashes of the cluster's signatures in hex, the founding one first.
	Signatures []string
	// Tied means that a person's rule ties it to an issue.
	Tied  bool
	Title string
	// Generic text, such as "exit status 1", says nothing without its test's name.
	Generic bool
	// Example is the text of a recent failure.
	Example string
	// State is Broken if any of Tests is, and else Flaky.
	State State
	// Failures and Runs count the failed attempts that keep its tests so, and the runs that hold them, in the window judged.
	Failures, Runs int
	// Cluster takes in its cluster's other failures too.
	Cluster Seen
	// RunIDs are the runs that Cluster counts, sorted.
	RunIDs []int64
	// Witnesses are its runs on a mainline and, unless those are EnoughWitnesses, the unrelated changes that it hit.
	Witnesses           int
	FirstSeen, LastSeen time.Time
	// Tests are the broken and flaky tests that it hits, worst first.
	Tests []AffectedTest
	// Builds are a few recent runs that show it, newest first.
	Builds []BuildLink
	// NewestCode is when CI first ran the newest commit that it failed on.
	NewestCode time.Time
	// Owners are those of its tests, the worst test's first.
	Owners []string
	// These are its harm in the window judged.
	PullsBlocked, Reruns int
	Hours                float64
}

// Seen counts the runs with a failure, from the First to the Last.
type Seen struct {
	Runs        int
	First, Last time.Time
}

// Seen is what people are told, as on its cluster's page.
func (c Cause) Seen() Seen {
	return cmp.Or(c.Cluster, Seen{c.Runs, c.FirstSeen, c.LastSeen})
}

// Onset is its first failure in the window judged, or the start of a breakage that it has kept up since before that.
func (c Cause) Onset() time.Time {
	onset := c.FirstSeen
	for _, test := range c.Tests {
		if began := test.FirstBad.Started; test.State == Broken && test.FailedRuns >= test.Runs && !began.IsZero() && began.Before(onset) {
			onset = began
		}
	}
	return onset
}

// AffectedTest is one test in one job that a cause hits.
type AffectedTest struct {
	Suite, Name, Job, Branch string
	// File is its source file, if a report has told. Origin tells it from other tests of the same name, if there are any.
	File, Origin string
	// JobLevel marks the stand-in test of builds that failed with no failing test.
	JobLevel bool
	State    State
	// Presubmit means that this is its state on pull requests.
	Presubmit bool
	// FailedRuns of the Runs in which the test ran show this cause. Both are counted from the test's onset, which is
	// CountedFrom, or over the window judged if that is zero.
	Runs, FailedRuns int
	CountedFrom      time.Time
	// FailedIn are the ids of the FailedRuns.
	FailedIn []int64
	// WindowRuns are all of its runs in that window, also before its onset. It failed in WindowFailures of them, by any cause.
	WindowRuns, WindowFailures int
	// RetriedRuns are those of FailedRuns in which it also passed.
	RetriedRuns int
	// LastGood and FirstBad have an empty Build where there is none.
	LastGood, FirstBad BuildLink
	// Streak is where the test broke, if it is broken, be it by this cause or by others.
	Streak Streak
	// Pace is that of its job.
	Pace Pace
}

// InStreak reports whether the test is broken, by whichever cause.
func (t AffectedTest) InStreak() bool { return t.Streak.FirstBad.Build != "" }

// IsStep reports whether it is a step of the CI job, and no test.
func (t AffectedTest) IsStep() bool { return !t.JobLevel && IsStep(t.Suite, t.Name) }

// Streak is the start of an unbroken row of failures.
type Streak struct{ LastGood, FirstBad BuildLink }

// Pace is when a job last ran, and the mean time between its latest runs.
type Pace struct {
	LastRan time.Time
	Every   time.Duration
}

// BuildLink names a run for a reader.
type BuildLink struct {
	RunID        int64
	Job, Build   string
	Repo, Commit string
	Started      time.Time
	// URL is the CI's own page, or empty.
	URL string
	// RepoURL is as in Run. GitHub is the root of the pages of a GitHub that is known to have the repository.
	RepoURL, GitHub string
}
