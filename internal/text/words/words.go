// Package words writes numbers, advice and commands for people.
package words

import "fmt"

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
