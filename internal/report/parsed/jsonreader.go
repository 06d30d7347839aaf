package parsed

import (
	"strings"

	"github.com/flakeline/flakeline/internal/report/scan"
)

// JSONReader is what the readers of JSON documents share.
type JSONReader struct {
	Builder
	JSON scan.JSON
}

// NewJSONReader reads from in and adds to file.
func NewJSONReader(in *scan.Input, file *File) JSONReader {
	return JSONReader{Builder: Builder{In: in, File: file}, JSON: scan.JSON{Input: in}}
}

// NextName reads the next value as a name.
func (r *JSONReader) NextName() string { return r.Name(r.JSON.Scalar()) }

// NextText reads the next value as a text, cleaned.
func (r *JSONReader) NextText() string { return strings.TrimSpace(scan.CleanText(r.JSON.Scalar())) }
