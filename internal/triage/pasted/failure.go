package pasted

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Failure is the example of a signature, as a paste is compared with it. A project has many thousands, so all of its
// texts but the example are parts of one.
type Failure struct {
	Signature int64
	// example may be in lower case. It is empty if only the telling lines are kept.
	example string
	// These are folded. ownName is the end of the test's name.
	pattern, ownName string
	// letters are the example, the pattern and the test, as grams are taken from them.
	letters [3]string
	// message and frames are the telling lines, as packLines writes them. Each is the runs of its pattern that stand in the example as they are.
	message, frames string
	length          int
	generic         bool
}

// line is folded runs, in order. Between them lay what varies, or a line end.
type line []string

func (l line) size() (bytes int) {
	for _, run := range l {
		bytes += len(run)
	}
	return bytes
}

func (l line) longest() (at int) {
	for i, run := range l {
		if len(run) > len(l[at]) {
			at = i
		}
	}
	return at
}

// packLines puts a space after each run, and a line end after each line.
func packLines(lines []line) string {
	var packed strings.Builder
	for _, l := range lines {
		packed.WriteString(strings.Join(l, " ") + " \n")
	}
	return packed.String()
}

func unpackLines(packed string) (lines []line) {
	for one := range strings.Lines(packed) {
		lines = append(lines, strings.Fields(one))
	}
	return lines
}

const framePrefix = "  at "

var hole = regexp.MustCompile(`<(?:n|time|duration|size|addr|ip|id|path|tmp|test)>|…`)

// NewFailure reads the example of a signature. It keeps only kept of that, which is the same text in any letter case.
// If kept is empty, it is compared by its telling lines alone.
func NewFailure(signature int64, test, example, kept string) Failure {
	signed := cluster.Sign(test, example)
	var lines strings.Builder
	for one := range strings.Lines(example) {
		lines.WriteString(fold(one, nil))
		lines.WriteByte('\n')
	}
	var message, frames []line
	for one := range strings.Lines(signed.Pattern) {
		frame, isFrame := strings.CutPrefix(one, framePrefix)
		if !isFrame {
			if runs := runsIn(one, lines.String()); runs != nil {
				message = append(message, runs)
			}
			continue
		}
		// A pattern writes the parts of a frame in an order of its own.
		for _, run := range runsIn(frame, lines.String()) {
			frames = append(frames, line{run})
		}
	}
	folded := strings.ReplaceAll(lines.String(), "\n", "")
	f := Failure{Signature: signature, example: kept, pattern: fold(signed.Pattern, nil), ownName: nameEnd(test),
		message: packLines(message), frames: packLines(frames), length: len(folded), generic: signed.Generic}
	if f.letters[1], f.letters[2] = lettersOf(f.pattern), lettersOf(fold(test, nil)); kept != "" {
		f.letters[0] = lettersOf(folded)
	}
	gather(&f.message, &f.letters[0], &f.letters[1], &f.letters[2], &f.pattern, &f.ownName, &f.frames)
	return f
}

// gather moves texts into one piece of memory.
func gather(texts ...*string) {
	all := strings.Join(lists.Map(texts, func(text *string) string { return *text }), "")
	for _, text := range texts {
		*text, all = all[:len(*text)], all[len(*text):]
	}
}

// Phrase is a search for the fixed words of a text's error, which a report of the same failure likely has. It is empty if there are too few.
func Phrase(text string) string {
	const fewestWords, mostWords = 3, 12
	for one := range strings.Lines(cluster.Sign("", text).Pattern) {
		var longest []string
		for _, piece := range hole.Split(one, -1) {
			words := strings.Fields(strings.ReplaceAll(piece, `"`, " "))
			// The words beside a hole may be halves.
			if len(words) > 0 && !strings.HasPrefix(one, piece) && piece[0] != ' ' {
				words = words[1:]
			}
			if len(words) > 0 && !strings.HasSuffix(one, piece) && !strings.HasSuffix(piece, " ") {
				words = words[:len(words)-1]
			}
			if len(words) > len(longest) {
				longest = words
			}
		}
		if len(longest) >= fewestWords && !strings.HasPrefix(one, framePrefix) {
			return `"` + strings.Join(longest[:min(len(longest), mostWords)], " ") + `"`
		}
	}
	return ""
}

// runsIn splits a line of a pattern into the longest runs of words that each stand within one of some folded lines.
func runsIn(pattern, lines string) (runs line) {
	for _, piece := range hole.Split(pattern, -1) {
		run := fold(piece, nil)
		if !strings.Contains(lines, run) {
			run = ""
			for word := range strings.FieldsFuncSeq(piece, func(r rune) bool { return !isAlphanumeric(r) }) {
				if word = fold(word, nil); strings.Contains(lines, run+word) {
					run += word
				} else if runs, run = append(runs, run), ""; strings.Contains(lines, word) {
					run = word
				}
			}
		}
		runs = append(runs, run)
	}
	if runs = slices.DeleteFunc(runs, func(run string) bool { return run == "" }); len(runs) == 0 {
		return nil
	}
	return runs
}

const (
	// maxGap is how far apart the runs of a line may stand: the length of what was masked, or of a log's prefix.
	maxGap = 300
	// A message of fewer letters means little without its frames.
	tellingMessage, shortestError = 24, 12
	// A run is looked at in this many places of a log.
	maxPlaces = 200
)

// holding is how much of a failure's telling lines a text has.
type holding int

const (
	none holding = iota
	// unnamed is a generic error without the name of its test, so it may be any test's.
	unnamed
	message
	// framed is the message, with the frames near it.
	framed
)

func (t *Text) holds(f *Failure) (most holding) {
	for run := range strings.FieldsSeq(f.message) {
		if t.lacks(run) {
			return none
		}
	}
	lines, frames := unpackLines(f.message), unpackLines(f.frames)
	anchors, all := slices.Concat(lines...), slices.Concat(lines, frames)
	size := anchors.size()
	if len(all) == 0 {
		return none
	} else if len(anchors) == 0 {
		anchors = slices.Concat(frames...)
	}
	// So short an error stands anywhere, and means something only under its test's name.
	if slices.Concat(all...).size() < shortestError {
		if anchors = (line{f.ownName}); f.ownName == "" || t.lacks(f.ownName) {
			return none
		}
	}
	for _, at := range t.placesOf(anchors[anchors.longest()]) {
		from, to := max(0, at-2*f.length-maxGap), min(len(t.folded), at+2*f.length+maxGap)
		missing := func(one line) bool { return !t.hasLine(one, from, to) }
		if slices.ContainsFunc(lines, missing) {
			continue
		}
		switch hasFrames := !slices.ContainsFunc(frames, missing); {
		case f.generic && !t.namesTest(f, from, to):
			if hasFrames {
				most = max(most, unnamed)
			}
		case hasFrames:
			return framed
		case size >= tellingMessage:
			most = message
		}
	}
	return most
}

// lacks rules a run out without a search.
func (t *Text) lacks(run string) bool {
	for gram := range grams(run, t.gramSize) {
		if _, has := t.grams.find(gram); !has {
			return true
		}
	}
	return false
}

func (t *Text) placesOf(run string) []int {
	places, known := t.places[run]
	if !known {
		for at := t.index(run, 0, len(t.folded)); at >= 0 && len(places) < maxPlaces; at = t.index(run, at+len(run), len(t.folded)) {
			places = append(places, at)
		}
		t.places[run] = places
	}
	return places
}

// index finds a run within a range, or returns -1. The status 1 is not found in 137.
func (t *Text) index(run string, from, to int) int {
	for ; from < to; from++ {
		at := strings.Index(t.folded[from:to], run)
		if from += at; at < 0 {
			break
		}
		if !t.splitsNumber(from) && !t.splitsNumber(from+len(run)) {
			return from
		}
	}
	return -1
}

func (t *Text) splitsNumber(at int) bool {
	return at > 0 && at < len(t.folded) && !t.starts[at] && isDigit(t.folded[at-1]) && isDigit(t.folded[at])
}

// hasLine reports whether a line's runs follow one another within a range.
func (t *Text) hasLine(l line, from, to int) bool {
	for start := t.index(l[0], from, to); start >= 0; start = t.index(l[0], start+1, to) {
		end := start + len(l[0])
		if !slices.ContainsFunc(l[1:], func(run string) bool {
			at := t.index(run, end, min(to, end+maxGap+len(run)))
			end = at + len(run)
			return at < 0
		}) {
			return true
		}
	}
	return false
}

// namesTest looks for the test's name, which mostly stands above its failure.
func (t *Text) namesTest(f *Failure, from, to int) bool {
	const above = 2000
	return f.ownName != "" && t.index(f.ownName, max(0, from-above), to) >= 0
}

// nameEnd is the part of a test's name that every tool prints alike, folded: from its function on, or its last words.
func nameEnd(test string) (end string) {
	const enough = 24
	for _, w := range slices.Backward(wordsOf(test)) {
		if w.tag && end == "" {
			continue
		} else if w.tag || len(end) >= enough {
			break
		}
		if end = fold(test[w.from:w.to], nil) + end; isIdentifier(test[w.from:w.to]) {
			break
		}
	}
	return end
}
