// Package compact has runs, failures, states and sets of tests in the small form in which a whole window of them
// is kept in memory. The store loads them, and query/tally counts them.
package compact

import (
	"cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict"
)

// Job is a job on a branch, with pull requests apart. Its ID is the history's.
type Job struct {
	ID, JobID    int32
	Name, Branch string
	Presubmit    bool
}

// Run is what counting needs of a run.
type Run struct {
	ID      int64
	Started Time
	// Length is 0 where unknown.
	Length Time
	Execution
	SkippedSet int64
	// Code is a hash of ci.Run.Code. Tested is one of the commit, or of a pull request's head; 0 if that is unknown.
	Code, Tested             int64
	Build, Repo, Commit, URL string
	Kind                     ci.Kind
	// Pull is the first that it tested, or 0.
	Pull, Try int32
	// Unreadable means that one of its files is, and Replayed that a cache gave some of its results.
	Unreadable, Replayed bool

	// Indexing fills these in: when its code was next run, and where its failures begin among the history's.
	NextOfCode   Time
	FirstFailure int32
}

// Execution is all that decides which tests a run executed.
type Execution struct {
	verdict.Coverage
	// RanSet is 0 for none.
	RanSet   int64
	Inferred bool
}

// Failure is a failed attempt.
type Failure struct {
	ID int64
	// Run indexes the history's runs, and Cluster the view's clusters.
	Run, Cluster, Test int32
	// Slot indexes the history's tests.
	Slot                             int32
	Finding                          ci.Finding
	Flaked, Infrastructure, InReport bool
}

// Folded reports whether it only repeats another failure of its run.
func (f *Failure) Folded() bool { return f.Finding == ci.Folded }

// Level is a state, the worst first.
type Level uint8

// The levels.
const (
	Broken Level = iota
	Flaky
	Unknown
	Passing
)

var states = [...]ci.State{ci.Broken, ci.Flaky, ci.Unknown, ci.Passing}

// State is the level as the rest of the program knows it.
func (l Level) State() ci.State { return states[l] }

// State is a spell in which a test was not passing.
type State struct {
	// Until is exclusive. Onset is the start of FirstBad, or else Since.
	Since, Until, Onset Time
	// LastGood and FirstBad are runs' ids, or 0.
	LastGood, FirstBad int64
	Test, Slot         int32
	Level              Level
	// CutAtRetirement marks both halves of a spell that Retiring has cut.
	CutAtRetirement bool
}

// Retiring cuts a lasting spell where its job will count as retired, unless it runs again. Nothing is known after that.
func (s State) Retiring(at Time) []State {
	s.Until, s.CutAtRetirement = at, true
	return []State{s, {Since: at, Until: Forever, Onset: at, Test: s.Test, Level: Unknown, CutAtRetirement: true}}
}

// HoldsAt reports whether t is within the spell.
func (s *State) HoldsAt(t Time) bool { return s.Since <= t && t < s.Until }

// TestRef is a test in a history.
type TestRef struct{ HistoryID, TestID int32 }

// Compare orders by history, then by test.
func (r TestRef) Compare(other TestRef) int {
	return cmp.Or(cmp.Compare(r.HistoryID, other.HistoryID), cmp.Compare(r.TestID, other.TestID))
}
