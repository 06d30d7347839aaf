package failurefile

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// blockSize keeps a block in a core's cache, and the cost of handing it over small.
const blockSize = 256 << 10

// block is a run of whole objects.
type block struct {
	data      []byte
	firstLine int
	// oneALine is set for JSON Lines, where a fault is known to lie within its line.
	oneALine bool
}

// splitter cuts a stream into blocks.
type splitter struct {
	r    io.Reader
	rest []byte
	line int
	// The layout is decided on the first block.
	started, oneALine, isArray bool
	// lastMark is the last byte seen that is not white space.
	lastMark byte
}

func newSplitter(r io.Reader) *splitter { return &splitter{r: r, line: 1} }

// next fills b, which may hold objects also when an error is returned. At the end that is io.EOF.
func (s *splitter) next(b *block) error {
	data := append(b.data[:0], s.rest...)
	var end int
	var err error
	for end == 0 && err == nil {
		// Doubling keeps the rescans of one giant object linear.
		size := len(data) + max(blockSize, len(data))
		data = slices.Grow(data, size-len(data))
		var n int
		n, err = fill(s.r, data[len(data):size])
		data = data[:len(data)+n]
		if !s.started {
			s.decideLayout(data, err != nil)
		}
		switch {
		case errors.Is(err, io.EOF):
			end = len(data)
		case !s.started:
		case s.oneALine:
			end = bytes.LastIndexByte(data, '\n') + 1
		default:
			end = lastObjectEnd(data)
		}
	}
	s.rest = append(s.rest[:0], data[end:]...)
	*b = block{data: data[:end], firstLine: s.line, oneALine: s.oneALine}
	s.line += bytes.Count(b.data, []byte("\n"))
	if marks := bytes.TrimRight(b.data, space); len(marks) > 0 {
		s.lastMark = marks[len(marks)-1]
	}
	if errors.Is(err, io.EOF) && s.isArray && s.lastMark != ']' {
		return &Error{s.line, "the array is not closed; is the file cut off?"}
	}
	return err
}

// fill is io.ReadFull, except that it keeps a reader's own io.ErrUnexpectedEOF apart from the end.
func fill(r io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = r.Read(buffer[n:])
		n += more
	}
	return n, err
}

const space = " \t\r\n"

// decideLayout takes a file for JSON Lines unless it opens an array, or an object that goes on past its line.
func (s *splitter) decideLayout(head []byte, isAll bool) {
	line, _, whole := bytes.Cut(bytes.TrimLeft(head, space), []byte("\n"))
	s.isArray = bytes.HasPrefix(line, []byte("["))
	if !s.isArray && !whole && !isAll {
		return
	}
	line = bytes.TrimRight(line, space)
	goesOn := bytes.HasSuffix(line, []byte("{")) || bytes.HasSuffix(line, []byte(",")) && !bytes.HasSuffix(line, []byte("},"))
	s.started, s.oneALine = true, !s.isArray && !goesOn
}

// lastObjectEnd returns the offset after the last complete outermost object, or 0.
func lastObjectEnd(data []byte) (end int) {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			if i = closingQuote(data, i+1); i < 0 {
				return end
			}
		case '{':
			depth++
		case '}':
			if depth--; depth <= 0 {
				depth, end = 0, i+1
			}
		}
	}
	return end
}

// closingQuote returns the offset of the quote that ends the string whose content starts at start, or -1.
func closingQuote(data []byte, start int) int {
	for from := start; ; {
		i := bytes.IndexByte(data[from:], '"')
		if i < 0 {
			return -1
		}
		i += from
		escapes := i
		for escapes > start && data[escapes-1] == '\\' {
			escapes--
		}
		if (i-escapes)%2 == 0 {
			return i
		}
		from = i + 1
	}
}
