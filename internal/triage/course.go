package triage

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Course says whether a failure still happens. It is empty for an issue with no failure linked.
type Course string

const (
	Happening Course = "happening"
	// Returned is Happening after the issue was closed.
	Returned Course = "returned"
	Stopped  Course = "stopped"
	// Unclear covers a test that no longer runs, and one that has not run often enough since.
	Unclear Course = "unclear"
)

// Trace is the last that was seen of a cluster in one test of one job.
type Trace struct {
	Cluster int64
	Last    time.Time
	// State is the test's now, and Onset the start of that state.
	State ci.State
	Onset time.Time
	// Mended means that the test was broken at Last.
	Mended bool
	// LastRun is the start of the newest run that executed the test.
	LastRun time.Time
	// History is the id of the job on its branch.
	History int32
}

const (
	// A rare flake leaves its test passing between failures, so it must stay away this long.
	quietEnough = 3 * day
	// After this long a test that still fails does so for another cause.
	longGone = 14 * day
	// Builds that began soon after an issue was closed may not hold its fix yet.
	fixTakes = 6 * time.Hour
)

// CourseOf judges an issue's failures as of the project's newest run. Closed is zero for an open issue.
func CourseOf(traces []Trace, closed, newest time.Time) (course Course, last time.Time) {
	if len(traces) == 0 {
		return "", last
	}
	var courses []Course
	for _, trace := range traces {
		own := trace.course(newest)
		if own == Happening && !closed.IsZero() && trace.Last.After(closed.Add(fixTakes)) {
			own = Returned
		}
		if courses = append(courses, own); trace.Last.After(last) {
			last = trace.Last
		}
	}
	switch {
	case slices.Contains(courses, Returned):
		return Returned, last
	case slices.Contains(courses, Happening):
		return Happening, last
	// A job that was retired long ago must not keep the others from deciding.
	case slices.Contains(courses, Stopped) && !slices.ContainsFunc(traces, func(t Trace) bool { return t.course(newest) == Unclear && newest.Sub(t.Last) < longGone }):
		return Stopped, last
	}
	return Unclear, last
}

func (t Trace) course(newest time.Time) Course {
	quiet := t.LastRun.Sub(t.Last)
	explainsState := t.State != ci.Passing && !t.Last.Before(t.Onset)
	switch {
	case explainsState && newest.Sub(t.Last) < longGone:
		return Happening
	case t.State == ci.Broken && quiet < longGone:
		// The test is now broken by another cause, which may hide this failure.
		return Unclear
	case t.Mended && t.State == ci.Passing, quiet >= quietEnough && !explainsState, quiet >= longGone:
		return Stopped
	case newest.Sub(t.Last) < quietEnough:
		return Happening
	}
	return Unclear
}
