package dotnet

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

type nunitReader struct {
	parsed.XMLReader
	// inherited is the last failure that a case took over from its suite's set-up.
	inherited string
	// origin is the open assembly's.
	origin *ci.Origin
}

func ReadNUnit(in *scan.Input, file *parsed.File) error {
	r := &nunitReader{XMLReader: parsed.NewXMLReader(in, file)}
	return r.Documents(r.suite)
}

// suite reads a suite or the root. Its result is ignored, as one ignored case makes it Ignored.
func (r *nunitReader) suite() error {
	r.NoteTime(r.XML.Attr("start-time"))
	if date := r.AttrName("date"); date != "" {
		r.NoteTime([]byte(date + "T" + r.AttrName("time")))
	}
	name := cmp.Or(r.AttrName("fullname"), r.AttrName("name"))
	if r.AttrIs("type", "Assembly") {
		r.origin = new(assemblyOrigin(name))
		name = name[strings.LastIndexAny(name, `/\`)+1:]
	}
	ownFault := (r.AttrIs("site", "SetUp") || r.AttrIs("site", "TearDown") || r.AttrIs("label", "Invalid")) && r.status() == ci.Failed
	failedBefore := r.Failed
	var text string
	err := r.Inside(func() error {
		switch string(r.XML.Name) {
		case "test-suite":
			return r.suite()
		case "test-case":
			return r.testCase(name)
		}
		return r.failurePart(&text, ownFault)
	})
	if err != nil || !ownFault {
		return err
	}
	return r.AddOutsideTests(name, text, failedBefore)
}

func (r *nunitReader) failurePart(text *string, wanted bool) error {
	switch element := string(r.XML.Name); {
	case wanted && (element == "message" || element == "stack-trace"):
		return r.AppendText(text)
	case element == "message", element == "stack-trace", element == "output":
		return r.SkipText()
	}
	return nil
}

func (r *nunitReader) testCase(suite string) error {
	attempt := ci.Attempt{Status: r.status(), Duration: scan.ParseSeconds(r.XML.Attr("duration")), Origin: r.origin, Try: ci.LastTry}
	name, full := r.AttrName("name"), r.AttrName("fullname")
	if class, ok := strings.CutSuffix(full, "."+name); ok {
		attempt.Suite, attempt.Test = class, name
	} else if attempt.Suite, attempt.Test = SplitName(cmp.Or(full, name)); attempt.Suite == "" {
		attempt.Suite = cmp.Or(r.AttrName("classname"), suite)
	}
	if attempt.Duration == ci.UnknownDuration {
		attempt.Duration = scan.ParseSeconds(r.XML.Attr("time"))
	}
	fromParent, cancelled := r.AttrIs("site", "Parent"), r.AttrIs("label", "Cancelled") || r.AttrIs("result", "Cancelled")
	var text string
	if err := r.Inside(func() error { return r.failurePart(&text, attempt.Status == ci.Failed) }); err != nil {
		return err
	}
	if attempt.Status == ci.Failed {
		attempt.CutOff = cancelled || fromParent && text == r.inherited
		if fromParent {
			r.inherited = text
		}
	}
	return r.AddCase(attempt, text)
}

func (r *nunitReader) status() ci.Status {
	is := func(attr, value string) bool { return bytes.EqualFold(r.XML.Attr(attr), []byte(value)) }
	result, _, _ := bytes.Cut(r.XML.Attr("result"), []byte{':'}) // Unity writes Failed:Error.
	if is("executed", "false") {
		return ci.Skipped
	}
	switch string(result) {
	case "Passed", "Success", "Warning":
		return ci.Passed
	case "Failed", "Failure", "Error", "Cancelled":
		return ci.Failed
	case "":
		if is("success", "true") {
			return ci.Passed
		} else if is("success", "false") {
			return ci.Failed
		}
	}
	return ci.Skipped
}
