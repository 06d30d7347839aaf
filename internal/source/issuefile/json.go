package issuefile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// wrapperKeys hold the rows in the replies of search and list routes.
var wrapperKeys = []string{"items", "issues", "data", "rows", "records", "nodes"}

var opensWrapper = regexp.MustCompile(`"(?:` + strings.Join(wrapperKeys, "|") + `)": *\[`)

var errCutOff = errors.New("the JSON object is cut off, or has a stray quote")

// splitter finds the objects of JSON Lines, of an array, or of several arrays in a row. Unlike a
// decoder it goes on after a broken object, at the next line that begins one at the same indentation.
type splitter struct {
	visit func(row) error
	// openArrays surround the objects.
	openArrays int
	// object is what earlier lines hold of the object that is open, if depth is not 0.
	object strings.Builder
	depth  int
	// line and indent are where it began, and nth is its place among those that began on that line.
	line, indent, nth int
	// spread means that its brace stood alone, so that its lines may hold braces of their own.
	spread bool
	lost   bool
}

func jsonRows(in *lines, visit func(row) error) error {
	s := splitter{visit: visit}
	for line, ok := in.next(); ok; line, ok = in.next() {
		if err := s.feed(line, in.number); err != nil {
			return err
		}
	}
	switch err := in.scanner.Err(); {
	case err != nil:
		return err
	case s.depth > 0:
		return s.abandon()
	case s.openArrays > 0 && !s.lost:
		return visit(row{place: atLine(in.number), problem: errors.New("the file is cut off before the end of its array")})
	}
	return nil
}

func (s *splitter) place() string {
	if s.nth > 1 {
		return fmt.Sprintf("line %d, item %d", s.line, s.nth)
	}
	return atLine(s.line)
}

func (s *splitter) abandon() error {
	s.depth, s.lost = 0, true
	s.object.Reset()
	return s.visit(row{place: s.place(), problem: errCutOff})
}

func (s *splitter) feed(line string, number int) error {
	text := strings.TrimLeft(line, " \t")
	indent := len(line) - len(text)
	if s.depth > 0 && s.beginsAnother(text, indent) {
		if err := s.abandon(); err != nil {
			return err
		}
	}
	if s.lost && s.spread && (indent > s.indent || !strings.HasPrefix(text, "{")) {
		return nil
	}
	s.lost = false
	start := 0
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '{':
			if s.depth++; s.depth == 1 {
				if s.nth++; s.line != number {
					s.nth = 1
				}
				start, s.line, s.indent, s.spread = at, number, indent, strings.TrimSpace(text[at+1:]) == ""
			}
		case s.depth == 0 && c == '[':
			s.openArrays++
		case s.depth == 0 && c == ']':
			s.openArrays--
		case s.depth == 0 && c > ' ' && c != ',':
			return s.visit(row{place: atLine(number), problem: fmt.Errorf("%s is not a JSON object", quoted(text[at:]))})
		case c == '"':
			if at = closingQuote(text, at); at < 0 {
				return s.abandon()
			}
		case c == '}':
			if s.depth--; s.depth == 0 {
				if err := s.emit(s.object.String() + text[start:at+1]); err != nil {
					return err
				}
			}
		}
	}
	if s.depth > 0 {
		s.object.WriteString(line[indent*min(start, 1)+start:])
	}
	return nil
}

// beginsAnother reports whether a line is the next row, although the open one has not ended.
func (s *splitter) beginsAnother(text string, indent int) bool {
	if !strings.HasPrefix(text, "{") || indent > s.indent {
		return false
	}
	// Rows may stand in an object's array with no indentation.
	before := strings.TrimSpace(s.object.String())
	inArray := strings.HasSuffix(before, "[") || strings.HasSuffix(before, "},")
	return !inArray || !s.spread && !opensWrapper.MatchString(before[:min(len(before), 500)])
}

// closingQuote is -1 if the string that opens at open does not end on its line.
func closingQuote(text string, open int) int {
	for at := open + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at
		}
	}
	return -1
}

func (s *splitter) emit(object string) error {
	s.object.Reset()
	var decoded map[string]any
	if err := decodeJSON(object, &decoded); err != nil && decodeJSON(withoutNaN(object), &decoded) != nil {
		return s.visit(row{place: s.place(), problem: fmt.Errorf("not valid JSON: %w", err)})
	}
	fields := flatten(decoded)
	if !fields.recognised() {
		if at, wrapped := wrappedRows(object); wrapped != "" {
			return jsonRows(newLines(strings.NewReader(wrapped), s.line+strings.Count(object[:at], "\n")), s.visit)
		}
	}
	return s.visit(row{place: s.place(), fields: fields})
}

var stringOrNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN`)

// withoutNaN mends what Python writes for a data frame's missing values.
func withoutNaN(object string) string {
	return stringOrNaN.ReplaceAllStringFunc(object, func(token string) string {
		if token == "NaN" {
			return "null"
		}
		return token
	})
}

// wrappedRows returns the array of rows that an object holds, if any, and where it begins.
func wrappedRows(object string) (at int, array string) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal([]byte(object), &members) // It has been decoded once.
	best := len(wrapperKeys)
	for key, value := range members {
		if rank := slices.Index(wrapperKeys, strings.ToLower(key)); rank >= 0 && rank < best && value[0] == '[' {
			best, array = rank, string(value)
		}
	}
	return strings.Index(object, cmp.Or(array, "{")), array
}

// decodeJSON keeps the digits of large ids.
func decodeJSON(text string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(into)
	if err == nil && decoder.More() {
		err = errors.New("text follows the value")
	}
	return err
}
