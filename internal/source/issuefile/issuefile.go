// Package issuefile reads and writes files of issues, comments and events: JSON, JSON Lines, CSV and Parquet.
package issuefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/foreign"
	"github.com/flakeline/flakeline/internal/text/plaintext"
)

const (
	// The format, the separator and the header are looked for in this much of a file.
	headSize = 64 << 10
	// Detect gives up after this many rows or bytes.
	detectRows, detectBytes = 50, 64 << 20
)

// ErrNoRepo is the problem of a row that names no repository, when Read was given none either.
var ErrNoRepo = errors.New("it does not say whose issues these are: add --repo OWNER/REPO, or repo in the config file")

// BadRow is a row that could not be read. The rows around it are not affected.
type BadRow struct {
	// Place is such as "line 12".
	Place   string
	Problem error
}

func (b *BadRow) Error() string { return b.Place + ": " + b.Problem.Error() }
func (b *BadRow) Unwrap() error { return b.Problem }

// FormatError means that a file, or the rest of it, cannot be read at all.
type FormatError struct{ Problem string }

func (e *FormatError) Error() string { return e.Problem }

// Read hands each row of a file to good or to bad, in order. Repo is for rows that name no
// repository. An error of good ends the reading.
func Read(path, repo string, good func(ci.IssueRecord) error, bad func(*BadRow)) error {
	decoder := decoder{repo: repo, order: sync.OnceValue(func() dateOrder { return orderOfDates(path) }),
		titled: sync.OnceValue(func() bool { return hasTitles(path) })}
	return eachRow(path, 0, func(r row) error {
		var record ci.IssueRecord
		if r.problem == nil {
			record, r.problem = decoder.record(r.fields)
		}
		if r.problem != nil {
			bad(&BadRow{r.place, r.problem})
			return nil
		}
		return good(record)
	})
}

func hasTitles(path string) bool {
	found := errors.New("a title")
	return errors.Is(eachRow(path, 0, func(r row) error {
		if r.fields.has(titleKeys...) {
			return found
		}
		return nil
	}), found)
}

// Detect reports whether path is meant as a file of issues, and not as a test report or a log.
// A broken one counts, so that Read can say what is wrong with it.
func Detect(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	if slices.Contains([]string{".csv", ".tsv", ".parquet", ".xlsx"}, extension) {
		return true
	}
	// Under another name only the first row counts, as a log may have a line that looks like an issue.
	isJSON, rows, found := slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension), 0, false
	err := eachRow(path, detectBytes, func(r row) error {
		if rows, found = rows+1, r.fields.recognised(); found || rows == detectRows || !isJSON {
			return io.EOF
		}
		return nil
	})
	isEmptyExport := err == nil && rows == 0 && isJSON
	return found || isEmptyExport
}

// row is what every format is first read as.
type row struct {
	place   string
	fields  fields
	problem error
}

func atLine(line int) string { return fmt.Sprint("line ", line) }

// eachRow finds the format by the content. A limit other than 0 bounds the bytes of text.
// Without one, no row is visited unless all the text is sound.
func eachRow(path string, limit int64, visit func(row) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	head := make([]byte, 512)
	size, _ := file.ReadAt(head, 0) // The file may be shorter.
	switch string(head[:4]) {
	case "PAR1":
		return parquetRows(file, visit)
	case "PK\x03\x04", "\xd0\xcf\x11\xe0":
		return &FormatError{`it is a workbook or an archive: save it as CSV ("CSV UTF-8" in Excel), with number and title in its header`}
	}
	if guess := foreign.Guess(head[:size]); guess.IsOtherFormat() {
		return &FormatError{guess.Advice()}
	}
	content := report.Unpack(file)
	if limit > 0 {
		content = io.LimitReader(content, limit)
	} else if err := plaintext.Check(report.Unpack(io.NewSectionReader(file, 0, math.MaxInt64))); err != nil {
		return &FormatError{err.Error()}
	}
	text := bufio.NewReaderSize(content, headSize)
	head, err = text.Peek(headSize)
	if err == nil || errors.Is(err, io.EOF) || len(head) > 0 {
		err = textRows(head, text, visit)
	}
	if damage := (*report.CorruptError)(nil); errors.As(err, &damage) {
		return &FormatError{damage.Cause}
	}
	return err
}

func textRows(head []byte, text io.Reader, visit func(row) error) error {
	start := bytes.TrimSpace(head)
	if len(start) > 0 && start[0] != '{' {
		if separator, headerLine := findHeader(head); headerLine > 0 {
			return csvRows(text, separator, headerLine, visit)
		}
	}
	if len(start) == 0 || start[0] == '{' || start[0] == '[' || bytes.Contains(head, []byte("\n{")) || bytes.Contains(head, []byte("\n[")) {
		return jsonRows(newLines(text, 1), visit)
	}
	problem := "it has no header row that names columns of issues, such as number and title"
	if guess := foreign.Guess(head); guess == foreign.CopiedIssues || guess == foreign.CopiedPull {
		problem += "; " + guess.Advice()
	}
	return &FormatError{problem}
}
