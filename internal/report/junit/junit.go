// Package junit reads JUnit XML in the dialects of its many writers.
package junit

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/gotest"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Name is the XML of Ant, Surefire, Gradle, pytest, Ginkgo, gotestsum and many more.
const Name parsed.Format = "junit"

// isRoot includes the root of what Eclipse exports.
func isRoot(name string) bool {
	return name == "testsuites" || name == "testsuite" || name == "testrun"
}

func Begins(head []byte) int { return scan.XMLBegins(head, isRoot) }

type reader struct {
	parsed.XMLReader
	// lastClass spares each case of a class the cleaning of its name.
	lastClass struct {
		raw  []byte
		name string
	}
	// lastFile does the same for the cases of a source file in the suite with the origin of.
	lastFile struct {
		raw        []byte
		of, origin *ci.Origin
	}
	// suitesSeen counts the suites of each origin.
	suitesSeen map[ci.Origin]int
	// output is reused for what each case printed.
	output scan.Clip
	// playwright is set while the root looks like Playwright's.
	playwright bool
	// longest is the longest time that a suite has stated with a decimal point.
	longest time.Duration
	// lastWriter wrote the last suite that has cases of its own.
	lastWriter writer
	// unfinished are the Go tests without a result in the open suites.
	unfinished []gotest.UnfinishedTest
}

// testSuite is an open <testsuite> or <testsuites>.
type testSuite struct {
	name string
	// project is Playwright's browser or device, without which one test would seem to run many times.
	project string
	// timed is set when it, or a suite around it, has a timestamp.
	timed  bool
	origin *ci.Origin
	writer writer
	// failFast is Ginkgo's option.
	failFast bool
}

func Read(in *scan.Input, file *parsed.File) error {
	r := &reader{XMLReader: parsed.NewXMLReader(in, file), suitesSeen: map[ci.Origin]int{}}
	round := 0
	// Reports that were appended to one file are read one after the other.
	for r.XML.ToMarkup() {
		var err error
		rest := r.XML.Rest()
		switch name := scan.TagName(rest); {
		case isRoot(string(name)) && rest[1] != '/':
			if err = r.XML.StartTag(); err == nil {
				r.playwright = r.XML.Attr("id") != nil && string(r.XML.Name) == "testsuites"
				first := len(r.File.Attempts)
				err = r.suite(testSuite{origin: &ci.Origin{Round: round}})
				r.noteLastCase(r.File.Attempts[first:])
				if r.lastWriter == byJest || r.lastWriter == byMocha || r.lastWriter == byVitest || r.lastWriter == byRSpec {
					numberDuplicates(r.File.Attempts[first:])
				}
				round++
			}
		case isStructure(name):
			err = in.Corrupt("a %s tag follows the end of the report", name)
		default:
			err = r.XML.OtherMarkup(nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// suite reads the suite whose start tag was the last.
func (r *reader) suite(parent testSuite) error {
	suite := r.suiteHeader(parent)
	header := suiteCounts{scan.ParseCount(r.XML.Attr("failures")), scan.ParseCount(r.XML.Attr("errors")), scan.ParseCount(r.XML.Attr("flakes"))}
	claimed := header.failures + header.errors
	first, failedBefore := len(r.File.Attempts), r.Failed
	tests := scan.ParseCount(r.XML.Attr("tests"))
	var output scan.Clip
	var ownFailure string
	err := r.Inside(func() (err error) {
		switch string(r.XML.Name) {
		case "testcase":
			err = r.testCase(&suite)
			r.lastWriter = suite.writer
		case "testsuite", "testsuites":
			err = r.suite(suite)
		case "failure", "error":
			var text string
			if text, err = r.failure(); len(ownFailure) < scan.MaxText {
				ownFailure = parsed.JoinLines(ownFailure, text)
			}
		case "system-out", "system-err":
			err = r.captured(&output, r.Failed == failedBefore+1)
		case "property":
			r.property(&suite)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := r.suiteFailure(suite, ownFailure, r.Failed-failedBefore, claimed); err != nil {
		return err
	}
	r.blameUnfinished(first)
	attempts := r.File.Attempts[first:]
	if r.Failed == failedBefore+1 && output.Len() > 0 {
		r.explainOnlyFailure(attempts, &output)
	}
	// pytest leaves reruns out of its header's count.
	if suite.name == console.PytestSuite && parent.name != console.PytestSuite && tests < len(attempts) {
		r.Failed += markPytestReruns(attempts)
	}
	r.noteEnd(&suite, header, attempts, r.Failed-failedBefore)
	if claimed > 0 && r.Failed == failedBefore && len(r.File.Warnings) < scan.MaxWarnings {
		r.Warn(fmt.Sprintf("the header of suite %q claims %d failed, but no case shows a failure", suite.name, claimed))
	}
	return nil
}

// maxHeaderHint bounds the room that a header's count, which may be wrong, reserves: about 1 MB.
const maxHeaderHint = 16_000

func (r *reader) suiteHeader(parent testSuite) testSuite {
	suite := parent
	name := r.AttrName("name")
	suite.name, suite.origin = cmp.Or(name, parent.name), r.suiteOrigin(parent.origin, name)
	if stamp := r.XML.Attr("timestamp"); stamp != nil {
		r.NoteTime(stamp)
		suite.timed = true
	}
	if seconds := r.XML.Attr("time"); bytes.LastIndexByte(seconds, '.') > bytes.LastIndexByte(seconds, ',') {
		r.longest = max(r.longest, scan.ParseSeconds(seconds))
	}
	if r.playwright && isScript(suite.name) {
		suite.project = r.AttrName("hostname")
		r.Warn(playwrightWarning)
		r.File.Unordered = true
	}
	if suite.writer = r.writerOf(suite); suite.writer == byPytest {
		r.File.Runner = ci.Pytest
	}
	r.Reserve(min(scan.ParseCount(r.XML.Attr("tests")), maxHeaderHint))
	return suite
}

// seconds takes the comma of 1,200 for a mark of thousands where a suite took that long, by a time with a decimal point.
func (r *reader) seconds(raw []byte) time.Duration {
	read := scan.ParseSeconds(raw)
	if comma := len(raw) - len(",200"); comma > 0 && raw[comma] == ',' && read >= time.Second && read <= r.longest/1000 && bytes.IndexAny(raw, ".,") == comma {
		return read * 1000
	}
	return read
}

// suiteFailure adds a failure outside any case, unless the failed cases are all that the header claims.
// Some writers put an empty one in every suite.
func (r *reader) suiteFailure(suite testSuite, text string, failed, claimed int) error {
	if text == "" {
		return nil
	}
	if failed > 0 && claimed <= failed {
		r.WarnOfFailure(text)
		return nil
	}
	return r.AddCase(ci.Attempt{Suite: suite.name, Test: parsed.SuiteFailure, Status: ci.Failed, Setup: true, Duration: ci.UnknownDuration, Origin: suite.origin}, text)
}

// explainOnlyFailure gives a suite's output to its one failure if that says nothing, as Bazel's do.
func (r *reader) explainOnlyFailure(attempts []ci.Attempt, output *scan.Clip) {
	for i, attempt := range attempts {
		if attempt.Status == ci.Failed && parsed.IsGenericMessage(attempt.Text) {
			attempts[i].Text = r.FailureText(parsed.JoinLines(attempt.Text, r.Text(output)))
		}
	}
}
