package issuefile

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/tabular"
)

// Format is a kind of file, named by its extension.
type Format string

const (
	JSON      Format = "json"
	JSONLines Format = "jsonl"
	CSV       Format = "csv"
	Parquet   Format = "parquet"
)

// MediaTypes has the media type of each format.
var MediaTypes = map[Format]string{
	JSON: "application/json", JSONLines: "application/x-ndjson", CSV: "text/csv; charset=utf-8", Parquet: "application/vnd.apache.parquet",
}

// Writer writes a file that Read gives back as it was.
type Writer interface {
	Write([]ci.IssueRecord) error
	// Close ends the file, and leaves open what it is written to.
	Close() error
}

// NewWriter begins a file.
func NewWriter(out io.Writer, format Format) (Writer, error) {
	switch format {
	case JSON, JSONLines:
		return &jsonWriter{out: bufio.NewWriter(out), isArray: format == JSON}, nil
	case CSV:
		w := csvWriter{csv.NewWriter(out)}
		return w, w.out.Write(each(columnsOf(ci.IssueRecord{}), func(c column) string { return c.name }))
	case Parquet:
		return newParquetWriter(out)
	}
	return nil, fmt.Errorf("the format %q is none of json, jsonl, csv and parquet", format)
}

// jsonWriter puts each issue on a line of its own, also in an array.
type jsonWriter struct {
	out              *bufio.Writer
	isArray, written bool
}

func (w *jsonWriter) Write(records []ci.IssueRecord) error {
	for _, record := range records {
		line, err := json.Marshal(restIssueOf(record))
		if err != nil {
			return err
		}
		switch {
		case !w.isArray:
			fmt.Fprintf(w.out, "%s\n", line)
		case w.written:
			fmt.Fprintf(w.out, ",\n%s", line)
		default:
			fmt.Fprintf(w.out, "[\n%s", line)
		}
		w.written = true
	}
	return w.out.Flush()
}

func (w *jsonWriter) Close() error {
	if w.isArray && w.written {
		fmt.Fprint(w.out, "\n]\n")
	} else if w.isArray {
		fmt.Fprint(w.out, "[]\n")
	}
	return w.out.Flush()
}

// jsonCell is empty for a list that is not known.
func jsonCell[T any](items []T) string {
	if items == nil {
		return ""
	}
	text, _ := json.Marshal(items) // Text, numbers and stored times always encode.
	return string(text)
}

type csvWriter struct{ out *csv.Writer }

func (w csvWriter) Write(records []ci.IssueRecord) error {
	for _, record := range records {
		if err := w.out.Write(each(columnsOf(record), func(c column) string { return tabular.Guarded(cellOf(c.value)) })); err != nil {
			return err
		}
	}
	return w.Close()
}

func (w csvWriter) Close() error {
	w.out.Flush()
	return w.out.Error()
}

func cellOf(value any) string {
	switch value := value.(type) {
	case time.Time:
		if value.IsZero() {
			return ""
		}
		return value.Format(time.RFC3339Nano)
	case int64:
		if value == 0 {
			return ""
		}
	case []string:
		if value == nil {
			return "null" // An empty cell says that there are none.
		}
		if joined := strings.Join(value, ", "); slices.Equal(namesOf(joined), value) {
			return joined
		}
		return jsonCell(value)
	}
	return fmt.Sprint(value)
}
