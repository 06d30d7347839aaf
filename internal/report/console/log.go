// Package console reads what test runners print. A Log hands each line to the Tools, and each runner has a file here.
// Those of Go are in package gotest, which JUnit needs too.
package console

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

const (
	unlistedWarning = "the output does not name the tests that passed, so a test that is absent is taken to have passed if its package or file is shown; verbose output or a report names them"
	blindWarning    = "the output names neither the tests that passed nor their packages or files, so it passes no test; verbose output or a report names them"
	stoppedWarning  = "the output does not name the tests that passed, and a tool stopped early, so nothing is known of a test that is absent"
)

// A Tool follows the output of one test runner. Every tool is offered every line of every log, so
// it should test a prefix before it tries a pattern.
type Tool interface {
	// Read takes a line without its timestamp, colours or trailing spaces, and must copy what it keeps.
	// It returns true to claim the line, which later tools then do not see.
	Read(line []byte) bool
	// End is called at the end of each CI step and of the log, whether or not the runner printed anything.
	End()
}

// Log hands each line of a log to the tools, and collects what they find.
// An attempt may change until the end, since runners name its package or its cause later.
type Log struct {
	parsed.Builder
	// Tools are offered each line in this order.
	Tools  []Tool
	prefix prefixStripper
	// OpensGroup is set while the line is the title of a folded group in GitHub Actions.
	OpensGroup bool

	// Formats are those found so far, in order.
	Formats []parsed.Format
	// Hidden are the indexes of attempts to drop at the end, such as the Go test that only runs a Ginkgo suite.
	Hidden map[int]bool
	// PassesUnlisted is set once a tool has left out passes, and Stopped once one has left tests unrun.
	PassesUnlisted, Stopped bool
	// shown are the suites that ran to their end, and not from a cache.
	shown map[ci.Suites]bool
	// rounds counts the runs of each package or suite.
	rounds map[string]int
	// inScript is set while an Actions log quotes the commands of a step.
	inScript bool
	// lineNumber counts the lines that are not blank.
	lineNumber int
	// Results counts the attempts and suites so far.
	Results int
	Err     error
}

// NewLog adds to file what its Tools find.
func NewLog(in *scan.Input, file *parsed.File) *Log {
	return &Log{Builder: parsed.Builder{In: in, File: file}, Hidden: map[int]bool{}, rounds: map[string]int{}, shown: map[ci.Suites]bool{}}
}

// ReadLine takes the next line, as the CI wrote it.
func (l *Log) ReadLine(raw []byte) {
	line, mark := l.prefix.strip(raw, &l.Builder)
	switch l.OpensGroup = mark == groupStart; {
	case l.Err != nil:
		return
	case l.OpensGroup && scan.HasPrefix(line, "Run "):
		l.endTools()
		l.inScript = true
	case mark == groupEnd:
		l.inScript = false
		for _, tool := range l.Tools {
			if folding, ok := tool.(interface{ EndGroup() }); ok {
				folding.EndGroup()
			}
		}
		return
	}
	if len(line) > 0 {
		l.lineNumber++
	}
	for _, tool := range l.Tools {
		if l.inScript || tool.Read(line) {
			return
		}
	}
}

func (l *Log) endTools() {
	for _, tool := range l.Tools {
		tool.End()
	}
}

// Finish completes the file. Its Format stays empty if no tool printed to the log.
func (l *Log) Finish() error {
	l.endTools()
	kept := l.File.Attempts[:0]
	for i, attempt := range l.File.Attempts {
		if attempt.Status != NoStatus && !l.Hidden[i] {
			kept = append(kept, attempt)
		}
	}
	l.File.Attempts = kept
	var names []string
	for _, format := range l.Formats {
		names = append(names, string(format))
	}
	l.File.Format = parsed.Format(strings.Join(names, "+"))
	if len(names) > 1 {
		l.File.Runner = "" // The exit status may be another tool's.
	}
	if l.File.PassesUnlisted = l.PassesUnlisted && !l.Stopped && l.Err == nil; l.File.PassesUnlisted {
		if l.File.Shown = ci.JoinSuites(slices.Collect(maps.Keys(l.shown))...); l.File.Shown == "" {
			l.Warn(blindWarning)
		} else {
			l.Warn(unlistedWarning)
		}
	} else if l.PassesUnlisted {
		l.Warn(stoppedWarning)
	}
	return l.Err
}

// MaxSuites is more suites than any real log shows. Further ones are ignored, so their tests get no pass.
const MaxSuites = 20_000

// ShowSuite notes a suite that ran. If the log does not list passes, its tests that are absent are taken to have passed.
func (l *Log) ShowSuite(suite ci.Suites, failed bool) {
	l.Results++
	if failed {
		suite = suite.Failed()
	}
	if len(l.shown) < MaxSuites {
		l.shown[suite] = true
	}
}

// NoteSkipped notes how many tests of a suite that ran may have been skipped or deselected.
func (l *Log) NoteSkipped(suite ci.Suites, tests int) {
	if tests > 0 && len(l.shown) < MaxSuites {
		l.shown[suite.LeavingOut(tests)] = true
	}
}

func (l *Log) Saw(format parsed.Format) bool { return slices.Contains(l.Formats, format) }

// Found notes that the log holds the format. A tool calls it at the first line that is surely its own.
func (l *Log) Found(format parsed.Format) {
	if !l.Saw(format) {
		l.Formats = append(l.Formats, format)
	}
}

// NoStatus stands for no result. Finish drops an attempt that has it, so a tool can take one back.
const NoStatus ci.Status = 0

// Record adds an attempt and gives its index for At. Past the limits it sets Err, which stops the reading.
func (l *Log) Record(attempt ci.Attempt) int {
	l.Results++
	// Every tool that is read here marks its retries, or has none.
	attempt.Test, attempt.Try = cmp.Or(attempt.Test, parsed.UnnamedTest), cmp.Or(attempt.Try, ci.LastTry)
	if err := l.Add(&attempt); err != nil && l.Err == nil {
		l.Err = err
		l.File.Attempts = append(l.File.Attempts, ci.Attempt{Status: NoStatus})
	}
	return len(l.File.Attempts) - 1
}

// At is a recorded attempt, for changing it. The pointer is valid until the next Record.
func (l *Log) At(index int) *ci.Attempt { return &l.File.Attempts[index] }

// NextRound is the origin of one more run of a package or suite in a log. It is nil for the first.
func (l *Log) NextRound(suite string) *ci.Origin {
	if l.rounds[suite]++; l.rounds[suite] == 1 {
		return nil
	}
	return &ci.Origin{Round: l.rounds[suite] - 1}
}

// ReadAll reads a file that may be saved console output, and finishes it.
func (l *Log) ReadAll() error {
	for line := range l.In.Lines() {
		// A code fence makes it Markdown that quotes some output.
		if len(l.Formats) == 0 && scan.HasPrefix(line, "```") {
			return nil
		}
		if l.ReadLine(line); l.Err != nil {
			break
		}
	}
	return l.Finish()
}
