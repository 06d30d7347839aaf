// Package plaintext turns bytes into text, and takes terminal escapes out of it. It never guesses an
// encoding, since a wrong guess garbles text and nobody is told.
package plaintext

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader decodes r as its byte order mark says, or else as unmarked. With encoding.Nop, bytes
// that are not UTF-8 are left for the caller to replace or to Check.
func NewReader(r io.Reader, unmarked encoding.Encoding) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unmarked.NewDecoder()))
}

// ReadFile gives the text of a file that a person wrote, if it passes Validate.
func ReadFile(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	data, _ = io.ReadAll(NewReader(bytes.NewReader(data), encoding.Nop)) // Neither reader can fail.
	if err := Validate(data); err != nil {
		return "", &os.PathError{Op: "read", Path: path, Err: err}
	}
	return string(data), nil
}

// Validate is Check for a file that a person wrote. It also refuses NUL, since UTF-16 without a byte order mark can pass for UTF-8.
func Validate(text []byte) error {
	if before, _, found := bytes.Cut(text, []byte{0}); found {
		return fmt.Errorf("line %d has a NUL byte, and may be in UTF-16 without a byte order mark: save the file as UTF-8", 1+bytes.Count(before, []byte{'\n'}))
	}
	return Check(bytes.NewReader(text))
}

// Check names the first line that is not UTF-8. An error of r only ends it, and is for r's next reader to report.
func Check(r io.Reader) error {
	text := bufio.NewReader(transform.NewReader(r, encoding.UTF8Validator))
	for line := 1; ; {
		switch _, err := text.ReadSlice('\n'); {
		case err == nil:
			line++
		case errors.Is(err, encoding.ErrInvalidUTF8):
			return fmt.Errorf("line %d is not UTF-8, and may be in a legacy code page such as Windows-1252: save the file as UTF-8", line)
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil
		}
	}
}
