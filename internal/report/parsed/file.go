// Package parsed has the File that every parser fills in, and the Builder that keeps it clean and within the limits.
package parsed

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Format is a kind of report.
type Format string

// File is what one report holds.
type File struct {
	Format Format
	// Attempts share small blocks of memory for their names: clone a name to keep it for long.
	Attempts []ci.Attempt
	// Time is the earliest that the report states, or zero. A time without a zone is taken as UTC.
	Time time.Time
	// Hash is of the content once it is unpacked and out of UTF-16, but still in any code page that it declares.
	// It is zero for no report. Stored reports are known by it.
	Hash [16]byte
	// Warnings are doubts about a readable report, a sentence each.
	Warnings []string
	// PassesUnlisted is set for console output that names few or none of the tests that passed. It is not
	// set if a tool stopped early, since a test that is absent may then not have run.
	PassesUnlisted bool
	// With PassesUnlisted, Shown are the suites that ran, and SuiteHomes ties Ginkgo suites to their Go packages.
	Shown      ci.Suites
	SuiteHomes ci.SuiteHomes
	// These are as in ci.Report.
	Unfinished, Runner string
	BrokenOff          bool
	EmptySuites        []string
	StoppedSuites      []ci.Stop
	LastTests          []int32
	// Unordered means that its tool lists tests in another order than they ran in.
	Unordered bool
}

// SuiteFailure is the name of the attempt for a failure that a report puts on a suite and not on a test.
const SuiteFailure = "(suite set-up or teardown)"

// UnnamedTest is the name of a case that has none, nor a class.
const UnnamedTest = "(unnamed)"

func AnyFailed(attempts []ci.Attempt) bool {
	return slices.ContainsFunc(attempts, func(attempt ci.Attempt) bool { return attempt.Status == ci.Failed })
}
