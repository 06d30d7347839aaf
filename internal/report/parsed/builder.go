package parsed

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/scan"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// nameBlock is the memory that names share: one allocation for dozens of them, yet little for one kept name to pin.
const nameBlock = 4 << 10

// Builder adds attempts to a File, cleans their strings and holds them to the limits.
type Builder struct {
	In        *scan.Input
	File      *File
	names     strings.Builder
	NameBytes int
	TextBytes int
	scratch   []byte

	warnedOfTime bool
}

func (b *Builder) Add(attempt *ci.Attempt) error {
	if len(b.File.Attempts) == scan.MaxAttempts || b.NameBytes > scan.MaxNameBytes {
		return scan.PastLimit("the report is past the limit of %d attempts or %d MiB of names", scan.MaxAttempts, scan.MaxNameBytes>>20)
	}
	if len(b.File.Attempts) == cap(b.File.Attempts) {
		b.Reserve(max(len(b.File.Attempts), 16))
	}
	b.File.Attempts = append(b.File.Attempts, *attempt)
	return nil
}

// Reserve makes room for count more attempts. It at least doubles, where append would add a quarter.
func (b *Builder) Reserve(count int) {
	attempts := b.File.Attempts
	if len(attempts)+count > cap(attempts) && cap(attempts) < scan.MaxAttempts {
		room := min(scan.MaxAttempts, max(len(attempts)+count, 2*cap(attempts)))
		b.File.Attempts = append(make([]ci.Attempt, 0, room), attempts...)
	}
}

// XMLName is the name in an attribute's value.
func (b *Builder) XMLName(value []byte) string {
	if scan.IsPlainName(value, '&') {
		return b.keepName(value)
	}
	b.scratch = scan.AppendUnescaped(b.scratch[:0], value)
	return b.Name(b.scratch)
}

// Name cleans a name that needs no unescaping, and copies it.
func (b *Builder) Name(value []byte) string {
	if scan.IsPlainName(value, 0) {
		return b.keepName(value)
	}
	b.NameBytes += min(len(value), scan.MaxName)
	return scan.CleanName(value)
}

func (b *Builder) keepName(value []byte) string {
	b.NameBytes += len(value)
	if b.names.Cap()-b.names.Len() < len(value) {
		b.names.Reset()
		b.names.Grow(nameBlock)
	}
	start := b.names.Len()
	b.names.Write(value)
	return b.names.String()[start:]
}

// Text is the cleaned content of raw.
func (b *Builder) Text(raw *scan.Clip) string {
	return strings.TrimSpace(scan.CleanText(raw.Bytes()))
}

// FailureText redacts a cleaned text and cuts it to the limit. Every Attempt.Text must go through it.
func (b *Builder) FailureText(text string) string {
	limit := scan.TextLimit(b.TextBytes)
	// The first cut spares work, and leaves whole any secret that the second cut could split.
	text = strings.Clone(scan.Shorten(redact.Text(scan.Shorten(text, limit+2*redact.Reach)), limit))
	b.TextBytes += len(text)
	return text
}

func (b *Builder) Warn(warning string) {
	if !slices.Contains(b.File.Warnings, warning) {
		b.File.Warnings = append(b.File.Warnings, warning)
	}
}

// WarnOfFailure tells of a failure outside the tests that is not counted as an attempt.
func (b *Builder) WarnOfFailure(text string) {
	if first, _, _ := strings.Cut(text, "\n"); len(b.File.Warnings) < scan.MaxWarnings {
		b.Warn(fmt.Sprintf("there was also a failure outside the tests: %.200s", redact.Text(first)))
	}
}

// NoteTime notes a timestamp of the report.
func (b *Builder) NoteTime(raw []byte) {
	at, warning := parseTime(raw)
	if !at.IsZero() && (b.File.Time.IsZero() || at.Before(b.File.Time)) {
		b.File.Time = at
	}
	// Each suite has a timestamp of its own, and one example is enough.
	if warning != "" && !b.warnedOfTime {
		b.Warn(warning)
		b.warnedOfTime = true
	}
}

// workspace is where Actions, GitLab, Jenkins, Buildkite, CircleCI, Azure Pipelines and Prow check a repository out.
var workspace = regexp.MustCompile(`^(?:[A-Za-z]:)?(?:/a/[^/]+/[^/]+|/builds/[^/]+/[^/]+|/github/workspace|/workspace|/(?:root|home/circleci)/project|` +
	`.*?/(?:(?:work|_work|__w)/[^/]+/[^/]+|workspace/[^/]+|buildkite[^/]*/builds/[^/]+/[^/]+/[^/]+|go/src))/`)

// SourceFile is a test's file as every machine of a CI would name it.
func SourceFile(path string) string {
	path = strings.TrimPrefix(strings.TrimPrefix(strings.ReplaceAll(path, `\`, "/"), "file://"), "./")
	if ci.IsAbsolute(path) {
		return path[len(workspace.FindString(path)):]
	}
	return path
}
