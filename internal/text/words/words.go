// Package words writes numbers, advice and commands for people.
package words

import (
	"fmt"
	"math"
	"strings"
	"unicode"
)

// Number groups thousands.
func Number[T int | int64](n T) string {
	if n < 0 {
		return "-" + Number(-n)
	}
	digits := fmt.Sprint(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Count is a number with its noun, whose plural ends in s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// OneLine puts a single space in place of each run of white space and control characters.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// Percent is a part of a whole. It is a dash for a whole of nothing.
func Percent(part, whole int) string {
	if whole == 0 {
		return "–"
	}
	return Share(float64(part) / float64(whole))
}

// Share writes a fraction of 1 in whole percent. It never rounds a part to all or nothing.
func Share(share float64) string {
	switch {
	case share > 0 && share < 0.01:
		return "<1%"
	case share < 1 && share > 0.99:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", math.Round(100*share))
}

// Excerpt keeps limit bytes of a text: two thirds from its head, and the rest from its tail.
func Excerpt(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	tail := limit / 3
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %s bytes left out; the API has the whole text …]\n%s",
		text[:limit-tail], Number(len(text)-limit), text[len(text)-tail:]), "")
}

// Clip shortens text to limit bytes, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.TrimSpace(strings.ToValidUTF8(text[:limit-len("…")], "")) + "…"
}
