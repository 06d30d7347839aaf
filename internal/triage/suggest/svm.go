package suggest

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// rounds are the passes over the samples. One that lies this far beyond the margin is not looked at again.
	rounds, slack = 6, 0.2
	// The features of a label's own name are learnt nameGain times faster, and start at nameWeight times their rarity.
	nameGain, nameWeight = 5, 0.5
	// Smaller weights are dropped, which saves most of a model's memory.
	leastWeight = 0.03
	// ownShare is how much of each weight is learnt apart for each repository, beside a part that all have in common.
	ownShare = 0.33
	// bias is the value of the feature that every example has.
	bias = 0.3
)

// sample is an example for one label. Repository 0 is the one that the model is for.
type sample struct {
	x        vector
	repo     int
	positive bool
	// cost is the SVM's C: what it costs to get this one wrong.
	cost float32

	// These are the solver's.
	dual, curvature float32
}

// separator tells the issues that have a label from the others: its margin is positive for them.
type separator struct {
	weights []component
	offset  float32
}

// never is the separator of a label that is not in use.
var never = separator{offset: -3}

// solver fits one label's separator after another, in the same memory.
type solver struct {
	examples float32
	// uses counts the examples that have each feature.
	uses []float32
	// absentGains are the gains of features that no positive sample has.
	absentGains []float32
	// The weights are kept multiplied by their gains, so that a margin needs nothing else.
	gains, common []float32
	own           [][]float32
}

func newSolver(vectors []vector, features, repos int) *solver {
	s := &solver{examples: float32(len(vectors)), uses: make([]float32, features), absentGains: make([]float32, features),
		gains: make([]float32, features), common: make([]float32, features)}
	for range repos {
		s.own = append(s.own, make([]float32, features))
	}
	for _, x := range vectors {
		for _, c := range x {
			s.uses[c.feature]++
		}
	}
	for f, uses := range s.uses {
		s.absentGains[f] = s.gain(0, uses/s.examples)
	}
	return s
}

// gain is the square of a feature's scale, from the smoothed ratio of its shares among the two sides.
func (s *solver) gain(amongPositive, amongNegative float32) float32 {
	const smoothing, floor, slope = 2, 0.3, 0.9
	prior := smoothing / s.examples
	scale := float32(floor + slope*math.Abs(math.Log(float64((amongPositive+prior)/(amongNegative+prior)))))
	return scale * scale
}

// setGains favours the features that the two sides have unevenly, and those of the label's own name. Both matter most with few examples.
func (s *solver) setGains(samples []sample, name []int32) {
	clear(s.gains)
	var positives float32
	for _, one := range samples {
		if one.positive {
			positives++
			for _, c := range one.x {
				s.gains[c.feature]++
			}
		}
	}
	for f, uses := range s.gains {
		if s.gains[f] = s.absentGains[f]; uses > 0 {
			s.gains[f] = s.gain(uses/positives, (s.uses[f]-uses)/max(s.examples-positives, 1))
		}
	}
	for _, f := range name {
		s.gains[f] *= nameGain
	}
}

// separate fits a linear SVM with squared hinge loss, by coordinate descent on its dual. It overwrites samples.
func (s *solver) separate(samples []sample, name []int32) separator {
	s.setGains(samples, name)
	clear(s.common)
	for _, f := range name {
		s.common[f] = nameWeight * float32(math.Log(float64(s.examples/(s.uses[f]+1))))
	}
	for _, weights := range s.own {
		clear(weights)
	}
	// An issue lacks the label until something speaks for it.
	offsets, random := slices.Repeat([]float32{-1}, len(s.own)), rand.New(rand.NewPCG(1, 1))
	for range rounds {
		random.Shuffle(len(samples), func(a, b int) { samples[a], samples[b] = samples[b], samples[a] })
		hard := samples[:0]
		for _, one := range samples {
			if s.step(&one, &offsets[one.repo]) {
				hard = append(hard, one)
			}
		}
		samples = hard
	}
	var weights []component
	for f, weight := range s.own[0] {
		if weight += s.common[f]; max(weight, -weight) >= leastWeight {
			weights = append(weights, component{int32(f), weight})
		}
	}
	return separator{weights, offsets[0]}
}

// step learns from one sample, and reports whether it is still near enough to the margin to be worth another look.
func (s *solver) step(one *sample, offset *float32) (hard bool) {
	side, ridge := float32(-1), 0.5/one.cost
	if one.positive {
		side = 1
	}
	common, own, margin := s.common, s.own[one.repo], *offset
	for _, c := range one.x {
		margin += (common[c.feature] + own[c.feature]) * c.value
	}
	if one.dual == 0 && side*margin >= 1 {
		return one.positive || side*margin < 1+slack
	}
	if one.curvature == 0 {
		one.curvature = ridge + bias*bias
		for _, c := range one.x {
			one.curvature += s.gains[c.feature] * c.value * c.value
		}
	}
	dual := max(0, one.dual-(side*margin-1+ridge*one.dual)/one.curvature)
	step := side * (dual - one.dual)
	one.dual, *offset = dual, *offset+step*bias*bias
	for _, c := range one.x {
		change := step * s.gains[c.feature] * c.value
		common[c.feature] += change * (1 - ownShare)
		own[c.feature] += change * ownShare
	}
	return true
}
