package factor

import (
	"cmp"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/chance"
)

const (
	// A run is compared only with its neighbours in time, in blocks of this many. So a bad week says nothing of the runner that served in it.
	blockSize = 12
	// Of a kind's values only the most frequent are worked out, and the strongest shown.
	maxTried, maxShown = 30, 3
)

// trial is a run, or a part of one, that has some trait or lacks it. Only those of one stratum are compared.
type trial struct {
	stratum     int64
	has, failed bool
}

// weigh takes trials, oldest first. It returns the chance that so many failures would have the trait if that had no bearing on them.
// This is Fisher's exact test over blocks.
func weigh(trials []trial) (counts Counts, luck float64) {
	for _, own := range strataOf(trials) {
		if c := countsOf(own); c.Runs > 0 && c.OtherRuns > 0 && c.Failed+c.OtherFailed > 0 {
			counts = counts.plus(c)
		}
	}
	if !counts.matters() {
		return counts, 1
	}
	var blocks [][]float64
	seen := 0
	// A streak can run through several jobs at once, or through one among others.
	for _, own := range strataOf(withoutStreaks(trials)) {
		for block := range slices.Chunk(withoutStreaks(own), blockSize) {
			if c := countsOf(block); c.Runs > 0 && c.Failed+c.OtherFailed > 0 {
				seen, blocks = seen+c.Failed, append(blocks, chance.Hypergeometric(len(block), c.Runs, c.Failed+c.OtherFailed))
			}
		}
	}
	return counts, chance.SumTail(seen, blocks...)
}

func strataOf(trials []trial) [][]trial {
	strata := map[int64][]trial{}
	for _, t := range trials {
		strata[t.stratum] = append(strata[t.stratum], t)
	}
	return lists.Map(slices.Sorted(maps.Keys(strata)), func(stratum int64) []trial { return strata[stratum] })
}

// withoutStreaks keeps only the middle one of trials in a row that have the trait, as one breakage may span them all.
func withoutStreaks(trials []trial) (kept []trial) {
	for from, to := 0, 0; from < len(trials); from = to {
		for to++; to < len(trials) && trials[from].has && trials[to].has; {
			to++
		}
		kept = append(kept, trials[(from+to)/2])
	}
	return kept
}

func countsOf(trials []trial) (c Counts) {
	for _, t := range trials {
		c.add(t.has, t.failed)
	}
	return c
}

// tried is a value that was weighed.
type tried[V any] struct {
	value V
	Counts
	luck float64
}

// strongest weighs the values of a kind, and returns those that chance does not explain. Failures has every value
// that could have been a finding, with the number of failures that have it.
func strongest[V cmp.Ordered](failures map[V]int, allowance float64, trialsOf func(V) []trial) (found []tried[V]) {
	values := slices.SortedFunc(maps.Keys(failures), func(a, b V) int { return cmp.Or(failures[b]-failures[a], cmp.Compare(a, b)) })
	for _, value := range values[:min(len(values), maxTried)] {
		if failures[value] < LeastFailures {
			break
		}
		if counts, luck := weigh(trialsOf(value)); luck*float64(len(values)) < allowance {
			found = append(found, tried[V]{value, counts, luck})
		}
	}
	slices.SortStableFunc(found, func(a, b tried[V]) int { return cmp.Compare(a.luck, b.luck) })
	return found[:min(len(found), maxShown)]
}
