package scan

import (
	"bytes"
	"slices"
)

// HasPrefix is bytes.HasPrefix for a string.
func HasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

// HasShape reports whether text begins like shape, in which 0 stands for any digit and ? for any byte.
func HasShape[T string | []byte](text T, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if text[i] != shape[i] && shape[i] != '?' && (shape[i] != '0' || text[i]-'0' > 9) {
			return false
		}
	}
	return true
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
