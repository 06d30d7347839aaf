package buildlog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/redact"
)

const (
	// There are more clues than can be shown, since the job's other failures may rule many out.
	maxPassages, maxEnding = 60, 60
	// maxPassageLines is an error with its place and a value or two.
	maxPassageLines = 4
)

var (
	// npmField is a line in the dump of an error's fields.
	npmField = regexp.MustCompile(`^\w+: (?:'.*',?|\S+,)$`)
	// ESLint and its like name a file once, above its findings.
	barePlace   = regexp.MustCompile(`^\d+:\d+ `)
	fileHeading = regexp.MustCompile(`^\S+\.\w+$`)
)

// entry is a line with what it means.
type entry struct {
	line
	sense
	shape int32
	score float64
}

// Clues looks for the reason in the first step that failed at or after a time, which may be zero.
// It passes over the lines that the job also prints when it is green.
func (r *Reader) Clues(green Shapes, since time.Time) ci.Clues {
	if r.stopped != "" {
		// What ran when the time was up differs from build to build.
		return Stated(r.stopped)
	}
	lines := r.failedStep(since).lines()
	entries := entriesOf(lines, green)
	if slices.ContainsFunc(entries[max(0, len(entries)-burstGap):], entry.forbidsWarnings) {
		for i, e := range entries {
			if e.warns {
				entries[i].weight, entries[i].concrete = levelWeight, true
			}
		}
	}
	score(entries)
	clues := ci.Clues{Passages: passagesOf(entries), Ending: endingOf(entries)}
	if len(clues.Ending) == 0 && len(green) > 0 {
		// It broke off while all was as usual, and that shows where.
		clues.Ending = endingOf(entriesOf(lines, nil))
	}
	return clues
}

// Stated is the clues of a build whose CI says why it failed.
func Stated(reason string) ci.Clues {
	return ci.Clues{Passages: []ci.Passage{{Lines: []string{clip(redact.Text(reason))}, Score: levelWeight}}}
}

// entriesOf leaves out noise, and what green builds print.
func entriesOf(lines []line, green Shapes) (entries []entry) {
	var previous entry
	isNPMsOwn, file := false, ""
	for _, l := range lines {
		e := entry{line: l, shape: shapeOf(l.text)}
		if l.indent == 0 {
			file = l.text
		}
		if green[e.shape] && !isPrompt(l.text) {
			continue
		}
		e.sense = classify(l)
		// npm takes up to twenty lines to say that a script failed. An error of its own begins with a code.
		said, isNPM := cutNPM(l.text)
		isNPMsOwn = isNPM && (isNPMsOwn || strings.HasPrefix(said, "code E") && !e.exits)
		switch {
		case e.kind == noise:
			continue
		case isNPM && !isNPMsOwn:
			e.sense = sense{kind: wrapper, exits: e.exits}
		case isNPM && stackFrame.MatchString(said):
			e.sense = sense{kind: frame}
		case isNPM && npmField.MatchString(said):
			continue
		case l.indent > 0 && isDigit(l.text[0]) && barePlace.MatchString(l.text) && fileHeading.MatchString(file):
			// The same finding in another file is another reason.
			e.text = file + ":" + l.text
			e.shape = shapeOf(e.text)
		case previous.kind == frame && strings.HasPrefix(previous.text, "File ") && e.indent > previous.indent:
			e.sense = sense{kind: frame} // Python quotes the source under each frame.
		}
		entries, previous = append(entries, e), e
	}
	return entries
}

// forbidsWarnings reports whether a line says that warnings failed the build. A compiler's command line is no such word.
func (e entry) forbidsWarnings() bool {
	return (e.weight > 0 || e.kind == wrapper) && containsAny(lowerASCII(e.text), "-werror", "as error", "due to warnings", "too many warnings")
}

func cutNPM(text string) (said string, found bool) {
	if said, found = strings.CutPrefix(text, "npm ERR! "); found {
		return said, true
	}
	return strings.CutPrefix(text, "npm error ")
}

// passagesOf takes the best entries, each shape once.
func passagesOf(entries []entry) (passages []ci.Passage) {
	var order []int
	for i, e := range entries {
		if e.weight > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(entries[b].score, entries[a].score) })
	seen, taken := Shapes{}, map[int]bool{}
	for _, at := range order {
		e := entries[at]
		if seen[e.shape] || taken[at] {
			continue
		}
		seen[e.shape] = true
		p := ci.Passage{Lines: []string{e.text}, Score: e.score, Summary: e.kind == summary, Concrete: e.concrete}
		p.Final = e.kind == output && e.weight-e.score < doublingCost
		// An exception without a message is known only by where it was raised, which Python prints before it.
		if at >= 2 && !strings.Contains(e.text, " ") && entries[at-1].kind == frame && strings.HasPrefix(entries[at-2].text, "File ") {
			p.Lines = append(p.Lines, entries[at-2].text, entries[at-1].text)
		}
		for i := at + 1; i < min(len(entries), at+maxPassageLines) && continues(e, entries[i], i == at+1); i++ {
			// What follows a summary may be the reason.
			p.Lines, taken[i] = append(p.Lines, entries[i].text), !p.Summary
		}
		if passages = append(passages, p); len(passages) == maxPassages {
			break
		}
	}
	return passages
}

// continues reports whether a later line belongs to an error: it is a frame, is indented under it, or follows its colon.
func continues(first, later entry, isNext bool) bool {
	return later.kind == frame || later.kind == output && (later.indent > first.indent || isNext && strings.HasSuffix(first.text, ":"))
}

// endingOf is the last output of the last command that printed any.
func endingOf(entries []entry) (ending []string) {
	for _, e := range slices.Backward(entries) {
		if len(ending) == maxEnding || e.kind == prompt && len(ending) > 0 {
			break
		}
		if (e.kind == output || e.kind == summary) && !slices.Contains(ending, e.text) {
			ending = append(ending, e.text)
		}
	}
	slices.Reverse(ending)
	return ending
}
