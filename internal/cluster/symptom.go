package cluster

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/cluster/mask"
)

// maxTokens bounds the cost of comparing two symptoms. It is about thirty lines.
const maxTokens = 400

// Symptom is where and how a test failed. A signature drops what would split one cause, such as
// numbers. A symptom keeps what could tell two causes apart.
type Symptom struct {
	// Text is the message, with ids, times, ports, workspace paths and line numbers masked, unless it asserts them.
	Text []Token
	// Place is the project's own frames, innermost first.
	Place []string
	// Hash is equal where Text and Place are.
	Hash uint64
	// Bare means that it has no place and no content, as "exit status 1". Any fault could read so.
	Bare bool
	// Specific means that it names a cause whatever test it is in. A time-out does not.
	Specific bool
	// TimedOut means that it says so.
	TimedOut bool
}

// holeMark is the word for a masked part. A text's own "…" is punctuation.
const holeMark = "…"

// Token is a word, a number or a mark of punctuation.
type Token struct {
	Text string
	Kind TokenKind
}

// TokenKind says what a token is.
type TokenKind uint8

// The kinds of token. An exit status or an HTTP status is a word.
const (
	Punctuation TokenKind = iota
	Word
	Number
)

var symptomReaders = sync.Pool{New: func() any {
	s := new(Signer)
	s.reader.Whole, s.scratch.KeepNumbers = true, true
	return s
}}

// SymptomOf reads a failure of the named test. It is safe for concurrent use.
func SymptomOf(test, text string) *Symptom {
	s := symptomReaders.Get().(*Signer)
	defer symptomReaders.Put(s)
	symptom := s.symptom(test, text)
	s.classify(symptom, test)
	return symptom
}

// SampleOf leaves out Bare, Specific and TimedOut. They take most of the time, and only a suspect needs them.
func SampleOf(test, text string) *Symptom {
	s := symptomReaders.Get().(*Signer)
	defer symptomReaders.Put(s)
	return s.symptom(test, text)
}

func (s *Signer) symptom(test, text string) *Symptom {
	s.name = parseTestName(test)
	if isBuild(test) {
		s.build = parseBuild(text)
		s.reader.Excerpt = s.build.excerpt()
	} else {
		s.reader.Read(test, text)
	}
	symptom := &Symptom{Place: s.place()}
	var lines [][]Token
	asserts := isAssertion(s.reader.Lines)
	for i := range s.reader.Lines {
		tokens := tokensOf(s.maskWhole(s.reader.Lines[i].Text))
		if asserts {
			unmaskAsserted(tokens, &s.scratch)
		}
		if !slices.ContainsFunc(lines, func(line []Token) bool { return slices.Equal(line, tokens) }) {
			lines = append(lines, tokens)
		}
	}
	// A table test that ranges over a map reports its lines in any order.
	if s.reader.Unordered {
		slices.SortStableFunc(lines, compareWords)
	}
	symptom.Text = slices.Concat(lines...)
	if text := symptom.Text; len(text) > maxTokens {
		from, to := maxTokens*2/3, len(text)-maxTokens/3+2
		symptom.Text = slices.Concat(text[:from], digestOf(text[from:to]), text[to:])
	}
	symptom.Hash = xxh3.HashString(strings.Join(symptom.Place, "\n"))
	for _, token := range symptom.Text {
		symptom.Hash = xxh3.HashStringSeed(token.Text, symptom.Hash+uint64(token.Kind))
	}
	return symptom
}

// digestOf replaces the middle of a long text by two hashes: one of its words, and one of its numbers.
func digestOf(tokens []Token) []Token {
	var words, numbers uint64
	for _, token := range tokens {
		if token.Kind == Number {
			numbers = xxh3.HashStringSeed(token.Text, numbers)
		} else {
			words = xxh3.HashStringSeed(token.Text, words)
		}
	}
	return []Token{{strconv.FormatUint(words, 16), Word}, {strconv.FormatUint(numbers, 16), Number}}
}

// classify sets Bare, Specific and TimedOut from the text that was last read.
func (s *Signer) classify(symptom *Symptom, test string) {
	placed, onlyTimed := len(symptom.Place) > 0, false
	var said []byte
	for i := range s.reader.Lines {
		masked := s.maskWhole(s.reader.Lines[i].Text)
		placed = placed || mask.HasLocation(s.reader.Lines[i].Text)
		symptom.TimedOut = symptom.TimedOut || saysTimeOut.matches(masked)
		onlyTimed = onlyTimed || len(symptom.Place) == 0 && slices.Contains(s.scratch.Kinds, mask.Duration)
		said = append(append(said, ' '), reasonBesideExitStatus(masked)...)
	}
	_, inProduct := s.productFrame()
	symptom.Bare = !placed && !hasContent(said)
	symptom.Specific = !symptom.TimedOut && !onlyTimed && (inProduct || isDistinctive(said) && namesSomething(said))
	// A build's log is full of counts and places that are not why it failed.
	if isBuild(test) {
		symptom.Bare = !isDistinctive(said) || s.build.noReason
	}
}

func (s *Signer) place() (place []string) {
	for _, frame := range s.reader.Frames {
		name := frameName(frame)
		if s.name.owns(frame) {
			name = mask.Test.String()
		}
		place = append(place, strings.Clone(name))
	}
	if statement := s.reader.Statement; statement != "" {
		if len(place) == 0 {
			place = []string{""}
		}
		place[0] += ": " + statement[:min(len(statement), maxLineBytes)]
	}
	return place
}

func (s *Signer) maskWhole(line string) []byte {
	s.scratch.Reset()
	s.appendMasked(line)
	return s.scratch.Bytes
}

// tokensOf keeps a name or a path whole. Each character of a script without spaces is a word.
func tokensOf(masked []byte) (tokens []Token) {
	isOfWord := func(r rune) bool {
		return r == mask.Hole || r == '_' || (unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)) && r < firstUnspacedRune
	}
	// A word and its space take some six bytes.
	tokens = make([]Token, 0, len(masked)/5)
	for text := string(masked); text != ""; {
		first, size := utf8.DecodeRuneInString(text)
		token := Token{text[:size], Punctuation}
		switch {
		case first == ' ':
			text = text[size:]
			continue
		case first == mask.NumberMark || first == '-' && strings.HasPrefix(text[size:], string(rune(mask.NumberMark))):
			size = len(text) - len(strings.TrimLeft(text[strings.IndexByte(text, mask.NumberMark)+1:], "0123456789."))
			token = Token{strings.TrimRight(strings.Replace(text[:size], string(rune(mask.NumberMark)), "", 1), "."), Number}
		case isOfWord(first):
			if size = strings.IndexFunc(text, func(r rune) bool { return !isOfWord(r) && !strings.ContainsRune("./-", r) }); size < 0 {
				size = len(text)
			}
			token = Token{strings.ReplaceAll(strings.TrimRight(text[:size], "./-"), string(rune(mask.Hole)), holeMark), Word}
		case unicode.IsLetter(first):
			token.Kind = Word
		}
		tokens, text = append(tokens, token), text[size:]
	}
	return tokens
}

// Chinese, Japanese and their punctuation begin here.
const firstUnspacedRune = 0x2e80

// compareWords orders lines whatever their numbers.
func compareWords(a, b []Token) int {
	return slices.CompareFunc(a, b, func(x, y Token) int {
		if x.Kind == Number && y.Kind == Number {
			return 0
		}
		return strings.Compare(x.Text, y.Text)
	})
}
