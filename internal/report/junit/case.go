package junit

import (
	"bytes"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/gotest"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// testCase reads the case whose start tag was the last.
func (r *reader) testCase(suite *testSuite) error {
	var attempt ci.Attempt
	// Flank and Firebase Test Lab mark a case that passed in the end, and list its earlier tries as failures.
	flaky, failedBefore := r.caseHeader(suite, &attempt) && attempt.Status == ci.Passed, r.Failed
	if r.XML.Empty && attempt.Status == ci.Passed && attempt.Test != parsed.UnnamedTest && !flaky {
		return r.Add(&attempt) // Nearly every case is such.
	}
	class, triedAgain := r.lastClass.name, false
	text, noTime := "", scan.HasPrefix(r.XML.Attr("time"), "-0.000000")
	r.output.Reset()
	err := r.Inside(func() (err error) {
		var more string
		name := r.XML.Name
		if flaky && string(name) == "failure" {
			name = []byte("flakyFailure")
		}
		switch string(name) {
		case "failure", "error":
			attempt.Status = ci.Failed
			if more, err = r.failure(); len(text) < 2*scan.MaxText && !strings.Contains(text, more) {
				text = parsed.JoinLines(text, more)
			}
		case "flakyFailure", "flakyError", "rerunFailure", "rerunError":
			triedAgain, err = true, r.otherAttempt(attempt)
		case "skipped":
			if attempt.Status != ci.Failed {
				attempt.Status = ci.Skipped
			}
			err = r.XML.PlainText(isStructure, nil)
		case "system-out", "system-err":
			err = r.captured(&r.output, attempt.Status != ci.Skipped && parsed.IsGenericMessage(text))
		case "testcase":
			err = r.testCase(suite)
			r.output.Reset()
		case "testsuite":
			err = r.suite(*suite)
			r.output.Reset()
		}
		return err
	})
	if err != nil {
		return err
	}
	if flaky && attempt.Status == ci.Passed && r.Failed == failedBefore {
		unlisted := attempt
		unlisted.Status, unlisted.Duration, unlisted.Try = ci.Failed, ci.UnknownDuration, ci.TriedAgain
		if err := r.AddCase(unlisted, ""); err != nil {
			return err
		}
	}
	if attempt.Status == ci.Failed {
		r.markFailure(&attempt, text, noTime)
		if attempt.Try = suite.tryOf(&attempt, class); triedAgain {
			attempt.Try = ci.LastTry
		}
	}
	switch {
	case attempt.Status == ci.Failed && parsed.IsGenericMessage(text):
		text = parsed.JoinLines(text, r.Text(&r.output))
	case attempt.Status == ci.Passed && attempt.Test == parsed.UnnamedTest && suite.name == console.PytestSuite:
		// pytest writes one for the test that was running when it was interrupted.
		r.Warn("cases without a name or a result were left out")
		r.File.MarkUnfinished("pytest was interrupted while a test was running.")
		return nil
	}
	return r.AddCase(attempt, text)
}

func (r *reader) caseHeader(suite *testSuite, attempt *ci.Attempt) (flaky bool) {
	attempt.Status, attempt.Duration = ci.Passed, ci.UnknownDuration
	var class, file, line []byte
	for _, attr := range r.XML.Attrs {
		switch value := r.XML.AttrValue(attr); string(r.XML.AttrName(attr)) {
		case "name":
			attempt.Test = r.XMLName(value)
		case "classname", "className":
			class = value
		case "class":
			if len(class) == 0 {
				class = value
			}
		case "file":
			file = value
		case "line", "lineno":
			line = value
		case "time":
			attempt.Duration = r.seconds(value)
		case "status", "result":
			if status := statusWord(value); status != ci.Passed && attempt.Status != ci.Failed {
				attempt.Status, attempt.CutOff = status, string(value) == "interrupted"
			}
		case "flaky":
			flaky = string(value) == "true"
		case "timestamp":
			if !suite.timed {
				r.NoteTime(value)
			}
		}
	}
	if !bytes.Equal(class, r.lastClass.raw) {
		r.lastClass.raw, r.lastClass.name = append(r.lastClass.raw[:0], class...), r.XMLName(class)
	}
	attempt.Suite, attempt.Origin = r.lastClass.name, r.caseOrigin(suite, file)
	if len(line) > 0 {
		attempt.Origin = new(*attempt.Origin)
		attempt.Origin.Line = scan.ParseCount(line)
	}
	if attempt.Test == "" {
		if attempt.Test = attempt.Suite; attempt.Test == "" {
			attempt.Test = parsed.UnnamedTest
		}
	}
	attempt.Setup = gotest.IsGinkgoHook(attempt.Test)
	if attempt.Suite == "" {
		attempt.Suite = suite.name
	}
	if suite.project != "" {
		attempt.Suite = suite.project + " › " + attempt.Suite
	}
	return flaky
}

// statusWord reads a status attribute, which is all that GoogleTest and a few others give a disabled test.
func statusWord(word []byte) ci.Status {
	switch string(word) {
	case "passed", "run", "completed":
		return ci.Passed
	case "skipped":
		return ci.Skipped
	}
	switch strings.ToLower(string(word)) {
	case "disabled", "notrun", "skipped", "skip", "suppressed", "pending", "ignored", "untested":
		return ci.Skipped
	case "failed", "fail", "failure", "error", "errored", "panicked", "timedout", "interrupted":
		return ci.Failed
	}
	return ci.Passed
}

// otherAttempt reads one of the failed tries that Surefire and its imitators keep inside a case.
func (r *reader) otherAttempt(of ci.Attempt) error {
	of.Status, of.Duration, of.Try = ci.Failed, r.seconds(r.XML.Attr("time")), ci.TriedAgain
	text, err := r.failure()
	if err != nil {
		return err
	}
	return r.AddCase(of, text)
}
