package runners

import (
	"bytes"
	"regexp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Nextest prints a line for each try, and beneath a failed one its output. After its totals it repeats some of them.
// A test's suite is the id of its program.
var Nextest = runner("nextest-text", func(r run) console.Tool { return &nextest{run: r} }, "Starting ")

type nextest struct {
	run
	// blank is set if the text so far ends in a blank line.
	blank bool
}

var (
	nextestStart   = regexp.MustCompile(`^Starting \d+ tests? across \d+ binar`)
	nextestResult  = regexp.MustCompile(`^(?:TRY (\d+) )?([A-Z][A-Z+ -]*?)(?: (\d+)(?:/\d+)?)? \[[ >]*([\d.]+s)?\] +(?:\([ \d/─-]+\) )?(\S+) +(\S.*)$`)
	nextestSummary = regexp.MustCompile(`^Summary \[.*?\] (\d+/)?\d+ tests? run: (.*)`)
	// These frame a test's output, or come from the program that ran it.
	nextestFrame = regexp.MustCompile(`^(?:(?:stdout|stderr|output) ─+|[-─]+ (?:TRY \d+ )?(?:STDOUT|STDERR|OUTPUT):.*|running 1 test|test \S+ .*\.\.\. FAILED|failures:|test result: .*|note: run with .RUST_BACKTRACE.*)$`)
)

func (n *nextest) Read(line []byte) bool {
	text := unindented(line)
	if scan.HasPrefix(text, "Starting ") && nextestStart.Match(text) {
		n.End()
		n.confirm()
		return true
	}
	if !n.sure {
		return false
	}
	if match := matchIf(len(text) > 0 && text[0]-'A' <= 'Z'-'A' && scan.Contains(text, "] "), nextestResult, text); match != nil && n.result(match) {
		return true
	}
	switch match := matchIf(scan.HasPrefix(text, "Summary ["), nextestSummary, text); {
	case match != nil:
		count := counts(match[2])
		n.conclude(totals{count["passed"], count["failed"] + count["timed"], count["skipped"]})
		if len(match[1]) > 0 {
			n.stop("it was cancelled")
		}
	case startsWith(text, "Cancelling due to", "Canceling due to", "error: test run failed", "────────────", "------------"), n.concluded && scan.HasPrefix(line, "warning: "):
		n.capture()
	case n.capturing():
		if !nextestFrame.Match(text) && string(text) != n.targets[0].Test && (len(line) > 0 || !n.blank) {
			n.write(line)
			n.blank = len(line) == 0
		}
	default:
		// The output of a test that passed is not Cargo's to read.
		return !n.concluded
	}
	return true
}

func (n *nextest) result(match [][]byte) bool {
	var status ci.Status
	switch word := match[2]; {
	case scan.Contains(word, "FAIL", "FL", "ABORT", "TIMEOUT", "TMT", "SIG") && string(word) != "FLAKY" && !hasSuffix(word, "PASS"), len(match[1]) > 0 && startsWith(word, "ABRT", "SEGV", "KILL", "BUS", "ILL", "TRAP", "TERM", "FPE"):
		status = ci.Failed
	case hasSuffix(word, "PASS"), startsWith(word, "LEAK", "FLAKY"):
		status = ci.Passed
	case string(word) == "SKIP":
		status = ci.Skipped
	case startsWith(word, "START", "SLOW", "RETRY", "DELAY", "TERMINATING", "TRMNTG"):
		n.capture()
		return true
	default:
		return false
	}
	n.capture()
	suite, name := n.Name(match[5]), n.Name(bytes.TrimSpace(match[6]))
	t := n.last(suite, name)
	// Lines after the totals repeat the last try, unless the settings hid it.
	if !n.concluded || t == nil || t.Status == ci.Failed && status == ci.Passed {
		if t == nil && string(match[2]) == "FLAKY" {
			for range min(scan.ParseCount(match[3])-1, scan.MaxTries) {
				n.addTry(suite, name, ci.Failed)
			}
		}
		t = n.addTry(suite, name, status)
		t.Duration = duration(match[4])
	}
	if status == ci.Failed {
		if n.capture(t); !hasSuffix(match[2], "FAIL") {
			n.write(match[2])
		}
	}
	return true
}
