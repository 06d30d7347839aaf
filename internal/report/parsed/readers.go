package parsed

import (
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// XMLReader is what the readers of XML formats share.
type XMLReader struct {
	Builder
	XML  scan.XML
	Body scan.Clip
	// Failed counts the failed attempts so far.
	Failed int
}

func NewXMLReader(in *scan.Input, file *File) XMLReader {
	return XMLReader{Builder: Builder{In: in, File: file}, XML: scan.XML{Input: in}}
}

// Documents calls read at the root's start tag, and again for each document that was appended to the file.
func (r *XMLReader) Documents(read func() error) error {
	r.In.Need(scan.Lookahead)
	root := string(scan.TagName(r.XML.Rest()))
	for r.XML.ToMarkup() {
		var err error
		if rest := r.XML.Rest(); string(scan.TagName(rest)) != root || rest[1] == '/' {
			err = r.XML.OtherMarkup(nil)
		} else if err = r.XML.StartTag(); err == nil {
			err = read()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Inside calls visit at each start tag within the element whose start tag was the last, but for those that visit consumes.
func (r *XMLReader) Inside(visit func() error) error {
	depth := r.XML.Depth()
	for open := !r.XML.Empty; open; {
		var err error
		if open, err = r.XML.NextWithin(depth); open {
			err = visit()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *XMLReader) AttrName(attr string) string { return r.XMLName(r.XML.Attr(attr)) }

func (r *XMLReader) AttrIs(attr, value string) bool { return string(r.XML.Attr(attr)) == value }

// SkipText consumes the element whose start tag was the last, in which writers leave markup unescaped.
func (r *XMLReader) SkipText() error { return r.XML.PlainText(nil, nil) }

// AppendText adds to text that of the element whose start tag was the last.
func (r *XMLReader) AppendText(text *string) error {
	r.Body.Reset()
	err := r.XML.PlainText(nil, &r.Body)
	if len(*text) < 2*scan.MaxText {
		*text = JoinMessage(*text, r.Text(&r.Body))
	}
	return err
}

// AddCase adds an attempt, with text if it failed.
func (r *XMLReader) AddCase(attempt ci.Attempt, text string) error {
	if attempt.Test == "" {
		attempt.Test = UnnamedTest
	}
	if attempt.Status == ci.Failed {
		attempt.Text = r.FailureText(text)
		r.Failed++
	}
	return r.Add(&attempt)
}

// AddOutsideTests adds a failure of a suite or run as an attempt. If its tests failed too, it may only repeat them, and becomes a warning.
func (r *XMLReader) AddOutsideTests(suite, text string, failedBefore int) error {
	if r.Failed > failedBefore {
		r.WarnOfFailure(text)
		return nil
	}
	return r.AddCase(ci.Attempt{Suite: suite, Test: SuiteFailure, Status: ci.Failed, Setup: true, Duration: ci.UnknownDuration}, text)
}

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
