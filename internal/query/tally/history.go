// Package tally counts runs, failures and states in memory. A large project has half a million failures
// in a fortnight, which Postgres takes a second to group, and a pass over these slices a few milliseconds.
package tally

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict"
)

// Time counts microseconds from 1970, which is Postgres's precision.
type Time int64

const (
	// Forever ends a state that still holds.
	Forever Time = math.MaxInt64
	// OneDay is 24 hours, as every UTC day is.
	OneDay = Time(24 * time.Hour / time.Microsecond)
)

// At converts a time.
func At(t time.Time) Time { return Time(t.UnixMicro()) }

// UTC converts it back.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Day is the start of its UTC day.
func (t Time) Day() Time { return t - (t%OneDay+OneDay)%OneDay }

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

	// repeated is when its code was next run, and firstFailure where its failures begin in the history's.
	repeated     Time
	firstFailure int32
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
	// slot indexes the history's tests.
	slot                             int32
	Finding                          ci.Finding
	Flaked, Infrastructure, InReport bool
}

func (f *Failure) folded() bool { return f.Finding == ci.Folded }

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
	Test, slot         int32
	Level              Level
	// retiring marks both halves of a spell that Retiring has cut.
	retiring bool
}

// Retiring cuts a lasting spell where its job will count as retired, unless it runs again. Nothing is known after that.
func (s State) Retiring(at Time) []State {
	s.Until, s.retiring = at, true
	return []State{s, {Since: at, Until: Forever, Onset: at, Test: s.Test, Level: Unknown, retiring: true}}
}

var passing = &State{Level: Passing}

func (s *State) holdsAt(t Time) bool { return s.Since <= t && t < s.Until }

// History is a job's runs with their failures and states. It never changes, so any number may read it.
type History struct {
	Job
	// Runs are oldest first, and Failures follow their runs.
	Runs     []Run
	Failures []Failure
	// OnlyFailing are the sorted cases that are reported only when they fail.
	OnlyFailing []int32
	// Earlier keeps what was looked up about the time before it.
	Earlier *sync.Map
	memos   memos

	// states are by test, then by time. tests holds the sorted ids of those with a failure or a state.
	states      []State
	tests       []int32
	lastFailure int64
	// retires is when its broken tests become unknown for want of runs, or 0 if it has none.
	retires Time
	// leavesOut means that the quiet output of some run shows that it left tests out.
	leavesOut bool
	// byTest holds places in Failures. A test's begin at its slot's failuresFrom.
	byTest, failuresFrom, statesFrom []int32
}

// Revised returns a history that has h's runs and states up to a time, and the given ones from there on.
// The failures index the given runs, and it takes over all three slices. H may be nil.
func (h *History) Revised(job Job, from Time, runs []Run, failures []Failure, spells []State) *History {
	next := &History{Job: job, Earlier: &sync.Map{}}
	slices.SortFunc(failures, func(a, b Failure) int { return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.ID, b.ID)) })
	var keptRuns []Run
	var keptFailures []Failure
	if h != nil {
		keptRuns = h.Runs[:h.runFrom(from)]
		keptFailures, next.Earlier = h.Failures[:h.failureFrom(len(keptRuns))], h.Earlier
		for i := range failures {
			failures[i].Run += int32(len(keptRuns))
		}
		for _, s := range h.states {
			if s.Until < from && !s.retiring {
				spells = append(spells, s)
			}
		}
	}
	next.Runs, next.Failures, next.states = slices.Concat(keptRuns, runs), slices.Concat(keptFailures, failures), slices.Clone(spells)
	next.leavesOut = slices.ContainsFunc(next.Runs, func(run Run) bool { return run.Shown.LeavesOut() })
	next.indexRuns()
	next.indexTests()
	return next
}

// OnlyFails reports whether a case is among OnlyFailing.
func (h *History) OnlyFails(test int32) bool {
	_, found := slices.BinarySearch(h.OnlyFailing, test)
	return found
}

// runFrom is the place of the first run that began at t or later.
func (h *History) runFrom(t Time) int {
	return sort.Search(len(h.Runs), func(i int) bool { return h.Runs[i].Started >= t })
}

func (h *History) failureFrom(run int) int {
	if run == len(h.Runs) {
		return len(h.Failures)
	}
	return int(h.Runs[run].firstFailure)
}

// FailuresIn returns those of the run at a place.
func (h *History) FailuresIn(run int) []Failure {
	return h.Failures[h.failureFrom(run):h.failureFrom(run+1)]
}
