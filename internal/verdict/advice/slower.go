package advice

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// Fewer runs on either side of a change have no quartiles to speak of.
	minRunsASide = 8
	// Chance gives so large a rank statistic to about one split in 30,000.
	minZ = 4
	// Smaller changes are not worth a person's time, and shared runners drift by as much.
	minRatio, minGrowth = 1.5, time.Second
	// A slowdown must still hold in this many of the newest runs, which tells it from a slow spell.
	newestRuns = 5
	// MinRunsToCompare is how many durations Slowed needs.
	MinRunsToCompare = 2 * minRunsASide
)

// Slowdown is a lasting rise in a test's duration.
type Slowdown struct {
	// At is the place of the first slow run.
	At int
	// Before and After are medians.
	Before, After         time.Duration
	RunsBefore, RunsAfter int
	// Z is the Mann-Whitney statistic of the split, in standard deviations.
	Z float64
}

// Slowed takes the milliseconds of a test's passes, oldest first, and finds the split that best
// parts their ranks. Ranks make it deaf to the odd very slow run.
func Slowed(millis []int32) (Slowdown, bool) {
	n := len(millis)
	if n < MinRunsToCompare || !wasEverQuick(millis) {
		return Slowdown{}, false
	}
	var best Slowdown
	var rankSum float64
	for i, rank := range ranks(millis)[:n-minRunsASide] {
		rankSum += rank
		before, after := float64(i+1), float64(n-i-1)
		z := (before*float64(n+1)/2 - rankSum) / math.Sqrt(before*after*float64(n+1)/12)
		if i+1 >= minRunsASide && z > best.Z {
			best = Slowdown{At: i + 1, RunsBefore: i + 1, RunsAfter: n - i - 1, Z: z}
		}
	}
	if best.Z < minZ {
		return Slowdown{}, false
	}
	before, after := millis[:best.At], millis[best.At:]
	best.Before, best.After = quartile(before, 2), quartile(after, 2)
	isSlow := func(d time.Duration) bool {
		return float64(d) >= minRatio*float64(best.Before) && d-best.Before >= minGrowth
	}
	return best, isSlow(best.After) && isSlow(quartile(millis[n-newestRuns:], 2)) && quartile(after, 1) > quartile(before, 3)
}

// wasEverQuick reports whether some early stretch has a median that the newest runs are slow against.
// That is needed for a slowdown, and rules out nearly every test without sorting its runs.
func wasEverQuick(millis []int32) bool {
	newest := [newestRuns]int32(millis[len(millis)-newestRuns:])
	slices.Sort(newest[:])
	now := lasting(newest[newestRuns/2])
	limit, quick := min(now-minGrowth, time.Duration(float64(now)/minRatio)+1), 0
	for i, value := range millis[:len(millis)-minRunsASide] {
		if lasting(value) <= limit {
			quick++
		}
		if i+1 >= minRunsASide && quick > (i+1)/2 {
			return true
		}
	}
	return false
}

// ranks count from 1. Equal values share the mean of theirs.
func ranks(values []int32) []float64 {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	ranked := make([]float64, len(values))
	for start, end := 0, 0; start < len(order); start = end {
		for end < len(order) && values[order[end]] == values[order[start]] {
			end++
		}
		for _, place := range order[start:end] {
			ranked[place] = float64(start+end+1) / 2
		}
	}
	return ranked
}

func quartile(millis []int32, which int) time.Duration {
	return lasting(slices.Sorted(slices.Values(millis))[len(millis)*which/4])
}

func lasting(millis int32) time.Duration { return time.Duration(millis) * time.Millisecond }

// Sample picks the places of the runs to compare, of so many: the newest 20, and 40 spread over the
// rest, so that a job that runs every few minutes is still compared over its whole window.
func Sample(runs int) []int {
	const newest, spread = 20, 40
	older := max(0, runs-newest)
	var places []int
	for i := range min(older, spread) {
		places = append(places, i*older/min(older, spread))
	}
	for place := older; place < runs; place++ {
		places = append(places, place)
	}
	return places
}
