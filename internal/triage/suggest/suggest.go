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
)

// Suggestion is a label that an issue may deserve.
type Suggestion struct {
	// Accuracy has the label's name and group.
	Accuracy
	// Confidence is the chance that the label is right, going by the issues that were left out of training.
	Confidence float64
	// Words are those of the issue that spoke most for it.
	Words []string
}

// Suggest returns labels, likeliest first. There are none if the model had too few examples.
func (m *Model) Suggest(title, body string) (suggestions []Suggestion) {
	if len(m.groups) == 0 || strings.TrimSpace(title+body) == "" {
		return nil
	}
	x := m.vocabulary.vector(m.vocabulary.features(title, body))
	shown := m.shownWords(title, body)
	for _, group := range m.groups {
		labelScores := group.labelScores(x)
		order := make([]int, len(labelScores))
		for l := range order {
			order[l] = l
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(labelScores[b].margin, labelScores[a].margin) })
		for rank, l := range order[:min(len(order), maxPerGroup)] {
			if confidence := group.calibration.confidence(labelScores[l]); rank == 0 || confidence >= minConfidence {
				suggestions = append(suggestions, Suggestion{group.labels[l], confidence, decidingWords(group.separators[l], x, shown)})
			}
		}
	}
	slices.SortStableFunc(suggestions, func(a, b Suggestion) int { return cmp.Compare(b.Confidence, a.Confidence) })
	return suggestions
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

func decidingWords(s separator, x vector, shown map[int32]string) (deciding []string) {
	pull := map[string]float32{}
	for _, c := range x {
		if words := shown[c.feature]; words != "" {
			pull[words] += s.weights[c.feature] * c.value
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
