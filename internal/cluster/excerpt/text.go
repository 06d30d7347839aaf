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

// withoutEscapes removes terminal colours, also where XML turned their ESC into a stand-in.
func withoutEscapes(text string) string {
	if strings.IndexByte(text, '[') < 0 {
		return text
	}
	for _, standIn := range [...]string{"\ufffd[", "#x1B["} {
		text = strings.ReplaceAll(text, standIn, "\x1b[")
	}
	if !strings.Contains(text, "\x1b[") {
		return text // An ESC may be part of a value that a test compared.
	}
	return plaintext.StripEscapes(text)
}
