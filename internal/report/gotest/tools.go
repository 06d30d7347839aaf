// Package gotest reads the output of go test, gotestsum and Ginkgo, and finds the test that crashed a package.
package gotest

import (
	"slices"

	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
)

// The formats of console output that this package reads.
const (
	JSON          parsed.Format = "go-json"
	Text          parsed.Format = "go-text"
	GotestsumText parsed.Format = "gotestsum-text"
	GinkgoText    parsed.Format = "ginkgo-text"
)

// tools follows go test, gotestsum and Ginkgo together, because each prints lines of the others.
type tools struct {
	*console.Log
	golang    goReader
	gotestsum gotestsumReader
	ginkgo    ginkgoConsole
}

// Runner reads all four formats.
var Runner = console.Runner{Format: JSON, Starts: []string{"ok  \t", "FAIL\t"}, Always: true, Tagged: true, New: newTool}

func newTool(log *console.Log) console.Tool {
	t := &tools{Log: log}
	t.golang.tools, t.gotestsum.tools, t.ginkgo.tools = t, t, t
	return t
}

func (t *tools) Read(line []byte) bool {
	if t.gotestsum.read(line) || t.golang.readEvent(line) {
		return true
	}
	inSuite := t.ginkgo.read(line)
	return t.golang.readText(line, inSuite) || inSuite
}

// EndGroup ends a test's output in gotestsum's github-actions format, which folds it in a group.
func (t *tools) EndGroup() {
	if !t.gotestsum.inSummary {
		t.gotestsum.flush()
	}
}

func (t *tools) End() {
	t.ginkgo.end()
	t.gotestsum.end()
	t.golang.end()
	// The other three contain go test's own lines, so those are no second format.
	if t.Saw(JSON) || t.Saw(GotestsumText) || t.Saw(GinkgoText) {
		t.Formats = slices.DeleteFunc(t.Formats, func(format parsed.Format) bool { return format == Text })
	}
}
