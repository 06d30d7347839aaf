package plaintext

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// StripEscapes removes colour codes and other terminal escapes. One that is left open, as in a
// text that was cut, ends with its line.
func StripEscapes(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	var plain strings.Builder
	plain.Grow(len(text))
	for line := range strings.Lines(text) {
		if content := strings.TrimRight(line, "\r\n"); strings.Contains(content, "\x1b") {
			// The parser would take a byte that is not UTF-8 for a control.
			line = ansi.Strip(strings.ToValidUTF8(content, "\ufffd")) + line[len(content):]
		}
		plain.WriteString(line)
	}
	return plain.String()
}
