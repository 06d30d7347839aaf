package buildlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// Of maxLines, the reason takes up to reasonLines, and all passages up to passageLines. The log's ending has the rest.
const maxLines, passageLines, reasonLines = 20, 14, 10

const (
	// A passage with sureScore is a reason by itself: a complaint in the last lines, or an error in the last few hundred.
	// One under minScore is none, and one under shownScore is not worth a line.
	sureScore, minScore, shownScore = 3, 0.5, -1
	// Passages within margin of the best are all part of the reason.
	margin = 2
)

// Explain writes the text of a job-level failure, given the traces of the job's other failures.
func Explain(clues ci.Clues, others []Trace) string {
	usual := inEveryFailure(others)
	ending := slices.DeleteFunc(slices.Clone(clues.Ending), func(line string) bool { return usual[shapeOf(line)] })
	isUsual := func(p ci.Passage) bool { return usual[shapeOf(p.Lines[0])] }
	var telling, vague []ci.Passage
	for _, p := range clues.Passages {
		if p.Summary || isUsual(p) {
			vague = append(vague, p)
		} else {
			telling = append(telling, p)
		}
	}
	var text lines
	if clues.Heading != "" {
		text = lines{clues.Heading}
	}
	ranked, found := slices.Concat(telling, vague), true
	switch {
	case leadsWith(telling, sureScore):
		text.addReason(ranked)
	case leadsWith(telling, minScore) && !leadsWith(vague, sureScore):
		// The reason may as well be a line that does not sound like one, so another failure must end alike too.
		text.addReason(ranked)
		text.add(last(ending, maxLines-passageLines), passageLines)
	default:
		// A faint clue is seldom what a summary sums up.
		text, ranked, found = append(text, ci.NoReason), clues.Passages, false
	}
	reason := len(text)
	text = append(text, ci.MoreOfTheLog)
	for _, p := range ranked {
		if p.Score >= shownScore && !slices.Contains(last(ending, maxLines-passageLines), p.Lines[0]) && !isUsual(p) {
			text.add(p.Lines[:min(2, len(p.Lines))], passageLines)
		}
	}
	ending = slices.DeleteFunc(ending, func(line string) bool { return slices.Contains(text, line) })
	text.add(last(ending, maxLines-len(text)), maxLines)
	// The lines of every failure come last. Where a breakage lasts, they may be the reason after all.
	for _, p := range vague {
		if !found && p.Score >= sureScore {
			text.add(p.Lines[:1], maxLines)
		}
	}
	if len(text) == reason+1 {
		text = text[:reason]
	}
	return strings.Join(text, "\n")
}

// IsSure reports whether the best of some clues is a reason by itself.
func IsSure(clues ci.Clues) bool { return leadsWith(clues.Passages, sureScore) }

// TellsMore compares the clues of two logs of one build.
func TellsMore(a, b ci.Clues) bool {
	return len(a.Passages) > 0 && !leadsWith(b.Passages, a.Passages[0].Score)
}

func leadsWith(passages []ci.Passage, score float64) bool {
	return len(passages) > 0 && passages[0].Score >= score
}

type lines []string

// addReason adds the first passage and those that are nearly as good.
// It counts those that have no room, so that one more error makes another reason.
func (l *lines) addReason(passages []ci.Passage) {
	// "The plugin failed" may be one more wrapper, so a reason also needs the best passage that says more.
	best, left := passages[0].Score, 0
	bestConcrete := best
	if at := slices.IndexFunc(passages, func(p ci.Passage) bool { return p.Concrete }); at >= 0 && passages[at].Score < best-margin {
		bestConcrete = max(passages[at].Score, minScore+margin)
	}
	for _, p := range passages {
		switch {
		// The build may have survived a loud error, and failed for a quiet one.
		case p.Score < best-margin && !p.Final && (!p.Concrete || p.Score < bestConcrete-margin):
		case len(*l) < reasonLines:
			l.add(p.Lines, reasonLines)
		default:
			left++
		}
	}
	if left > 0 {
		*l = append(*l, fmt.Sprintf("(and %d more)", left))
	}
}

func (l *lines) add(more []string, limit int) {
	for _, line := range more {
		if len(*l) < limit && !slices.Contains(*l, line) {
			*l = append(*l, line)
		}
	}
}

func last(lines []string, count int) []string { return lines[max(0, len(lines)-count):] }
