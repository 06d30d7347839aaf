package similar

import (
	"maps"
	"strings"

	"github.com/flakeline/flakeline/internal/triage/terms"
)

const (
	// BodyBytes is as much of a body as is read. Of that, ownBytes of the author's own text are compared.
	BodyBytes, ownBytes = 12_000, 4_000
	// A line is a template's if it stands in one issue of fifty, within these bounds.
	minTemplateUses, maxTemplateUses = 5, 20
	// A title may be a template's if this many issues have it.
	stockTitleUses = 3
)

// template is the text that a repository's templates put into its issues.
type template struct {
	lines  map[terms.Key]bool
	titles map[string]bool
}

// learnTemplate counts the lines of issues with one title once, so that a failure reported over and over does not pass for a template.
func learnTemplate(issues []Issue) template {
	t := template{map[terms.Key]bool{}, map[string]bool{}}
	bodies, titleUses := map[string]string{}, map[string]int{}
	for _, issue := range issues {
		bodies[issue.Title] = terms.Clip(issue.Body, BodyBytes)
		if titleUses[issue.Title]++; titleUses[issue.Title] == stockTitleUses {
			t.titles[issue.Title] = true
		}
	}
	least := int32(min(max(len(bodies)/50, minTemplateUses), maxTemplateUses))
	for line, uses := range terms.CountLines(maps.Values(bodies)) {
		if uses >= least {
			t.lines[line] = true
		}
	}
	return t
}

// visitor is given a term, and the word that it stands for. A pair of words has none.
type visitor func(key terms.Key, word string)

// readLine visits the stems of a line's words, of their parts, and of each two words in a row.
func readLine(text string, visit visitor) {
	var last terms.Key
	for _, word := range terms.Words(text) {
		lower := strings.ToLower(word)
		if terms.IsStopWord(lower) {
			continue
		}
		key := terms.KeyOf(0, terms.Stem(lower))
		visit(key, word)
		if last != 0 {
			visit(last.Then(key), "")
		}
		last = key
		for _, part := range terms.Parts(word) {
			if !terms.IsStopWord(part) {
				visit(terms.KeyOf(0, terms.Stem(part)), word)
			}
		}
	}
}

func readTitle(title string, visit visitor) { readLine(terms.Clip(title, ownBytes), visit) }

// readBody visits the terms of the author's own text.
func (t template) readBody(body string, visit visitor) {
	left := ownBytes
	for line := range terms.Lines(terms.Clip(body, BodyBytes)) {
		if line.Kind == terms.Code || line.Kind == terms.Prose && !t.lines[line.Key] && !isBoldHeading(line.Text) {
			readLine(terms.Clip(line.Text, left), visit)
			if left -= len(line.Text); left <= 0 {
				return
			}
		}
	}
}

// isBoldHeading spots the headings of older templates, such as **What happened**:.
func isBoldHeading(line string) bool {
	return strings.HasPrefix(line, "**") && strings.Count(line, "**") == 2 && strings.HasSuffix(strings.TrimSuffix(line, ":"), "**")
}
