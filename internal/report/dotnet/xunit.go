package dotnet

import (
	"cmp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

type xunitReader struct {
	parsed.XMLReader
	// origin is the open assembly's.
	origin *ci.Origin
}

// XUnitBegins tells <assembly> from Maven's descriptor and .NET's manifest of that name.
func XUnitBegins(head []byte) int {
	start := scan.RootedAt("assemblies", "assembly")(head)
	if start >= 0 && string(scan.TagName(head[start:])) == "assembly" && !scan.Contains(head[start:], " total=", "<test ", " run-date=") {
		return -1
	}
	return start
}

func ReadXUnit(in *scan.Input, file *parsed.File) error {
	r := &xunitReader{XMLReader: parsed.NewXMLReader(in, file)}
	return r.Documents(r.assembly)
}

func (r *xunitReader) assembly() error {
	if exact := r.XML.Attr("start-rtf"); exact != nil {
		r.NoteTime(exact)
	} else if date := r.AttrName("run-date"); date != "" {
		r.NoteTime([]byte(date + "T" + r.AttrName("run-time")))
	}
	name := r.AttrName("name")
	r.origin = new(assemblyOrigin(name))
	r.origin.Target = cmp.Or(r.origin.Target, r.AttrName("target-framework"))
	failedBefore := r.Failed
	var errors string
	err := r.Inside(func() error {
		switch string(r.XML.Name) {
		case "assembly":
			return r.assembly()
		case "test":
			return r.test()
		case "error":
			errors = cmp.Or(errors, r.AttrName("type"))
			return r.failure(&errors)
		}
		return nil
	})
	if err != nil || errors == "" {
		return err
	}
	if r.Failed > failedBefore {
		r.File.MarkUnfinished("xUnit.net reports an error outside the tests, besides those that failed.")
	}
	return r.AddOutsideTests(name[strings.LastIndexAny(name, `/\`)+1:], errors, failedBefore)
}

func (r *xunitReader) test() error {
	attempt := ci.Attempt{Suite: r.AttrName("type"), Status: ci.Skipped, Duration: scan.ParseSeconds(r.XML.Attr("time")), Origin: r.origin, Try: ci.LastTry}
	attempt.Test = withoutClass(attempt.Suite, cmp.Or(r.AttrName("name"), r.AttrName("method")))
	attempt.Setup = IsDotnetCleanup(attempt.Test)
	if attempt.Suite == "" {
		attempt.Suite, attempt.Test = SplitName(attempt.Test)
	}
	switch string(r.XML.Attr("result")) {
	case "Pass":
		attempt.Status = ci.Passed
	case "Fail":
		attempt.Status = ci.Failed
	}
	var text string
	if err := r.failure(&text); err != nil {
		return err
	}
	return r.AddCase(attempt, text)
}

// failure reads the rest of a test or error.
func (r *xunitReader) failure(text *string) error {
	return r.Inside(func() error {
		switch string(r.XML.Name) {
		case "message", "stack-trace":
			return r.AppendText(text)
		case "output", "reason":
			return r.SkipText()
		}
		return nil
	})
}
