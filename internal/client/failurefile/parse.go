package failurefile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unsafe"
)

// parser reads objects from a block, and decodes their strings in place. encoding/json
// would cost several times what all of clustering does.
type parser struct {
	data     []byte
	at, line int
	oneALine bool
}

func (p *parser) fail(format string, args ...any) error {
	return &Error{p.line, fmt.Sprintf(format, args...)}
}

// row reads the next object, if there is one.
func (p *parser) row(row *Row) (found bool, err error) {
	p.skipBetweenObjects()
	if p.at == len(p.data) {
		return false, nil
	}
	row.Line = p.line
	if p.oneALine {
		whole := p.data
		defer func() { p.data = whole }()
		if end := bytes.IndexByte(whole[p.at:], '\n'); end >= 0 {
			p.data = whole[:p.at+end]
		}
	}
	hasTest := false
	err = p.object(func(key string) error {
		field, isLabel := row.field(key)
		if field == nil {
			return p.skipValue()
		}
		hasTest, row.HasText = hasTest || field == &row.Test, row.HasText || field == &row.Text
		return p.stringValue(key, field, isLabel)
	})
	if err == nil && !hasTest && !row.HasText {
		err = &Error{row.Line, `the object has none of the keys "test", "text", "name" and "failure_text"`}
	}
	return err == nil, err
}

// field returns where the value of a key goes, or nil. A label may have any type.
func (r *Row) field(key string) (field *string, isLabel bool) {
	switch strings.ToLower(key) {
	case "test":
		return &r.Test, false
	case "text":
		return &r.Text, false
	case "name": // triage's keys give way to ours
		if r.Test == "" {
			return &r.Test, false
		}
	case "failure_text":
		if r.Text == "" {
			return &r.Text, false
		}
	case "suite":
		return &r.Suite, true
	case "status":
		return &r.Status, true
	case "cause":
		return &r.Cause, true
	case "project":
		return &r.Project, true
	}
	return nil, false
}

func (p *parser) skipBetweenObjects() {
	const byteOrderMark = "\ufeff" // in the middle of files that were joined
	for {
		switch c := p.peek(); {
		case c == ',' || !p.oneALine && (c == '[' || c == ']'):
			p.at++
		case c == byteOrderMark[0] && bytes.HasPrefix(p.data[p.at:], []byte(byteOrderMark)):
			p.at += len(byteOrderMark)
		default:
			return
		}
	}
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.data); p.at++ {
		switch c := p.data[p.at]; c {
		case '\n':
			p.line++
		case ' ', '\t', '\r':
		default:
			return c
		}
	}
	return 0
}

func (p *parser) expected(what string) error {
	if p.peek(); p.at == len(p.data) {
		return p.fail("the object ends early, where %s should come; is it cut off?", what)
	}
	found, _, _ := bytes.Cut(p.data[p.at:min(len(p.data), p.at+20)], []byte("\n"))
	return p.fail("expected %s, found %q", what, bytes.TrimRight(found, space))
}

// object calls member for each key, with the parser before its value.
func (p *parser) object(member func(key string) error) error {
	if p.peek() != '{' {
		return p.expected("a JSON object")
	}
	p.at++
	for p.peek() != '}' {
		if p.peek() != '"' {
			return p.expected("a key in double quotes")
		}
		key, err := p.quoted()
		if err != nil {
			return err
		}
		if p.peek() != ':' {
			return p.expected("a colon")
		}
		p.at++
		if err := member(key); err != nil {
			return err
		}
		if c := p.peek(); c == ',' {
			p.at++
		} else if c != '}' {
			return p.expected("a comma or }")
		}
	}
	p.at++
	return nil
}

func (p *parser) stringValue(key string, into *string, isLabel bool) (err error) {
	if p.peek() == '"' {
		*into, err = p.quoted()
		return err
	}
	start := p.at
	if err := p.skipValue(); err != nil {
		return err
	}
	switch value := view(p.data[start:p.at]); {
	case value == "null" || value == "NaN":
	case isLabel:
		*into = value
	default:
		return p.fail("%q must be a string, not %.20s", key, strings.Join(strings.Fields(value), " "))
	}
	return nil
}

func (p *parser) skipValue() error {
	if p.peek() == '"' {
		end := closingQuote(p.data, p.at+1)
		if end < 0 {
			return p.unclosedString()
		}
		p.at = end + 1
		return nil
	}
	if bytes.HasPrefix(p.data[p.at:], []byte("NaN")) { // pandas and Python write it for a missing value
		p.at += len("NaN")
		return nil
	}
	var value json.RawMessage
	if end := bytes.IndexAny(p.data[p.at:], ",}"+space); end > 0 && p.peek() != '{' && p.peek() != '[' {
		if value = p.data[p.at : p.at+end]; !json.Valid(value) {
			return p.expected("a value")
		}
	} else if json.NewDecoder(bytes.NewReader(p.data[p.at:])).Decode(&value) != nil {
		return p.expected("a value")
	}
	p.at, p.line = p.at+len(value), p.line+bytes.Count(value, []byte("\n"))
	return nil
}

func (p *parser) unclosedString() error {
	return p.fail(`a string is not closed; is it cut off, or does it have a line break that is not written \n?`)
}

// view shares b's memory. A block is left alone until all of its rows are emitted.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
