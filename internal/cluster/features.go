package cluster

import (
	"bytes"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/cluster/excerpt"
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

// maxWords bounds the memory of a signature and the time of a comparison.
const maxWords = 64

// part names one of the term lists of a signature.
type part int

const (
	messageWords part = iota // a bag
	topicWords               // a bag of the words of the test's name, the frames and the message
	nameWords                // a bag of the words that tell the test from the others of its class
	classWords               // a bag of the words in the name of the test's class
	places                   // the lines of the own frames, innermost first
	wording                  // the plain words of the headline in order, without quoted values
	rootCause                // a bag of the words with which a wrapped error ends
	codes                    // sorted: statuses, errnos and signals
	partCount
)

// features is what near matching knows of a signature.
type features struct {
	facts
	terms []term
}

// facts is the part of features that has a fixed size and no pointer. A hash is 0 where there is nothing to hash.
type facts struct {
	family uint64
	// group is the class or the parent test, and parameters are what the name has beyond its family.
	group, function, parameters uint32
	// file is the outermost place in test code, and testLine the line of the test's own function.
	file, testLine uint32
	// kind is the exception's type; site is the innermost frame if it is in the product's code.
	kind, site, opening uint32
	// errno is the operating system's error that the headline names.
	errno uint32
	// ends holds where each part of the terms ends.
	ends [partCount]uint8
	// ownWords counts the headline's words that are not common.
	ownWords uint8
	// An assertion compares values, where other failures report an error.
	generic, assertion bool
	// saysNothing marks generic text that any fault could cause, such as a time-out or an exit status.
	saysNothing bool
	// build marks a job that failed outside its tests.
	build bool
}

func (t *features) part(p part) []term {
	if p == 0 {
		return t.terms[:t.ends[0]]
	}
	return t.terms[t.ends[p-1]:t.ends[p]]
}

// findHeadline returns the index of the line that says most, or 0 if there are no lines.
func (s *Signer) findHeadline() int {
	best, bestScore := 0, 0
	for i, l := range s.lines {
		score := 0
		if l.source[0].Stated {
			score++
		}
		if isDistinctive(l.masked) {
			score += 2
		}
		if score == 3 {
			return i
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

func (s *Signer) features() features {
	f := facts{
		family: xxh3.HashString(s.name.family), generic: s.generic, build: isBuild(s.name.full),
		group: nameHash(s.name.group), function: nameHash(s.name.function), parameters: nameHash(strings.TrimPrefix(s.name.full, s.name.family)),
	}
	if frame, found := s.productFrame(); found {
		f.site = frameHash(frame)
	}
	var headline []byte
	if len(s.lines) > 0 {
		headline = s.lines[s.headline].masked
		f.errno = errnoIn(headline)
		f.kind, f.assertion = exceptionKind(s.lines[0].masked)
		f.assertion = f.assertion || f.kind == 0 && f.errno == 0 && comparesValues(s.masked)
	}
	f.saysNothing = s.generic && (len(s.reader.Frames) == 0 || f.kind == 0 && !f.assertion || mentionsTimeOut(s.masked))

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
	terms = s.appendTopic(terms)
	end(topicWords, true)
	terms = appendNameWords(terms, s.name.caseName)
	end(nameWords, true)
	terms = appendNameWords(terms, s.name.class)
	end(classWords, true)
	terms = s.appendPlaces(terms, &f)
	end(places, false)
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

// appendPlaces adds the lines down to the test's own, and notes where that is. What calls a test is the same for all.
func (s *Signer) appendPlaces(terms []term, f *facts) []term {
	for _, frame := range s.reader.Places {
		isTest := s.name.owns(frame)
		if f.testLine != 0 && !isTest {
			continue
		}
		if frame.InTests {
			f.file = wordHash(frame.Scope)
		}
		if isTest {
			f.testLine = uint32(frame.Line)
		}
		if frame.Line > 0 {
			terms = append(terms, newPlace(frameHash(frame), frame.Line))
		}
	}
	return terms
}

func frameHash(f excerpt.Frame) uint32 { return max(1, wordHash(f.Scope)^mix(wordHash(f.Func))) }

func nameHash(name string) uint32 {
	if name == "" {
		return 0
	}
	return max(1, uint32(xxh3.HashString(name)))
}

func mentionsTimeOut(masked []byte) bool {
	for start, end := nextWord(masked, 0); start < end; start, end = nextWord(masked, end) {
		if timeOutWords.has(wordHash(masked[start:end])) {
			return true
		}
	}
	return false
}

// exceptionKind hashes the exception type that a line starts with. The assertion errors of all frameworks are one kind.
func exceptionKind(line []byte) (kind uint32, assertion bool) {
	if end := bytes.IndexAny(line, ": "); end >= 0 {
		line = line[:end]
	}
	switch name := string(line); {
	case name == "panic":
		return wordHash(line), false
	case name == "assert" || name == "assertion" || name == "Assertion" || strings.HasPrefix(name, "XCTAssert") ||
		mask.IsExceptionName(name) && (strings.Contains(name, "Assert") || strings.Contains(name, "Compar")):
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
		case "Expected", "expected", "asserting", "want", "wanted", "-want", "+want":
			return true
		}
	}
	return false
}
