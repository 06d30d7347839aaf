package suggest

import "math"

// Accuracy is how a label fared on the newest issues, while they were left out of training.
type Accuracy struct {
	Name  string
	Group Group
	// Examples are the repository's issues with the label, and Pooled those of other repositories.
	Examples, Pooled int
	// Of Tested issues with a label of its group, Had had this one. It was suggested first for
	// Suggested of them, or with a positive margin, and rightly for Right.
	Tested, Had, Suggested, Right int
}

// Precision is the share of its suggestions that were right. Like Recall and F1, it is NaN with nothing to count.
func (a Accuracy) Precision() float64 { return float64(a.Right) / float64(a.Suggested) }

// Recall is the share of the issues with the label for which it was suggested.
func (a Accuracy) Recall() float64 { return float64(a.Right) / float64(a.Had) }

// F1 is the harmonic mean of Precision and Recall.
func (a Accuracy) F1() float64 { return 2 * float64(a.Right) / float64(a.Had+a.Suggested) }

// Accuracies lists the labels that the model suggests, by group and then by use.
func (m *Model) Accuracies() (labels []Accuracy) {
	for _, group := range m.groups {
		labels = append(labels, group.labels...)
	}
	return labels
}

// labelScore is a label's margin, and its lead over the best other label of its group.
type labelScore struct{ margin, lead float64 }

func (g *labelGroup) labelScores(x vector) []labelScore {
	labelScores := make([]labelScore, len(g.labels))
	best, second := math.Inf(-1), math.Inf(-1)
	for l, s := range g.separators {
		margin := s.margin(x)
		labelScores[l].margin, best, second = margin, max(best, margin), max(second, min(best, margin))
	}
	for l, s := range labelScores {
		if labelScores[l].lead = s.margin - best; s.margin == best {
			labelScores[l].lead = s.margin - second
		}
	}
	return labelScores
}

// measure fills in the groups' accuracies and calibrations from examples that m has not seen.
func (m *Model) measure(unseen []Example) {
	outcomes := make([][]outcome, len(m.groups))
	for _, example := range unseen {
		x := m.vocabulary.vector(m.vocabulary.features(example.Title, example.Body))
		for g := range m.groups {
			group := &m.groups[g]
			if !group.judged(example) {
				continue
			}
			for l, s := range group.labelScores(x) {
				label := &group.labels[l]
				had, suggested := example.has(label.Name), s.lead > 0 || s.margin > 0
				label.Tested++
				label.Had += count(had)
				label.Suggested += count(suggested)
				label.Right += count(had && suggested)
				outcomes[g] = append(outcomes[g], outcome{s, had})
			}
		}
	}
	for g := range m.groups {
		m.groups[g].calibration = calibrate(outcomes[g])
	}
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

type outcome struct {
	labelScore
	had bool
}

// calibration is a logistic curve over a labelScore's margin, its lead, and 1.
type calibration [3]float64

func (c calibration) confidence(s labelScore) float64 {
	return 1 / (1 + math.Exp(-(c[0]*s.margin + c[1]*s.lead + c[2])))
}

// calibrate fits the curve one coefficient at a time. With few outcomes it stays near a cautious default.
func calibrate(outcomes []outcome) calibration {
	const pull, sweeps, minSlope = 2, 40, 0.05
	usual := calibration{1.5, 1, 0}
	c := usual
	for step := range sweeps * len(c) {
		k := step % len(c)
		slope, curvature := pull*(c[k]-usual[k]), float64(pull)
		for _, o := range outcomes {
			p, value := c.confidence(o.labelScore), [...]float64{o.margin, o.lead, 1}[k]
			slope += (p - float64(count(o.had))) * value
			curvature += p * (1 - p) * value * value
		}
		if c[k] -= min(max(slope/curvature, -0.5), 0.5); k < 2 {
			c[k] = max(c[k], minSlope) // A higher margin never means less confidence.
		}
	}
	return c
}
