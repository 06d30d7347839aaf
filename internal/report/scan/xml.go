package scan

import (
	"bytes"
)

// XML reads XML as test tools really write it. It lets pass any byte in text and values,
// a bare & or <, and unknown entities, which stay as written: no DTD is ever applied.
// It refuses what could hide a result: a malformed tag, or tags that do not pair up.
type XML struct {
	*Input
	// tag is the last start tag, which Name, Attrs and Empty describe. They are valid until the next call.
	tag   []byte
	Name  []byte
	Attrs []xmlAttr
	Empty bool
	// open holds the names of the open elements end to end, and starts their offsets in it.
	open   []byte
	starts []int
}

const (
	cdataStart = "<![CDATA["
	// Lookahead is enough to tell all kinds of markup, and the element names that readers look for.
	Lookahead = 64
)

// Depth is how many elements are open.
func (s *XML) Depth() int { return len(s.starts) }

// innermost is the name of the element that was opened last.
func (s *XML) innermost() []byte { return s.open[s.starts[len(s.starts)-1]:] }

// NextWithin moves to the next start tag, at any depth, inside the element that is open at depth.
// It returns false once that element has ended.
func (s *XML) NextWithin(depth int) (bool, error) {
	for s.Depth() >= depth {
		if !s.ToMarkup() {
			return false, s.cutOff()
		}
		var err error
		switch rest := s.Rest(); {
		case len(rest) > 1 && isNameStart(rest[1]):
			err = s.StartTag()
			return err == nil, err
		case HasPrefix(rest, "</"):
			err = s.endTag()
		default:
			err = s.OtherMarkup(nil)
		}
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// ToMarkup moves to the next <, and reports whether there is one.
func (s *XML) ToMarkup() bool {
	// Between tags there is mostly a line end and an indent, too short for a search to pay.
	s.pos = SkipSpace(s.buf, s.pos)
	if len(s.buf)-s.pos >= Lookahead && s.buf[s.pos] == '<' {
		return true
	}
	for {
		if i := bytes.IndexByte(s.Rest(), '<'); i >= 0 {
			s.pos += i
			s.Need(Lookahead)
			return true
		}
		if s.pos = len(s.buf); !s.fill() {
			return false
		}
	}
}

// OtherMarkup consumes the comment, CDATA section, instruction or bare < that is next.
// What is text in it goes to text, which may be nil.
func (s *XML) OtherMarkup(text *Clip) error {
	switch rest := s.Rest(); {
	case HasPrefix(rest, cdataStart):
		s.pos += len(cdataStart)
		return s.through("]]>", "a CDATA section", text)
	case HasPrefix(rest, "<!--"):
		s.pos += len("<!--")
		return s.through("-->", "a comment", nil)
	case HasPrefix(rest, "<?") && text == nil:
		s.pos += len("<?")
		return nil
	}
	text.Write(s.Rest()[:1])
	s.pos++
	return nil
}

// through consumes up to and including end, and gives what came before it to text.
func (s *XML) through(end, what string, text *Clip) error {
	for {
		rest := s.Rest()
		if i := bytes.Index(rest, []byte(end)); i >= 0 {
			text.Write(rest[:i])
			s.pos += i + len(end)
			return nil
		}
		safe := max(0, len(rest)-len(end))
		text.Write(rest[:safe])
		if s.pos += safe; !s.fill() {
			s.pos = len(s.buf)
			return s.Corrupt("the file is cut off inside %s", what)
		}
	}
}

func (s *XML) endTag() error {
	want := s.innermost()
	s.Need(len("</>") + len(want))
	rest := s.Rest()[len("</"):]
	got := rest[:nameLength(rest)]
	if len(got) == len(rest) && bytes.HasPrefix(want, got) {
		return s.cutOff()
	}
	if !bytes.Equal(got, want) {
		return s.Corrupt("</%.80s> where <%.80s> should end", got, want)
	}
	for s.pos += len("</") + len(want); s.Need(1) && IsSpace(s.buf[s.pos]); s.pos++ {
	}
	if !s.Need(1) {
		return s.cutOff()
	}
	if s.buf[s.pos] != '>' {
		return s.Corrupt("the end tag of <%.80s> is malformed", want)
	}
	s.pos++
	s.open = s.open[:len(s.open)-len(want)]
	s.starts = s.starts[:len(s.starts)-1]
	return nil
}

func (s *XML) cutOff() error {
	s.pos = len(s.buf)
	return s.Corrupt("the file is cut off inside <%.80s>", s.innermost())
}

// TagName is the name, without a namespace prefix, of the start or end tag that markup begins with.
func TagName(markup []byte) []byte {
	name := bytes.TrimPrefix(markup[1:], []byte{'/'})
	return localName(name[:nameLength(name)])
}
