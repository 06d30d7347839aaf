package runners

import (
	"bytes"
	"regexp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// ExUnit prints a numbered block as each test fails, and with --trace a line for every test. As in
// junit_formatter, a test's suite is its module's full name, and its name begins with "test".
var ExUnit = func() console.Runner {
	r := runner("exunit-text", func(r run) console.Tool { return &exunit{run: r} }, "0) ", "1) ", "Finished in ")
	r.Ends = []string{".exs]"}
	return r
}()

type exunit struct {
	run
	// module is the one being traced, and traced are its tests.
	module string
	traced []*test
	// finished is set by the line before the totals.
	finished bool
}

var (
	exunitFailure = regexp.MustCompile(`^((?:test|doctest|property|feature) .*) \(([A-Z][\w.]*)\)$`)
	exunitHook    = regexp.MustCompile(`^([A-Z][\w.]*): failure on setup_all callback`)
	exunitModule  = regexp.MustCompile(`^([A-Z][\w.]*) \[\S+\.exs\]$`)
	exunitTraced  = regexp.MustCompile(`^  \* (\w+ .*) \(([\d.]+ms|skipped|excluded)\)(?: \[L#\d+\])?$`)
	exunitTotals  = regexp.MustCompile(`^(?:\d+ (?:(?:doc)?tests?|propert(?:y|ies)|features?), )+\d+ failures?\b|^Result: (\d+)(?:/(\d+))? passed`)
)

func (e *exunit) Read(line []byte) bool {
	const textIndent = 5
	if e.writeIndented(line, textIndent) {
		return true
	}
	number, title := cutNumber(unindented(line))
	if match := matchIf(number > 0, exunitFailure, title); match != nil {
		e.reopen()
		suite, name := e.suite(match[2]), e.Name(match[1])
		if traced := e.last(suite, name); traced != nil && traced.Status == ci.Passed {
			traced.Status = ci.Failed
			e.capture(traced)
		} else {
			e.capture(e.add(suite, name, ci.Failed))
		}
	} else if match := matchIf(number >= 0, exunitHook, title); match != nil {
		e.reopen()
		// The trace shows the tests that this kept from running as if they had passed.
		for _, t := range e.traced {
			t.Status = ci.Skipped
		}
		e.traced = nil
		e.capture(e.addSetup(e.suite(match[1]), parsed.SuiteFailure))
	} else if match := matchIf(hasSuffix(line, ".exs]"), exunitModule, line); match != nil {
		e.reopen()
		e.module, e.traced = e.suite(match[1]), nil
	} else if match := matchIf(e.module != "" && scan.HasPrefix(line, "  * "), exunitTraced, line); match != nil {
		t := e.add(e.module, e.Name(match[1]), ci.Passed)
		if t.Duration, e.traced = duration(match[2]), append(e.traced, t); t.Duration < 0 {
			t.Status = ci.Skipped
		}
	} else {
		return e.summary(line)
	}
	return true
}

func (e *exunit) suite(module []byte) string { return "Elixir." + e.Name(module) }

func (e *exunit) reopen() {
	if e.concluded {
		e.End()
	}
	e.confirm()
}

func (e *exunit) summary(line []byte) bool {
	if e.sure && scan.HasPrefix(line, "--max-failures reached") {
		e.stop("it reached --max-failures")
	}
	match := matchIf(e.finished && (startsWithDigit(line) || scan.HasPrefix(line, "Result: ")), exunitTotals, line)
	if len(line) > 0 {
		e.finished = scan.HasPrefix(line, "Finished in ") && bytes.Contains(line, []byte(" second"))
	}
	if match == nil {
		return false
	}
	e.reopen()
	n := counts(line)
	skipped := n["skipped"] + n["excluded"] + n["invalid"]
	if passed := scan.ParseCount(match[1]); len(match[1]) > 0 {
		e.conclude(totals{passed, max(0, scan.ParseCount(match[2])-passed), skipped})
	} else {
		e.conclude(totals{n["test"] + n["doctest"] + n["property"] + n["propertie"] + n["feature"] - n["failure"] - skipped, n["failure"], skipped})
	}
	return true
}

func (e *exunit) End() {
	e.run.End()
	*e = exunit{run: e.run}
}
