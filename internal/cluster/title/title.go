// Package title words the title of a cluster: the test's name and the error, in whole words and with no mask.
package title

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Max is a title's length in characters. It fits an issue's title and a table's cell.
const Max = 120

const (
	separator = ": "
	ellipsis  = "…"
	gap       = " … "
	// leastError is the room that the error keeps beside a long identifier, which cannot be shortened well.
	leastError = 40
)

// Of returns a title. It has the longest of the test's names that leaves the error room, and the place if that fits too.
func Of(names []string, said, place string) string {
	said, name := Printable(said), ""
	for _, form := range names {
		if name = Printable(form); width(name) <= max(Max/3, Max-len(separator)-width(said)) {
			break
		}
	}
	room := Max
	if name != "" {
		limit := Max / 2
		if !strings.Contains(name, " ") {
			limit = Max - leastError
		}
		name = shortenName(name, max(limit, Max-len(separator)-width(said))) + separator
		room -= width(name)
	}
	if placed := Printable(said + place); width(placed) <= room {
		return name + placed
	}
	return name + shorten(said, room)
}

// WithoutTags returns a name in prose without its parts in square brackets, such as [Serial].
func WithoutTags(name string) string {
	var kept []string
	for rest, more := name, true; more; {
		var words string
		words, rest, more = strings.Cut(rest, "[")
		kept = append(kept, strings.Fields(words)...)
		_, rest, _ = strings.Cut(rest, "]")
	}
	return strings.Join(kept, " ")
}

// CutName returns what follows the name in a title that Of made from names.
func CutName(title string, names []string) (rest string, found bool) {
	for _, name := range names {
		name = Printable(name)
		if rest, found = strings.CutPrefix(title, name+separator); found {
			return rest, true
		}
		// A shortened name has an ellipsis between its start, if any is left, and its end.
		head, tail, shortened := strings.Cut(title, ellipsis)
		if !shortened || !strings.HasPrefix(name, strings.TrimSpace(head)) {
			continue
		}
		for end := strings.LastIndex(tail, separator); end > 0; end = strings.LastIndex(tail[:end], separator) {
			if strings.HasSuffix(name, tail[:end]) {
				return tail[end+len(separator):], true
			}
		}
	}
	return title, false
}

func width(s string) int { return utf8.RuneCountInString(s) }

// Printable returns s as one line of valid UTF-8.
func Printable(s string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == utf8.RuneError:
			return -1
		case r >= ' ' && r < 0x7f || unicode.IsPrint(r):
			return r
		}
		return ' '
	}, s))
}
