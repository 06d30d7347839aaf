// Package testng reads testng-results.xml.
package testng

import (
	"cmp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

type reader struct {
	parsed.XMLReader
	class string
	// origin names the <test> of the suite file, which may run a class once for each browser.
	origin *ci.Origin
}

func Read(in *scan.Input, file *parsed.File) error {
	r := &reader{XMLReader: parsed.NewXMLReader(in, file)}
	return r.Documents(func() error { return r.Inside(r.element) })
}

func (r *reader) element() error {
	switch string(r.XML.Name) {
	case "suite":
		r.NoteTime(r.XML.Attr("started-at"))
	case "test":
		r.origin = &ci.Origin{Suites: r.AttrName("name")}
	case "class":
		r.class = r.AttrName("name")
	case "test-method":
		return r.method()
	case "line":
		return r.SkipText()
	}
	return nil
}

func (r *reader) method() error {
	attempt := ci.Attempt{
		Suite: r.class, Test: r.AttrName("name"), Status: ci.Skipped, Origin: r.origin, Try: ci.LastTry,
		Setup: r.AttrIs("is-config", "true"), Duration: scan.ParseMilliseconds(r.XML.Attr("duration-ms")),
	}
	switch {
	case r.AttrIs("status", "PASS"):
		attempt.Status = ci.Passed
	case r.AttrIs("retried", "true"):
		attempt.Status, attempt.Try = ci.Failed, ci.TriedAgain
	case r.AttrIs("status", "FAIL"), r.AttrIs("status", "SUCCESS_PERCENTAGE_FAILURE"):
		attempt.Status = ci.Failed
	}
	if instance := r.AttrName("test-instance-name"); instance != "" && instance != attempt.Test && !attempt.Setup {
		attempt.Test += " (" + instance + ")"
	}
	var exception, text, parameters string
	err := r.Inside(func() (err error) {
		switch string(r.XML.Name) {
		case "exception":
			exception = r.AttrName("class")
		case "message", "full-stacktrace", "short-stacktrace":
			err = r.AppendText(&text)
		case "value":
			var value string
			if err = r.AppendText(&value); len(parameters) < scan.MaxName {
				parameters += ", " + value
			}
		case "line", "attribute":
			err = r.SkipText()
		}
		return err
	})
	if err != nil || attempt.Setup && attempt.Status != ci.Failed {
		return err
	}
	// A configuration method's parameters are the test that it ran for.
	if parameters != "" && !attempt.Setup {
		attempt.Test = r.Name([]byte(attempt.Test + "[" + strings.TrimPrefix(parameters, ", ") + "]"))
	}
	return r.AddCase(attempt, cmp.Or(text, exception))
}
