package cluster

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"

	"github.com/flakeline/flakeline/internal/cluster/excerpt"
	"github.com/flakeline/flakeline/internal/cluster/mask"
)

// These bound a pattern to about 4 kB. What a message has to say, it says early.
const (
	maxLines     = 10
	maxLineBytes = 320
	// wordsOfAWait is as many as a helper's description has, such as "Not enough workloads are pending".
	wordsOfAWait = 5
	// maxRawLine is how much of a line is masked: enough to fill maxLineBytes even if most of it is noise.
	maxRawLine = 1200
)

// Signer signs in two steps, so that a failure whose hash is known costs no more than that hash.
// The zero value is ready. It is not safe for concurrent use.
type Signer struct {
	reader excerpt.Reader
	name   testName
	build  build
	hash   Hash
	// lines are the distinct masked lines; their bytes and kinds lie in masked and kinds.
	lines   []line
	masked  []byte
	kinds   []mask.Kind
	generic bool
	// headline is the index of the line that says most.
	headline int

	scratch mask.Text
	buffer  []byte
	sums    []uint64
	terms   []term
}

type line struct {
	masked []byte
	kinds  []mask.Kind
	// source is the range of the excerpt's lines that it was made from.
	source []excerpt.Line
}

// Read takes a failure and returns its hash. The strings must not change until the next Read.
func (s *Signer) Read(test, text string) Hash {
	s.name = parseTestName(test)
	if s.build = (build{}); isBuild(test) {
		s.build = parseBuild(text)
		text = s.build.cause()
	}
	s.reader.Read(test, text)
	s.maskLines()
	s.generic = s.isGeneric() || s.build.noReason

	// A table test that ranges over a map reports its lines in any order.
	slices.Sort(s.sums)
	key := s.buffer[:0]
	for _, sum := range s.sums {
		key = binary.LittleEndian.AppendUint64(key, sum)
	}
	for _, frame := range s.reader.Frames {
		if !s.name.owns(frame) {
			key = append(append(append(append(key, 0), frame.Scope...), ' '), frame.Func...)
		}
	}
	key = append(append(key, 0), s.reader.Statement...)
	if s.generic {
		key = append(append(key, 0), test...)
	}
	s.buffer, s.hash = key, xxh3.Hash128(key).Bytes()
	return s.hash
}

// Signature returns the signature of the failure last read. It keeps no reference to its strings.
func (s *Signer) Signature() Signature {
	s.headline = s.findHeadline()
	signature := Signature{Hash: s.hash, Test: strings.Clone(s.name.family), Pattern: s.pattern(), Generic: s.generic, features: s.features()}
	signature.Title, signature.SharedTitle = s.titles()
	return signature
}

func (s *Signer) maskLines() {
	s.lines, s.masked, s.kinds, s.sums = s.lines[:0], s.masked[:0], s.kinds[:0], s.sums[:0]
	for rest := s.reader.Lines; len(rest) > 0 && len(s.lines) < maxLines; {
		parts := 1
		for parts < len(rest) && rest[parts].Continues {
			parts++
		}
		source := rest[:parts]
		rest = rest[parts:]

		masked := s.mask(source)
		sum := lineSum(masked)
		if len(masked) == 0 || slices.Contains(s.sums, sum) {
			continue
		}
		s.sums = append(s.sums, sum)
		s.masked, s.kinds = append(append(s.masked, ' '), masked...), append(s.kinds, s.scratch.Kinds...)
		s.lines = append(s.lines, line{s.masked[len(s.masked)-len(masked):], s.kinds[len(s.kinds)-len(s.scratch.Kinds):], source})
	}
}

// mask leaves the parts of one line in s.scratch, masked and clipped, and returns its bytes.
func (s *Signer) mask(parts []excerpt.Line) []byte {
	t := &s.scratch
	t.Reset()
	for _, part := range parts {
		if len(t.Bytes) > maxLineBytes {
			break
		}
		if part.Text != ":" {
			t.Space()
		}
		if text := part.Text; len(text) <= maxRawLine {
			s.appendMasked(text)
		} else {
			s.appendMasked(text[:maxRawLine*2/3])
			s.appendMasked(text[len(text)-maxRawLine/3:])
		}
	}
	if !norm.NFC.IsNormal(t.Bytes) { // macOS spells an accented file name in two characters
		t.Bytes = norm.NFC.Bytes(t.Bytes)
	}
	t.Clip(maxLineBytes*2/3, maxLineBytes/3)
	return t.Bytes
}

// appendMasked masks text into s.scratch, and with it any repeat of the test's name.
func (s *Signer) appendMasked(text string) {
	for {
		start, end := s.name.echoIn(text)
		if start == end {
			break
		}
		s.scratch.Append(text[:start])
		s.scratch.Mark(mask.Test)
		text = text[end:]
	}
	s.scratch.Append(text)
}

// lineSum hashes a masked line, without regard to the order of the entries of a map or set in it.
func lineSum(masked []byte) uint64 {
	open := bytes.IndexByte(masked, '{')
	if i := bytes.Index(masked, []byte("map[")); i >= 0 && (open < 0 || i < open) {
		open = i + len("map")
	}
	if open < 0 {
		return xxh3.Hash(masked)
	}
	// Entries add up within their outermost brackets; everything else is chained in order.
	var sum, entries uint64
	depth, start := 0, 0
	for i := open; i < len(masked); i++ {
		c := masked[i]
		opens := c == '{' || c == '[' && (depth > 0 || bytes.HasSuffix(masked[:i], []byte("map")))
		closes := depth > 0 && (c == '}' || c == ']')
		splits := depth > 0 && (c == ',' || c == ' ' && masked[i-1] != ':')
		if !opens && !closes && !splits {
			continue
		}
		if depth == 0 {
			sum, entries = xxh3.HashSeed(masked[start:i], sum+entries), 0
		} else if i > start {
			entries += xxh3.Hash(masked[start:i])
		}
		start = i + 1
		if opens {
			depth++
		} else if closes {
			depth--
		}
	}
	return xxh3.HashSeed(masked[start:], sum+entries)
}

// isGeneric reports whether the failure has neither words of its own nor a place in the product's code.
// A wait that ends in a comparison or a dump of threads needs more words, as a few only tell what did not happen, and not why.
func (s *Signer) isGeneric() bool {
	if _, found := s.productFrame(); found {
		return false
	}
	waited := bytes.Contains(s.masked, []byte("Timed out ")) || bytes.Contains(s.masked, []byte("Failed after "))
	return !isDistinctive(s.masked) || waited && (s.reader.Dumped || comparesValues(s.masked)) && ownWordsIn(s.masked) <= wordsOfAWait
}

// productFrame returns the innermost frame, if it is not test code.
func (s *Signer) productFrame() (excerpt.Frame, bool) {
	if frames := s.reader.Frames; len(frames) > 0 && !frames[0].InTests && !s.name.owns(frames[0]) {
		return frames[0], true
	}
	return excerpt.Frame{}, false
}

func (s *Signer) pattern() string {
	out := s.buffer[:0]
	for _, l := range s.lines {
		out = append(mask.Expand(out, l.masked, l.kinds), '\n')
	}
	for i, frame := range s.reader.Frames {
		out = append(out, "  at "...)
		if s.name.owns(frame) {
			out = append(out, mask.Test.String()...)
		} else {
			out = appendPrintable(out, frameName(frame), maxLineBytes/2)
		}
		if i == 0 && s.reader.Statement != "" {
			out = appendPrintable(append(out, ": "...), s.reader.Statement, maxLineBytes/2)
		}
		out = append(out, '\n')
	}
	s.buffer = out
	if out = bytes.TrimSuffix(out, []byte("\n")); !utf8.Valid(out) {
		out = bytes.ToValidUTF8(out, nil)
	}
	return string(out)
}

func frameName(f excerpt.Frame) string {
	switch {
	case f.Func == "":
		return f.Scope
	case strings.Contains(f.Scope, "."):
		return f.Func + " (" + f.Scope + ")"
	}
	return f.Scope + "." + f.Func
}

// appendPrintable appends at most limit bytes of s, with spaces for control characters.
func appendPrintable(out []byte, s string, limit int) []byte {
	for i := range min(len(s), limit) {
		if c := s[i]; c < ' ' || c == 0x7f {
			out = append(out, ' ')
		} else {
			out = append(out, c)
		}
	}
	return out
}
