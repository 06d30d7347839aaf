package parsed

import (
	"fmt"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
)

// maxNotedSuites bounds each list of suites that a file keeps.
const maxNotedSuites = 100

// MarkUnfinished notes the first sign that the runner did not get through its tests.
func (f *File) MarkUnfinished(format string, args ...any) {
	if f.Unfinished == "" {
		f.Unfinished = fmt.Sprintf(format, args...)
	}
}

// MarkBrokenOff is MarkUnfinished for output that just stops, so that the file may only be truncated.
func (f *File) MarkBrokenOff(format string, args ...any) {
	f.BrokenOff = f.BrokenOff || f.Unfinished == ""
	f.MarkUnfinished(format, args...)
}

// NoteEmptySuite records a suite that the report lists without any test.
func (f *File) NoteEmptySuite(suite string) {
	if len(f.EmptySuites) < maxNotedSuites && !slices.Contains(f.EmptySuites, suite) {
		f.EmptySuites = append(f.EmptySuites, suite)
	}
}

func (f *File) NoteStop(stop ci.Stop) {
	if len(f.StoppedSuites) < maxNotedSuites && !slices.Contains(f.StoppedSuites, stop) {
		f.StoppedSuites = append(f.StoppedSuites, stop)
	}
}

// maxLastTests is more than the packages of a large Go module.
const maxLastTests = 5000

// NoteLast is for the test that ends a report or a Go package. If it failed, a fail-fast runner may have left out the rest of suite.
func (f *File) NoteLast(last *ci.Attempt, suite string) {
	if len(f.LastTests) < maxLastTests {
		f.LastTests = append(f.LastTests, ci.OrderKey(last.Suite, last.Test))
	}
	if last.Status == ci.Failed && !last.Setup {
		f.NoteStop(ci.Stop{Suite: suite, LastSuite: last.Suite, LastTest: last.Test})
	}
}

// AfterLastFailure gives the attempts after the last failed one, and none if none failed.
func AfterLastFailure(attempts []ci.Attempt) []ci.Attempt {
	for i := len(attempts) - 1; i >= 0; i-- {
		if attempts[i].Status == ci.Failed {
			return attempts[i+1:]
		}
	}
	return nil
}
