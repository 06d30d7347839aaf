// Package terms splits the text of issues into the words that search, duplicates and label suggestions compare.
package terms

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

// Words yields the runs of letters and digits, as written, with their offsets. In a script that
// is written without spaces, each character is a word.
func Words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := -1
		for at, r := range text {
			alone := r >= 0x2E80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
			if !alone && (unicode.IsLetter(r) || unicode.IsDigit(r) || r >= 0x300 && unicode.IsMark(r) && start >= 0) {
				if start < 0 {
					start = at
				}
				continue
			}
			if start >= 0 && !yield(start, text[start:at]) || alone && !yield(at, text[at:at+utf8.RuneLen(r)]) {
				return
			}
			start = -1
		}
		if start >= 0 {
			yield(start, text[start:])
		}
	}
}

// Parts splits an identifier where its case changes: HTTPServerTest is HTTP, Server and Test.
// A plain word has no parts.
func Parts(word string) (parts []string) {
	start := 0
	for at := 1; at < len(word); at++ {
		if isUpper(word[at]) && (isLower(word[at-1]) || at+2 < len(word) && isLower(word[at+1]) && isLower(word[at+2])) {
			parts, start = append(parts, word[start:at]), at
		}
	}
	if start == 0 {
		return nil
	}
	return append(parts, word[start:])
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

// Stem makes one term of a word's letter cases and its English inflections: Fails, failed and failing.
// It leaves derived words apart, which in software mean different things: container and contain.
func Stem(word string) string {
	word = strings.ToLower(word)
	if len(word) < 4 || strings.IndexByte("sgdey", word[len(word)-1]) < 0 {
		return word // It has none of the endings.
	}
	cut := func(suffix string) bool {
		stem, found := strings.CutSuffix(word, suffix)
		if found = found && len(stem) >= 3 && strings.ContainsAny(stem, "aeiouy"); found {
			word = stem
		}
		return found
	}
	if !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us") {
		cut("s")
	}
	if cut("ing") || !strings.HasSuffix(word, "eed") && cut("ed") {
		if n := len(word); n > 3 && word[n-1] == word[n-2] && strings.IndexByte("bgmnprt", word[n-1]) >= 0 {
			word = word[:n-1]
		}
	} else {
		cut("e")
	}
	if cut("y") {
		word += "i"
	}
	return word
}

// Clip keeps at most so many bytes of a text, and whole characters.
func Clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	for most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return text[:most]
}

// Key stands for a term in an index. Keys of different kinds differ.
type Key uint64

// KeyOf is the key of a term of some kind, such as a word of the title.
func KeyOf(kind uint64, term string) Key { return Key(xxh3.HashStringSeed(term, kind)) }

// Then is the key of two terms in a row.
func (k Key) Then(next Key) Key { return (k<<23|k>>41)*0x9E3779B97F4A7C15 + next }

var stopWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a about after all also am an and any are as at be been before but by can could did do does
		for from had has have he her here his how i if in into is it its just me more my of on or our s she should so some such t than
		that the their them then there these they this those to us was we were what when where which while who why will with would you your`) {
		set[word] = true
	}
	return set
}()

// IsStopWord reports whether a word, in any letter case, says nothing of the subject.
func IsStopWord(word string) bool { return len(word) <= 6 && stopWords[strings.ToLower(word)] }
