package scan

import (
	"bytes"
	"slices"
)

// HasPrefix is bytes.HasPrefix for a string.
func HasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

// Contains reports whether b contains any of the parts.
func Contains(b []byte, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return bytes.Contains(b, []byte(part)) })
}

// IsSpace takes control characters for white space too.
func IsSpace(b byte) bool { return b <= ' ' }

func SkipSpace(b []byte, i int) int {
	for i < len(b) && IsSpace(b[i]) {
		i++
	}
	return i
}
