package report

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// tapReader follows a stream of the Test Anything Protocol. Indented subtests are not attempts: they explain the line that closes them.
type tapReader struct {
	*console
	active bool
	// planned is -1 until there is a plan.
	planned, count int
	bailed, inYAML bool
	// versioned is set if the stream began by naming its version, and so is surely TAP.
	versioned bool
	// repeatedPlan is set if the plan may only close the stream before, which began with it too.
	repeatedPlan bool
	// unconfirmed are the attempts of a stream that has no header, plan or numbers so far. Any program
	// may print "ok", so they stay only if a plan of as many follows.
	unconfirmed []int
	// seen counts each description. TAP has no retries, so one that repeats is another test.
	seen map[string]int
	// output is the text of the failure at target, while capturing is set; nested is the failed subtests of the next result.
	output, nested clip
	target         int
	capturing      bool
	inNestedFault  bool
}

var (
	tapPlan      = regexp.MustCompile(`^1\.\.(\d+)\s*(?:#.*)?$`)
	tapDirective = regexp.MustCompile(`(?i)(?:^|[^\\])(#\s*(?:(skip|todo\b)|time=))`)
	tapSummary   = regexp.MustCompile(`^# (?:Subtest|(?:tests|pass|fail|failed|skip|todo|suites|time|duration_ms)\b[ :=]*\d)`)
)

func (t *tapReader) read(line []byte) {
	text := bytes.TrimLeft(line, " \t")
	indented := len(text) < len(line)
	status, number, description := parseTAPResult(text)
	if !indented && len(text) > 0 {
		t.inYAML = false
	}
	if !indented && number == 1 && len(t.unconfirmed) > 0 {
		t.end()
	}
	switch {
	case !indented && hasPrefix(line, "TAP version "):
		if t.count > 0 {
			t.end()
		}
		t.begin()
		t.found(TAP)
		t.versioned = true
	case !indented && hasPrefix(line, "1..") && tapPlan.Match(line):
		planned := headerCount(tapPlan.FindSubmatch(line)[1])
		if len(t.unconfirmed) > 0 && planned == t.count {
			t.found(TAP)
			t.unconfirmed = nil
		}
		repeats := t.active && planned == t.planned && planned == t.count
		if t.planned >= 0 || len(t.unconfirmed) > 0 {
			t.end()
		}
		t.begin()
		t.seal()
		t.planned, t.repeatedPlan = planned, repeats
		// In the middle of a log, a plan alone is too little to go by.
		if t.number == 1 || t.planned == 0 {
			t.found(TAP)
		}
	case !indented && status != retracted && t.expects(number, len(description) == 0):
		t.found(TAP)
		t.result(status, description)
	case !indented && status != retracted && number == 0 && (!t.active || len(t.unconfirmed) > 0):
		t.result(status, description)
		t.unconfirmed = append(t.unconfirmed, t.target)
	case hasPrefix(text, "Bail out!") && !t.inYAML && (t.active && len(t.unconfirmed) == 0 || t.number == 1) && !t.bailed:
		t.begin()
		t.fail(cleanName(text))
		t.bailed = true
	case t.active:
		t.explain(line, text, indented, status)
	}
}

// expects tells a result from a line of a harness or another program that looks like one.
func (t *tapReader) expects(number int, bare bool) bool {
	switch {
	case !t.active, len(t.unconfirmed) > 0:
		return number == 1 || t.number == 1 && (number > 0 || !bare)
	case number > 0:
		return true
	}
	return t.planned < 0 || t.count < t.planned
}

// parseTAPResult gives retracted for a line that is no result, and the number 0 for one without.
func parseTAPResult(line []byte) (status ci.Status, number int, description []byte) {
	rest, failed := bytes.CutPrefix(line, []byte("not "))
	rest, ok := bytes.CutPrefix(rest, []byte("ok"))
	if !ok || len(rest) > 0 && !isSpace(rest[0]) {
		return retracted, 0, nil
	}
	if status = ci.Passed; failed {
		status = ci.Failed
	}
	rest = bytes.TrimSpace(rest)
	description = bytes.TrimLeft(rest, "0123456789")
	return status, headerCount(rest[:len(rest)-len(description)]), bytes.TrimLeft(description, " \t-")
}

func (t *tapReader) begin() {
	if !t.active {
		*t = tapReader{console: t.console, active: true, planned: -1, seen: map[string]int{}}
	}
}

func (t *tapReader) result(status ci.Status, description []byte) {
	t.begin()
	t.seal()
	t.count++
	if bytes.IndexByte(description, '#') >= 0 {
		if match := tapDirective.FindSubmatchIndex(description); match != nil {
			if description = bytes.TrimSpace(description[:match[2]]); match[4] >= 0 {
				status = ci.Skipped
			}
		}
		description = bytes.ReplaceAll(description, []byte(`\#`), []byte("#"))
	}
	name := t.plainName(description)
	if name == "" {
		name = "test " + strconv.Itoa(t.count)
	} else if t.seen[name]++; t.seen[name] > 1 {
		name += " #" + strconv.Itoa(t.seen[name])
	}
	t.target = t.record(ci.Attempt{Test: name, Status: status, Duration: ci.UnknownDuration})
	if t.capturing = status == ci.Failed; t.capturing {
		t.output.write(t.nested.bytes())
	}
	t.nested.reset()
	t.inNestedFault = false
}

// explain keeps the diagnostics that follow a failure, of a test or of a subtest.
func (t *tapReader) explain(line, text []byte, indented bool, status ci.Status) {
	switch {
	case string(text) == "---", string(text) == "...":
		t.inYAML = text[0] == '-'
		return
	case t.inYAML:
	case status != retracted, hasPrefix(text, "1.."), hasPrefix(text, "# ") && tapSummary.Match(text):
		t.seal()
		t.inNestedFault = indented && status == ci.Failed
	case !indented && !hasPrefix(text, "#"):
		return
	}
	into := &t.nested
	if t.capturing {
		into = &t.output
	} else if !t.inNestedFault {
		return
	}
	into.write(bytes.TrimPrefix(line, []byte("# ")))
	into.write([]byte{'\n'})
}

func (t *tapReader) seal() {
	if t.capturing {
		t.at(t.target).Text = t.failureText(t.text(&t.output))
	}
	t.capturing = false
	t.output.reset()
}

func (t *tapReader) fail(why string) {
	t.found(TAP)
	t.seal()
	t.stopped = true
	t.file.markUnfinished("The TAP stream stops early: %.200s.", redact.Text(why))
	t.record(ci.Attempt{Test: SuiteFailure, Status: ci.Failed, Setup: true, Duration: ci.UnknownDuration, Text: t.failureText(joinLines(why, t.text(&t.nested)))})
}

func (t *tapReader) end() {
	switch t.seal(); {
	case len(t.unconfirmed) > 0:
		for _, index := range t.unconfirmed {
			t.at(index).Status = retracted
		}
		t.unconfirmed = nil
	case !t.active, t.bailed, !t.saw(TAP), t.repeatedPlan && t.count == 0:
	case t.count < t.planned:
		t.fail(fmt.Sprintf("the plan is %d tests, but only %d ran", t.planned, t.count))
	case t.planned < 0:
		t.warn("the TAP stream has no plan, so it may be cut off")
		if t.versioned {
			t.file.markBrokenOff("The TAP stream ends without its plan, as when the runner is killed.")
		}
	case t.count > t.planned:
		t.warn("the TAP stream has more tests than its plan")
	}
	t.active = false
}
