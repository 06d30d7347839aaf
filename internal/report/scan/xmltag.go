package scan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// xmlAttr is where an attribute is in its tag. Offsets cost the garbage collector nothing, unlike slices.
type xmlAttr struct{ nameFrom, nameTo, valueFrom, valueTo int32 }

func (s *XML) AttrName(a xmlAttr) []byte { return s.tag[a.nameFrom:a.nameTo] }

// AttrValue is as written, with its entities not yet replaced.
func (s *XML) AttrValue(a xmlAttr) []byte { return s.tag[a.valueFrom:a.valueTo] }

// Attr is the value of the last start tag's attribute, or nil.
func (s *XML) Attr(name string) []byte {
	for _, attr := range s.Attrs {
		if string(s.AttrName(attr)) == name {
			return s.AttrValue(attr)
		}
	}
	return nil
}

// StartTag consumes the start tag that is next, and opens its element unless it is empty.
func (s *XML) StartTag() error {
	for {
		end, openValue := s.parseTag(s.Rest())
		switch {
		case end > 0:
			s.pos += end
			return s.push()
		case end < 0:
			return s.Corrupt("the tag <%.80s> is malformed", s.Name)
		case len(s.Rest()) > maxTag:
			return PastLimit("a tag is longer than the limit of %d MiB", maxTag>>20)
		case openValue > 0:
			s.shortenValue(s.pos + openValue)
		}
		if !s.fill() {
			name := TagName(s.Rest())
			s.pos = len(s.buf)
			return s.Corrupt("the file is cut off inside the tag <%.80s>", name)
		}
	}
}

func (s *XML) push() error {
	if !s.Empty {
		if s.Depth() == maxDepth || len(s.open) > maxTag {
			return PastLimit("elements nest deeper than the limit of %d", maxDepth)
		}
		s.starts = append(s.starts, len(s.open))
		s.open = append(s.open, s.Name...)
	}
	s.Name = localName(s.Name)
	return nil
}

// parseTag gives the length of the start tag that b begins with: -1 if it is malformed, and 0 if
// b ends first. In that case openValue is the offset of the value that b ends in, if it does.
func (s *XML) parseTag(b []byte) (end, openValue int) {
	i := 1 + nameLength(b[1:])
	s.tag, s.Name, s.Attrs = b, b[1:i], s.Attrs[:0]
	for {
		switch i = SkipSpace(b, i); {
		case i == len(b):
			return 0, 0
		case b[i] == '>':
			s.Empty = false
			return i + 1, 0
		case b[i] == '/' && i+1 == len(b):
			return 0, 0
		case b[i] == '/' && b[i+1] == '>':
			s.Empty = true
			return i + 2, 0
		}
		nameTo := i + nameLength(b[i:])
		quote := nameTo + 1
		if nameTo == i || quote >= len(b) || b[nameTo] != '=' || b[quote] != '"' {
			equals := SkipSpace(b, nameTo)
			switch quote = SkipSpace(b, min(equals+1, len(b))); {
			case nameTo == i, equals < len(b) && b[equals] != '=':
				return -1, 0
			case quote == len(b):
				return 0, 0
			case b[quote] != '"' && b[quote] != '\'':
				return -1, 0
			}
		}
		value := quote + 1
		length := indexNear(b[value:], b[quote])
		if length < 0 {
			return 0, value
		}
		s.Attrs = append(s.Attrs, xmlAttr{int32(i), int32(nameTo), int32(value), int32(value + length)})
		i = value + length + 1
	}
}

// shortenValue drops the middle of the unfinished value at start, since a message can hold a whole log.
func (s *XML) shortenValue(start int) {
	// An entity takes up to six bytes for one, so this leaves more than any text keeps.
	const keep = 4 * MaxText
	from, to := start+keep, len(s.buf)-keep
	if to-from > len(cutMark) {
		s.dropMiddle(from, to, cutMark)
	}
}

// eachByte repeats a byte through a word, to test eight bytes at a time.
const eachByte = 0x0101010101010101

// indexNear is bytes.IndexByte for a byte that is some dozens of bytes away, where that call costs more than it saves.
func indexNear(b []byte, wanted byte) int {
	i := 0
	for ; i+8 <= len(b) && i < 2*Lookahead; i += 8 {
		if found := zeroBytes(binary.LittleEndian.Uint64(b[i:]) ^ uint64(wanted)*eachByte); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	if further := bytes.IndexByte(b[i:], wanted); further >= 0 {
		return i + further
	}
	return -1
}

// zeroBytes has the high bit set in the lowest zero byte of word, and is zero if there is none.
func zeroBytes(word uint64) uint64 { return (word - eachByte) &^ word & (0x80 * eachByte) }

func isNameStart(b byte) bool { return b|0x20-'a' < 26 || b == '_' || b >= 0x80 }

var isNameByte = func() (table [256]bool) {
	for b := range table {
		table[b] = isNameStart(byte(b)) || '0' <= b && b <= '9' || b == '-' || b == '.' || b == ':'
	}
	return table
}()

func nameLength(b []byte) int {
	for i, c := range b {
		if !isNameByte[c] {
			return i
		}
	}
	return len(b)
}

func localName(name []byte) []byte {
	for i, b := range name {
		if b == ':' {
			return name[i+1:]
		}
	}
	return name
}
