package suggest

import (
	"math"
	"math/rand/v2"
)

const (
	// cost is the SVM's C, and rounds are its passes over the examples.
	cost, rounds = 1, 6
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
}

// separator tells the issues that have a label from the others: its margin is positive for them.
type separator struct {
	weights []float32
	offset  float32
}

func (s separator) margin(x vector) float64 {
	sum := s.offset
	for _, c := range x {
		sum += s.weights[c.feature] * c.value
	}
	return float64(sum)
}

// separate fits a linear SVM with squared hinge loss, by coordinate descent on its dual. Each feature
// is first scaled by how unevenly the two sides have it, which matters most with few examples.
func separate(samples []sample, features, repos int) separator {
	gains := featureGains(samples, features)
	// The weights are kept multiplied by their gains, so that a margin needs nothing else.
	common, own, offsets := make([]float32, features), make([][]float32, repos), make([]float32, repos)
	for repo := range own {
		own[repo] = make([]float32, features)
	}
	const ridge = 0.5 / cost
	curvatures, duals := make([]float32, len(samples)), make([]float32, len(samples))
	for i, s := range samples {
		curvatures[i] = ridge + bias*bias
		for _, c := range s.x {
			curvatures[i] += gains[c.feature] * c.value * c.value
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range rounds {
		for _, i := range random.Perm(len(samples)) {
			s, side := samples[i], float32(-1)
			if s.positive {
				side = 1
			}
			apart, margin := own[s.repo], offsets[s.repo]
			for _, c := range s.x {
				margin += (common[c.feature] + apart[c.feature]) * c.value
			}
			dual := max(0, duals[i]-(side*margin-1+ridge*duals[i])/curvatures[i])
			if step := side * (dual - duals[i]); step != 0 {
				duals[i] = dual
				offsets[s.repo] += step * bias * bias
				for _, c := range s.x {
					change := step * gains[c.feature] * c.value
					common[c.feature] += change * (1 - ownShare)
					apart[c.feature] += change * ownShare
				}
			}
		}
	}
	for f, weight := range own[0] {
		common[f] += weight
	}
	return separator{common, offsets[0]}
}

// featureGains are the squares of the features' scales, from their smoothed log-count ratios.
func featureGains(samples []sample, features int) []float32 {
	const smoothing, floor, slope = 3, 0.3, 0.9
	counts, sizes := make([][2]float32, features), [2]float32{}
	for _, s := range samples {
		side := 0
		if s.positive {
			side = 1
		}
		sizes[side]++
		for _, c := range s.x {
			counts[c.feature][side]++
		}
	}
	gains, prior := make([]float32, features), smoothing/(sizes[0]+sizes[1])
	for f, count := range counts {
		ratio := (count[1]/max(sizes[1], 1) + prior) / (count[0]/max(sizes[0], 1) + prior)
		scale := float32(floor + slope*math.Abs(math.Log(float64(ratio))))
		gains[f] = scale * scale
	}
	return gains
}
