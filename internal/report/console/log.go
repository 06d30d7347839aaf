// Package console reads what test runners print. A Log cleans each line, and hands it to the Tools of the process
// that printed it. Those for pytest and TAP are here, and those of Go in package gotest, which JUnit needs too.
package console

import (
	"bytes"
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
	wholeWarning    = "the output does not name the tests that passed, so a test that is absent is taken to have passed if as many tests ran as when it failed; verbose output or a report names them"
	blindWarning    = "the output names neither the tests that passed nor their packages or files, so it passes no test; verbose output or a report names them"
	stoppedWarning  = "the output does not name the tests that passed, and a tool stopped early, so nothing is known of a test that is absent"
)

// Log hands each line of a log to the tools, and collects what they find.
// An attempt may change until the end, since runners name its package or its cause later.
type Log struct {
	parsed.Builder
	runners *Runners
	// stream is that of the present line. streams are those of the present step, of which the first, main, has no label.
	stream, main *stream
	streams      []*stream
	labelled     map[string]*stream
	woken        []int
	// timed is set once a line had a timestamp, and stepped once the CI marked a step.
	timed, stepped, afterNL bool
	// HasLevel is set while the line has or had a level tag of sbt or Maven.
	HasLevel bool
	// OpensGroup is set while the line is the title of a folded group in GitHub Actions.
	OpensGroup bool

	// Formats are those found so far, in order.
	Formats []parsed.Format
	// Hidden are the indexes of attempts to drop at the end, such as the Go test that only runs a Ginkgo suite.
	Hidden map[int]bool
	// PassesUnlisted is set once a tool has left out passes, and Stopped once one has left tests unrun.
	PassesUnlisted, Stopped bool
	// shown are the suites that ran to their end, and not from a cache.
	shown  map[ci.Suites]bool
	homes  map[[2]string]bool
	wholes map[whole]bool
	// rounds counts the runs of each package or suite.
	rounds map[string]int
	// InScript is set while an Actions log quotes the commands of a step, and inRecap while docker buildx repeats a step's last lines.
	InScript, inRecap bool
	// lineNumber counts the lines that are not blank.
	lineNumber int
	// Results counts the attempts and suites so far.
	Results int
	Err     error
}

// NewLog adds to file what the runners' tools find.
func NewLog(in *scan.Input, file *parsed.File, runners *Runners) *Log {
	l := &Log{Builder: parsed.Builder{In: in, File: file}, runners: runners, labelled: map[string]*stream{},
		Hidden: map[int]bool{}, rounds: map[string]int{}, shown: map[ci.Suites]bool{}, homes: map[[2]string]bool{}, wholes: map[whole]bool{}}
	l.main = l.newStream("")
	l.stream, l.streams = l.main, []*stream{l.main}
	return l
}

// ReadLine takes the next line as the CI wrote it, and returns it as its program printed it: without timestamp, colours,
// the CI's markers, label or trailing spaces. A level tag such as "[ERROR] " stays. The result is valid as long as raw is.
func (l *Log) ReadLine(raw []byte) []byte {
	// Travis's Macs wrote some line ends as a line "nl", and "nl" again at the start of the next.
	if l.afterNL {
		raw = bytes.TrimPrefix(raw, []byte("nl"))
		l.afterNL = len(raw) == 0
	} else if l.afterNL = string(raw) == "nl"; l.afterNL {
		return nil
	}
	raw, stamp := withoutTime(raw)
	padded, mark := withoutMarkup(raw)
	if stamp != nil && !l.timed {
		l.NoteTime(stamp)
		l.timed = true
	}
	line := bytes.TrimRight(padded, " ")
	l.stream = l.main
	switch l.OpensGroup = mark == groupStart; {
	case l.Err != nil:
		return line
	case mark == stepEdge, l.OpensGroup && scan.HasPrefix(line, "Run "):
		l.endStep()
		l.InScript, l.inRecap, l.stepped = l.OpensGroup, false, true
	case mark == groupEnd:
		l.InScript = false
		for _, tool := range l.main.awake {
			if folding, ok := tool.Tool.(interface{ EndGroup() }); ok {
				folding.EndGroup()
			}
		}
		return nil
	case l.inRecap:
		l.inRecap = string(line) != "------"
	case len(l.labelled) > 0 && scan.HasPrefix(line, " > [") && line[len(line)-1] == ':':
		l.inRecap = true
	}
	if len(line) > 0 {
		l.lineNumber++
	}
	if l.InScript || l.inRecap {
		return line
	}
	if s := l.erasedStream(raw, padded); s != nil {
		l.offer(s, line)
		return line
	}
	return l.route(padded)
}

// Finish completes the file. Its Format stays empty if no tool printed to the log.
func (l *Log) Finish() error {
	l.endStep()
	l.noteWholes()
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
		} else if len(l.wholes) > 0 {
			l.Warn(wholeWarning)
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
	if l.stream.replayed {
		suite = ci.CachedSuites
	} else if failed {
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

// NoteHome notes that a failed suite lies in home, which is all that a quiet run shows of it when it passes.
func (l *Log) NoteHome(home, suite string) {
	if l.File.SuiteHomes == nil {
		l.File.SuiteHomes = ci.SuiteHomes{}
	}
	if pair := [2]string{home, suite}; home != suite && !l.homes[pair] && len(l.homes) < MaxSuites {
		l.homes[pair], l.File.SuiteHomes[home] = true, append(l.File.SuiteHomes[home], strings.Clone(suite))
	}
}

// ShowWhole is ShowSuite for a runner that tells only how many tests it executed. Its absent tests are taken to
// have passed only if it executed as many as when they failed, so a run of a few chosen ones passes none.
func (l *Log) ShowWhole(home string, executed int, failed bool) {
	l.ShowSuite(ci.NamedSuite(home), failed)
	// A command that is merely repeated adds nothing.
	if !l.stream.replayed && len(l.wholes) < MaxSuites {
		l.wholes[whole{home, executed}] = true
	}
}

type whole struct {
	home     string
	executed int
}

// noteWholes counts as left out whatever a runner did not execute of the most that any could.
func (l *Log) noteWholes() {
	executed := map[string]int{}
	for w := range l.wholes {
		executed[w.home] += w.executed
	}
	for home, tests := range executed {
		l.shown[ci.NamedSuite(home).LeavingOut(max(0, scan.MaxAttempts-tests))] = true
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
	attempt.Cached = attempt.Cached || l.stream.replayed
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
		// A code fence makes it Markdown that quotes some output, unless a CI has left its marks.
		if len(l.Formats) == 0 && !l.timed && !l.stepped && scan.HasPrefix(line, "```") {
			return nil
		}
		if l.ReadLine(line); l.Err != nil {
			break
		}
	}
	return l.Finish()
}
