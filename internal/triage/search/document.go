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
	v := vector{positions: map[string][]int{}}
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

type vector struct {
	positions      map[string][]int
	position, size int
}

func (v *vector) mark(lexeme string) {
	if _, known := v.positions[lexeme]; !known && v.size < vectorBytes {
		v.positions[lexeme], v.size = nil, v.size+len(lexeme)+8
	}
}

func (v *vector) read(text string) {
	place := func(word string) {
		lexeme := wordLexeme(word)
		if v.mark(lexeme); v.size >= vectorBytes {
			return
		}
		// Past the last position a word still needs one, or Postgres could not tell whether a phrase has it.
		if known := v.positions[lexeme]; len(known) == 0 || len(known) < maxPositions && v.position < lastPosition {
			v.positions[lexeme], v.size = append(known, min(v.position, lastPosition)), v.size+2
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
	for lexeme, positions := range v.positions {
		text = append(text, quote(lexeme)...)
		separator := byte(':')
		for _, position := range positions {
			text, separator = strconv.AppendInt(append(text, separator), int64(position), 10), ','
		}
		text = append(text, ' ')
	}
	return string(text)
}

// withSign adds the signs that make the word at an offset another: 100%, C++ and C#.
func withSign(text string, at int, word string) string {
	return text[at : len(text)-len(strings.TrimLeft(text[at+len(word):], "%+#"))]
}

// versionNumber is the number that ends the word at an offset, if a version begins with it: 22 in v22.0, and 1 in go1.21.
func versionNumber(text string, at int, word string) string {
	rest, letters := text[at+len(word):], strings.TrimRight(word, digits)
	if letters == "" || len(rest) < 2 || rest[0] != '.' || !strings.Contains(digits+"x", rest[1:2]) {
		return ""
	}
	return word[len(letters):]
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
