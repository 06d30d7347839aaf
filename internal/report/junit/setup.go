package junit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/dotnet"
	"github.com/flakeline/flakeline/internal/report/gotest"
)

// madeUpCase is the name that Gradle, Surefire, unittest or Jest gives to a failure outside any test.
var madeUpCase = regexp.MustCompile(`^(?:(?:initializationError|executionError|classMethod|TestMain|Test suite failed to run)$|(?:setUp|tearDown)(?:Class|Module)\b)`)

// isMadeUp keeps Mocha's hooks out of the expression, which would then be tried at every letter.
func isMadeUp(name string) bool {
	return madeUpCase.MatchString(name) || strings.Contains(name, `"before all" hook`) || strings.Contains(name, `"after all" hook`)
}

// markFailure sets the flags of a failed case from what its writer is known to do. noTime is set for a time of -0.
func (r *reader) markFailure(attempt *ci.Attempt, text string, noTime bool) {
	first, _, _ := strings.Cut(text, "\n")
	switch {
	case attempt.Test == "[build failed]", attempt.Test == "[setup failed]", attempt.Test == "Failure" && first == "Runtime error":
		// These are go-junit-report's.
		attempt.Test, attempt.Setup = gotest.PackageFailure, true
	case first == "No test result found", noTime && gotest.IsTestName([]byte(attempt.Test)):
		paused := strings.LastIndex(text, "=== PAUSE") > strings.LastIndex(text, "=== CONT")
		r.unfinished = append(r.unfinished, gotest.UnfinishedTest{Index: len(r.File.Attempts), Paused: paused})
	case first == "collection failure", isMadeUp(attempt.Test), dotnet.IsDotnetCleanup(attempt.Test):
		attempt.Setup = true
	}
	if gotest.IsTestName([]byte(attempt.Test)) && gotest.TraceIn(text) != "" {
		gotest.MarkCrash(r.File, attempt.Suite)
	}
	attempt.CutOff = attempt.CutOff || gotest.IsGinkgoEcho("", first)
}

// blameUnfinished settles the Go tests of a suite, whose attempts begin at first, that never got a result.
func (r *reader) blameUnfinished(first int) {
	own := slices.IndexFunc(r.unfinished, func(test gotest.UnfinishedTest) bool { return test.Index >= first })
	if own < 0 {
		return
	}
	gotest.MarkCrash(r.File, r.File.Attempts[r.unfinished[own].Index].Suite)
	var failed []int
	for i := first; i < len(r.File.Attempts); i++ {
		if r.File.Attempts[i].Status == ci.Failed {
			failed = append(failed, i)
		}
	}
	gotest.BlameListedCrash(&r.Builder, failed, r.unfinished[own:])
	r.unfinished = r.unfinished[:own]
}
