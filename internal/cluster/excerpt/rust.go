package excerpt

import "strings"

func isRustPanic(line string) bool {
	return strings.HasPrefix(line, "thread '") && strings.Contains(line, " panicked at ")
}

// readRustPanic reads the panic that lines begin with. It leaves out the backtrace, which only some runs ask for.
func (r *Reader) readRustPanic(lines []string) {
	_, opening, _ := strings.Cut(lines[0], " panicked at ")
	// Before Rust 1.73 it was "'message', location". Now the location comes first, and the message on lines of its own.
	opening, quoted := strings.CutPrefix(opening, "'")
	at, _, _ := cutLocation(opening)
	for i, line := range lines[:min(len(lines), r.maxMessageLines())] {
		if i == 0 {
			line = opening
		}
		if i == 0 && !quoted {
			continue
		} else if isRustPanic(line) || hasAnyPrefix(line, "note: ", "stack backtrace:") {
			break
		}
		closed := false
		if end := strings.LastIndex(line, "', "); quoted && end >= 0 {
			if at, _, closed = cutLocation(line[end+len("', "):]); closed {
				line = line[:end]
			}
		}
		if len(r.Lines) == 0 && !strings.HasPrefix(line, "assertion ") {
			r.addLine(Line{Text: "panic:", Stated: true})
			r.addLine(Line{Text: line, Continues: true})
		} else {
			r.addLine(Line{Text: line, Stated: len(r.Lines) == 0})
		}
		if closed {
			break
		}
	}
	if at.path != "" {
		r.addFrame(at.reported()) // a file of the product holds its unit tests too
	}
}
