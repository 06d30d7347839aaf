package words

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsDirectionMark reports whether r steers the direction of the text around it, as U+202E does.
func IsDirectionMark(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r) }

// ShowDirectionMarks writes each as \u202E, so that a name cannot read as another.
func ShowDirectionMarks(text string) string { return escape(text, IsDirectionMark) }

func escape(text string, steers func(rune) bool) string {
	var out strings.Builder
	for at := strings.IndexFunc(text, steers); at >= 0; at = strings.IndexFunc(text, steers) {
		r, size := utf8.DecodeRuneInString(text[at:])
		fmt.Fprintf(&out, `%s\u%04X`, text[:at], r)
		text = text[at+size:]
	}
	return out.String() + text
}

var (
	// GitHub Actions obeys ::name:: at the start of a line, after any white space.
	colonCommand = regexp.MustCompile(`^[\s\p{Z}]*::.*::`)
	// Azure Pipelines obeys ##vso[, TeamCity ##teamcity[, and GitHub ##[, anywhere in a line.
	hashCommand = regexp.MustCompile(`##(\w*\[)`)
)

// Inert is a line that steers no terminal and that no CI takes for a command. A line of JSON keeps its meaning, as the escapes are JSON's.
func Inert(line string) string {
	line = escape(line, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' || IsDirectionMark(r) })
	if colonCommand.MatchString(line) {
		line = strings.Replace(line, "::", `\::`, 1)
	}
	if strings.Contains(line, "##") {
		line = hashCommand.ReplaceAllString(line, `#\u0023$1`)
	}
	return line
}

// InertWriter passes each line on as Inert makes it, once the line is whole.
type InertWriter struct {
	To      io.Writer
	pending []byte
}

func (w *InertWriter) Write(p []byte) (int, error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	if end > 0 {
		w.pending = append(w.pending, p[:end]...)
		if err := w.Flush(); err != nil {
			return 0, err
		}
	}
	w.pending = append(w.pending, p[end:]...)
	return len(p), nil
}

// Flush passes on a last line that has no end.
func (w *InertWriter) Flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	text := string(w.pending)
	out := w.pending[:0]
	for line := range strings.Lines(text) {
		out = append(out, Inert(line)...)
	}
	w.pending = out[:0]
	_, err := w.To.Write(out)
	return err
}
