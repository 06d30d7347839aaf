package gotest

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// ginkgoConsole follows a Ginkgo suite, which prints a block for each spec that it names.
// The list of failures at its end matters only where a block could not be read.
type ginkgoConsole struct {
	*tools
	active bool
	suite  string
	// labelled is false for version 1, which has no labels.
	labelled bool
	// planned and ran are the suite's own counts of specs; passed and failed count the blocks.
	specs, planned, ran, passed, failed int
	inSummary                           bool
	// wentOn is set once a spec has run after a failure. In a parallel suite, where specs overlap, that must be the last failure.
	wentOn, parallel bool
	// skipped counts the specs that began and then skipped themselves.
	skipped int
	origin  *ci.Origin
	block   ginkgoBlock
	// failures are the keys of the failed specs so far, and nameless the texts of failed blocks that showed no name.
	failures map[string]bool
	nameless []string
}

const ginkgoRule = "------------------------------"

var (
	ginkgoSuccinct = regexp.MustCompile(`^\[\d+\] (.+?) (?:\[[^]]*\] )*- (\d+)/(\d+) specs`)
	ginkgoPlan     = regexp.MustCompile(`^Will run (\d+) of \d+ specs`)
	ginkgoRan      = regexp.MustCompile(`^Ran (\d+) of (\d+) Specs in `)
	ginkgoListed   = regexp.MustCompile(`^ *\[(FAIL|Fail|PANICKED!|Panic!|TIMEDOUT|Timeout\.\.\.|INTERRUPTED|ABORTED)\] (.+)`)
	ginkgoPasses   = regexp.MustCompile(`(\d+) Passed \| `)
)

// read reports whether the line belongs to a suite.
func (g *ginkgoConsole) read(line []byte) bool {
	if scan.HasPrefix(line, "Ginkgo ran ") {
		g.end()
		g.golang.endText(console.NoStatus)
		return false
	}
	if !g.begins(line) && !g.active {
		return false
	}
	switch {
	case string(line) == ginkgoRule:
		g.endBlock()
	case scan.HasPrefix(line, "Will run ") && ginkgoPlan.Match(line):
		g.planned = scan.ParseCount(ginkgoPlan.FindSubmatch(line)[1])
	case scan.HasPrefix(line, "Running in parallel across "):
		g.parallel = true
	case scan.HasPrefix(line, "Summarizing ") && scan.Contains(line, " Failure"):
		g.endBlock()
		g.inSummary = true
	case scan.HasPrefix(line, "Ran ") && ginkgoRan.Match(line):
		g.endBlock()
		match := ginkgoRan.FindSubmatch(line)
		g.inSummary, g.ran, g.specs = true, scan.ParseCount(match[1]), scan.ParseCount(match[2])
		fallthrough // Some logs lose the line end before the totals.
	case g.inSummary:
		if match := ginkgoPasses.FindSubmatch(line); match != nil {
			if _, reason, special := bytes.Cut(line, []byte("FAIL! - ")); special {
				reason, _, _ = bytes.Cut(reason, []byte(" -- "))
				MarkGinkgoStop(g.File, g.suite, g.Name(reason))
			}
			g.conclude(scan.ParseCount(match[1]))
		} else if scan.Contains(line, "A BeforeSuite node failed") {
			g.conclude(0)
		} else if match := ginkgoListed.FindSubmatch(line); match != nil {
			g.listed(string(match[1]), string(match[2]))
		}
	case isSuccinctSuccess(line):
		g.endBlock()
		g.ran = g.planned
		g.conclude(g.planned)
	default:
		// Without -v a pass is one more dot in a row of marks.
		g.wentOn = g.wentOn || g.failed > 0 && scan.Contains(line, "•") && len(bytes.Trim(line, "•SP ")) == 0
		g.block.read(line, &g.Builder)
	}
	return true
}

func isSuccinctSuccess(line []byte) bool {
	before, _, ok := bytes.Cut(line, []byte(" SUCCESS! "))
	return ok && (len(bytes.Trim(before, "•+SP ")) == 0 || ginkgoSuccinct.Match(before))
}

func (g *ginkgoConsole) begins(line []byte) bool {
	var suite []byte
	specs, planned, labelled := 0, 0, true
	if title, ok := bytes.CutPrefix(line, []byte("Running Suite: ")); ok {
		// Version 2 adds the suite's folder.
		end := bytes.LastIndex(title, []byte(" - "))
		if suite, labelled = title, end >= 0 && bytes.ContainsAny(title[end:], `/\`); labelled {
			suite = title[:end]
		}
	} else if scan.HasPrefix(line, "[") && scan.Contains(line, " specs") && ginkgoSuccinct.Match(line) {
		match := ginkgoSuccinct.FindSubmatch(line)
		suite, planned, specs = match[1], scan.ParseCount(match[2]), scan.ParseCount(match[3])
	} else if g.active || !scan.HasPrefix(line, "• [") || !ginkgoHeader.Match(line) {
		// A block's header is enough where the log has lost its start.
		return false
	}
	g.end()
	g.Found(GinkgoText)
	*g = ginkgoConsole{tools: g.tools, active: true, suite: g.Name(suite), specs: specs, planned: planned, labelled: labelled, block: g.block, failures: map[string]bool{}}
	g.origin = g.NextRound(g.suite)
	return true
}

// listed adds a failure from the closing list that no block named.
func (g *ginkgoConsole) listed(state, text string) {
	name, _ := specName(text+"\n"+noLocation, g.labelled)
	attempt := ci.Attempt{Suite: g.suite, Test: g.Name([]byte(name)), Status: ci.Failed, Duration: ci.UnknownDuration, Setup: IsGinkgoHook(name), CutOff: IsGinkgoEcho(state, "")}
	if name == "" || g.failures[ci.TestKey("", attempt.Test)] || !g.labelled && len(g.nameless) == 0 {
		return
	}
	if len(g.nameless) > 0 {
		attempt.Text, g.nameless = g.nameless[0], g.nameless[1:]
	}
	g.addSpec(attempt, true)
}

// conclude ends a suite that reached its closing lines.
func (g *ginkgoConsole) conclude(passed int) {
	g.active = false
	if g.PassesUnlisted = g.PassesUnlisted || g.passed < passed; g.passed < passed && g.suite != "" {
		g.NoteSkipped(ci.GinkgoSuite(g.suite), g.specs-g.ran)
		g.ShowSuite(ci.GinkgoSuite(g.suite), false)
	}
	// Specs that skip themselves count as not run too, but a suite that failed cannot be told from one that failed fast.
	g.Stopped = g.Stopped || g.failed > 0 && g.ran < g.planned
	if g.failed > 0 && g.ran+g.skipped < g.planned && !g.wentOn {
		g.File.MarkUnfinished("Ginkgo ran %d of the %d specs that it had planned in the suite %.200q, and seems to have stopped at a failure.", g.ran, g.planned, g.suite)
	}
	if g.golang.wrapper = ci.Passed; g.failed > 0 {
		g.golang.wrapper = ci.Failed
		g.golang.textPackage().failures++
	}
}

// end ends a suite that did not.
func (g *ginkgoConsole) end() {
	if g.active {
		g.endBlock()
		g.active, g.Stopped, g.PassesUnlisted = false, true, g.PassesUnlisted || g.passed == 0
		g.Warn("the output ends before a Ginkgo suite does")
		g.File.MarkBrokenOff("The output ends before the Ginkgo suite %.200q does.", g.suite)
	}
}

func (g *ginkgoConsole) endBlock() {
	attempts := g.block.attempts(&g.Builder, g.labelled)
	g.block.reset()
	for i, attempt := range attempts {
		switch last := i == len(attempts)-1; {
		case attempt.Test == "":
			if last && len(g.nameless) < scan.MaxTries {
				g.nameless = append(g.nameless, attempt.Text)
			}
		case attempt.Status == ci.Passed && strings.HasPrefix(attempt.Test, "[ReportAfterSuite] Autogenerated "):
			// It writes the reports, and is not in them.
		default:
			g.addSpec(attempt, last)
		}
	}
}

func (g *ginkgoConsole) addSpec(attempt ci.Attempt, lastTry bool) {
	attempt.Suite, attempt.Origin = g.suite, g.origin
	p := g.golang.textPackage()
	p.specs = append(p.specs, g.Record(attempt))
	if lastTry && attempt.Status == ci.Failed {
		if !attempt.Setup && !g.inSummary {
			g.wentOn = g.failed > 0 && !g.parallel
		}
		g.failed++
		g.failures[ci.TestKey("", attempt.Test)] = true
	} else if lastTry && attempt.Status == ci.Passed && !attempt.Setup {
		g.passed, g.wentOn = g.passed+1, g.failed > 0
	} else if attempt.Status == ci.Skipped && attempt.Duration != ci.UnknownDuration {
		g.skipped++
	}
}
