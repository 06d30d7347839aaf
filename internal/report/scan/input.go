// Package scan reads untrusted bytes as lines, XML or JSON in bounded memory, and cleans the strings in them.
package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// firstWindow holds a small report whole, so that thousands of them make little garbage.
const firstWindow = 8 << 10

// Input is a window that slides over a stream, and keeps its position for error messages.
type Input struct {
	r io.Reader
	// buf[pos:] is read and not yet consumed.
	buf []byte
	pos int
	// err is why no more can be read; io.EOF at a sound end.
	err error
	// droppedBytes and goneLines count what has left the window.
	droppedBytes int64
	droppedLines int
	// endsWithCR is set while lines end with \r alone.
	endsWithCR bool
}

// NewInput reads from r, which must be unpacked and decoded already.
func NewInput(r io.Reader) *Input { return &Input{r: r, buf: make([]byte, 0, firstWindow)} }

// Skip consumes the next n bytes, which must be in the window.
func (in *Input) Skip(n int) { in.pos += n }

// Head is the start of the content, to find the format by.
func (in *Input) Head() []byte {
	in.Need(HeadSize)
	return in.buf
}

func (in *Input) Rest() []byte { return in.buf[in.pos:] }

// Need reports whether n unconsumed bytes could be brought into the window.
func (in *Input) Need(n int) bool {
	for len(in.buf)-in.pos < n {
		if !in.fill() {
			return false
		}
	}
	return true
}

// fill drops what is consumed and fills the window, which grows if it is full.
// It reports whether anything was added. Slices of the window are stale afterwards.
func (in *Input) fill() bool {
	if in.err != nil {
		return false
	}
	in.countDropped(in.buf[:in.pos])
	in.buf = in.buf[:copy(in.buf, in.Rest())]
	in.pos = 0
	kept := len(in.buf)
	if kept > cap(in.buf)/2 {
		in.buf = append(make([]byte, 0, max(HeadSize, 2*cap(in.buf))), in.buf...)
	}
	for len(in.buf) < cap(in.buf) && in.err == nil {
		var n int
		n, in.err = in.r.Read(in.buf[len(in.buf):cap(in.buf)])
		in.buf = in.buf[:len(in.buf)+n]
	}
	return len(in.buf) > kept
}

func (in *Input) countDropped(gone []byte) {
	in.droppedBytes += int64(len(gone))
	in.droppedLines += bytes.Count(gone, []byte{'\n'})
}

// Drain consumes what is left.
func (in *Input) Drain() {
	for in.pos = len(in.buf); in.fill(); in.pos = len(in.buf) {
	}
}

// Err is what kept the content from being read to its end, if anything did.
func (in *Input) Err() error {
	var damage *CorruptError
	switch {
	case in.err == io.EOF: //nolint:errorlint // A wrapped EOF is a dropped connection, not the end.
		return nil
	case errors.As(in.err, &damage) && !damage.PastLimit:
		in.pos = len(in.buf)
		return in.Corrupt("%s", damage.Cause)
	}
	return in.err
}

// Corrupt is an error at the current position.
func (in *Input) Corrupt(format string, args ...any) error {
	return &CorruptError{
		Cause:  CleanName(fmt.Appendf(nil, format, args...)),
		Line:   1 + in.droppedLines + bytes.Count(in.buf[:in.pos], []byte{'\n'}),
		Offset: in.droppedBytes + int64(in.pos),
	}
}

// CorruptError is a file that is cut off, malformed or past a limit.
type CorruptError struct {
	Cause string
	// Line counts from 1 and Offset from 0, both in the decoded content. Line is 0 where there is no position.
	Line   int
	Offset int64
	// PastLimit means that the file may be sound, and is refused.
	PastLimit bool
}

func (e *CorruptError) Error() string {
	if e.Line == 0 {
		return e.Cause
	}
	return fmt.Sprintf("line %d (byte %d): %s", e.Line, e.Offset, e.Cause)
}

// PastLimit is the error that refuses a file for its size or depth.
func PastLimit(format string, args ...any) error {
	return &CorruptError{Cause: fmt.Sprintf(format, args...), PastLimit: true}
}
