package news

import (
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict/signal"
	"github.com/flakeline/flakeline/internal/verdict/suspect"
)

// Site is what a message needs to name and link its project. PublicURL may be empty.
type Site struct{ Project, PublicURL string }

// Facts are how a project stands. All but the last are the same for all of its routes.
type Facts struct {
	Site
	NewestRun time.Time
	// NewestHistory is the highest id of a job's history, and LastRun that of a run.
	NewestHistory int32
	LastRun       int64
	// Behind means that a source of runs has not been read up to now.
	Behind bool

	// Broken has each broken test under the cause of its latest failure. That has the ID 0 until it is clustered.
	Broken []Cause
	// Flaky are the flakes that are Harmful, with the tests that they keep flaky. Quarantined have all that they failed lately.
	Flaky, Quarantined []Cause
	// Remembered has the tests of the routes' memories, unless their job is gone.
	Remembered map[Ref]Test

	Sources []Source
	Sets    []signal.SetState
	// SetJobs has the histories of each set.
	SetJobs map[string][]int32

	// ImportedTo answers one route's Imports: by history, the start of the newest run in each that is over.
	ImportedTo map[int32]time.Time
}

// Ref is a test in a job on a branch. Unlike a cluster's id, it outlasts a merge, a split and a rebuild.
type Ref struct {
	History int32 `json:"h"`
	Test    int32 `json:"t"`
}

// Test is how a test stands in one job.
type Test struct {
	Ref
	Suite, Name, Job, Branch string
	// JobLevel marks the stand-in test of builds that failed with no failing test.
	JobLevel, Presubmit bool
	Owners              []string
	State               ci.State
	// Since is the start of the run that gave it this state, which is some runs after FirstBad.
	Since              time.Time
	LastGood, FirstBad ci.BuildLink
	Suspects           []suspect.Pull
}

// Cause is a cluster, with some of its tests.
type Cause struct {
	// Group is the ID of the first cluster in its group, or its own.
	ID, Group int64
	Title     string
	Tests     []Test
	Muted     bool
	// Intermittent means that some job has run without it since it last failed there.
	Intermittent bool
	// Quarantine is nil unless one is in force.
	Quarantine *ci.Quarantine
	// Issue is the address of an open one that covers it, or empty.
	Issue string
	// FirstSeen and Harm are of the last 14 days. Only a flake has the former.
	FirstSeen time.Time
	Harm
}

// Harm is what failures have cost, as in the list of clusters.
type Harm struct {
	PullsBlocked, Reruns int
	Hours                float64
	FailedRuns           int
}

// Source is a place that the project reads.
type Source struct {
	ID int32
	// Problem is empty unless its last pass failed. All have then, from FailingSince to LastFailure.
	Location, Problem, Remedy string
	FailingSince, LastFailure time.Time
}
