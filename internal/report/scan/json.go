package scan

import (
	"bytes"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON reads JSON in bounded memory, which encoding/json cannot: that holds each string whole.
// It accepts any byte in a string. The first error stays in Err and makes later calls do nothing.
type JSON struct {
	*Input
	Err   error
	depth int
	// word is the last key, number or literal, or string that was read as a name.
	word Clip
}

// Reset makes the scanner read one line of JSON, and reuses its memory.
func (s *JSON) Reset(line []byte) {
	if s.Input == nil {
		s.Input = &Input{}
	}
	s.buf, s.pos, s.err, s.Err, s.depth = line, 0, io.EOF, nil, 0
}

// Peek moves to the next value or punctuation and gives its first byte, or 0 after a fault.
func (s *JSON) Peek() byte {
	for s.Err == nil {
		if s.pos = SkipSpace(s.buf, s.pos); s.pos < len(s.buf) {
			return s.buf[s.pos]
		}
		if !s.fill() {
			s.cutOff()
		}
	}
	return 0
}

func (s *JSON) cutOff() {
	s.pos = len(s.buf)
	s.Fail(s.Corrupt("the JSON is cut off"))
}

func (s *JSON) Fail(err error) {
	if s.Err == nil {
		s.Err = err
	}
}

func (s *JSON) expect(char byte) {
	if got := s.Peek(); got == char {
		s.pos++
	} else if s.Err == nil {
		s.Fail(s.Corrupt("the JSON has %q where %q should be", got, char))
	}
}

// Object calls member for each key, which is valid until the value is read. A value that member does not read is skipped, as is anything but an object.
func (s *JSON) Object(member func(key []byte)) {
	s.sequence('{', '}', func() {
		if s.Peek() != '"' {
			s.expect('"')
		}
		key := s.Scalar()
		s.expect(':')
		s.readOrSkip(func() { member(key) })
	})
}

// Array is Object for the elements of an array.
func (s *JSON) Array(element func()) {
	s.sequence('[', ']', func() { s.readOrSkip(element) })
}

func (s *JSON) readOrSkip(read func()) {
	if s.Peek(); s.Err != nil {
		return
	}
	before := s.droppedBytes + int64(s.pos)
	if read(); s.droppedBytes+int64(s.pos) == before {
		s.skip()
	}
}

func (s *JSON) sequence(open, end byte, item func()) {
	if s.Peek() != open {
		s.skip()
		return
	}
	if s.depth++; s.depth > maxDepth {
		s.Fail(PastLimit("the JSON nests deeper than the limit of %d", maxDepth))
	}
	s.pos++
	for first := true; s.Peek() != end && s.Err == nil; first = false {
		if !first {
			s.expect(',')
		}
		item()
	}
	s.expect(end)
	s.depth--
}

func (s *JSON) skip() {
	switch s.Peek() {
	case 0:
	case '{':
		s.Object(func([]byte) {})
	case '[':
		s.Array(func() {})
	case '"':
		s.Text(nil)
	default:
		s.Scalar()
	}
}

// Scalar reads the next string, number or literal, which is valid until the next call. It is empty for null, objects and arrays.
func (s *JSON) Scalar() []byte {
	s.word.Reset()
	switch s.Peek() {
	case '"':
		s.Text(&s.word)
		return s.word.Bytes()
	case 0, '{', '[':
		s.skip()
		return nil
	}
	s.Need(Lookahead)
	rest := s.Rest()
	length := 0
	for length < len(rest) && (isNameByte[rest[length]] || rest[length] == '+') {
		length++
	}
	word := rest[:length]
	switch {
	case length == len(rest) && length < Lookahead:
		s.cutOff()
		return nil
	case string(word) == "null":
	case length > 0 && (word[0]-'0' <= 9 || word[0] == '-'), string(word) == "true", string(word) == "false":
		s.word.Write(word)
	default:
		s.Fail(s.Corrupt("the JSON has %q where a value should be", rest[0]))
	}
	s.pos += length
	return s.word.Bytes()
}

// Count is the next value as a whole number, or 0.
func (s *JSON) Count() int { return ParseCount(s.Scalar()) }

// Text adds the next value to into, which may be nil, if it is a string.
func (s *JSON) Text(into *Clip) {
	if s.Peek() != '"' {
		s.skip()
		return
	}
	for s.pos++; ; {
		rest := s.Rest()
		end := 0
		for end < len(rest) && rest[end] != '"' && rest[end] != '\\' {
			end++
		}
		into.Write(rest[:end])
		switch s.pos += end; {
		case end == len(rest):
			if !s.fill() {
				s.cutOff()
				return
			}
		case rest[end] == '"':
			s.pos++
			return
		default:
			s.Need(len(`\ud83d\ude00`))
			char, length := jsonEscape(s.Rest())
			var encoded [utf8.UTFMax]byte
			into.Write(utf8.AppendRune(encoded[:0], char))
			s.pos += length
		}
	}
}

// jsonEscape reads what b, which begins with a backslash, stands for.
func jsonEscape(b []byte) (char rune, length int) {
	if len(b) > 1 {
		if i := bytes.IndexByte([]byte(`nt"\/rbf`), b[1]); i >= 0 {
			return rune("\n\t\"\\/\r\b\f"[i]), 2
		}
	}
	if char, length = UnicodeEscape(b); length == 0 {
		return '\\', 1
	}
	return char, length
}

// UnicodeEscape decodes the \uXXXX, or the surrogate pair, that b starts with. Its size is 0 if there is none.
func UnicodeEscape(b []byte) (r rune, size int) {
	const length = len(`\uXXXX`)
	unit := func(b []byte) rune {
		if len(b) < length || b[0] != '\\' || b[1] != 'u' {
			return -1
		}
		n, err := strconv.ParseUint(string(b[2:length]), 16, 16)
		if err != nil {
			return -1
		}
		return rune(n)
	}
	if r = unit(b); r < 0 {
		return 0, 0
	}
	if pair := utf16.DecodeRune(r, unit(b[length:])); pair != utf8.RuneError {
		return pair, 2 * length
	}
	return r, length
}

// JSONBegins is the offset of the first line of head that opens with open and then a key, or -1.
func JSONBegins(head []byte, open string) int {
	offset := 0
	for line := range bytes.Lines(head) {
		rest := head[offset:]
		if HasPrefix(line, "```") {
			break // Markdown that quotes a document.
		}
		// Only the first line may be indented, so that a part of another document is not taken for one.
		if HasPrefix(line, open[:1]) || offset == 0 {
			for _, char := range []byte(open + `"`) {
				if rest = rest[SkipSpace(rest, 0):]; len(rest) == 0 || rest[0] != char {
					rest = nil
					break
				}
				rest = rest[1:]
			}
			if rest != nil {
				return offset
			}
		}
		offset += len(line)
	}
	return -1
}

// Documents calls read for the value that is next, and again for each of its kind that was appended to the file.
func (s *JSON) Documents(read func()) error {
	open := s.Peek()
	for s.Err == nil {
		read()
		for s.Need(1) && IsSpace(s.buf[s.pos]) {
			s.pos++
		}
		if !s.Need(1) || s.buf[s.pos] != open {
			break
		}
	}
	return s.Err
}
