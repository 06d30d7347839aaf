package junit

import (
	"regexp"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/gotest"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// writer is the tool that wrote a suite, where that changes what its cases mean.
type writer uint8

const (
	unknownWriter writer = iota
	byPytest
	byGo
	// byGradle includes Ant, whose files look the same.
	byGradle
	// Those from here on write one case for a test, however often it was tried.
	byOneCaseWriter
	byMocha
	byVitest
	byRSpec
	byGinkgo
	byJest
	bySurefire
	byNextest
)

// writerOf goes by the suite's start tag, which was the last, and the names that tools give by default.
func (r *reader) writerOf(suite testSuite) writer {
	switch {
	case suite.name == console.PytestSuite:
		return byPytest
	case suite.name == "Mocha Tests":
		return byMocha
	case suite.name == "vitest tests":
		return byVitest
	case suite.name == "rspec":
		return byRSpec
	case suite.name == "jest tests", suite.name == "undefined":
		return byJest
	case suite.name == "nextest-run":
		return byNextest
	case scan.Contains(r.XML.Attr("xsi:noNamespaceSchemaLocation"), "surefire", "failsafe"):
		return bySurefire
	case suite.project != "":
		return byOneCaseWriter
	case r.XML.Depth() == 1 && string(r.XML.Name) == "testsuite" && r.XML.Attr("hostname") != nil && suite.timed:
		return byGradle
	}
	return suite.writer
}

// Gradle names the rows of every parameterized method in a class alike.
var bareRow = regexp.MustCompile(`^\[\d+\](?: |$)`)

// tryOf gives LastTry if a later case of the same name would be another test, and not a retry. jest-junit repeats the name
// as the class, and node:test calls every class "test".
func (suite *testSuite) tryOf(a *ci.Attempt, class string) ci.Try {
	if suite.writer >= byOneCaseWriter || class == a.Test || class == "test" || a.Test == gotest.PackageFailure || bareRow.MatchString(a.Test) {
		return ci.LastTry
	}
	return ci.Unmarked
}

// defaultRoot is what tools call a report that nobody has named.
var defaultRoot = regexp.MustCompile(`^(?:|(?:jest|vitest|pytest) tests|Mocha Tests|nextest-run|AllTests|undefined)$`)

// suiteOrigin is that of the cases in the suite whose start tag was the last.
func (r *reader) suiteOrigin(parent *ci.Origin, name string) *ci.Origin {
	origin := *parent
	if string(r.XML.Name) == "testsuites" && !defaultRoot.MatchString(name) {
		origin.Root = name
	}
	// pytest's name is the same for every test.
	if string(r.XML.Name) == "testsuite" && name != "" && name != console.PytestSuite {
		if origin.Suites = name; parent.Suites != "" {
			origin.Suites = scan.Shorten(parent.Suites+" › "+name, scan.MaxName)
			r.NameBytes += len(origin.Suites)
		}
	}
	// Some reporters call it filepath.
	for _, key := range [...]string{"filepath", "file"} {
		if file := r.XML.Attr(key); len(file) > 0 {
			origin.File = parsed.SourceFile(r.XMLName(file))
		}
	}
	origin.Ordinal = 0
	key := origin
	if origin.Ordinal = r.suitesSeen[key]; len(r.suitesSeen) < scan.MaxAttempts {
		r.suitesSeen[key]++
	}
	return &origin
}

// caseOrigin shares one origin among the cases of a file that follow each other.
func (r *reader) caseOrigin(suite *testSuite, file []byte) *ci.Origin {
	if len(file) == 0 {
		return suite.origin
	}
	if last := &r.lastFile; last.of != suite.origin || string(last.raw) != string(file) {
		origin := *suite.origin
		origin.File = parsed.SourceFile(r.XMLName(file))
		last.raw, last.of, last.origin = append(last.raw[:0], file...), suite.origin, &origin
	}
	return r.lastFile.origin
}

// suiteCounts is what a suite's start tag counts. Flakes are among the failures for some writers.
type suiteCounts struct{ failures, errors, flakes int }

// noteEnd looks at a suite that has been read for signs that tests were left out. shown counts its failures of any kind.
func (r *reader) noteEnd(suite *testSuite, header suiteCounts, attempts []ci.Attempt, shown int) {
	claimed := header.failures + header.errors - header.flakes
	switch {
	case claimed > 0 && shown == 0:
		r.File.MarkUnfinished("The header of suite %.200q counts %d failed, but none of its cases shows a failure.", suite.name, claimed)
	case suite.writer == byRSpec && header.errors > 0 && claimed > shown:
		r.File.MarkUnfinished("RSpec counts errors outside its examples, as when a file does not load.")
	}
	if len(attempts) == 0 {
		// Go lists every package without tests, and Mocha every suite that only holds others.
		if suite.origin.Suites != "" && suite.writer != byGo && suite.writer != byMocha {
			r.File.NoteEmptySuite(suite.name)
		}
		return
	}
	if shown == 0 {
		return
	}
	switch after := parsed.AfterLastFailure(attempts); {
	case suite.writer == byGinkgo && suite.failFast && gotest.SkipsAfterLastFailure(attempts):
		r.File.MarkUnfinished(gotest.GinkgoFailedFast, suite.name)
	case suite.writer == byVitest && slices.ContainsFunc(after, func(a ci.Attempt) bool { return a.Status == ci.Passed && a.Duration == 0 }):
		// Those that --bail left out look like passes, but for their time.
		r.File.MarkUnfinished("Vitest stopped at a failure in %.200s, and did not run the tests after it.", suite.name)
	case suite.writer == byGo:
		// Its cases are not in the order in which they ran.
		r.File.NoteStop(ci.Stop{Suite: suite.name})
	case suite.writer == byJest, suite.writer == bySurefire, suite.writer == byGradle:
		// Jest omits a file that does not load, or that --bail spares. Maven and Gradle stop at the first module that fails.
		r.File.NoteStop(ci.Stop{Suite: ci.AnySuite, Later: true})
	case suite.writer == byNextest:
		// It fails fast by default, and tests that were under way come after the failure.
		r.File.NoteStop(ci.Stop{Suite: ci.AnySuite})
	}
}

// noteLastCase is for the end of a report. pytest, Mocha and RSpec run all their files as one suite.
func (r *reader) noteLastCase(attempts []ci.Attempt) {
	if len(attempts) == 0 {
		return
	}
	if r.lastWriter == byGo {
		gotest.NoteLastPackage(r.File, attempts)
		return
	}
	last := &attempts[len(attempts)-1]
	if r.lastWriter == byPytest || r.lastWriter == byMocha || r.lastWriter == byRSpec {
		r.File.NoteLast(last, ci.AnySuite)
	} else {
		r.File.NoteLast(last, last.Suite)
	}
}

// property looks at the suite's property whose start tag was the last.
func (r *reader) property(suite *testSuite) {
	switch value := r.XML.Attr("value"); string(r.XML.Attr("name")) {
	case "go.version":
		suite.writer = byGo
	case "SuiteSucceeded":
		suite.writer = byGinkgo
	case "FailFast":
		suite.failFast = string(value) == "true"
	case "SpecialSuiteFailureReason":
		gotest.MarkGinkgoStop(r.File, suite.name, r.XMLName(value))
	case "FlakeAttempts":
		if scan.ParseCount(value) > 1 {
			r.Warn(ginkgoWarning)
		}
	}
}
