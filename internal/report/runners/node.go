package runners

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Node is the spec reporter of node --test: a tree in which a suite's result follows those of its tests, the totals, and the failures again.
var Node = runner("node-text", func(r run) console.Tool { return &nodeSpec{nodeTree: nodeTree{run: r}} }, "▶ ", "✔ ", "✖ ", "﹣ ")

// nodeSuite is the class that the JUnit reporter gives every test.
const nodeSuite = "test"

// nodeTree is what the spec and TAP reporters share.
type nodeTree struct {
	run
	titles outline
	// depth is that of the last result, and failedBelow says for each depth whether a test failed in its open suite.
	depth       int
	failedBelow [maxDepth + 1]bool
}

var scriptFile = regexp.MustCompile(`^\S+\.[cm]?[jt]sx?$`)

// result gives nil for a suite, unless it failed by itself.
func (n *nodeTree) result(depth int, title []byte, status ci.Status) *test {
	depth = min(depth, maxDepth)
	isSuite, explained := n.depth > depth, n.failedBelow[depth]
	n.depth, n.failedBelow[depth] = depth, false
	if depth > 0 && status == ci.Failed {
		n.failedBelow[depth-1] = true
	}
	if isSuite && (status != ci.Failed || explained) {
		return nil
	}
	n.suites = n.Name(n.titles.path(depth, " › ", nil))
	// A file that does not load, or has no tests, stands for itself.
	name, isFile := n.Name(title), depth == 0 && status == ci.Failed && scriptFile.Match(title)
	if isFile {
		name = parsed.SourceFile(name)
	}
	t := n.add(nodeSuite, name, status)
	t.Setup = isSuite || isFile
	return t
}

// addHook adds the failure of a hook in the suite that has just ended.
func (n *nodeTree) addHook(title string) *test {
	n.suites = n.Name(n.titles.path(n.depth, " › ", nil))
	t := n.add(nodeSuite, title, ci.Failed)
	t.Setup = true
	return t
}

// total reads the likes of "pass 3", and reports whether it is one of the totals.
func (n *nodeTree) total(text []byte) bool {
	word, _, _ := bytes.Cut(text, []byte(" "))
	if string(word) == "duration_ms" {
		n.conclude(totals{})
	}
	return strings.Contains(" tests suites pass fail cancelled skipped todo duration_ms ", " "+string(word)+" ")
}

func (n *nodeTree) End() {
	n.capture()
	for _, t := range n.tests {
		t.CutOff = strings.Contains(t.Text, "test did not finish before its parent")
	}
	n.run.End()
	*n = nodeTree{run: n.run}
}

type nodeSpec struct {
	nodeTree
	// textIndent is the least that a failure's text has.
	textIndent int
	inRecap    bool
	// open is the number of suites that have begun and not ended.
	open int
}

var (
	nodeMarks  = map[string]ci.Status{"✔": ci.Passed, "✖": ci.Failed, "﹣": ci.Skipped, "⚠": ci.Skipped, "▶": console.NoStatus}
	nodeResult = regexp.MustCompile(`^(.*) \((\d+\.\d+ms|\d+ms)\)( # .*)?$`)
)

func (n *nodeSpec) Read(line []byte) bool {
	indent := indentOf(line)
	text := line[indent:]
	status, title, marked := cutMark(text, nodeMarks)
	// Mocha has the same tick, but gives whole milliseconds.
	match := matchIf(marked && scan.Contains(title, "ms)") && (n.sure || scan.Contains(title, ".")), nodeResult, title)
	// A test that was cancelled before it began has no duration.
	if match == nil && status == ci.Failed && (n.inRecap && indent == 0 && scan.Contains(n.Unclaimed(), "test at ") || n.inSuite(indent)) {
		match = [][]byte{text, title, []byte("0.0ms"), nil}
	}
	if match == nil && !scan.HasPrefix(text, "▶ ") && n.writeIndented(line, n.textIndent) {
		return true
	}
	n.capture()
	switch {
	case scan.HasPrefix(line, "ℹ ") && len(n.tests) > 0:
		return n.total(line[len("ℹ "):])
	case n.concluded && string(line) == "✖ failing tests:":
		n.inRecap = true
	case n.inRecap && match != nil && status == ci.Failed && indent == 0:
		if len(match[3]) == 0 { // A failed TODO is listed too.
			n.recap(n.Name(match[1]))
		}
	case match == nil && scan.HasPrefix(text, "▶ "):
		n.endIfConcluded()
		n.titles.set(indent/2, title)
		n.open = indent/2 + 1
		return n.sure
	case match == nil:
		return false
	default:
		if !scan.Contains(match[2], ".") && (!n.sure || n.concluded) {
			return false
		}
		n.endIfConcluded()
		n.confirm()
		n.specResult(indent, status, match)
	}
	return true
}

func (n *nodeSpec) inSuite(indent int) bool { return n.open > 0 && indent == 2*n.open && !n.concluded }

func (n *nodeSpec) endIfConcluded() {
	if n.concluded {
		n.End()
		n.inRecap = false
	}
}

func (n *nodeSpec) specResult(indent int, status ci.Status, match [][]byte) {
	if len(match[3]) > 0 {
		status = ci.Skipped
	}
	if status == console.NoStatus { // Before version 22, a suite ends with the mark that it began with.
		if status = ci.Passed; n.failedBelow[min(indent/2, maxDepth)] {
			status = ci.Failed
		}
	}
	n.open = indent / 2
	t := n.result(indent/2, match[1], status)
	if t == nil {
		return
	}
	if t.Duration = duration(match[2]); status == ci.Failed {
		if t.Setup {
			n.addUnclaimed(t)
		}
		n.textIndent = indent + 2
		n.capture(t)
	}
}

// recap begins a failure's text, which later versions give only here. A name that was not listed is a suite with a failed hook.
func (n *nodeSpec) recap(name string) {
	t := n.takeListed(nodeSuite, name)
	if t == nil {
		t = n.addSetup(nodeSuite, parsed.SourceFile(name))
	}
	n.textIndent = 2
	n.capture(t)
}
