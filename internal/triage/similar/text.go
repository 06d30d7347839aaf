package similar

import (
	"maps"
	"math"
	"strings"

	"github.com/flakeline/flakeline/internal/triage/terms"
)

const (
	// BodyBytes is as much of a body as is read. Of that, ownBytes of the author's own text are compared.
	BodyBytes, ownBytes = 12_000, 4_000
	// A word of the title counts this many times one of the body.
	titleWeight = 2.5
	// A line is a template's if it stands in one issue of fifty, within these bounds.
	minTemplateUses, maxTemplateUses = 5, 200
)

// templateLines finds the lines that a repository's templates put into its issues. Issues of one
// title count once, so that a failure reported over and over does not pass for a template.
func templateLines(issues []Issue) map[terms.Key]int32 {
	bodies := map[string]string{}
	for _, issue := range issues {
		bodies[issue.Title] = terms.Clip(issue.Body, BodyBytes)
	}
	least := int32(min(max(len(bodies)/50, minTemplateUses), maxTemplateUses))
	template := map[terms.Key]int32{}
	for line, uses := range terms.CountLines(maps.Values(bodies)) {
		if uses >= least {
			template[line] = uses
		}
	}
	return template
}

// eachTerm visits the terms of an issue's own text, with the words that they stand for.
func (x *Index) eachTerm(issue Issue, visit func(key terms.Key, word string, inTitle bool)) {
	read := func(text string, inTitle bool) {
		for _, word := range terms.Words(text) {
			if terms.IsStopWord(word) {
				continue
			}
			visit(terms.KeyOf(0, terms.Stem(word)), word, inTitle)
			for _, part := range terms.Parts(word) {
				if !terms.IsStopWord(part) {
					visit(terms.KeyOf(0, terms.Stem(part)), word, inTitle)
				}
			}
		}
	}
	read(terms.Clip(issue.Title, ownBytes), true)
	left := ownBytes
	for line := range terms.Lines(terms.Clip(issue.Body, BodyBytes)) {
		if left > 0 && (line.Kind == terms.Code || line.Kind == terms.Prose && x.template[line.Key] == 0 && !isBoldHeading(line.Text)) {
			read(terms.Clip(line.Text, left), false)
			left -= len(line.Text)
		}
	}
}

// isBoldHeading spots the headings of older templates, such as **What happened**:.
func isBoldHeading(line string) bool {
	return strings.HasPrefix(line, "**") && strings.Count(line, "**") == 2 && strings.HasSuffix(strings.TrimSuffix(line, ":"), "**")
}

// weigher gives terms their weight within an issue. It reuses its memory.
type weigher struct {
	at    map[terms.Key]int
	terms []weighedTerm
}

type weighedTerm struct {
	key     terms.Key
	inBody  int
	inTitle bool
	word    string
}

func (t weighedTerm) weight() (weight float64) {
	if t.inBody > 0 {
		weight = 1 + math.Log(float64(t.inBody))
	}
	if t.inTitle {
		weight += titleWeight
	}
	return weight
}

// weigh returns each term once, in the order of the text. The next call overwrites the result.
func (w *weigher) weigh(x *Index, issue Issue) []weighedTerm {
	if w.at == nil {
		w.at = map[terms.Key]int{}
	}
	clear(w.at)
	w.terms = w.terms[:0]
	x.eachTerm(issue, func(key terms.Key, word string, inTitle bool) {
		at, seen := w.at[key]
		if !seen {
			at, w.at[key] = len(w.terms), len(w.terms)
			w.terms = append(w.terms, weighedTerm{key: key, word: word, inTitle: inTitle})
		}
		if !inTitle {
			w.terms[at].inBody++
		}
	})
	return w.terms
}
