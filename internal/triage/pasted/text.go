// Package pasted works out what a pasted text is of: which stored failures, which tests, or which address.
package pasted

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// fold keeps a text's letters and digits, in lower case. What a copy changes is gone: line ends, spaces, indents and quotes.
// If starts is not nil, it notes for each byte kept whether a word begins there.
func fold(text string, starts *[]bool) string {
	out, inWord := make([]byte, 0, len(text)), false
	for _, r := range text {
		if starts == nil && 'a' <= r && r <= 'z' {
			out = append(out, byte(r))
			continue
		}
		if !isAlphanumeric(r) {
			inWord = false
			continue
		}
		from := len(out)
		if out = utf8.AppendRune(out, unicode.ToLower(r)); starts != nil {
			for at := from; at < len(out); at++ {
				*starts = append(*starts, at == from && !inWord)
			}
		}
		inWord = true
	}
	return string(out)
}

func isAlphanumeric(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || isDigit(byte(r))
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// leftOut is how a page marks the middle that it leaves out of a long text.
var leftOut = regexp.MustCompile(`\[… [\d,]+ bytes left out[^\]]*\]`)

// maxQuoted is above the length of any stored text. A longer paste can only hold failures.
const maxQuoted = 100_000

// Text is a paste, made ready for comparing with failures. It is for one goroutine.
type Text struct {
	folded string
	starts []bool
	// parts are folded, in the pieces that a page's cut has left. There are none if it is too long to be part of a failure.
	parts []string

	gramSize, distinct int
	grams              gramSet
	// probes is nil if it is too short for grams of the full size.
	probes *probeSet
	// sequence has the slots of its grams in order. seen notes for each slot the last comparison that met it.
	sequence, seen []int32
	comparisons    int32
	// places remembers where runs occur.
	places map[string][]int
}

// NewText reads a paste.
func NewText(text string) *Text {
	t := &Text{places: map[string][]int{}}
	pieces := []string{text}
	if len(text) <= maxQuoted {
		pieces = leftOut.Split(text, -1)
	}
	for i, piece := range pieces {
		pieces[i] = fold(piece, &t.starts)
	}
	if t.folded = strings.Join(pieces, ""); t.folded != "" && len(text) <= maxQuoted {
		t.parts = pieces
	}
	letters := lettersOf(t.folded)
	if t.gramSize, t.grams = max(1, min(gramLetters, len(letters))), newGramSet(len(letters)); t.gramSize == gramLetters {
		t.probes = newProbeSet(letters)
	}
	for gram := range grams(t.folded, t.gramSize) {
		slot, isNew := t.grams.add(gram)
		if isNew {
			t.distinct++
		}
		if t.parts != nil {
			t.sequence = append(t.sequence, int32(slot))
		}
	}
	if t.parts != nil {
		t.seen = make([]int32, len(t.grams.slots))
	}
	return t
}

// quotes says whether the text is all of a folded one, a part of it, or neither.
func (t *Text) quotes(folded string) Grade {
	// Fewer letters would be found across the ends of any words.
	const shortestPart = 8
	if t.parts == nil {
		return Unlike
	}
	rest := folded
	for _, part := range t.parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			return Unlike
		}
	}
	switch last := len(t.parts) - 1; {
	case t.folded == folded, last > 0 && strings.HasPrefix(folded, t.parts[0]) && strings.HasSuffix(folded, t.parts[last]):
		return Whole
	case len(t.folded) < shortestPart:
		return Unlike
	}
	return Part
}

// shareIn is the share of the text's letters that lie in grams which one of some others has too. Those are from lettersOf.
func (t *Text) shareIn(others []string) float64 {
	if len(t.sequence) == 0 {
		return 0
	}
	t.comparisons++
	met := 0
	for _, other := range others {
		for stretch := range t.probes.stretches(other) {
			for gram := range grams(stretch, t.gramSize) {
				if slot, has := t.grams.find(gram); has {
					t.seen[slot] = t.comparisons
					met++
				}
			}
		}
	}
	// So few cannot make a share worth knowing, and a long text is spared a pass for every failure.
	if met*4*t.gramSize < t.distinct {
		return 0
	}
	covered, end := 0, 0
	for at, slot := range t.sequence {
		if t.seen[slot] == t.comparisons {
			covered, end = covered+at+t.gramSize-max(at, end), at+t.gramSize
		}
	}
	return float64(covered) / float64(len(t.sequence)+t.gramSize-1)
}

// HasWord reports whether text has part, in any letter case, and not only inside longer words. The humps of camelCase end words too.
func HasWord(text, part string) bool {
	return HasLowerWord(text, strings.ToLower(text), strings.ToLower(part))
}

// HasLowerWord is HasWord for a caller that has text and part in lower case already.
func HasLowerWord(text, lower, part string) bool {
	if len(lower) != len(text) {
		text = lower
	}
	isEdge := func(at int) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at:])
		// Scripts without letter case mostly have no spaces either.
		return !isCased(before) || !isCased(after) || unicode.IsLower(before) && unicode.IsUpper(after)
	}
	for from := 0; part != ""; from++ {
		at := strings.Index(lower[from:], part)
		if from += at; at < 0 {
			break
		}
		if isEdge(from) && isEdge(from+len(part)) {
			return true
		}
	}
	return false
}

func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) }
