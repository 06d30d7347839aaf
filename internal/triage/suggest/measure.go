package suggest

// Accuracy is how a label fared on the newest issues, with labels or without, while they were left out of training.
type Accuracy struct {
	Name  string
	Group Group
	// Examples are the repository's issues with the label, and Pooled those of other repositories.
	Examples, Pooled int
	// Of Tested issues, Had had the label. It was a sure suggestion for Suggested of them, and rightly for Right.
	Tested, Had, Suggested, Right int
	// It was WorthShowing for Shown of them, and rightly for ShownRight.
	Shown, ShownRight int
}

// Precision is the share of its sure suggestions that were right. Like Recall and F1, it is NaN with nothing to count.
func (a Accuracy) Precision() float64 { return float64(a.Right) / float64(a.Suggested) }

// Recall is the share of the issues with the label for which it was a sure suggestion.
func (a Accuracy) Recall() float64 { return float64(a.Right) / float64(a.Had) }

// F1 is the harmonic mean of Precision and Recall.
func (a Accuracy) F1() float64 { return 2 * float64(a.Right) / float64(a.Had+a.Suggested) }

// Accuracies lists the labels that the model suggests, by group and then by use.
func (m *Model) Accuracies() (labels []Accuracy) {
	for _, group := range m.groups {
		for _, l := range group.labels {
			labels = append(labels, l.Accuracy)
		}
	}
	return labels
}

// measure fills in the group's calibration and accuracies from examples that it has not seen.
func (g *labelGroup) measure(unseen []Example, vectors []vector) {
	ranked := make([][]candidate, len(unseen))
	var outcomes []outcome
	for i, example := range unseen {
		ranked[i] = g.rank(vectors[i])
		for _, c := range ranked[i] {
			if label := &g.labels[c.label]; label.learnt {
				outcomes = append(outcomes, outcome{c.labelScore, example.has(label.Name)})
			}
		}
	}
	g.calibration = calibrate(outcomes)
	for i, example := range unseen {
		for l := range g.labels {
			g.labels[l].Tested++
			g.labels[l].Had += count(example.has(g.labels[l].Name))
		}
		for rank, confidence := range g.confidences(ranked[i]) {
			label := &g.labels[ranked[i][rank].label]
			had, sure, shown := example.has(label.Name), confidence >= sureLabel, confidence >= WorthShowing
			label.Suggested, label.Right = label.Suggested+count(sure), label.Right+count(sure && had)
			label.Shown, label.ShownRight = label.Shown+count(shown), label.ShownRight+count(shown && had)
		}
	}
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
