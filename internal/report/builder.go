package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// nameBlock is the memory that names share: one allocation for dozens of them, yet little for one kept name to pin.
const nameBlock = 4 << 10

// builder adds attempts to a File, cleans their strings and holds them to the limits.
type builder struct {
	in        *input
	file      *File
	names     strings.Builder
	nameBytes int
	textBytes int
	scratch   []byte

	warnedOfTime bool
}

func (b *builder) add(attempt *ci.Attempt) error {
	if len(b.file.Attempts) == maxAttempts || b.nameBytes > maxNameBytes {
		return pastLimit("the report is past the limit of %d attempts or %d MiB of names", maxAttempts, maxNameBytes>>20)
	}
	if len(b.file.Attempts) == cap(b.file.Attempts) {
		b.expect(max(len(b.file.Attempts), 16))
	}
	b.file.Attempts = append(b.file.Attempts, *attempt)
	return nil
}

// expect makes room for count more attempts. It at least doubles, where append would add a quarter.
func (b *builder) expect(count int) {
	attempts := b.file.Attempts
	if len(attempts)+count > cap(attempts) && cap(attempts) < maxAttempts {
		room := min(maxAttempts, max(len(attempts)+count, 2*cap(attempts)))
		b.file.Attempts = append(make([]ci.Attempt, 0, room), attempts...)
	}
}

// xmlName is the name in an attribute's value.
func (b *builder) xmlName(value []byte) string {
	if isPlainName(value, '&') {
		return b.keepName(value)
	}
	b.scratch = appendUnescaped(b.scratch[:0], value)
	return b.plainName(b.scratch)
}

// plainName is a name that needs no unescaping, cleaned.
func (b *builder) plainName(value []byte) string {
	if isPlainName(value, 0) {
		return b.keepName(value)
	}
	b.nameBytes += min(len(value), maxName)
	return cleanName(value)
}

func (b *builder) keepName(value []byte) string {
	b.nameBytes += len(value)
	if b.names.Cap()-b.names.Len() < len(value) {
		b.names.Reset()
		b.names.Grow(nameBlock)
	}
	start := b.names.Len()
	b.names.Write(value)
	return b.names.String()[start:]
}

// text is the cleaned content of raw.
func (b *builder) text(raw *clip) string {
	return strings.TrimSpace(cleanText(raw.bytes()))
}

// jsonText is the cleaned content of the next value.
func (b *builder) jsonText(json *jsonScanner) string {
	return strings.TrimSpace(cleanText(json.scalar()))
}

// failureText makes a cleaned text fit to keep.
func (b *builder) failureText(text string) string {
	limit := textLimit(b.textBytes)
	// The first cut spares work, and leaves whole any secret that the second cut could split.
	text = strings.Clone(shorten(redact.Text(shorten(text, limit+2*redact.Reach)), limit))
	b.textBytes += len(text)
	return text
}

func (b *builder) warn(warning string) {
	if !slices.Contains(b.file.Warnings, warning) {
		b.file.Warnings = append(b.file.Warnings, warning)
	}
}

// warnOfFailure tells of a failure outside the tests that is not counted as an attempt.
func (b *builder) warnOfFailure(text string) {
	if first, _, _ := strings.Cut(text, "\n"); len(b.file.Warnings) < maxWarnings {
		b.warn(fmt.Sprintf("there was also a failure outside the tests: %.200s", redact.Text(first)))
	}
}

// sawTime notes a timestamp of the report.
func (b *builder) sawTime(raw []byte) {
	at, warning := parseTime(raw)
	if !at.IsZero() && (b.file.Time.IsZero() || at.Before(b.file.Time)) {
		b.file.Time = at
	}
	// Each suite has a timestamp of its own, and one example is enough.
	if warning != "" && !b.warnedOfTime {
		b.warn(warning)
		b.warnedOfTime = true
	}
}
