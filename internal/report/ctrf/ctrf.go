// Package ctrf reads the JSON of the Common Test Report Format.
package ctrf

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Early writers give no reportFormat.
var ctrfKeys = regexp.MustCompile(`"reportFormat"\s*:\s*"CTRF"|"results"\s*:\s*\{\s*"(?:tool"\s*:\s*\{|summary"\s*:\s*\{\s*"(?:tests|passed|failed)"|tests"\s*:\s*\[)`)

func Begins(head []byte) int {
	if start := scan.JSONBegins(head, "{"); start >= 0 && scan.Contains(head, `"results"`, `"CTRF"`) && ctrfKeys.Match(head[start:]) {
		return start
	}
	return -1
}

type reader struct {
	parsed.JSONReader
	// byJest means that whole files may have been left out with no sign.
	byJest bool
}

func Read(in *scan.Input, file *parsed.File) error {
	r := &reader{JSONReader: parsed.NewJSONReader(in, file)}
	err := r.JSON.Documents(func() {
		r.JSON.Object(func(key []byte) {
			if string(key) == "results" {
				r.JSON.Object(r.results)
			}
		})
	})
	if r.byJest && parsed.AnyFailed(file.Attempts) {
		file.NoteStop(ci.Stop{Suite: ci.AnySuite, Later: true})
	}
	return err
}

func (r *reader) results(key []byte) {
	switch string(key) {
	case "tool":
		r.JSON.Object(func(key []byte) {
			if string(key) == "name" {
				r.byJest = string(r.JSON.Scalar()) == "jest"
			}
		})
	case "summary":
		r.JSON.Object(func(key []byte) {
			if string(key) == "start" {
				if start, err := strconv.ParseInt(string(r.JSON.Scalar()), 10, 45); err == nil {
					r.NoteTime(time.UnixMilli(start).UTC().AppendFormat(nil, time.RFC3339Nano))
				}
			}
		})
	case "tests":
		r.JSON.Array(r.test)
	}
}

// ctrfTest is a test, or one entry of its retryAttempts.
type ctrfTest struct {
	ci.Attempt
	file, browser string
	// retries is -1 where it is not stated.
	retries int
	flaky   bool
	tries   []ci.Attempt
}

func (r *reader) test() {
	test := r.entry()
	if r.JSON.Err != nil {
		return
	}
	suite := cmp.Or(test.Suite, test.file)
	if test.browser != "" {
		suite = strings.TrimSuffix(test.browser+" › "+suite, " › ")
	}
	origin, attempts := &ci.Origin{File: parsed.SourceFile(test.file)}, test.attempts()
	for i, attempt := range attempts {
		if attempt.Origin, attempt.Try = origin, ci.LastTry; attempt.Status == ci.Failed && i < len(attempts)-1 {
			attempt.Try = ci.TriedAgain
		}
		attempt.Suite, attempt.Test = suite, cmp.Or(test.Test, parsed.UnnamedTest)
		r.JSON.Fail(r.Add(&attempt))
	}
}

func (r *reader) entry() ctrfTest {
	test := ctrfTest{Attempt: ci.Attempt{Status: ci.Skipped, Duration: ci.UnknownDuration}, retries: -1}
	var message, trace string
	r.JSON.Object(func(key []byte) {
		switch string(key) {
		case "name":
			test.Test = r.NextName()
		case "suite":
			test.Suite = r.suite()
		case "filePath":
			test.file = r.NextName()
		case "browser":
			// The version that follows the name changes with each upgrade.
			test.browser, _, _ = strings.Cut(r.NextName(), " ")
		case "status":
			test.Status = r.status(r.JSON.Scalar())
		case "duration":
			test.Duration = scan.ParseMilliseconds(r.JSON.Scalar())
		case "message":
			message = r.NextText()
		case "trace":
			trace = r.NextText()
		case "retries", "retry":
			test.retries = r.JSON.Count()
		case "flaky":
			test.flaky = string(r.JSON.Scalar()) == "true"
		case "retryAttempts":
			r.JSON.Array(func() {
				if try := r.entry(); len(test.tries) < scan.MaxTries {
					test.tries = append(test.tries, try.Attempt)
				}
			})
		}
	})
	if test.Status == ci.Failed {
		test.Text = r.FailureText(parsed.JoinMessage(message, trace))
	}
	return test
}

// suite is one name in early versions, and then a list.
func (r *reader) suite() string {
	if r.JSON.Peek() != '[' {
		return r.NextName()
	}
	var path []byte
	r.JSON.Array(func() {
		if len(path) > 0 && len(path) < scan.MaxName {
			path = append(path, " > "...)
		}
		if len(path) < scan.MaxName {
			path = append(path, r.JSON.Scalar()...)
		}
	})
	return r.Name(path)
}

func (r *reader) status(word []byte) ci.Status {
	switch string(bytes.ToLower(bytes.TrimSpace(word))) {
	case "passed":
		return ci.Passed
	case "failed":
		return ci.Failed
	case "skipped", "pending", "other":
	default:
		r.Warn("tests with an unknown status were counted as skipped")
	}
	return ci.Skipped
}

// attempts are all the tries. Writers differ on whether their list has the last one.
func (t ctrfTest) attempts() []ci.Attempt {
	tries := t.tries
	if last := len(tries) - 1; last >= 0 {
		if tries[last].Status == t.Status && (t.Status != ci.Failed || last == t.retries) {
			t.Text, tries = cmp.Or(t.Text, tries[last].Text), tries[:last]
		}
		return append(tries, t.Attempt)
	}
	failures := min(t.retries, scan.MaxTries)
	if t.flaky && t.Status == ci.Passed {
		failures = max(failures, 1)
	}
	for ; failures > 0 && t.Status != ci.Skipped; failures-- {
		tries = append(tries, ci.Attempt{Status: ci.Failed, Duration: ci.UnknownDuration, Text: t.Text})
	}
	return append(tries, t.Attempt)
}
