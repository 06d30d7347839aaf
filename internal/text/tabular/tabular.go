// Package tabular writes rows of a struct type as Arrow, Parquet or CSV, a batch at a time. Its
// columns are the struct's JSON fields.
package tabular

import (
	"fmt"
	"io"
	"reflect"
	"strings"
)

// MediaTypes has the media type of each format.
var MediaTypes = map[string]string{
	"arrow": "application/vnd.apache.arrow.stream", "parquet": "application/vnd.apache.parquet", "csv": "text/csv; charset=utf-8",
}

// Writer holds one batch in memory at most.
type Writer interface {
	// Write takes a slice of the writer's type of row.
	Write(rows reflect.Value) error
	// Close ends the file, and leaves open what it is written to.
	Close() error
}

// NewWriter begins a file.
func NewWriter(out io.Writer, format string, row reflect.Type) (Writer, error) {
	switch format {
	case "csv":
		return newCSVWriter(out, columnsOf(row))
	case "arrow":
		return newArrowWriter(out, columnsOf(row)), nil
	case "parquet":
		return newParquetWriter(out, columnsOf(row))
	}
	return nil, fmt.Errorf("the format %q is none of arrow, parquet and csv", format)
}

type column struct {
	name string
	reflect.StructField
}

// columnsOf takes in the fields of embedded structs, as JSON does.
func columnsOf(row reflect.Type) (columns []column) {
	for _, field := range reflect.VisibleFields(row) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && name != "" && name != "-" {
			columns = append(columns, column{name, field})
		}
	}
	return columns
}

// of returns the column's value in a row. It is not valid if it lies behind a nil pointer.
func (c column) of(row reflect.Value) reflect.Value {
	value, _ := row.FieldByIndexErr(c.Index)
	return value
}
