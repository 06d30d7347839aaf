package console

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// TAP is the Test Anything Protocol.
const TAP parsed.Format = "tap"

// TAPStream reads TAP.
var TAPStream = Runner{Format: TAP, Always: true, Tagged: true, New: func(log *Log) Tool { return &tapReader{Log: log} }}

// tapReader follows a stream of the Test Anything Protocol. Indented subtests are not attempts: they explain the line that closes them.
type tapReader struct {
	*Log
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
	output, nested scan.Clip
	target         int
	capturing      bool
	inNestedFault  bool
}

var (
	tapPlan       = regexp.MustCompile(`^1\.\.(\d+)\s*(?:#.*)?$`)
	tapDirective  = regexp.MustCompile(`(?i)(?:^|[^\\])(#\s*(?:(skip|todo\b)|time=))`)
	tapHeading    = regexp.MustCompile(`(?i)^# (?:start|run|test)[\w ]*:?$`)
	tapResultLine = regexp.MustCompile(`(?m)^(?:not )?ok\b`)
	tapSummary    = regexp.MustCompile(`^# (?:Subtest|(?:tests|pass|fail|failed|skip|todo|suites|time|duration_ms)\b[ :=]*\d)`)
)

func (t *tapReader) Read(line []byte) bool {
	text := bytes.TrimLeft(line, " \t")
	indented := len(text) < len(line)
	status, number, description := parseTAPResult(text)
	if !indented && len(text) > 0 {
		t.inYAML = false
	}
	if !indented && number == 1 && len(t.unconfirmed) > 0 {
		t.End()
	}
	switch {
	case !indented && scan.HasPrefix(line, "TAP version "):
		if t.count > 0 {
			t.End()
		}
		t.begin()
		t.Found(TAP)
		t.versioned = true
	case !indented && scan.HasPrefix(line, "1..") && tapPlan.Match(line):
		planned := scan.ParseCount(tapPlan.FindSubmatch(line)[1])
		if len(t.unconfirmed) > 0 && planned == t.count {
			t.Found(TAP)
			t.unconfirmed = nil
		}
		repeats := t.active && planned == t.planned && planned == t.count
		if t.planned >= 0 || len(t.unconfirmed) > 0 {
			t.End()
		}
		t.begin()
		t.flush()
		t.planned, t.repeatedPlan = planned, repeats
		// In the middle of a log, a plan alone is too little to go by.
		if t.lineNumber == 1 || t.planned == 0 {
			t.Found(TAP)
		}
	case !indented && status != NoStatus && t.expects(number, len(description) == 0):
		t.Found(TAP)
		t.result(status, description)
	case !indented && status != NoStatus && number == 0 && (!t.active || len(t.unconfirmed) > 0):
		t.result(status, description)
		t.unconfirmed = append(t.unconfirmed, t.target)
	case scan.HasPrefix(text, "Bail out!") && !t.inYAML && (t.active && len(t.unconfirmed) == 0 || t.lineNumber == 1) && !t.bailed:
		t.begin()
		t.fail(scan.CleanName(text))
		t.bailed = true
	case t.active:
		t.explain(line, text, indented, status)
	}
	// A stream may hold any other output, so later tools see every line too.
	return false
}

// expects reports whether a result with this number fits the stream. Other programs print "ok" too.
func (t *tapReader) expects(number int, bare bool) bool {
	switch {
	case !t.active, len(t.unconfirmed) > 0:
		return number == 1 || t.lineNumber == 1 && (number > 0 || !bare)
	case number > 0:
		return true
	}
	return t.planned < 0 || t.count < t.planned
}

// parseTAPResult gives NoStatus for a line that is no result, and the number 0 for one without.
func parseTAPResult(line []byte) (status ci.Status, number int, description []byte) {
	rest, failed := bytes.CutPrefix(line, []byte("not "))
	rest, ok := bytes.CutPrefix(rest, []byte("ok"))
	if !ok || len(rest) > 0 && !scan.IsSpace(rest[0]) {
		return NoStatus, 0, nil
	}
	if status = ci.Passed; failed {
		status = ci.Failed
	}
	rest = bytes.TrimSpace(rest)
	description = bytes.TrimLeft(rest, "0123456789")
	return status, scan.ParseCount(rest[:len(rest)-len(description)]), bytes.TrimLeft(description, " \t-")
}

// TakeOverTAP is for a tool that knows the runner of the present TAP stream by its first result, and claims its other lines.
func (l *Log) TakeOverTAP() {
	for _, tool := range l.stream.awake {
		if t, ok := tool.Tool.(*tapReader); ok && t.active {
			if t.count > 0 {
				t.At(t.target).Status = NoStatus
			}
			*t = tapReader{Log: l}
		}
	}
}

func (t *tapReader) begin() {
	if !t.active {
		*t = tapReader{Log: t.Log, active: true, planned: -1, seen: map[string]int{}}
	}
}

func (t *tapReader) result(status ci.Status, description []byte) {
	t.begin()
	var printed []byte
	if t.capturing || status == ci.Failed {
		printed = t.cutAtHeading(description)
	}
	t.flush()
	t.count++
	if bytes.IndexByte(description, '#') >= 0 {
		if match := tapDirective.FindSubmatchIndex(description); match != nil {
			if description = bytes.TrimSpace(description[:match[2]]); match[4] >= 0 {
				status = ci.Skipped
			}
		}
		description = bytes.ReplaceAll(description, []byte(`\#`), []byte("#"))
	}
	name := t.Name(description)
	if name == "" {
		name = "test " + strconv.Itoa(t.count)
	} else if t.seen[name]++; t.seen[name] > 1 {
		name += " #" + strconv.Itoa(t.seen[name])
	}
	t.target = t.Record(ci.Attempt{Test: name, Status: status, Duration: ci.UnknownDuration})
	if t.capturing = status == ci.Failed; t.capturing {
		t.output.Write(printed)
		t.output.Write(t.nested.Bytes())
	}
	t.nested.Reset()
	t.inNestedFault = false
}

// cutAtHeading is for runners that announce a test in a comment, and print its error before its result. It gives
// the lines since that comment, and takes them off the failure before.
func (t *tapReader) cutAtHeading(description []byte) (printed []byte) {
	recent := t.Unclaimed()
	end := bytes.LastIndex(recent, slices.Concat([]byte(" "), description, []byte("\n")))
	if end < 0 || len(description) == 0 {
		return nil
	}
	start := bytes.LastIndexByte(recent[:end], '\n') + 1
	heading, printed, _ := bytes.Cut(recent[start:], []byte("\n"))
	if !tapHeading.Match(recent[start:end]) || tapSummary.Match(heading) || tapResultLine.Match(printed) {
		return nil
	}
	own, _, _ := bytes.Cut(t.output.Bytes(), heading[len("# "):])
	own = bytes.Clone(own)
	t.output.Reset()
	t.output.Write(own)
	return printed
}

// explain keeps the diagnostics that follow a failure, of a test or of a subtest.
func (t *tapReader) explain(line, text []byte, indented bool, status ci.Status) {
	switch {
	case string(text) == "---", string(text) == "...":
		// A comment after a failure's YAML is the heading of the next test.
		if t.inYAML && text[0] == '.' && t.capturing {
			t.flush()
		}
		t.inYAML = text[0] == '-'
		return
	case t.inYAML:
	case status != NoStatus, scan.HasPrefix(text, "1.."), scan.HasPrefix(text, "# ") && tapSummary.Match(text):
		t.flush()
		t.inNestedFault = indented && status == ci.Failed
	case !indented && !scan.HasPrefix(text, "#"):
		return
	}
	into := &t.nested
	if t.capturing {
		into = &t.output
	} else if !t.inNestedFault {
		return
	}
	into.WriteLine(bytes.TrimPrefix(line, []byte("# ")))
}

func (t *tapReader) flush() {
	if t.capturing {
		t.At(t.target).Text = t.FailureText(t.Text(&t.output))
	}
	t.capturing = false
	t.output.Reset()
}

func (t *tapReader) fail(why string) {
	t.Found(TAP)
	t.flush()
	t.Stopped = true
	t.File.MarkUnfinished("The TAP stream stops early: %.200s.", redact.Text(why))
	t.Record(ci.Attempt{Test: parsed.SuiteFailure, Status: ci.Failed, Setup: true, Duration: ci.UnknownDuration, Text: t.FailureText(parsed.JoinLines(why, t.Text(&t.nested)))})
}

func (t *tapReader) End() {
	switch t.flush(); {
	case len(t.unconfirmed) > 0:
		for _, index := range t.unconfirmed {
			t.At(index).Status = NoStatus
		}
		t.unconfirmed = nil
	case !t.active, t.bailed, !t.Saw(TAP), t.repeatedPlan && t.count == 0:
	case t.count < t.planned:
		t.fail(fmt.Sprintf("the plan is %d tests, but only %d ran", t.planned, t.count))
	case t.planned < 0:
		t.Warn("the TAP stream has no plan, so it may be cut off")
		if t.versioned {
			t.File.MarkBrokenOff("The TAP stream ends without its plan, as when the runner is killed.")
		}
	case t.count > t.planned:
		t.Warn("the TAP stream has more tests than its plan")
	}
	t.active = false
}
