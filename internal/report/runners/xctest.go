package runners

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// XCTest prints a line as each test starts and ends, under xcodebuild and swift test. xcpretty and xcbeautify
// turn those into a mark for each pass and each failed assertion. A test's suite is its class, as it is printed.
var XCTest = runner("xctest-text", func(r run) console.Tool { return &xctest{run: r} }, "Test Suite ", "Test suite '", "Test Case '", "Test case '")

type xctest struct {
	run
	// running is the test that has started, with its errors so far.
	running *test
	// pretty is set once a formatter's heading was seen. class is its last line that could name one.
	pretty bool
	class  string
	// marked are its failures by name, for the places that it gives at the end.
	marked map[string]*test
}

var (
	xctestCase   = regexp.MustCompile(`Test [Cc]ase '(?:-\[(\S+) (.+)\]|(\S+?)[./]([^./]+?)(?:\(\))?)' (started|passed|failed|skipped)(?:.*\(([\d.]+) seconds\))?`)
	xctestTotals = regexp.MustCompile(`^Executed \d+ tests?, with `)
	xctestClass  = regexp.MustCompile(`^(?:Test Suite '?)?([A-Za-z_][\w.]*)(?:'? started.*)?$`)
	xctestMarked = regexp.MustCompile(`^([^\s,]+)(?: \(([\d.]+) seconds\)|, (.*))$`)
	xctestWords  = map[string]ci.Status{"passed": ci.Passed, "failed": ci.Failed, "skipped": ci.Skipped}
	xctestMarks  = map[string]ci.Status{"✓": ci.Passed, "✔": ci.Passed, "✗": ci.Failed, "✖": ci.Failed, "⊘": ci.Skipped}
)

func (x *xctest) Read(line []byte) bool {
	text := unindented(line)
	switch match := matchIf(scan.Contains(line, "Test Case '", "Test case '"), xctestCase, line); {
	case match != nil:
		x.event(x.Name(match[1])+x.Name(match[3]), x.Name(match[2])+x.Name(match[4]), string(match[5]), match[6])
	case scan.HasPrefix(text, "Executed ") && xctestTotals.Match(text), x.sure && startsWith(text, "** TEST ", "Test session results", "Failing tests:"):
		// Its failures count assertions.
		x.crashed(false)
		x.concluded = x.sure
	case x.running != nil && scan.HasPrefix(line, "Restarting after unexpected exit"):
		x.write(line)
		x.crashed(false)
	case x.running != nil:
		// A test's own output counts only from its first error on.
		if x.text.Len() > 0 || scan.Contains(line, ": error: ", "Fatal error", "*** Terminating app") {
			x.write(line)
		}
	case scan.HasPrefix(line, "Test Suite ") && scan.Contains(line, " started") || x.pretty && indentOf(line) == 0 && len(line) > 0:
		x.pretty = true
		if class := xctestClass.FindSubmatch(line); class != nil {
			x.class = x.Name(class[1])
		}
		x.capture()
		return false
	default:
		return x.pretty && x.prettyLine(text)
	}
	return true
}

func (x *xctest) reopen() {
	if x.concluded {
		x.run.End()
		x.marked = nil
	}
	x.confirm()
}

func (x *xctest) event(class, method, word string, seconds []byte) {
	if word == "started" {
		x.crashed(false)
		x.reopen()
		x.running = &test{Attempt: ci.Attempt{Suite: class, Test: method}}
		x.capture(x.running)
		return
	}
	x.capture()
	x.reopen()
	t := x.addTry(class, method, xctestWords[word])
	if t.Duration = scan.ParseSeconds(seconds); x.running != nil {
		t.Text, x.running = x.running.Text, nil
	}
}

// crashed fails a test that started and never ended.
func (x *xctest) crashed(cutOff bool) {
	if x.capture(); x.running != nil {
		t := x.addTry(x.running.Suite, x.running.Test, ci.Failed)
		t.Text, t.CutOff, x.running = x.running.Text, cutOff, nil
	}
}

func (x *xctest) prettyLine(text []byte) bool {
	status, title, ok := cutMark(text, xctestMarks)
	match := matchIf(ok, xctestMarked, title)
	if match == nil {
		// The closing list repeats each failed assertion, and adds its place and its code.
		if name, _, ok := bytes.Cut(text, []byte(", ")); ok && x.marked[string(name)] != nil {
			x.capture(x.marked[string(name)])
			return true
		}
		return x.capturing() && (len(text) == 0 || string(text) == "```" || x.write(text))
	}
	x.capture()
	x.reopen()
	name := x.Name(match[1])
	t := x.last(x.class, name)
	if t == nil || t.Status != ci.Failed || status != ci.Failed {
		t = x.addTry(x.class, name, status)
	}
	if t.Duration = scan.ParseSeconds(match[2]); status == ci.Failed {
		if x.marked == nil {
			x.marked = map[string]*test{}
		}
		x.marked[name] = t
		x.addText(t, strings.TrimSpace(scan.CleanText(match[3])))
	}
	return true
}

func (x *xctest) End() {
	x.crashed(true)
	x.run.End()
	*x = xctest{run: x.run}
}
