package cluster

import "cmp"

const (
	// maxTopicWords bounds the memory of a signature and the time of a comparison.
	maxTopicWords = 56
	// maxNameWords is more than nearly any identifier has.
	maxNameWords = 12
)

// What a word of the topic weighs, by where it stands.
const nameWeight, frameWeight, headlineTopicWeight, statementWeight, detailTopicWeight = 240, 168, 144, 120, 72

// nameFiller is in the names of unrelated tests, and of the hooks that run around them.
var nameFiller = wordSet(`test tests should case setup up tear down teardown cleanup before after`)

// appendTopic adds what a failure is about: the words of its test's name, of its frames and of its message.
// In one bag, they link testParseCharset to a failure in Parser.readCharset, or to one that says "bad charset".
func (s *Signer) appendTopic(terms []term) []term {
	limit := len(terms) + maxTopicWords
	terms = appendTopicWords(terms, cmp.Or(s.name.function, s.name.family), nameWeight, nameWeight/2, limit)
	terms = appendTopicWords(terms, s.name.class, nameWeight, nameWeight/2, limit)
	weight := frameWeight
	for _, frame := range s.reader.Frames {
		if !s.name.owns(frame) {
			terms = appendTopicWords(terms, frame.Scope, weight, weight/5, limit)
			terms = appendTopicWords(terms, frame.Func, weight, weight/5, limit)
			weight = weight * frameDecay / 100
		}
	}
	terms = appendTopicWords(terms, s.reader.Statement, statementWeight, statementWeight/5, limit)
	if len(s.lines) > 0 {
		terms = appendTopicWords(terms, s.lines[s.headline].masked, headlineTopicWeight, 0, limit)
	}
	for i, l := range s.lines {
		if i != s.headline {
			terms = appendTopicWords(terms, l.masked, detailTopicWeight, 0, limit)
		}
	}
	return terms
}

// appendTopicWords adds the words of text, in the singular, until terms has limit of them.
func appendTopicWords[T string | []byte](terms []term, text T, weight, commonWeight, limit int) []term {
	for start, end := nextWord(text, 0); start < end && len(terms) < limit; start, end = nextWord(text, end) {
		word, w := text[start:end], weight
		hash := wordHash(word)
		if len(word) < 3 || commonWords.has(hash) {
			w = commonWeight
		}
		if w == 0 || len(word) == 1 || nameFiller.has(hash) {
			continue
		}
		if len(word) > 3 && word[len(word)-1] == 's' {
			hash = wordHash(word[:len(word)-1])
		}
		terms = append(terms, newTerm(hash, w))
	}
	return terms
}

func appendNameWords(terms []term, name string) []term {
	limit := len(terms) + maxNameWords
	for start, end := nextWord(name, 0); start < end && len(terms) < limit; start, end = nextWord(name, end) {
		if hash := wordHash(name[start:end]); !nameFiller.has(hash) {
			terms = append(terms, newTerm(hash, 1))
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
