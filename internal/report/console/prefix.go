package console

import (
	"bytes"

	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// lineMark is what a CI's markup says of a line.
type lineMark int

const (
	unmarked lineMark = iota
	groupStart
	groupEnd
)

// prefixStripper turns a line of a CI's log into what the tool printed.
type prefixStripper struct {
	timed bool
}

// strip returns a line that is valid until the next call. It passes the log's first timestamp to times.
func (p *prefixStripper) strip(line []byte, times *parsed.Builder) ([]byte, lineMark) {
	// Actions joins the parts of a long log, each with its byte order mark.
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	if stamp, rest := cutTimestamp(line); stamp != nil {
		if line = rest; !p.timed {
			times.NoteTime(stamp)
			p.timed = true
		}
	}
	line = bytes.TrimRight(scan.WithoutEscapes(scan.AfterLastCR(line)), " ")
	switch command := bytes.TrimLeft(line, " "); {
	case len(command) == 0 || command[0] != '#' && command[0] != ':':
	case scan.HasPrefix(command, "##[group]"), scan.HasPrefix(command, "::group::"):
		return command[len("##[group]"):], groupStart
	case scan.HasPrefix(command, "##[endgroup]"), scan.HasPrefix(command, "::endgroup::"):
		return nil, groupEnd
	case scan.HasPrefix(command, "##[error]"):
		// A problem matcher puts this before a tool's own line.
		return command[len("##[error]"):], unmarked
	}
	return line, unmarked
}

// cutTimestamp finds the time that Actions, Jenkins or Prow's older runner puts before each line. It is nil if there is none.
func cutTimestamp(line []byte) (stamp, rest []byte) {
	const bootstrap = "I0102 15:04:05.000] "
	if len(line) < len(bootstrap)-1 {
		return nil, line
	}
	if line[len(bootstrap)-2] == ']' && line[5] == ' ' && line[8] == ':' && line[14] == '.' {
		return line[:0], line[min(len(line), len(bootstrap)):]
	}
	stamp = bytes.TrimPrefix(line, []byte("["))
	if stamp[4] != '-' || stamp[10] != 'T' || stamp[13] != ':' {
		return nil, line
	}
	stamp, rest, _ = bytes.Cut(stamp, []byte(" "))
	if stamp = bytes.TrimSuffix(stamp, []byte("]")); !bytes.HasSuffix(stamp, []byte("Z")) {
		return nil, line
	}
	return stamp, rest
}
