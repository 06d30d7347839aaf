// Package buildlog finds what a job's log tells besides its tests: why the build failed, and what it checked out.
package buildlog

import (
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/report/scan"
	"github.com/flakeline/flakeline/internal/text/redact"
)

const (
	// maxLogLine keeps a message and drops the dump of an object after it.
	maxLogLine = 500
	// maxExcerptLines is as many lines as fit an issue's summary.
	maxExcerptLines = 8
	// causeReach is how many lines before the verdict a strong clue still counts as its cause.
	// Runners print some hundreds of lines of diagnostics in between.
	causeReach = 400
	// errorReach is the same for a line that merely tells of an error, as healthy builds print many.
	errorReach = 30
	// clueGap is the most lines between two clues that belong together.
	clueGap = 12
	// tailLines is how many lines stand in for a cause when none is recognised.
	tailLines = 3
	// verdictGap is the most lines between a failed command's verdict and that of the command that ran it.
	verdictGap = 200
)

// ExcerptReader follows a log. A verdict, such as make's "Error 1", says that a command failed; the
// cause is before it, and what comes after it is mostly clean-up.
type ExcerptReader struct {
	// number counts the lines that are not noise.
	number int
	// recent holds at least the last errorReach of them, but for verdicts.
	recent []string
	// causes are the first lines of the latest cluster of causes, which ended on line causeAt.
	causes  []string
	causeAt int
	// decided explains the last verdict, which was on line verdictAt. hasCause is set if it does so by causes.
	decided   []string
	verdictAt int
	hasCause  bool
	// stopped is Prow's message that it ended the build.
	stopped  string
	cleaning bool
}

func (l *ExcerptReader) Read(raw []byte) {
	raw = scan.AfterLastCR(raw)
	text := withoutLogPrefix(scan.CleanText(raw[:min(len(raw), redact.Reach)]))
	kind := classify(text)
	switch {
	case kind == stopLine && l.stopped == "":
		l.stopped = prowMessage(text)
	case kind == cleanupStart, kind == cleanupEnd:
		l.cleaning = kind == cleanupStart
	}
	if l.cleaning || kind < plainLine {
		return
	}
	l.number++
	if kind == verdictLine {
		l.decide(text)
		return
	}
	if kind == causeLine {
		l.addCause(text)
	}
	if len(l.recent) == 2*errorReach {
		l.recent = slices.Delete(l.recent, 0, errorReach)
	}
	l.recent = append(l.recent, text)
}

// addCause keeps the first lines of a cluster, since later errors tend to follow from them.
func (l *ExcerptReader) addCause(text string) {
	if l.number-l.causeAt > clueGap {
		l.causes = nil
	}
	l.causeAt = l.number
	l.causes = appendNew(l.causes, text)
}

func appendNew(lines []string, text string) []string {
	if len(lines) == maxExcerptLines || slices.Contains(lines, text) {
		return lines
	}
	return append(lines, text)
}

func (l *ExcerptReader) decide(verdict string) {
	echo := l.verdictAt > 0 && l.number-l.verdictAt <= verdictGap
	if !echo || l.causeAt > l.verdictAt && !l.hasCause {
		l.hasCause = l.causeInReach()
		l.decided, _ = l.explanation()
		l.decided = append(l.decided, verdict)
	}
	l.verdictAt = l.number
}

func (l *ExcerptReader) causeInReach() bool { return l.causeAt > 0 && l.number-l.causeAt <= causeReach }

// explanation is the best reason for a failure at the current line.
func (l *ExcerptReader) explanation() ([]string, Evidence) {
	if l.causeInReach() {
		return inStableOrder(l.causes), SomeError
	}
	var errors []string
	for _, text := range l.recent[max(0, len(l.recent)-errorReach):] {
		if mentionsError(text) {
			errors = appendNew(errors, text)
		}
	}
	if len(errors) > 0 {
		return errors, SomeError
	}
	return slices.Clone(l.recent[max(0, len(l.recent)-tailLines):]), LastWords
}

// inStableOrder sorts a list of failed tests, which runners shuffle.
func inStableOrder(causes []string) []string {
	isTest := func(text string) bool {
		return strings.HasPrefix(lowerASCII(text), "[fail] ") || strings.HasPrefix(text, "--- FAIL: ") || strings.HasPrefix(text, "FAILED ")
	}
	if slices.ContainsFunc(causes, func(text string) bool { return !isTest(text) }) {
		return slices.Clone(causes)
	}
	return slices.Sorted(slices.Values(causes))
}

func (l *ExcerptReader) Excerpt() Excerpt {
	lines, evidence := l.decided, FailedCommand
	laterCause := l.causeAt > l.verdictAt && l.causeInReach()
	switch {
	case l.stopped != "":
		// What ran when the time was up differs from build to build.
		lines = []string{l.stopped}
	case l.verdictAt == 0, laterCause && (!l.hasCause || l.causeAt > l.verdictAt+verdictGap):
		// A verdict that a cause follows was of a command that was allowed to fail.
		lines, evidence = l.explanation()
	}
	lines = strings.Split(redact.Text(strings.Join(lines, "\n")), "\n")
	for i, text := range lines {
		if len(text) > maxLogLine {
			lines[i] = strings.ToValidUTF8(text[:maxLogLine], "") + "…"
		}
	}
	return Excerpt{strings.Join(lines, "\n"), evidence}
}

// Excerpt is the few lines of a log that say why its build failed, cleaned and redacted.
type Excerpt struct {
	Lines    string
	Evidence Evidence
}

// Evidence is how surely a log shows a failure. More is surer.
type Evidence int

const (
	// LastWords means that nothing in the log looks like a failure, so its last lines stand in.
	LastWords Evidence = iota
	// SomeError means that it tells of an error, which may have been harmless.
	SomeError
	// FailedCommand means that it says that a command failed or was stopped.
	FailedCommand
)
