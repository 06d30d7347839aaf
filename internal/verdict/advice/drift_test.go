package advice

import (
	"math"
	"math/rand/v2"
	"testing"
)

// slowedOf counts the alarms among series of 60 durations near 10 s, with log-normal noise, in which
// one run in twenty takes five times as long.
func slowedOf(series int, sigma float64, factor func(run int) float64) (alarms int) {
	random := rand.New(rand.NewPCG(1, 2))
	millis := make([]int32, 60)
	for range series {
		for run := range millis {
			millis[run] = int32(10_000 * factor(run) * math.Exp(sigma*random.NormFloat64()))
			if random.IntN(20) == 0 {
				millis[run] *= 5
			}
		}
		if _, slower := Slowed(millis); slower {
			alarms++
		}
	}
	return alarms
}

func TestSlowedFindsLastingChangesAndFewOthers(t *testing.T) {
	between := func(from, to int, factor float64) func(int) float64 {
		return func(run int) float64 {
			if run >= from && run < to {
				return factor
			}
			return 1
		}
	}
	for _, c := range []struct {
		name                string
		sigma               float64
		factor              func(int) float64
		series, least, most int
	}{
		{"steady", 0.2, between(0, 0, 1), 10_000, 0, 2},
		{"steady and very noisy", 0.8, between(0, 0, 1), 10_000, 0, 5},
		{"a slow spell that has passed", 0.2, between(30, 52, 3), 1000, 0, 5},
		{"faster", 0.2, between(30, 60, 0.3), 1000, 0, 0},
		{"twice as slow for 20 runs", 0.2, between(40, 60, 2), 1000, 950, 1000},
		{"three times as slow for 20 noisy runs", 0.5, between(40, 60, 3), 1000, 850, 1000},
	} {
		alarms := slowedOf(c.series, c.sigma, c.factor)
		if t.Logf("%s: %d of %d", c.name, alarms, c.series); alarms < c.least || alarms > c.most {
			t.Errorf("%s: want from %d to %d", c.name, c.least, c.most)
		}
	}
}
