package scan

import (
	"bytes"
	"iter"
)

// keptOfLineEnd is how much of each end of a long line is kept. The tail matters too, as a result can follow unterminated output.
const keptOfLineEnd = MaxText

// Lines yields each line without its end. A line is valid until the next.
func (in *Input) Lines() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			line, ok := in.line()
			if !ok || !yield(bytes.TrimRight(line, "\r")) {
				return
			}
		}
	}
}

func (in *Input) line() ([]byte, bool) {
	for {
		rest := in.Rest()
		if in.endsWithCR {
			if end := bytes.IndexAny(rest, "\r\n"); end >= 0 && rest[end] == '\r' {
				in.pos += end + 1
				return rest[:end], true
			}
		}
		end := bytes.IndexByte(rest, '\n')
		long := len(rest) > 2*keptOfLineEnd+len(cutMark)
		switch {
		case end >= 0:
			in.pos += end + 1
			in.endsWithCR = false
			return rest[:end], true
		case (long || in.err != nil) && bytes.IndexByte(rest, '\r') >= 0:
			// With no \n in sight, \r is what ends this file's lines.
			in.endsWithCR = true
			continue
		case in.err != nil:
			in.pos = len(in.buf)
			return rest, len(rest) > 0
		case long:
			in.dropMiddle(in.pos+keptOfLineEnd, len(in.buf)-keptOfLineEnd, " [... cut ...] ")
		}
		in.fill()
	}
}

// AfterLastCR is what a terminal would show of a line that a progress bar redrew.
func AfterLastCR(line []byte) []byte {
	if bytes.IndexByte(line, '\r') < 0 {
		return line // The search from the end is much slower.
	}
	return line[bytes.LastIndexByte(line, '\r')+1:]
}

// AtEndOfLastLine reports whether the line that was just read ends the file without a line end.
func (in *Input) AtEndOfLastLine() bool {
	return in.err != nil && in.pos == len(in.buf) && in.pos > 0 && !IsSpace(in.buf[in.pos-1])
}

// dropMiddle puts mark, which must be shorter, in place of a part of the window.
func (in *Input) dropMiddle(from, to int, mark string) {
	in.countDropped(in.buf[from:to])
	in.buf = append(append(in.buf[:from], mark...), in.buf[to:]...)
	in.droppedBytes -= int64(len(mark))
	in.droppedLines -= bytes.Count([]byte(mark), []byte{'\n'})
}
