package runners

import (
	"bytes"
	"regexp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// CTest prints a line for each try, and on request a failure's output after it, or all output before it behind the test's
// number. That output is only text, whichever runner printed it. A test's suite is its name.
var CTest = runner("ctest-text", func(r run) console.Tool { return &ctest{run: r} }, "Test project ", "Start ")

type ctest struct {
	run
	// verbose is the output so far of each test that has started, by its number.
	verbose map[int]*ctestOutput
	output  ctestOutput
}

var (
	ctestStart  = regexp.MustCompile(`^ +Start +(\d+): \S`)
	ctestResult = regexp.MustCompile(`^ *(?:\d+/\d+ +)?Test +#(\d+): (.*?) \.*(?:   (Passed)|[\w ]*\*\*\*(\w.*?)) +([\d.]+) sec$`)
	ctestTotals = regexp.MustCompile(`^\d+% tests passed`)
)

// ctestOutput leaves out what GoogleTest prints of the tests that passed.
type ctestOutput struct{ kept, running scan.Clip }

func (o *ctestOutput) write(line []byte) {
	switch {
	case scan.Contains(line, "[       OK ] ", "[  SKIPPED ] "):
		o.running.Reset()
	case scan.HasPrefix(line, gtestRun), scan.HasPrefix(line, gtestFailed) && hasSuffix(line, " ms)"):
		o.kept.Write(o.running.Bytes())
		if o.running.Reset(); scan.HasPrefix(line, gtestFailed) {
			o.kept.WriteLine(line[:bytes.LastIndex(line, []byte(" ("))+1])
		}
	case !startsWith(line, gtestRule, gtestFailed, "[----------]", "[  PASSED  ]", "Running main() from", "Note: Google Test filter", "Test command: ", "Working Directory: ", "Test timeout computed") &&
		!scan.Contains(line, " FAILED TEST"):
		o.running.WriteLine(line)
	}
}

func (c *ctest) Read(line []byte) bool {
	text := unindented(line)
	start := matchIf(scan.HasPrefix(text, "Start "), ctestStart, line)
	result := matchIf(hasSuffix(line, " sec"), ctestResult, line)
	isTotals := c.sure && startsWithDigit(line) && ctestTotals.Match(line)
	if start != nil || result != nil || isTotals {
		if c.endOutput(); c.concluded {
			c.End()
		}
	}
	switch number, rest, _ := bytes.Cut(line[:min(len(line), len("123456:"))], []byte(":")); {
	case start != nil:
		if c.verbose == nil {
			c.verbose = map[int]*ctestOutput{}
		}
		c.verbose[scan.ParseCount(start[1])] = &ctestOutput{}
	case result != nil:
		c.result(result)
	case isTotals:
		c.conclude(totals{})
	case startsWithDigit(line) && rest != nil && c.verbose[scan.ParseCount(number)] != nil:
		c.verbose[scan.ParseCount(number)].write(bytes.TrimPrefix(line[len(number)+1:], []byte(" ")))
	case c.capturing():
		// With -V, this announces the next test.
		if !scan.HasPrefix(line, "test ") || scan.ParseCount(line[len("test "):]) == 0 {
			c.output.write(line)
		}
	default:
		return false
	}
	return true
}

func (c *ctest) result(match [][]byte) {
	c.confirm()
	status, number, name := ci.Failed, scan.ParseCount(match[1]), c.Name(match[2])
	if len(match[3]) > 0 {
		status = ci.Passed
	} else if scan.Contains(match[4], "Skipped", "Disabled") {
		status = ci.Skipped
	}
	t := c.addTry(name, name, status)
	if t.Duration = scan.ParseSeconds(match[5]); status == ci.Failed {
		if c.capture(t); string(match[4]) != "Failed" {
			c.write(match[4])
		}
		if output := c.verbose[number]; output != nil {
			c.output = *output
		}
	}
	delete(c.verbose, number)
}

func (c *ctest) endOutput() {
	c.text.Write(c.output.kept.Bytes())
	c.text.Write(c.output.running.Bytes())
	c.capture()
	c.output = ctestOutput{}
}

func (c *ctest) End() {
	c.endOutput()
	c.run.End()
	c.verbose = nil
}
