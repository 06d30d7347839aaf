// Package mask replaces the parts of a line that vary from run to run, such as
// times, addresses and generated names, and keeps those that tell causes apart.
package mask

import (
	"bytes"
	"slices"
	"strings"
)

// Hole stands in Text.Bytes for each masked part. It is one byte for all kinds, because
// the kind can be a matter of chance: a short commit hash is sometimes all digits.
const Hole = 0x01

// NumberMark stands before each number that KeepNumbers leaves in, to tell it from a code or a part of a name.
const NumberMark = 0x02

// Kind names what a Hole replaced.
type Kind uint8

// The kinds of masked part.
const (
	Number Kind = iota
	Time
	Duration
	Size
	Pointer
	Address
	ID
	Path
	Temp
	Cut
	Test
)

var marks = [...]string{
	Number: "<n>", Time: "<time>", Duration: "<duration>", Size: "<size>", Pointer: "<addr>",
	Address: "<ip>", ID: "<id>", Path: "<path>", Temp: "<tmp>", Cut: "…", Test: "<test>",
}

// String returns the mark that shows the kind in a pattern.
func (k Kind) String() string { return marks[k] }

// Text is masked text under construction. Its buffers are reused after Reset.
type Text struct {
	// Bytes has single spaces for white space, and no control character but Hole and NumberMark.
	Bytes []byte
	// Kinds has an entry for each Hole, in order.
	Kinds []Kind
	// KeepValues leaves in the numbers, sizes and durations that are values, as a title should.
	KeepValues bool
	// KeepNumbers leaves in every number but ids, ports and line numbers, as comparing two failures needs.
	KeepNumbers bool
	// Originals has what each Hole replaced, with KeepNumbers. Clip does not keep it in step.
	Originals [][]byte
	// dateWords were dropped for the Hole that comes next.
	dateWords string
}

// Reset empties t.
func (t *Text) Reset() { t.Bytes, t.Kinds, t.Originals = t.Bytes[:0], t.Kinds[:0], t.Originals[:0] }

// Append masks s and adds it.
func (t *Text) Append(s string) {
	for i := 0; i < len(s); {
		c := s[i]
		switch {
		case classes[c]&alnum != 0:
			end := t.word(s, i)
			if t.KeepNumbers && bytes.HasSuffix(t.Bytes, []byte{Hole}) {
				last := &t.Originals[len(t.Originals)-1]
				*last = append(*last, t.dateWords+s[i:end]+" "...)
			}
			i, t.dateWords = end, ""
		case c <= ' ' || c == 0x7f:
			t.Space()
			i++
		case classes[c]&opener != 0:
			i = t.punctuation(s, i)
		default:
			t.Bytes = append(t.Bytes, c)
			i++
		}
	}
}

// Space adds a space unless one is there.
func (t *Text) Space() {
	if n := len(t.Bytes); n > 0 && t.Bytes[n-1] != ' ' {
		t.Bytes = append(t.Bytes, ' ')
	}
}

// Mark adds a Hole. Holes with only a separator between them become one,
// so that a list of numbers, or a name with two generated parts, masks the same at any length.
func (t *Text) Mark(kind Kind) {
	n := len(t.Bytes)
	for gap := 0; gap < 2 && n > 0 && classes[t.Bytes[n-1]]&separator != 0; gap++ {
		n--
	}
	if n > 0 && t.Bytes[n-1] == Hole {
		t.Bytes = t.Bytes[:n]
		if last := &t.Kinds[len(t.Kinds)-1]; *last == Number {
			*last = kind
		}
		return
	}
	t.Bytes = append(t.Bytes, Hole)
	if t.Kinds = append(t.Kinds, kind); t.KeepNumbers {
		t.Originals = append(t.Originals, nil)
	}
}

// Clip shortens the text to about head+tail bytes by masking its middle. A wrapped error names its cause last.
func (t *Text) Clip(head, tail int) {
	t.Bytes = bytes.TrimRight(t.Bytes, " ")
	if len(t.Bytes) <= head+tail {
		return
	}
	front, back := t.Bytes[:head], t.Bytes[len(t.Bytes)-tail:]
	if i := bytes.LastIndexByte(front, ' '); i > head/2 {
		front = front[:i+1]
	}
	if i := bytes.IndexByte(back, ' '); i >= 0 && i < tail/2 {
		back = back[i:]
	}
	inFront, inBack := bytes.Count(front, []byte{Hole}), bytes.Count(back, []byte{Hole})
	t.Kinds = slices.Replace(t.Kinds, inFront, len(t.Kinds)-inBack, Cut)
	t.Bytes = append(append(front, Hole), back...)
}

// String returns the text with a mark such as <time> for each Hole.
func (t *Text) String() string { return string(Expand(nil, t.Bytes, t.Kinds)) }

// Expand appends masked to out, with the marks of kinds for its holes.
func Expand(out, masked []byte, kinds []Kind) []byte {
	for _, c := range masked {
		if c == Hole {
			out, kinds = append(out, marks[kinds[0]]...), kinds[1:]
		} else {
			out = append(out, c)
		}
	}
	return out
}

// punctuation handles a character that may open a varying part, and returns where to go on.
func (t *Text) punctuation(s string, i int) int {
	switch s[i] {
	case '/':
		if end := t.path(s, i, i); end > i {
			return end
		}
	case '[':
		if end := bracketedIPv6End(s, i); end > i {
			t.Mark(Address)
			return end
		}
	case '.':
		if end := t.cut(s, i); end > i {
			return end
		}
	case '\\':
		// Quoted output has its line breaks escaped, which would glue an n to the next word.
		if c := at(s, i+1); c == 'n' || (c == 't' || c == 'r') && (classes[at(s, i-1)]&letter == 0 || at(s, i-2) == '\\' || at(s, i+2) == '\\') {
			t.Space()
			return i + 2
		}
	case 0xc2:
		if at(s, i+1) == 0xa0 { // cmp prints no-break spaces at random
			t.Space()
			return i + 2
		}
	}
	t.Bytes = append(t.Bytes, s[i])
	return i + 1
}

// cut masks the place where a tool shortened a message, with the broken words on both sides.
func (t *Text) cut(s string, i int) int {
	if !strings.HasPrefix(s[i:], "...") || classes[at(s, i+3)]&(alnum|separator) == 0 || at(s, i+3) == ' ' {
		return i
	}
	end := i + 3
	for end < len(s) && (classes[s[end]]&(alnum|separator) != 0 || s[end] == '/') && s[end] != ' ' {
		end++
	}
	t.dropWhile(alnum)
	t.Mark(Cut)
	return end
}

func (t *Text) dropWhile(class uint8) {
	n := len(t.Bytes)
	for n > 0 && classes[t.Bytes[n-1]]&class != 0 {
		n--
	}
	t.Bytes = t.Bytes[:n]
}

// lastWord returns the word that ends the text, ignoring a little punctuation after it, and its offset.
func (t *Text) lastWord() (word []byte, start int) {
	const maxGap = 4 // as in `code": "`
	end := len(t.Bytes)
	for gap := 0; gap < maxGap && end > 0 && classes[t.Bytes[end-1]]&alnum == 0 && t.Bytes[end-1] != Hole; gap++ {
		end--
	}
	start = end
	for start > 0 && classes[t.Bytes[start-1]]&alnum != 0 {
		start--
	}
	return t.Bytes[start:end], start
}
