package issuefile

import (
	"bufio"
	"bytes"
	"io"
	"math"
)

// lines reads lines that end in LF, CRLF or CR, and can take some back.
type lines struct {
	scanner *bufio.Scanner
	// number is that of the line that next last returned.
	number int
	unread []string
}

func newLines(r io.Reader, first int) *lines {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, math.MaxInt)
	searched := 0 // A whole export can be one line, which must not be searched anew after each read.
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := len(data)
		if at := bytes.IndexAny(data[searched:], "\r\n"); at >= 0 {
			end = searched + at + 1
		}
		if end == len(data) && !atEOF || end == 0 {
			searched = max(end-1, 0)
			return 0, nil, nil
		}
		if end < len(data) && data[end-1] == '\r' && data[end] == '\n' {
			end++
		}
		searched = 0
		return end, data[:end], nil
	})
	return &lines{scanner: scanner, number: first - 1}
}

// next returns a line with its ending.
func (l *lines) next() (line string, ok bool) {
	if len(l.unread) > 0 {
		line, l.unread = l.unread[0], l.unread[1:]
		l.number++
		return line, true
	}
	if !l.scanner.Scan() {
		return "", false
	}
	l.number++
	return string(bytes.TrimPrefix(l.scanner.Bytes(), []byte("\uFEFF"))), true // A mark is left where files were joined.
}

func (l *lines) takeBack(lines []string) {
	l.unread, l.number = append(lines, l.unread...), l.number-len(lines)
}
