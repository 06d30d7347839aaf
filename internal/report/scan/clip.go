package scan

import (
	"strings"
	"unicode/utf8"
)

// cutMark stands for the middle of a long text. It gives no length, which would differ between like failures.
const cutMark = "\n[... cut ...]\n"

// Clip keeps the head and tail of a text of any length. A nil clip discards what it is given.
type Clip struct {
	// kept is the head, and then at least as much of the tail if anything was cut.
	kept []byte
	cut  bool
}

// clipEnd is twice what is finally kept of each end, since cleaning shrinks a text.
const clipEnd = MaxText

func (c *Clip) Reset() { c.kept, c.cut = c.kept[:0], false }

func (c *Clip) Write(text []byte) {
	if c != nil {
		c.kept = append(c.kept, text...)
		c.trim(4 * clipEnd)
	}
}

// WriteLine adds a line and a line end.
func (c *Clip) WriteLine(line []byte) {
	c.Write(line)
	c.Write([]byte{'\n'})
}

// Len is how many bytes are kept.
func (c *Clip) Len() int { return len(c.kept) }

func (c *Clip) WriteEscaped(text []byte) {
	c.kept = AppendUnescaped(c.kept, text)
	c.trim(4 * clipEnd)
}

// trim drops the middle once more than limit is kept.
func (c *Clip) trim(limit int) {
	if len(c.kept) > limit {
		c.kept = append(c.kept[:clipEnd], c.kept[len(c.kept)-clipEnd:]...)
		c.cut = true
	}
}

// Shrink keeps about limit bytes of the two ends.
func (c *Clip) Shrink(limit int) {
	if len(c.kept) > limit {
		c.kept, c.cut = []byte(Shorten(string(c.Bytes()), limit/2)), false
	}
}

// Bytes is the text, with its cut marked. It is valid until the next write.
func (c *Clip) Bytes() []byte {
	if c.trim(2 * clipEnd); !c.cut {
		return c.kept
	}
	return []byte(joinEnds(string(c.kept[:clipEnd]), string(c.kept[clipEnd:])))
}

// Shorten keeps the head and tail of text within limit bytes.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := (limit - len(cutMark)) / 2
	return joinEnds(text[:end], text[len(text)-end:])
}

// joinEnds joins two ends of a text. It cuts at a line if it can, else at a word, so that no
// part of a secret is left that could not be recognised, and at least between characters.
func joinEnds(head, tail string) string {
	for _, boundary := range []string{"\n", " "} {
		if i := strings.LastIndex(head, boundary); i > len(head)*3/4 {
			head = head[:i]
			break
		}
	}
	for _, boundary := range []string{"\n", " "} {
		if i := strings.Index(tail, boundary); i >= 0 && i < len(tail)/4 {
			tail = tail[i+1:]
			break
		}
	}
	for range utf8.UTFMax - 1 {
		if char, size := utf8.DecodeLastRuneInString(head); char == utf8.RuneError && size == 1 {
			head = head[:len(head)-1]
		}
		if tail != "" && !utf8.RuneStart(tail[0]) {
			tail = tail[1:]
		}
	}
	return head + cutMark + tail
}
