package failurefile

import (
	"bytes"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/report/scan"
)

// quoted decodes the string at the parser's position. No escape is shorter than
// what it stands for, so the result overwrites its source.
func (p *parser) quoted() (string, error) {
	start := p.at + 1
	end := closingQuote(p.data, start)
	if end < 0 {
		return "", p.unclosedString()
	}
	p.at = end + 1
	content := p.data[start:end]
	read := bytes.IndexByte(content, '\\')
	if read < 0 {
		return view(content), nil
	}
	written := read
	for read < len(content) {
		if content[read] != '\\' {
			run := bytes.IndexByte(content[read:], '\\')
			if run < 0 {
				run = len(content) - read
			}
			written += copy(content[written:], content[read:read+run])
			read += run
			continue
		}
		if c := escapes[content[read+1]]; c != 0 {
			content[written] = c
			read, written = read+2, written+1
			continue
		}
		r, size := scan.UnicodeEscape(content[read:])
		if size == 0 {
			return "", p.fail(`a string has the unknown escape \%c; a backslash is written \\`, rune(content[read+1]))
		}
		read, written = read+size, written+utf8.EncodeRune(content[written:], r)
	}
	return view(content[:written]), nil
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
