package excerpt

import (
	"strings"

	"github.com/flakeline/flakeline/internal/text/plaintext"
)

func trim(s string) string {
	for len(s) > 0 && s[0] <= ' ' {
		s = s[1:]
	}
	for len(s) > 0 && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	return s
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func skipDigits(s string, i int) int {
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return i
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(s) >= len(prefix) && s[0] == prefix[0] && s[:len(prefix)] == prefix {
			return true
		}
	}
	return false
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// baseName returns a path's last element, on Unix or Windows.
func baseName(path string) string {
	i := len(path)
	for i > 0 && path[i-1] != '/' && path[i-1] != '\\' {
		i--
	}
	return path[i:]
}

// fileFrame returns the frame of a function in the file at path.
func fileFrame(path, function string) Frame {
	name := baseName(path)
	inTests := containsAny(name, "test", "Test", "spec.") ||
		hasAnyPrefix(path, "test/", "tests/", `test\`, `tests\`) ||
		containsAny(path, "/test/", "/tests/", `\test\`, `\tests\`, "testing/", "/e2e/", "__tests__")
	return Frame{Scope: name, Func: function, InTests: inTests}
}

// cutLocation splits "path.ext:12: rest" or "path.ext:12" into the path and the rest.
func cutLocation(line string) (path, rest string, ok bool) {
	for i := 0; i < len(line) && line[i] != ' '; i++ {
		if line[i] != ':' {
			continue
		}
		end := skipDigits(line, i+1)
		if end == i+1 {
			continue
		}
		if !isSourcePath(line[:i]) {
			return "", "", false
		}
		if end+1 < len(line) && line[end] == ':' {
			end = skipDigits(line, end+1) // a column, or the colon alone
		}
		return line[:i], trim(strings.TrimPrefix(line[end:], ":")), true
	}
	return "", "", false
}

func isSourcePath(path string) bool {
	dot := strings.LastIndexByte(path, '.')
	switch path[dot+1:] {
	case "go", "py", "pyx", "pxi", "js", "mjs", "cjs", "ts", "tsx", "rb", "rs", "c", "cc", "cpp", "h", "php", "java", "kt", "swift", "exs":
		return dot > 0
	}
	return false
}

// withoutEscapes removes terminal colours, also where XML turned their ESC into a stand-in.
func withoutEscapes(text string) string {
	for _, standIn := range [...]string{"\ufffd[", "#x1B["} {
		text = strings.ReplaceAll(text, standIn, "\x1b[")
	}
	if !strings.Contains(text, "\x1b[") {
		return text // An ESC may be part of a value that a test compared.
	}
	return plaintext.StripEscapes(text)
}
