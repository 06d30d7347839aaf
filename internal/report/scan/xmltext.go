package scan

import (
	"bytes"
	"strconv"
	"unicode/utf8"
)

// maxEntity is longer than any entity that is replaced, such as &#x0010FFFF;.
const maxEntity = 16

// TextElement says how to read an element that holds free text. Either function may be nil.
type TextElement struct {
	// IsChild accepts the names of the elements that it may have.
	IsChild func(name []byte) bool
	// IsOutside accepts names that show its end tag to be missing, when one of them ends first.
	IsOutside func(name []byte) bool
}

// Text copies the content of the innermost element to into, which may be nil, until the element
// ends or a child starts, and reports the latter. Any other tag is taken for text that its writer
// did not escape, such as Java's <init>.
func (s *XML) Text(element TextElement, into *Clip) (child bool, err error) {
	own := localName(s.innermost())
	quoted := 0 // Open tags within the text that could be mistaken for structure.
	for {
		if !s.characters(into) {
			return false, s.cutOff()
		}
		rest := s.Rest()
		name := TagName(rest)
		ends := HasPrefix(rest, "</")
		structural := bytes.Equal(name, own) || element.IsOutside != nil && element.IsOutside(name)
		switch {
		case structural && ends && quoted == 0:
			return false, s.endTag()
		case structural && ends:
			quoted--
		case structural:
			if !s.atEmptyTag() {
				quoted++
			}
		case !ends && quoted == 0 && element.IsChild != nil && element.IsChild(name):
			err = s.StartTag()
			return err == nil, err
		}
		if err := s.OtherMarkup(into); err != nil {
			return false, err
		}
	}
}

// PlainText is Text for the element whose start tag was the last, if that has no children.
func (s *XML) PlainText(isOutside func(name []byte) bool, into *Clip) (err error) {
	if !s.Empty {
		_, err = s.Text(TextElement{IsOutside: isOutside}, into)
	}
	return err
}

// atEmptyTag reports whether the tag that is next closes itself.
func (s *XML) atEmptyTag() bool {
	s.Need(MaxName)
	rest := s.Rest()
	end := bytes.IndexByte(rest[:min(len(rest), MaxName)], '>')
	return end > 0 && rest[end-1] == '/'
}

// characters copies text up to the next <, and reports whether there is one.
func (s *XML) characters(into *Clip) bool {
	if into == nil {
		return s.ToMarkup()
	}
	for {
		rest := s.Rest()
		end := bytes.IndexByte(rest, '<')
		if end >= 0 {
			into.WriteEscaped(rest[:end])
			s.pos += end
			s.Need(Lookahead)
			return true
		}
		// An entity may go on past the window.
		end = len(rest)
		near := max(0, end-maxEntity)
		if i := bytes.LastIndexByte(rest[near:], '&'); i >= 0 {
			end = near + i
		}
		into.WriteEscaped(rest[:end])
		if s.pos += end; !s.fill() {
			return false
		}
	}
}

// AppendUnescaped appends escaped with XML's own entities and its character references replaced.
func AppendUnescaped(out, escaped []byte) []byte {
	for {
		i := bytes.IndexByte(escaped, '&')
		if i < 0 {
			return append(out, escaped...)
		}
		char, length := entity(escaped[i:])
		out = utf8.AppendRune(append(out, escaped[:i]...), char)
		escaped = escaped[i+length:]
	}
}

// entity reads what b, which begins with &, stands for.
func entity(b []byte) (char rune, length int) {
	end := bytes.IndexByte(b[:min(len(b), maxEntity)], ';')
	if end < 0 {
		return '&', 1
	}
	switch name := b[1:end]; string(name) {
	case "lt":
		return '<', end + 1
	case "gt":
		return '>', end + 1
	case "amp":
		return '&', end + 1
	case "quot":
		return '"', end + 1
	case "apos":
		return '\'', end + 1
	default:
		if !HasPrefix(name, "#") {
			return '&', 1
		}
		digits, base := name[1:], 10
		if HasPrefix(digits, "x") || HasPrefix(digits, "X") {
			digits, base = digits[1:], 16
		}
		if code, err := strconv.ParseUint(string(digits), base, 31); err == nil {
			return rune(code), end + 1
		}
		return '&', 1
	}
}
