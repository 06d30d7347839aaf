package failurefile

import (
	"bytes"
	"errors"
)

// Detect reports whether a file that starts with head is meant as a list of failures, and not as
// a test report or a log. A broken list counts, so that its reader can say what is wrong with it.
func Detect(head []byte) bool {
	head = bytes.TrimLeft(head, space)
	if rest, isArray := bytes.CutPrefix(head, []byte("[")); isArray {
		rest = bytes.TrimLeft(rest, space)
		return len(rest) == 0 || rest[0] == '{' || rest[0] == ']'
	}
	if len(head) == 0 || head[0] != '{' {
		return len(head) == 0
	}
	errReport := errors.New("a report")
	p := parser{data: bytes.Clone(head)}
	err := p.object(func(key string) error {
		switch key {
		case "Action", "results", "reportFormat": // of go test -json and CTRF
			return errReport
		}
		return p.skipValue()
	})
	return !errors.Is(err, errReport)
}
