package tabular

import (
	"encoding/csv"
	"io"
	"reflect"
	"strings"
	"time"
)

type csvWriter struct {
	out     *csv.Writer
	columns []column
}

func newCSVWriter(out io.Writer, columns []column) (Writer, error) {
	w, header := csvWriter{csv.NewWriter(out), columns}, make([]string, len(columns))
	for i, c := range columns {
		header[i] = c.name
	}
	return w, w.out.Write(header)
}

func (w csvWriter) Write(rows reflect.Value) error {
	cells := make([]string, len(w.columns))
	for n := range rows.Len() {
		for i, c := range w.columns {
			cells[i] = cellOf(reflect.Indirect(c.of(rows.Index(n))))
		}
		if err := w.out.Write(cells); err != nil {
			return err
		}
	}
	return w.Close()
}

func (w csvWriter) Close() error {
	w.out.Flush()
	return w.out.Error()
}

func cellOf(value reflect.Value) string {
	if !value.IsValid() {
		return ""
	}
	if at, is := reflect.TypeAssert[time.Time](value); is {
		return at.UTC().Format(time.RFC3339Nano)
	}
	if value.Kind() == reflect.String {
		return Guarded(value.String())
	}
	return jsonOf(value)
}

// isFormula reports whether a spreadsheet would run the cell, were it not for any apostrophes at its start.
func isFormula(cell string) bool {
	cell = strings.TrimLeft(cell, "'")
	return strings.IndexAny(cell, "\t\r\n") == 0 || strings.IndexAny(strings.TrimLeft(cell, " "), "=+-@＝＋－＠") == 0
}

// Guarded keeps a cell text in a spreadsheet.
func Guarded(cell string) string {
	if isFormula(cell) {
		return "'" + cell
	}
	return cell
}

// Unguarded undoes Guarded.
func Unguarded(cell string) string {
	if isFormula(cell) {
		return strings.TrimPrefix(cell, "'")
	}
	return cell
}
