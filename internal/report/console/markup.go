package console

import (
	"bytes"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/report/scan"
)

// lineMark is what a CI's markup says of a line.
type lineMark int

const (
	unmarked lineMark = iota
	groupStart
	groupEnd
	// stepEdge lies between two commands of a job.
	stepEdge
)

// withoutTime takes off the time that a CI puts before each line. Its stamp is nil unless it tells the date.
func withoutTime(raw []byte) (line, stamp []byte) {
	// Actions joins the parts of a long log, each with its byte order mark.
	stamp, line = cutTimestamp(bytes.TrimPrefix(raw, []byte("\ufeff")))
	if scan.HasPrefix(line, "\x1b_bk;") {
		_, line, _ = bytes.Cut(line, []byte("\a")) // Buildkite's timestamp.
	}
	return line, stamp
}

// withoutMarkup turns a line of a CI's log, without its time, into what the job printed.
func withoutMarkup(line []byte) (_ []byte, mark lineMark) {
	// Travis and GitLab hide their markers behind a carriage return.
	if start := bytes.TrimPrefix(line, []byte("\x1b[0K")); scan.HasPrefix(start, "travis_time:") || scan.HasPrefix(start, "section_end:") && scan.Contains(start, "_script") {
		mark = stepEdge
	}
	line = onScreen(line)
	switch command := bytes.TrimLeft(line, " "); {
	case len(command) == 0:
	case command[0] == 't' && (scan.HasPrefix(command, "travis_time:") || scan.HasPrefix(command, "travis_fold:")),
		command[0] == 's' && (scan.HasPrefix(command, "section_start:") || scan.HasPrefix(command, "section_end:")):
		return nil, mark
	case command[0] != '#' && command[0] != ':':
	case scan.HasPrefix(command, "##[group]"), scan.HasPrefix(command, "::group::"):
		return command[len("##[group]"):], groupStart
	case scan.HasPrefix(command, "##[endgroup]"), scan.HasPrefix(command, "::endgroup::"):
		return nil, groupEnd
	case scan.HasPrefix(command, "##[section]"):
		return command[len("##[section]"):], stepEdge
	case scan.HasPrefix(command, "##[error]Process completed with exit code "):
		return command[len("##[error]"):], stepEdge
	case scan.HasPrefix(command, "##[error]"):
		// A problem matcher puts this before a tool's own line.
		return command[len("##[error]"):], mark
	}
	return line, mark
}

// onScreen is what a terminal would show of a line that has colours, or that a progress bar redrew.
func onScreen(line []byte) []byte {
	if bytes.IndexByte(line, '\x1b') < 0 {
		return scan.AfterLastCR(line)
	}
	// A redraw that writes nothing, such as a colour's reset after the carriage return, leaves the text before it.
	for {
		end, start := lastRedraw(line)
		shown := bytes.TrimRight(scan.WithoutEscapes(line[start:]), "\x0f")
		if len(shown) > 0 || start == 0 || scan.Contains(line[start:], "[K", "[0K", "[2K") {
			return shown
		}
		line = line[:end]
	}
}

// lastRedraw finds the last carriage return, or move of the cursor that is like one. It gives zeros if there is none.
func lastRedraw(line []byte) (start, end int) {
	for i := len(line) - 1; i >= 0; i-- {
		if line[i] == '\r' {
			return i, i + 1
		}
		if line[i] != '\x1b' || !scan.HasPrefix(line[i+1:], "[") {
			continue
		}
		digits := countDigits(line[i+2:])
		if final := i + 2 + digits; final < len(line) && redraws(line[final], scan.ParseCount(line[i+2:final])) {
			return i, final + 1
		}
	}
	return 0, 0
}

// redraws is true of a move up, to the first column, or further back than a spinner goes.
func redraws(move byte, by int) bool {
	return move == 'A' || move == 'G' && by <= 1 || move == 'D' && by >= 8
}

func countDigits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// cutTimestamp finds the time that a CI puts before each line.
func cutTimestamp(line []byte) (stamp, rest []byte) {
	if len(line) < 2 || line[1]-'0' > 9 {
		return nil, line
	}
	// Prow's older runner, TeamCity, fastlane and Jenkins give no date.
	for _, clock := range [...]string{"?0000 00:00:00.000]", "[00:00:00]", "[00:00:00]: ▸", "00:00:00"} {
		if scan.HasShape(line, clock) && (len(line) == len(clock) || line[len(clock)] == ' ') {
			return nil, line[min(len(line), len(clock)+1):]
		}
	}
	if stamp = bytes.TrimPrefix(line, []byte("[")); !scan.HasShape(stamp, "0000-00-00T00:") {
		return nil, line
	}
	stamp, rest, _ = bytes.Cut(stamp, []byte(" "))
	if stamp = bytes.TrimSuffix(stamp, []byte("]")); !bytes.HasSuffix(stamp, []byte("Z")) {
		return nil, line
	}
	// GitLab adds the number and kind of the stream, and a plus if the line goes on from the last.
	const stream = "00O"
	if (scan.HasShape(rest, stream) || scan.HasShape(rest, "00E")) && (len(rest) == len(stream) || rest[len(stream)] == ' ' || rest[len(stream)] == '+') {
		rest = rest[min(len(rest), len(stream)+1):]
	}
	return stamp, rest
}

// cutLevel takes off the tag that sbt or Maven puts before a line, also of a tool that they run.
func cutLevel(line []byte) (rest []byte, tagged bool) {
	// Maven can put the time before it.
	at := 0
	for at < len(line) && at < len(time.RFC3339Nano) && (line[at]-'0' <= 9 || at > 0 && strings.IndexByte(":.,- ", line[at]) >= 0) {
		at++
	}
	if at == len(line) || line[at] != '[' {
		return line, false
	}
	for _, tag := range [...]string{"[info]", "[warn]", "[error]", "[INFO]", "[WARN]", "[WARNING]", "[ERROR]"} {
		if scan.HasPrefix(line[at:], tag) {
			return bytes.TrimPrefix(line[at+len(tag):], []byte(" ")), true
		}
	}
	return line, false
}
