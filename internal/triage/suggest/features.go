package suggest

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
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
	mostFeatures = 120_000
)

// An issue is seen in several views, each scaled on its own, so that a long log cannot drown a title.
const (
	titleWords = iota
	titleLetters
	bodyWords
	// ownWords leaves out code and templates.
	ownWords
	// bodyLines tells which template was used, and how it was filled in.
	bodyLines
	shape
	views
)

var viewWeights = [views]float64{titleWords: 0.6, titleLetters: 0.7, bodyWords: 1, ownWords: 1, bodyLines: 0.7, shape: 0.3}

// visitor is given a feature, and the words to show for it, if any.
type visitor func(view int, key terms.Key, shown string)

func eachFeature(title, body string, lineUses map[terms.Key]int32, visit visitor) {
	title, body = terms.Clip(title, titleBytes), terms.Clip(body, BodyBytes)
	(&grams{view: titleWords}).read(title, visit)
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

// vocabulary numbers the features that more than one example has.
type vocabulary struct {
	lineUses map[terms.Key]int32
	ids      map[terms.Key]int32
}

// vector has unit length.
type vector []component

type component struct {
	feature int32
	value   float32
}

// featureSet has the keys of each view, once each.
type featureSet [views][]terms.Key

func (v *vocabulary) features(title, body string) (set featureSet) {
	eachFeature(title, body, v.lineUses, func(view int, key terms.Key, _ string) { set[view] = append(set[view], key) })
	for view, keys := range set {
		slices.Sort(keys)
		set[view] = slices.Clone(slices.Compact(keys))
	}
	return set
}

// learnVocabulary also returns the examples' vectors.
func learnVocabulary(examples []Example) (*vocabulary, []vector) {
	v := &vocabulary{ids: map[terms.Key]int32{}}
	v.lineUses = terms.CountLines(func(yield func(string) bool) {
		for i := 0; i < len(examples) && yield(terms.Clip(examples[i].Body, BodyBytes)); i++ {
		}
	})
	sets, uses := make([]featureSet, len(examples)), map[terms.Key]int32{}
	var repeated []terms.Key
	for i, example := range examples {
		sets[i] = v.features(example.Title, example.Body)
		for _, key := range slices.Concat(sets[i][:]...) {
			if uses[key]++; uses[key] == 2 {
				repeated = append(repeated, key)
			}
		}
	}
	slices.SortFunc(repeated, func(a, b terms.Key) int { return cmp.Or(cmp.Compare(uses[b], uses[a]), cmp.Compare(a, b)) })
	for id, key := range repeated[:min(len(repeated), mostFeatures)] {
		v.ids[key] = int32(id)
	}
	vectors := make([]vector, len(examples))
	for i, set := range sets {
		vectors[i] = v.vector(set)
	}
	return v, vectors
}

func (v *vocabulary) vector(set featureSet) (x vector) {
	whole := 0.0
	for view, keys := range set {
		whole += viewWeights[view] * viewWeights[view]
		start := len(x)
		for _, key := range keys {
			if id, known := v.ids[key]; known {
				x = append(x, component{feature: id})
			}
		}
		for i := start; i < len(x); i++ {
			x[i].value = float32(viewWeights[view] / math.Sqrt(float64(len(x)-start)))
		}
	}
	for i := range x {
		x[i].value /= float32(math.Sqrt(whole))
	}
	return x
}
