// Package chance has the distributions by which coincidences are judged.
package chance

import "math"

func logFactorial(n int) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value
}

// LogChoose is the logarithm of the number of ways to choose k of n, for k from 0 to n.
func LogChoose(n, k int) float64 {
	if k == 0 || k == n {
		return 0
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

// LogPoissonTail bounds from above the logarithm of the chance of k or more events, where fewer are expected.
func LogPoissonTail(k int, expected float64) float64 {
	// Each later term is smaller than the one before by this ratio at least.
	ratio := expected / float64(k+1)
	return float64(k)*math.Log(expected) - expected - logFactorial(k) - math.Log1p(-ratio)
}

// Hypergeometric gives the chance of each number of marked items among some that are drawn from all.
func Hypergeometric(all, marked, drawn int) []float64 {
	chances := make([]float64, min(marked, drawn)+1)
	for k := max(0, marked+drawn-all); k < len(chances); k++ {
		chances[k] = math.Exp(LogChoose(marked, k) + LogChoose(all-marked, drawn-k) - LogChoose(all, drawn))
	}
	return chances
}

// SumTail is the chance that independent counts add up to k or more. Each is given as the chances of 0, 1, 2 and so on.
func SumTail(k int, counts ...[]float64) float64 {
	// The last place takes all sums from k on.
	sums, next := make([]float64, k+1), make([]float64, k+1)
	sums[0] = 1
	for _, count := range counts {
		clear(next)
		for sum, before := range sums {
			for more := 0; more < len(count) && before > 0; more++ {
				next[min(k, sum+more)] += before * count[more]
			}
		}
		sums, next = next, sums
	}
	return sums[k]
}
