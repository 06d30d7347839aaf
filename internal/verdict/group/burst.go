package group

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/chance"
)

const (
	// A burst is a run with far more brief failures than its job's usual, as on a slow machine. It has at least this many.
	leastInBurst = 5
	// Two bursts are one trouble if they share one in this many of each one's clusters.
	leastOverlap = 4
)

// usualCount is a mean that bursts do not raise much, as long as one run in calmEvery has none.
func usualCount(counts []int, calmEvery int) float64 {
	calm, sum := slices.Sorted(slices.Values(counts))[(len(counts)-1)/calmEvery], 0
	for _, count := range counts {
		sum += min(count, 3*calm+3)
	}
	return float64(sum) / float64(len(counts))
}

// isBurst reports whether so many brief failures in a run are beyond chance, and most of them would not be there otherwise.
func (f *finder) isBurst(run int32, count int) bool {
	return f.jobOf[run].isBeyond(count, f.jobOf[run].usual)
}

func (j *job) isBeyond(count int, usual float64) bool {
	return count >= leastInBurst && float64(count) >= 2*usual &&
		chance.LogPoissonTail(count, usual) < math.Log(maxChanceOfFlakes/float64(j.end-j.first))
}

// findBursts groups the clusters that fail only in bursts, though each burst may strike a different choice of them.
func (f *finder) findBursts() {
	var confined []*pattern
	struck, sizes := map[int32][]*pattern{}, map[int32]int{}
	for _, p := range f.patterns {
		if p.grouped || !p.swept && (p.lasting || !mostly(p.Failed, func(run int32) bool { return f.isBurst(run, f.brief[run]) })) {
			continue
		}
		confined = append(confined, p)
		for _, run := range p.Failed {
			struck[run], sizes[run] = append(struck[run], p), sizes[run]+len(p.ids)
		}
	}
	leaders := leadersOf(struck, sizes)
	members, counts := map[int32][]*pattern{}, map[int32]int{}
	for _, p := range confined {
		leader := leaders[slices.MaxFunc(p.Failed, func(a, b int32) int { return sizes[a] - sizes[b] })]
		if mostly(p.Failed, func(run int32) bool { return leaders[run] == leader }) {
			members[leader], counts[leader] = append(members[leader], p), counts[leader]+len(p.ids)
		}
	}
	for leader, patterns := range members {
		if f.isBurst(leader, counts[leader]) {
			f.add(patterns)
		}
	}
}

// leadersOf gives each run the largest one that struck much the same clusters, which may be itself.
func leadersOf(struck map[int32][]*pattern, sizes map[int32]int) map[int32]int32 {
	leaders, firstLeader := map[int32]int32{}, map[*pattern]int32{}
	for _, run := range slices.SortedFunc(maps.Keys(sizes), func(a, b int32) int { return cmp.Or(sizes[b]-sizes[a], cmp.Compare(a, b)) }) {
		overlaps, best := map[int32]int{}, run
		for _, p := range struck[run] {
			if leader, led := firstLeader[p]; led {
				if overlaps[leader] += len(p.ids); overlaps[leader] > overlaps[best] && leastOverlap*overlaps[leader] >= sizes[leader] {
					best = leader
				}
			}
		}
		leaders[run] = best
		for _, p := range struck[run] {
			if _, led := firstLeader[p]; !led && best == run {
				firstLeader[p] = run
			}
		}
	}
	return leaders
}

// mostly reports whether something holds of all runs but strays.
func mostly(runs []int32, holds func(int32) bool) bool {
	strays := 0
	for _, run := range runs {
		if !holds(run) {
			if strays++; strays > len(runs)/strayEvery {
				return false
			}
		}
	}
	return true
}
