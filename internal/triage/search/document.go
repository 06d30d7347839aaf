// Package search turns issues into Postgres's tsvectors, and GitHub-like queries into tsqueries over them.
// Words, parts of titles and filters are all lexemes, so that one index answers a whole query.
package search

import (
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/triage/terms"
)

// Postgres's limits are 2 KB a lexeme, 1 MB a vector, 256 positions a lexeme and 16,383 positions.
const (
	wordBytes, valueBytes, vectorBytes = 64, 400, 700_000
	maxPositions, lastPosition         = 255, 16_383
	// TitleBytes is as much of a title as a part of it is looked for in.
	TitleBytes = 2000
)

// OwnerUnknown is the value of owner: for the issues of which too little is stored to tell.
const OwnerUnknown = "unknown"

// Document is an issue or a pull request. Labels, Assignees and Owners are nil where unknown.
type Document struct {
	Number                int
	Title, Body           string
	State, Reason, Author string
	Labels, Assignees     []string
	Milestone             string
	Comments, Commenters  []string
	Owners                []string
	// Open is whether it counts as open, which it may although its State is unknown.
	Open bool
}

// Vector is the document as the text of a tsvector.
func (d Document) Vector() string {
	v := vector{places: make(map[string]int, usualLexemes), lexemes: make([]lexeme, 0, usualLexemes)}
	v.mark(numberLexeme(d.Number))
	if d.Open {
		v.mark(openLexeme)
	}
	if d.Owners == nil {
		v.mark(valueLexeme("owner", OwnerUnknown))
	}
	for _, trigram := range trigrams(FoldTitle(d.Title)) {
		v.mark(trigram)
	}
	for name, values := range map[string][]string{
		"state": {d.State}, "reason": {d.Reason}, "author": {d.Author}, "milestone": {d.Milestone},
		"label": d.Labels, "assignee": d.Assignees, "commenter": d.Commenters, "owner": d.Owners,
	} {
		for _, value := range values {
			if value != "" {
				v.mark(valueLexeme(name, value))
				v.mark(valueLexeme("has", name))
			}
		}
		if values != nil && (len(values) == 0 || values[0] == "") {
			v.mark(valueLexeme("no", name))
		}
	}
	for _, text := range append([]string{d.Title, d.Body}, d.Comments...) {
		v.read(text)
	}
	return v.String()
}

// FoldTitle is a title as Query.TitlePart is looked for in it.
func FoldTitle(title string) string {
	return terms.Clip(strings.ToLower(strings.Join(strings.Fields(title), " ")), TitleBytes)
}

// Most documents have no more lexemes than this.
const usualLexemes = 200

type vector struct {
	lexemes []lexeme
	// places has the index in lexemes of each text.
	places         map[string]int
	position, size int
}

type lexeme struct {
	text      string
	positions []uint16
}

// mark adds a lexeme if it is new and there is room. It returns its index, which means nothing once the vector is full.
func (v *vector) mark(text string) int {
	place, known := v.places[text]
	if !known && v.size < vectorBytes {
		place = len(v.lexemes)
		v.places[text], v.lexemes, v.size = place, append(v.lexemes, lexeme{text: text}), v.size+len(text)+8
	}
	return place
}

func (v *vector) read(text string) {
	place := func(word string) {
		at := v.mark(wordLexeme(word))
		if v.size >= vectorBytes {
			return
		}
		// Past the last position a word still needs one, or Postgres could not tell whether a phrase has it.
		if l := &v.lexemes[at]; len(l.positions) == 0 || len(l.positions) < maxPositions && v.position < lastPosition {
			l.positions, v.size = append(l.positions, uint16(min(v.position, lastPosition))), v.size+2
		}
	}
	for at, word := range terms.Words(text) {
		v.position++
		place(word)
		if signed := withSign(text, at, word); signed != word {
			place(signed)
		}
		for _, part := range terms.Parts(word) {
			place(part)
		}
		if number := versionNumber(text, at, word); number != "" {
			place(number)
		}
	}
	v.position++ // No phrase runs from one text into the next.
}

func (v *vector) String() string {
	text := make([]byte, 0, 2*v.size)
	for _, l := range v.lexemes {
		text = append(text, quote(l.text)...)
		separator := byte(':')
		for _, position := range l.positions {
			text, separator = strconv.AppendInt(append(text, separator), int64(position), 10), ','
		}
		text = append(text, ' ')
	}
	return string(text)
}

// withSign adds the signs that make the word at an offset another: 100%, C++ and C#.
func withSign(text string, at int, word string) string {
	end := at + len(word)
	for end < len(text) && (text[end] == '%' || text[end] == '+' || text[end] == '#') {
		end++
	}
	return text[at:end]
}

// versionNumber is the number that ends the word at an offset, if a version begins with it: 22 in v22.0, and 1 in go1.21.
func versionNumber(text string, at int, word string) string {
	if rest := text[at+len(word):]; len(rest) < 2 || rest[0] != '.' || !strings.Contains(digits+"x", rest[1:2]) {
		return ""
	}
	if letters := strings.TrimRight(word, digits); letters != "" {
		return word[len(letters):]
	}
	return ""
}

const digits, openLexeme = "0123456789", "is:open"

// No word begins with # or ~ or holds a colon, so the kinds of lexeme cannot be mistaken for each other.
func wordLexeme(word string) string  { return terms.Clip(terms.Stem(word), wordBytes) }
func numberLexeme(number int) string { return "#" + strconv.Itoa(number) }
func valueLexeme(name, value string) string {
	return name + ":" + terms.Clip(strings.ToLower(noQuotes.Replace(value)), valueBytes)
}

// A search has no way to write a quote within a value.
var noQuotes = strings.NewReplacer(`"`, "", "“", "", "”", "")

func trigrams(text string) (lexemes []string) {
	runes := []rune(text)
	for at := 0; at+3 <= len(runes); at++ {
		lexemes = append(lexemes, "~"+string(runes[at:at+3]))
	}
	return lexemes
}

var escaper = strings.NewReplacer(`\`, `\\`, `'`, `''`)

func quote(lexeme string) string { return "'" + escaper.Replace(lexeme) + "'" }
