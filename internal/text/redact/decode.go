package redact

import (
	"sort"
	"strconv"
	"strings"
)

// JSON in an address in a page is about as deep as real text goes.
const maxEncodings = 2

// decoded is a text without one layer of its backslash, percent and HTML escapes.
type decoded struct {
	text string
	// shifts has the place after each escape, in the decoded text and in the original.
	shifts [][2]int
}

func decode(text string) (d decoded) {
	if !strings.Contains(text, `\`) && !strings.Contains(text, "%") && !strings.Contains(text, "&") {
		return d
	}
	var out strings.Builder
	done := 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; c != '\\' && c != '%' && c != '&' {
			continue
		}
		plain, size := unescape(text[i:min(len(text), i+8)])
		if size == 0 {
			continue
		}
		out.Grow(len(text) - done)
		out.WriteString(text[done:i])
		out.WriteByte(plain)
		done, i = i+size, i+size-1
		d.shifts = append(d.shifts, [2]int{out.Len(), done})
	}
	if done > 0 {
		out.WriteString(text[done:])
	}
	d.text = out.String()
	return d
}

// origin is where a place in the decoded text lies in the original.
func (d decoded) origin(at int) int {
	i := sort.Search(len(d.shifts), func(i int) bool { return d.shifts[i][0] > at })
	if i == 0 {
		return at
	}
	return d.shifts[i-1][1] + at - d.shifts[i-1][0]
}

var entities = map[string]byte{"quot": '"', "apos": '\'', "lt": '<', "gt": '>', "amp": '&'}

// unescape reads the escape of an ASCII character at the start of text. Its size is 0 if there is none.
func unescape(text string) (plain byte, size int) {
	number := func(digits string, base, size int) (byte, int) {
		if code, err := strconv.ParseUint(digits, base, 7); err == nil {
			return byte(code), size
		}
		return 0, 0
	}
	switch {
	case len(text) < 2:
	case text[0] == '%' && len(text) >= 3 && digits[text[1]]:
		return number(text[1:3], 16, 3)
	case strings.HasPrefix(text, `\u00`) && len(text) >= 6:
		return number(text[2:6], 16, 6)
	case text[0] == '\\':
		if i := strings.IndexByte(`"'\/nrt`, text[1]); i >= 0 {
			return "\"'\\/\n\r\t"[i], 2
		}
	case text[0] == '&':
		name, _, closed := strings.Cut(text[1:], ";")
		switch {
		case !closed:
		case entities[name] != 0:
			return entities[name], len(name) + 2
		case hasPrefixFold(name, "#x"):
			return number(name[2:], 16, len(name)+2)
		case strings.HasPrefix(name, "#"):
			return number(name[1:], 10, len(name)+2)
		}
	}
	return 0, 0
}
