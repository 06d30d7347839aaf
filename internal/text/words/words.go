// Package words writes numbers, advice and commands for people.
package words

import (
	"fmt"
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
