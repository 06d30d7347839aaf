package suggest

import (
	"cmp"
	"math"
	"slices"

	"github.com/flakeline/flakeline/internal/triage/terms"
)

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
	for id, key := range repeated[:min(len(repeated), maxFeatures)] {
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

// nameFeatures are those of a text that names a label, such as "net/http" for area/net/http.
func (v *vocabulary) nameFeatures(label string) (features []int32) {
	for _, view := range []int{titleWords, bodyWords, ownWords} {
		(&grams{view: view}).read(withoutPrefix(label), func(_ int, key terms.Key, _ string) {
			if id, known := v.ids[key]; known {
				features = append(features, id)
			}
		})
	}
	return features
}
