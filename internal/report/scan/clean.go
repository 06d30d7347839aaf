package scan

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/text/plaintext"
)

// CleanText makes raw fit to store and show: valid UTF-8 with \n line ends, and without colour codes or
// other control characters. A byte that is not UTF-8 becomes U+FFFD.
func CleanText(raw []byte) string {
	raw = WithoutEscapes(raw)
	var out strings.Builder
	out.Grow(len(raw))
	for len(raw) > 0 {
		plain := 0
		for plain < len(raw) && (raw[plain]-' ' < 0x7f-' ' || raw[plain] == '\n' || raw[plain] == '\t') {
			plain++
		}
		out.Write(raw[:plain])
		if raw = raw[plain:]; len(raw) == 0 {
			break
		}
		char, size := utf8.DecodeRune(raw)
		switch {
		case char == '\r' && !HasPrefix(raw[1:], "\n") && !HasPrefix(raw[1:], "\r"):
			out.WriteByte('\n')
		case char >= 0xa0 && char != '\ufeff':
			out.WriteRune(char)
		}
		raw = raw[size:]
	}
	return withoutSpeltColours(out.String())
}

func WithoutEscapes(raw []byte) []byte {
	if bytes.IndexByte(raw, '\x1b') < 0 {
		return raw // and is not copied
	}
	return []byte(plaintext.StripEscapes(string(raw)))
}

// escapeSpellings are what writers put for the escape character, which XML cannot hold.
var escapeSpellings = []string{"\ufffd", "#x1B", "&amp#27;", "&#27;", "&#x1b;", "&#x1B;", "\u241b", `\u001b`, `\u001B`, `\x1b`, `\033`, `\e`}

var colourCode = regexp.MustCompile(`^\[[0-9;]{0,20}m`)

// withoutSpeltColours drops colour codes whose escape character was replaced. Where it was
// deleted, only a code that resets the colour tells the others from text such as "[5m]".
func withoutSpeltColours(text string) string {
	if strings.IndexByte(text, '[') < 0 {
		return text
	}
	bare := strings.Contains(text, "[0m") || strings.Contains(text, "[39m")
	var out strings.Builder
	done := 0
	for i := 0; i+2 < len(text); i++ {
		if text[i] != '[' || text[i+1] != 'm' && text[i+1]-'0' > 9 {
			continue
		}
		code := colourCode.FindString(text[i:min(len(text), i+Lookahead)])
		start := i
		for _, spelling := range escapeSpellings {
			if strings.HasSuffix(text[done:i], spelling) {
				start = i - len(spelling)
			}
		}
		if code != "" && (start < i || bare && code != "[m" && !strings.HasPrefix(text[i+len(code):], "]")) {
			out.WriteString(text[done:start])
			done = i + len(code)
			i = done - 1
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// CleanName is CleanText on one line, cut to MaxName.
func CleanName(raw []byte) string {
	return strings.TrimSpace(strings.Map(func(char rune) rune {
		if char == '\n' || char == '\t' {
			return ' '
		}
		return char
	}, Shorten(CleanText(raw), MaxName)))
}

// IsPlainName reports whether raw needs no cleaning: it is short, trimmed, printable ASCII, and does not contain the byte without.
func IsPlainName(raw []byte, without byte) bool {
	if len(raw) == 0 || len(raw) > MaxName || raw[0] == ' ' || raw[len(raw)-1] == ' ' {
		return false
	}
	if len(raw) < 8 {
		return !slices.ContainsFunc(raw, func(b byte) bool { return b < ' ' || b > '~' || b == without })
	}
	// A byte under 0x20 or over 0x7e sets its high bit in one of the terms. The last word overlaps the one before.
	var bits uint64
	for i := 0; i < len(raw); i += 8 {
		word := binary.LittleEndian.Uint64(raw[min(i, len(raw)-8):])
		bits |= word | (word - 0x20*eachByte) | (word + eachByte) | zeroBytes(word^uint64(without)*eachByte)
	}
	return bits&(0x80*eachByte) == 0
}
