package mask

import (
	"bytes"
	"regexp"
	"strings"
)

// A line's number follows its file after two words at most, in any language: "Cart.cs:Zeile 41", "cart.php on line 41".
var beforeLineNumber = regexp.MustCompile(`(?:\w\.(?:` + sourceExtensions + `)\b[^\pL\pN\x01\x02]{1,3}(?:\pL+[ :]+){0,2})$`)

const sourceExtensions = `go|py|pyx|java|kts?|scala|groovy|clj|[cm]?jsx?|[cm]?tsx?|vue|rb|rs|c|cc|cpp|cxx|h|hpp|m|mm|cs|fs|vb|php|swift|exs?|erl|dart|lua|pl|t|sh|bats|feature|hs|ml|zig`

var location = regexp.MustCompile(`\w\.(?:` + sourceExtensions + `)(?:[:(]|[:",]+ ?\pL+ | on line )\d`)

// HasLocation reports whether a line names a line of a source file.
func HasLocation(line string) bool { return location.MatchString(line) }

// isIncidental reports whether the number whose whole part is s[i:end] is an id, a port or a line number, and so no value.
func (t *Text) isIncidental(s string, i, end int) bool {
	const (
		idDigits, portDigits = 13, 5 // more than any count has, and as many as a port that the system chose
		reach                = 48
	)
	word, start := t.lastWord()
	switch before := at(s, i-1); {
	case end-i >= idDigits, isUnixTime(s[i:end]), before == '#', before == '@', strings.HasPrefix(s[end:], ") panicked"), before == '$' && classes[at(s, i-2)]&letter != 0:
		return true
	case before == '-' || before == '_': // the suffix of a name
		return classes[at(s, i-2)]&letter != 0 || bytes.HasSuffix(t.Bytes, []byte{Hole, before})
	case strings.IndexByte(":,/", before) >= 0 && bytes.HasSuffix(t.Bytes, []byte{Hole, before}): // a column, or more of an id
		return true
	case before == ':' && at(s, i-2) != '"':
		// A port follows a host, and a line a file. "Total:1500" is neither.
		if end-i == portDigits || at(s, i-2) == ' ' || start > 0 && strings.IndexByte("./-@", t.Bytes[start-1]) >= 0 {
			return true
		}
	}
	switch string(bytes.ToLower(word)) {
	case "localhost", "id", "pid", "tid", "port", "seed", "goroutine", "thread", "process", "line":
		return true
	}
	near := t.Bytes[max(0, len(t.Bytes)-reach):]
	return bytes.IndexByte(near, '.') >= 0 && beforeLineNumber.Match(near)
}

// isUnixTime holds for the seconds of 2017 to 2039.
func isUnixTime(digits string) bool { return len(digits) == 10 && digits >= "15" && digits < "22" }
