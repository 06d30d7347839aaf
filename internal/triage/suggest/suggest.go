package suggest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/triage/terms"
)

const (
	// A group's best label is always suggested. Up to maxPerGroup are, if they reach minConfidence.
	maxPerGroup, minConfidence = 3, 0.1
	maxWords                   = 5
	// WorthShowing is the confidence from which a page shows a suggestion.
	WorthShowing = 0.2
	// A label that has gone out of use gets this confidence at most.
	lapsedConfidence = 0.25
)

// Suggestion is a label that an issue may deserve.
type Suggestion struct {
	// Accuracy has the label's name and group.
	Accuracy
	// Confidence is the chance that the issue gets the label, going by all the issues that were left out of training.
	Confidence float64
	// Words are those of the issue that spoke most for it.
	Words []string
}

// Suggest returns labels, likeliest first. There are none if the model had too few examples.
func (m *Model) Suggest(title, body string) []Suggestion { return m.suggest(title, body, true) }

// Labels is Suggest without the Words, which take most of its time.
func (m *Model) Labels(title, body string) []Suggestion { return m.suggest(title, body, false) }

func (m *Model) suggest(title, body string, withWords bool) (suggestions []Suggestion) {
	if len(m.groups) == 0 || strings.TrimSpace(title+body) == "" {
		return nil
	}
	x := m.vocabulary.vector(m.vocabulary.features(title, body))
	var shown map[int32]string
	if withWords {
		shown = m.shownWords(title, body)
	}
	for _, group := range m.groups {
		ranked := group.rank(x)
		for rank, confidence := range group.confidences(ranked) {
			if l := ranked[rank].label; rank == 0 || confidence >= minConfidence {
				suggestions = append(suggestions, Suggestion{group.labels[l].Accuracy, confidence, group.decidingWords(l, x, shown)})
			}
		}
	}
	slices.SortStableFunc(suggestions, func(a, b Suggestion) int { return cmp.Compare(b.Confidence, a.Confidence) })
	return suggestions
}

type candidate struct {
	label int32
	labelScore
}

// rank returns the few labels of the group that fit an issue best.
func (g *labelGroup) rank(x vector) []candidate {
	all := make([]candidate, len(g.labels))
	for l := range g.labels {
		all[l] = candidate{int32(l), labelScore{margin: float64(g.labels[l].offset)}}
	}
	for _, c := range x {
		for _, w := range g.weights[c.feature] {
			all[w.label].margin += float64(w.value * c.value)
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.margin, a.margin) })
	best := slices.Clone(all[:min(len(all), maxPerGroup)])
	for rank := range best {
		best[rank].lead = all[rank].margin - all[0].margin
	}
	best[0].lead = all[0].margin - all[1].margin
	return best
}

// confidences has one for each of the ranked labels. None is higher than the one before.
func (g *labelGroup) confidences(ranked []candidate) (confidences []float64) {
	confidence := 1.0
	for _, c := range ranked {
		if confidence = min(confidence, g.calibration.confidence(c.labelScore)); g.labels[c.label].lapsed {
			confidence = min(confidence, lapsedConfidence)
		}
		confidences = append(confidences, confidence)
	}
	return confidences
}

// shownWords has the words behind each feature that has any worth showing.
func (m *Model) shownWords(title, body string) map[int32]string {
	shown := map[int32]string{}
	eachFeature(title, body, m.vocabulary.lineUses, func(_ int, key terms.Key, words string) {
		if id, known := m.vocabulary.ids[key]; known && words != "" && shown[id] == "" && !isFiller(words) {
			shown[id] = strings.ToLower(words)
		}
	})
	return shown
}

// isFiller spots a stop word that would explain nothing. One that asks or wishes does.
func isFiller(word string) bool {
	return terms.IsStopWord(word) && !slices.Contains([]string{"how", "why", "what", "would", "should", "could"}, strings.ToLower(word))
}

func (g *labelGroup) decidingWords(label int32, x vector, shown map[int32]string) (deciding []string) {
	pull := map[string]float32{}
	for _, c := range x {
		words := shown[c.feature]
		if words == "" {
			continue
		}
		for _, w := range g.weights[c.feature] {
			if w.label == label {
				pull[words] += w.value * c.value
			}
		}
	}
	for _, words := range slices.SortedFunc(maps.Keys(pull), func(a, b string) int { return cmp.Or(cmp.Compare(pull[b], pull[a]), cmp.Compare(a, b)) }) {
		if pull[words] <= 0 || len(deciding) == maxWords {
			break
		}
		if !slices.ContainsFunc(deciding, func(said string) bool { return strings.Contains(said, words) || strings.Contains(words, said) }) {
			deciding = append(deciding, words)
		}
	}
	return deciding
}
