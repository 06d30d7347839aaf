package suggest

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/flakeline/flakeline/internal/triage/terms"
)

// BodyBytes is as much of a body as is read.
const BodyBytes = 8000

const (
	titleBytes = 300
	// A line that this many issues have is a template's, and not the author's own.
	templateUses = 4
	// It bounds a model's size: four bytes a feature and label.
	maxFeatures = 120_000
)

// An issue is seen in several views, each scaled on its own, so that a long log cannot drown a title.
const (
	titleWords = iota
	titleLetters
	bodyWords
	// ownWords leaves out code and templates.
	ownWords
	// openings are the first words of the author's sentences, which tell a question from a wish or a complaint.
	openings
	// bodyLines tells which template was used, and how it was filled in.
	bodyLines
	shape
	views
)

var viewWeights = [views]float64{titleWords: 0.6, titleLetters: 0.7, bodyWords: 1.2, ownWords: 1, openings: 0.5, bodyLines: 0.8, shape: 0.3}

// visitor is given a feature, and the words to show for it, if any.
type visitor func(view int, key terms.Key, shown string)

func eachFeature(title, body string, lineUses map[terms.Key]int32, visit visitor) {
	title, body = terms.Clip(title, titleBytes), terms.Clip(body, BodyBytes)
	(&grams{view: titleWords}).read(title, visit)
	readOpenings(title, visit)
	letters := " " + strings.ToLower(title) + " "
	for size := 3; size <= 5; size++ {
		for at := 0; at+size <= len(letters); at++ {
			visit(titleLetters, terms.KeyOf(titleLetters, letters[at:at+size]), "")
		}
	}
	all, own := grams{view: bodyWords}, grams{view: ownWords}
	questions := 0
	for line := range terms.Lines(body) {
		if line.Kind == terms.Command { // It would give the answer away, and the model would learn nothing else.
			continue
		}
		all.read(line.Text, visit)
		visit(bodyLines, line.Key, "")
		if line.Kind != terms.Code && line.Kind != terms.Hidden && lineUses[line.Key] < templateUses {
			own.read(line.Text, visit)
			readOpenings(line.Text, visit)
			questions += strings.Count(line.Text, "?")
		}
	}
	for _, trait := range []string{
		fmt.Sprint("length ", bits.Len(uint(len(body)))), fmt.Sprint("code ", strings.Contains(body, "```")),
		fmt.Sprint("questions ", strings.Contains(title, "?"), min(questions, 2)),
	} {
		visit(shape, terms.KeyOf(shape, trait), "")
	}
}

func readOpenings(text string, visit visitor) {
	const length = 3
	for sentence := range strings.SplitAfterSeq(text, ". ") {
		var keys []terms.Key
		for _, word := range terms.Words(sentence) {
			if keys = append(keys, terms.KeyOf(openings, terms.Stem(word))); len(keys) == length {
				mood := terms.KeyOf(openings, fmt.Sprint(strings.HasSuffix(sentence, "?")))
				visit(openings, mood.Then(keys[0]), "")
				visit(openings, mood.Then(keys[0]).Then(keys[1]), "")
				visit(openings, keys[0].Then(keys[1]).Then(keys[2]), "")
				break
			}
		}
	}
}

// grams reads words and pairs of words. A question mark is a word, and all numbers are one.
type grams struct {
	view int
	last terms.Key
}

func (g *grams) read(text string, visit visitor) {
	next := func(term, word, pair string) {
		key := terms.KeyOf(uint64(g.view), term)
		visit(g.view, key, word)
		visit(g.view, g.last.Then(key)+1, pair)
		g.last = key
	}
	start, end := -1, 0
	for at, word := range terms.Words(text) {
		if strings.Contains(text[end:at], "?") {
			next("?", "?", "")
			start = -1
		}
		pair := word
		if start >= 0 && at == end+1 {
			pair = text[start : at+len(word)]
		}
		if word[0] <= '9' {
			next("0", "", "")
			start = -1
		} else {
			next(terms.Stem(word), word, pair)
			start = at
		}
		end = at + len(word)
	}
	if strings.Contains(text[end:], "?") {
		next("?", "?", "")
	}
}
