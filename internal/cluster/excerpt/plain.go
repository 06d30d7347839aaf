package excerpt

import (
	"slices"
	"strings"
)

// rank orders lines by how likely they are to state the failure.
type rank uint8

const (
	chatter rank = iota // a log line below the error level
	context
	loggedError
	stated
)

// The lines kept around one that states a failure: its lead-in, and the values or output that follow.
const linesBefore, linesAfter = 2, 3

// A text of up to this many lines is all message. A longer one is mostly output.
const shortText = 20

// In a text of up to this many lines, the first is taken for the message even with no word of failure.
const briefText = 4

type candidate struct {
	text string
	location
	// detail is the error field of a structured log line.
	detail string
	rank   rank
	inDiff bool
}

// readPlain reads text of no particular format, such as a Go test's output or the end of a build log.
func (r *Reader) readPlain(lines []string) {
	r.candidates = r.candidates[:0]
	best, inDiff := chatter, false
	for i, line := range lines {
		if isBoilerplate(line) || i+1 < len(lines) && lines[i+1][0] == '^' { // carets point into a line of source
			continue
		}
		c := classify(line)
		switch {
		case c.path != "" || !inDiff:
			inDiff = opensDiff(c.text)
		case isDiffLine(line):
			c.rank, c.inDiff = stated, true
		default:
			continue
		}
		if c.text == "" && c.path == "" {
			continue
		}
		best = max(best, c.rank)
		r.candidates = append(r.candidates, c)
		if len(r.candidates) == 1 && strings.EqualFold(line, "timeout") {
			break // a runner's verdict, followed by whatever the test had printed
		}
	}
	// Logs differ from run to run, so they count only where nothing better is said.
	kept := r.candidates[:0]
	for _, c := range r.candidates {
		if c.rank == best || c.rank == context {
			kept = append(kept, c)
		}
	}
	origin := Output
	if len(r.candidates) <= briefText {
		origin = Brief
	}
	r.keepAround(kept, best, origin)
	r.Unordered = !slices.ContainsFunc(kept, func(c candidate) bool { return c.path == "" })
}

// keepAround adds the first candidate, those of the best rank, and their neighbours.
func (r *Reader) keepAround(candidates []candidate, best rank, origin Origin) {
	last, next, announced := -linesAfter-1, -1, false
	all := r.Whole && len(candidates) <= shortText
	for i, c := range candidates {
		for next < i || next < len(candidates) && candidates[next].rank != best {
			next++
		}
		if next == i {
			last, announced = i, c.path != "" || strings.HasSuffix(c.text, ":")
		}
		if !all && i > 0 && i-last > linesAfter && (next == len(candidates) || next-i > linesBefore) {
			continue
		}
		if !r.Whole && c.rank < best && c.path == "" && !announced && (PlainRun(c.text) < Prose || isFragment(c.text)) {
			continue // data that merely stands nearby
		}
		line := Line{Text: c.text, Stated: c.rank >= loggedError && !c.inDiff, Origin: origin}
		if c.rank == chatter {
			line.Origin = Chatter
		} else if c.path != "" || c.rank == loggedError {
			line.Origin = Message
		}
		r.addLine(line)
		if c.detail != "" {
			r.addLine(Line{Text: ":", Continues: true})
			r.addLine(Line{Text: c.detail, Continues: true})
		}
		if c.path != "" {
			r.addFrame(c.reported())
		}
	}
}

func classify(line string) candidate {
	c, isLog := readLogLine(line)
	if isLog {
		return c
	}
	if at, rest, ok := cutLocation(c.text); ok {
		// Tests log through t.Log too.
		if logged, isLog := readLogLine(rest); isLog {
			return logged
		}
		c.location, c.text = at, rest
		if hasAnyPrefix(rest, "+0x", "in `", "in '") { // the rest of a frame of Go or Ruby
			c.text = ""
		} else if _, said, named := strings.Cut(rest, " : "); named && strings.HasPrefix(rest, "error: ") {
			c.text, c.rank = said, stated // XCTest's "error: TEST : message"
			return c
		}
	}
	c.rank = context
	if statesFailure(c.text) {
		c.rank = stated
	}
	return c
}

// Prose is the PlainRun from which a line is a sentence and not data.
const Prose = 3

// PlainRun returns the most plain words that a line has in a row.
func PlainRun(line string) (longest int) {
	run := 0
	for word := range strings.SplitSeq(line, " ") {
		end := 0
		for end < len(word) && isLetter(word[end]) {
			end++
		}
		if run++; end == 0 || !strings.Contains(".,:", word[end:]) {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// isFragment reports whether a line looks like a scrap of shortened output, or a progress note such as "Fetching...".
func isFragment(line string) bool {
	return strings.HasSuffix(line, "...") || strings.Contains(line, "...") && line[0]-'A' >= 26
}

func opensDiff(line string) bool {
	return (strings.Contains(line, "+") || strings.Contains(line, "iff:")) && containsAny(line, "(-", "diff:", "Diff:", "-want", "-got")
}

func isDiffLine(line string) bool { return line[0] == '-' || line[0] == '+' }

// statesFailure reports whether a line has a word of failure near its start.
func statesFailure(line string) bool {
	const reach = 240
	line = line[:min(len(line), reach)]
	for i := 0; i+3 <= len(line); i++ {
		c := line[i]
		// A word starts after a non-letter, or at a capital as in ValueError.
		if !isLetter(c) || i > 0 && (isLetter(line[i-1]) && (c >= 'a' || line[i-1] < 'a') || line[i-1] == '-' || line[i-1] == '/') {
			continue
		}
		stem := [4]byte{c | 0x20, line[i+1] | 0x20, line[i+2] | 0x20, ' '}
		if i+3 < len(line) && isLetter(line[i+3]) {
			stem[3] = line[i+3] | 0x20
		}
		if line[i+2] == ' ' {
			stem[3] = ' '
		}
		switch string(stem[:]) {
		case "erro", "err ", "fail", "fata", "pani", "exce", "expe", "unex", "want", "got ", "asse", "cann", "unab", "not ", "no  ",
			"inva", "deni", "refu", "miss", "mism", "abor", "kill", "cras", "unde", "wron", "bad ", "must", "shou", "forb":
			return true
		case "time":
			if hasAnyPrefix(line[i+4:], "d out", "out") {
				return true
			}
		}
	}
	return false
}
