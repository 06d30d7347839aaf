package scan

import "fmt"

// CorruptError is a file that is cut off, malformed or past a limit.
type CorruptError struct {
	Cause string
	// Line counts from 1 and Offset from 0, both in the decoded content. Line is 0 where there is no position.
	Line   int
	Offset int64
	// PastLimit means that the file may be sound, and is refused.
	PastLimit bool
}

func (e *CorruptError) Error() string {
	if e.Line == 0 {
		return e.Cause
	}
	return fmt.Sprintf("line %d (byte %d): %s", e.Line, e.Offset, e.Cause)
}

// PastLimit is the error that refuses a file for its size or depth.
func PastLimit(format string, args ...any) error {
	return &CorruptError{Cause: fmt.Sprintf(format, args...), PastLimit: true}
}
