package junit

import (
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

func isStructure(name []byte) bool {
	return string(name) == "testcase" || string(name) == "testsuite" || string(name) == "testsuites"
}

func isOutput(name []byte) bool {
	return string(name) == "system-out" || string(name) == "system-err"
}

var failureElement = scan.TextElement{IsOutside: isStructure, IsChild: func(name []byte) bool {
	return string(name) == "stackTrace" || isOutput(name)
}}

// failure reads the text of the failure or error whose start tag was the last.
func (r *reader) failure() (string, error) {
	message, kind := r.attrText("message"), r.attrText("type")
	var output scan.Clip
	r.Body.Reset()
	for child := !r.XML.Empty; child; {
		var err error
		if child, err = r.XML.Text(failureElement, &r.Body); child {
			if isOutput(r.XML.Name) {
				err = r.captured(&output, parsed.IsGenericMessage(message))
			} else {
				err = r.XML.PlainText(isStructure, &r.Body)
			}
		}
		if err != nil {
			return "", err
		}
	}
	text := parsed.JoinMessage(message, r.Text(&r.Body))
	if text == "" {
		text = kind
	}
	if parsed.IsGenericMessage(text) {
		text = parsed.JoinLines(text, r.Text(&output))
	}
	return text, nil
}

func (r *reader) attrText(name string) string {
	r.Body.Reset()
	r.Body.WriteEscaped(r.XML.Attr(name))
	return r.Text(&r.Body)
}

// captured reads the output whose start tag was the last. If it is wanted, it is added to
// output as it is: most belongs to tests that pass, and is never cleaned.
func (r *reader) captured(output *scan.Clip, wanted bool) error {
	if !wanted {
		return r.XML.PlainText(isStructure, nil)
	}
	output.Write([]byte{'\n'})
	return r.XML.PlainText(isStructure, output)
}
