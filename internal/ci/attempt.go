// Package ci is the vocabulary that every other package shares: runs, reports, attempts and tests.
package ci

import "time"

// Status is how one attempt ended. The values are stored, so they never change.
type Status uint8

const (
	Passed  Status = 1
	Failed  Status = 2
	Skipped Status = 3
)

func (s Status) String() string {
	switch s {
	case Passed:
		return "passed"
	case Failed:
		return "failed"
	case Skipped:
		return "skipped"
	}
	return "unknown"
}

// UnknownDuration stands for a duration that the report lacks or that could not be read.
const UnknownDuration time.Duration = -1

// Attempt is one execution, or one skip, of a test. Its strings are valid UTF-8 without NUL.
type Attempt struct {
	// Suite is the class or package, or else the name of the enclosing suite.
	Suite  string
	Test   string
	Status Status
	// Setup marks what is no test: a suite's hook or fixture, or a package's build, TestMain or
	// crash. Many are reported only when they fail, so every run without that failure is its pass.
	Setup bool
	// CutOff marks a failure that only repeats another: the test was interrupted, or was waiting
	// when another crashed or ran out of time.
	CutOff bool
	// Cached marks a result that the tool replayed from an earlier run.
	Cached   bool
	Try      Try
	Duration time.Duration
	// Text is what a failed attempt printed. It is empty for the others.
	Text string
	// Origin is nil where the report has nothing to tell tests of the same name apart by.
	Origin *Origin
}

// Totals counts attempts by status.
type Totals struct {
	Passed, Failed, Skipped int
}

// Count adds one attempt.
func (t *Totals) Count(status Status) {
	switch status {
	case Passed:
		t.Passed++
	case Failed:
		t.Failed++
	case Skipped:
		t.Skipped++
	}
}

// Add adds the counts of other.
func (t *Totals) Add(other Totals) {
	t.Passed += other.Passed
	t.Failed += other.Failed
	t.Skipped += other.Skipped
}

// AnyTestFailed reports whether some test failed and passed in none of the reports, which is sure to
// explain a red build. Package retry decides whether a pass was a failure's retry.
func AnyTestFailed(reports []Report) bool {
	type name struct{ suite, test string }
	// Few passes are of a test that failed, and one string is quicker to rule out than two.
	failed, tests := map[name]bool{}, map[string]bool{}
	for _, report := range reports {
		for i := range report.Attempts {
			if a := &report.Attempts[i]; a.Status == Failed {
				failed[name{a.Suite, a.Test}], tests[a.Test] = true, true
			}
		}
	}
	for _, report := range reports {
		for i := range report.Attempts {
			if a := &report.Attempts[i]; a.Status == Passed && tests[a.Test] {
				delete(failed, name{a.Suite, a.Test})
			}
		}
	}
	return len(failed) > 0
}
