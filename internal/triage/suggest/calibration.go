package suggest

import "math"

// labelScore is a label's margin, and its lead over the best other label of its group.
type labelScore struct{ margin, lead float64 }

type outcome struct {
	labelScore
	had bool
}

// inputs has the margin and the lead on each side of zero apart, since a high score says less than a straight line would have it.
func (s labelScore) inputs() curve {
	return curve{min(s.margin, 0), max(s.margin, 0), min(s.lead, 0), max(s.lead, 0), 1}
}

// curve is a logistic curve over a labelScore's inputs.
type curve [5]float64

func (c curve) at(s labelScore) float64 {
	sum := 0.0
	for k, value := range s.inputs() {
		sum += c[k] * value
	}
	return 1 / (1 + math.Exp(-sum))
}

// fitCurve fits one coefficient at a time. With few outcomes it stays near a cautious default.
func fitCurve(outcomes []outcome) curve {
	const pull, sweeps, minSlope = 2, 60, 0.05
	usual := curve{2, 1, 1, 0.5, 0}
	c := usual
	for step := range sweeps * len(c) {
		k := step % len(c)
		slope, curvature := pull*(c[k]-usual[k]), float64(pull)
		for _, o := range outcomes {
			if value := o.inputs()[k]; value != 0 {
				p := c.at(o.labelScore)
				slope += (p - float64(count(o.had))) * value
				curvature += p * (1 - p) * value * value
			}
		}
		if c[k] -= min(max(slope/curvature, -0.5), 0.5); k < len(c)-1 {
			c[k] = max(c[k], minSlope) // A higher margin never means less confidence.
		}
	}
	return c
}

// calibration turns a labelScore into the chance that an issue gets the label.
type calibration struct {
	curve   curve
	ceiling float64
}

func (c calibration) confidence(s labelScore) float64 { return min(c.curve.at(s), c.ceiling) }

// calibrate lets no confidence exceed what the surest outcomes bore out. The curve is shaped by the many
// unsure ones, and alone would promise near certainty even where a label is often forgotten.
func calibrate(outcomes []outcome) calibration {
	const lowestCeiling = 0.8
	fitted := fitCurve(outcomes)
	right, sure := 1, 2 // Laplace's rule of succession
	for _, o := range outcomes {
		if fitted.at(o.labelScore) >= sureLabel {
			right, sure = right+count(o.had), sure+1
		}
	}
	return calibration{fitted, max(lowestCeiling, float64(right)/float64(sure))}
}
