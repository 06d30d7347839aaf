package buildlog

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Shapes are a set of lines, whatever their numbers and ids.
type Shapes map[int32]bool

// maxShapes bounds the memory that a green log takes, at about 2 MB.
const maxShapes = 200_000

// Add takes a line as its tool printed it.
func (s Shapes) Add(line []byte) {
	if len(s) < maxShapes {
		s[shapeOf(withoutLogPrefix(scan.CleanText(line[:min(len(line), maxLine)])))] = true
	}
}

// shapeOf hashes a line's first words, without those that have a digit. Further on, a long line is data.
func shapeOf(text string) int32 {
	const maxWords = 24
	var sum uint64
	count := 0
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < 0x80 && !isLetter(byte(r)) && !isDigit(byte(r)) }) {
		if !hasDigit(word) {
			sum = xxh3.HashStringSeed(word, sum)
		}
		if count++; count == maxWords {
			break
		}
	}
	return int32(sum)
}

// Trace is what is kept of a failed build's log to compare the job's later failures with. It holds shapes, and no text.
type Trace struct {
	// Reasons are those that could be a reason by themselves, the likeliest first. Lines are all of its clues.
	Reasons, Lines []int32
}

// TracesCompared is how many of a job's failures show what all of them print.
const TracesCompared = 10

// TraceOf is the trace of a log with those clues.
func TraceOf(clues ci.Clues) Trace {
	t := Trace{Reasons: []int32{}, Lines: []int32{}}
	for _, p := range clues.Passages {
		shape := shapeOf(p.Lines[0])
		if t.Lines = append(t.Lines, shape); p.Score >= sureScore && !p.Summary {
			t.Reasons = append(t.Reasons, shape)
		}
	}
	for _, line := range clues.Ending {
		t.Lines = append(t.Lines, shapeOf(line))
	}
	return t
}

// inEveryFailure gives the lines that a job prints whatever fails it. That shows only if most of its failures have
// other reasons, and not all the same one: a job that stays broken also prints its true reason every time.
func inEveryFailure(traces []Trace) Shapes {
	if len(traces) == 0 {
		return nil
	}
	usual := Shapes{}
	for _, shape := range traces[0].Lines {
		usual[shape] = !slices.ContainsFunc(traces, func(t Trace) bool { return !slices.Contains(t.Lines, shape) })
	}
	explained, reasons := 0, Shapes{}
	for _, t := range traces {
		if at := slices.IndexFunc(t.Reasons, func(shape int32) bool { return !usual[shape] }); at >= 0 {
			explained, reasons[t.Reasons[at]] = explained+1, true
		}
	}
	if len(reasons) < 2 || 2*explained <= len(traces) {
		return nil
	}
	return usual
}
