package cluster

import (
	"bytes"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/cluster/mask"
)

// The weights of words and frames, before the bag is scaled.
const (
	// headlineWeight leaves the others some precision in a byte.
	headlineWeight = 240
	// detailPercent is what a word of another line weighs against one of the headline.
	detailPercent = 50
	// commonPercent is what "expected" or "failed" weighs against a word of the failure's own.
	commonPercent = 35
	// frameDecay is what a frame weighs, in percent, against the one that it called.
	frameDecay = 70
)

const (
	// maxWords bounds the memory of a signature and the time of a comparison.
	maxWords = 64
	// maxNameWords is more than nearly any identifier has.
	maxNameWords = 12
)

// part names one of the term lists of a signature.
type part int

const (
	messageWords  part = iota // a bag
	frames                    // a bag of the own frames other than the test, the innermost heaviest
	functionWords             // a bag of the words in the name of the test's function
	classWords                // a bag of the words in the name of the test's class
	wording                   // the plain words of the headline in order, without quoted values
	rootCause                 // a bag of the words with which a wrapped error ends
	codes                     // sorted: statuses, errnos and signals
	partCount
)

// features is what near matching knows of a signature.
type features struct {
	facts
	terms []term
}

// facts is the part of features that has a fixed size and no pointer. A hash is 0 where there is nothing to hash.
type facts struct {
	family, group uint64
	// kind is the exception's type; site is the innermost frame if it is in the product's code.
	kind, site, function, statement, opening uint32
	// errno is the operating system's error that the headline names.
	errno uint32
	// ends holds where each part of the terms ends.
	ends [partCount]uint8
	// ownWords counts the headline's words that are not common.
	ownWords uint8
	// located text has a stack or a location. An assertion compares values, where other failures report an error.
	generic, located, assertion bool
}

func (t *features) part(p part) []term {
	if p == 0 {
		return t.terms[:t.ends[0]]
	}
	return t.terms[t.ends[p-1]:t.ends[p]]
}

func (s *Signer) features() features {
	f := facts{
		family: xxh3.HashString(s.name.family), generic: s.generic, located: len(s.reader.Frames) > 0,
	}
	if s.name.group != "" {
		f.group = xxh3.HashString(s.name.group)
	}
	if s.name.function != "" {
		f.function = wordHash(s.name.function)
	}
	if s.reader.Statement != "" {
		f.statement = wordHash(s.reader.Statement)
	}
	if frame, found := s.productFrame(); found {
		f.site = max(1, wordHash(frame.Scope)^mix(wordHash(frame.Func)))
	}
	var headline []byte
	if len(s.lines) > 0 {
		headline = s.lines[s.headline].masked
		f.errno = errnoIn(headline)
		f.kind, f.assertion = exceptionKind(s.lines[0].masked)
		f.assertion = f.assertion || f.kind == 0 && f.errno == 0 && comparesValues(s.masked)
	}

	terms := s.terms[:0]
	end := func(p part, isBag bool) {
		if start := int(f.ends[max(p, 1)-1]); isBag && len(terms) > start {
			terms = terms[:start+len(makeBag(terms[start:]))]
		}
		f.ends[p] = uint8(len(terms))
	}
	terms, f.ownWords = appendWords(terms, headline, headlineWeight)
	headlineEnd := len(terms)
	for i, l := range s.lines {
		if i != s.headline {
			terms, _ = appendWords(terms, l.masked, headlineWeight*detailPercent/100)
		}
	}
	if !s.generic {
		limitWeight(terms[headlineEnd:], terms[:headlineEnd])
	}
	end(messageWords, true)
	terms = s.appendFrames(terms)
	end(frames, true)
	terms = appendNameWords(terms, s.name.caseName)
	end(functionWords, true)
	terms = appendNameWords(terms, s.name.class)
	end(classWords, true)
	terms, f.opening = appendWording(terms, headline)
	end(wording, false)
	terms = appendRootCause(terms, headline)
	end(rootCause, true)
	terms = appendCodes(terms, s.masked)
	end(codes, false)
	s.terms = terms
	return features{f, slices.Clone(terms)}
}

// appendWords adds the words of a masked line, and counts those that are not common.
// A path or a long identifier is one thing, so its words share a weight.
func appendWords(terms []term, masked []byte, weight int) (_ []term, ownWords uint8) {
	// 100 over the square root of the number of words that share.
	share := [...]int{100, 100, 71, 58, 50, 45, 41, 38, 35}
	for field := range bytes.SplitSeq(masked, []byte(" ")) {
		first := len(terms)
		for start, end := nextWord(field, 0); start < end && len(terms) < maxWords; start, end = nextWord(field, end) {
			word := field[start:end]
			switch hash := wordHash(word); {
			case len(word) == 1:
			case isCommon(word, hash):
				terms = append(terms, newTerm(hash, weight*commonPercent/100))
			default:
				terms = append(terms, newTerm(hash, weight))
				ownWords++
			}
		}
		percent := share[min(len(terms)-first, len(share)-1)]
		for i := first; i < len(terms); i++ {
			terms[i] = newTerm(terms[i].id(), terms[i].weight()*percent/100)
		}
	}
	return terms, ownWords
}

func (s *Signer) appendFrames(terms []term) []term {
	weight := unit
	for _, frame := range s.reader.Frames {
		if !s.name.owns(frame) {
			terms = append(terms, newTerm(wordHash(frame.Scope)^mix(wordHash(frame.Func)), weight))
			weight = weight * frameDecay / 100
		}
	}
	return terms
}

func appendNameWords(terms []term, name string) []term {
	limit := len(terms) + maxNameWords
	for start, end := nextWord(name, 0); start < end && len(terms) < limit; start, end = nextWord(name, end) {
		word := name[start:end]
		if !strings.EqualFold(word, "test") && !strings.EqualFold(word, "tests") && word != "should" && !strings.EqualFold(word, "case") {
			terms = append(terms, newTerm(wordHash(word), 1))
		}
		// The number of an issue names a test as a word does, unlike the 2 of testParse2.
		digits := end
		for digits < len(name) && isDigit(name[digits]) {
			digits++
		}
		if digits-end >= 3 {
			terms = append(terms, newTerm(wordHash(name[end:digits]), 1))
		}
	}
	return terms
}

// exceptionKind hashes the exception type that a line starts with. The assertion errors of all frameworks are one kind.
func exceptionKind(line []byte) (kind uint32, assertion bool) {
	if end := bytes.IndexAny(line, ": "); end >= 0 {
		line = line[:end]
	}
	switch name := string(line); {
	case name == "assert" || mask.IsExceptionName(name) && (strings.Contains(name, "Assert") || strings.Contains(name, "Compar")):
		return wordHash("assert"), true
	case mask.IsExceptionName(name) && name != "Error":
		return wordHash(line), false
	}
	return 0, false
}

// comparesValues reports whether a message says what was expected, and that is more than the absence of an error.
func comparesValues(message []byte) bool {
	if bytes.Contains(message, []byte("got an error")) || bytes.Contains(message, []byte("no error")) {
		return false
	}
	for field := range bytes.SplitSeq(message, []byte(" ")) {
		switch string(bytes.Trim(field, ":,;()")) {
		case "Expected", "expected", "want", "wanted", "-want", "+want":
			return true
		}
	}
	return false
}
