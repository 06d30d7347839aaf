package issuefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/text/tabular"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// A title, a date and blank rows may stand above the header, up to this many lines.
const maxLinesAboveHeader = 30

var errStrayQuote = errors.New("a quote is not closed, or is not doubled inside a quoted cell")

// findHeader returns the separator and the line of the header, or 0 if there is none.
func findHeader(head []byte) (separator byte, line int) {
	most := 0
	for _, candidate := range []byte(",;\t|") {
		in := newLines(bytes.NewReader(head), 1)
		for text, ok := in.next(); ok && in.number <= maxLinesAboveHeader; text, ok = in.next() {
			cells, _ := splitRecord(text, func() (string, bool) { return "", false }, candidate)
			if header := rowOf(columnKeys(cells), cells); header.recognised() && !strings.ContainsAny(text, "{}") {
				if len(header) > most {
					most, separator, line = len(header), candidate, in.number
				}
				break
			}
		}
	}
	return separator, line
}

func columnKeys(header []string) []string {
	return lists.Map(header, keyOf)
}

func rowOf(keys, cells []string) fields {
	row := fields{}
	for i, cell := range cells[:min(len(cells), len(keys))] {
		if keys[i] != "" {
			row[keys[i]] = tabular.Unguarded(cell)
		}
	}
	return row
}

// csvRows does not use encoding/csv, which drops the CRs of a body and loses the rows that follow an open quote.
func csvRows(text io.Reader, separator byte, headerLine int, visit func(row) error) error {
	in := newLines(text, 1)
	var header, keys []string
	// lost is set among the remaining lines of a broken row, which need no message each.
	lost := false
	for first, ok := in.next(); ok; first, ok = in.next() {
		if in.number < headerLine {
			continue
		}
		r := row{place: atLine(in.number)}
		var further []string
		cells, err := splitRecord(first, func() (line string, ok bool) {
			if line, ok = in.next(); ok {
				further = append(further, line)
			}
			return line, ok
		}, separator)
		switch {
		case header == nil:
			header, keys = cells, columnKeys(cells)
			if name := repeatedColumn(header, keys); name != "" {
				return &FormatError{fmt.Sprintf("%s: two columns are named %s", r.place, quoted(name))}
			}
			continue
		case err == nil && (filled(cells) == 0 || slices.Equal(cells, header)):
			continue
		case in.number == headerLine+1 && strings.Trim(first, "|-: \r\n") == "": // A Markdown table rules its header off.
			continue
		case err == nil && filled(cells) > len(header):
			err = fmt.Errorf("it has %d cells, and the header has %d: put quotes around a cell that holds %q", filled(cells), len(header), separator)
		case err == nil && lost && len(cells) < filled(header):
			continue
		}
		if r.problem = err; err == nil {
			r.fields = rowOf(keys, cells)
		} else {
			in.takeBack(further)
		}
		if err == nil || !lost {
			if err := visit(r); err != nil {
				return err
			}
		}
		lost = err != nil && (lost || len(further) > 0 || errors.Is(err, errStrayQuote))
	}
	return in.scanner.Err()
}

func repeatedColumn(header, keys []string) string {
	for i, key := range keys {
		if slices.Contains(keys[:i], key) && isKnownKey(key) {
			return header[i]
		}
	}
	return ""
}

// filled counts the cells up to the last that is not blank.
func filled(cells []string) int {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	return len(cells)
}

// splitRecord reads the cells of the record that begins with line. More gives the lines that a quoted cell runs into.
func splitRecord(line string, more func() (string, bool), separator byte) (cells []string, err error) {
	for {
		var cell string
		if inside, isQuoted := strings.CutPrefix(strings.TrimLeft(line, " "), `"`); isQuoted {
			if cell, line, err = quotedCell(inside, more); err != nil {
				return cells, err
			}
		} else {
			end := strings.IndexAny(line, string(separator)+"\r\n")
			if end < 0 {
				end = len(line)
			}
			cell, line = strings.TrimLeft(line[:end], " "), line[end:]
		}
		cells = append(cells, cell)
		switch line = strings.TrimLeft(line, " "); {
		case line != "" && line[0] == separator:
			line = line[1:]
		case strings.TrimSpace(line) == "":
			return cells, nil
		default:
			return cells, errStrayQuote
		}
	}
}

func quotedCell(line string, more func() (string, bool)) (cell, rest string, err error) {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(line, `"`)
		text.WriteString(before)
		switch {
		case !found:
			if line, found = more(); !found {
				return "", "", errStrayQuote
			}
		case strings.HasPrefix(after, `"`):
			text.WriteByte('"')
			line = after[1:]
		default:
			return text.String(), after, nil
		}
	}
}
