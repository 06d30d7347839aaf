package group

import "slices"

// findSlowRuns groups what fails only in a job's slow runs. A slow machine strikes whichever tests it meets, so
// two such runs may share few clusters, and a row of them leaves some looking broken.
func (f *finder) findSlowRuns() {
	slow := f.shiftingBursts(isTimeOut)
	// Jobs that share such a cluster have one trouble.
	joined, members := map[*job]*job{}, map[*job][]*pattern{}
	root := func(j *job) *job {
		for joined[j] != nil {
			j = joined[j]
		}
		return j
	}
	for _, p := range f.patterns {
		if !p.timedOut && p.isEstablished() || !mostly(p.Failed, func(run int32) bool { return slow[run] }) {
			continue
		}
		own := root(p.jobs[0])
		for _, j := range p.jobs {
			if other := root(j); other != own {
				joined[other], members[own] = own, append(members[own], members[other]...)
				delete(members, other)
			}
		}
		members[own] = append(members[own], p)
	}
	for _, patterns := range members {
		if countOf(patterns, isTimeOut) >= leastInBurst {
			f.add(patterns)
		}
	}
}

func countOf(patterns []*pattern, is func(*pattern) bool) (count int) {
	for _, p := range patterns {
		if is(p) {
			count += len(p.ids)
		}
	}
	return count
}

// shiftingBursts marks the runs with a burst of some kind of cluster, but not those that repeat another.
// The same tests each time have a cause of their own.
func (f *finder) shiftingBursts(is func(*pattern) bool) []bool {
	counts, marked := make([]int, len(f.Jobs)), make([]bool, len(f.Jobs))
	for run, patterns := range f.failing {
		counts[run] = countOf(patterns, is)
	}
	for run := int32(0); int(run) < len(marked); {
		j := f.jobOf[run]
		// In a short history, most runs may be bursts.
		usual := usualCount(counts[j.first:j.end], 4)
		for ; run < j.end; run++ {
			marked[run] = j.isBeyond(counts[run], usual) && !f.repeats(run, counts, is)
		}
	}
	return marked
}

// repeats reports whether a run's clusters of a kind are, but for a few, those of the run in which they failed last or next.
func (f *finder) repeats(run int32, counts []int, is func(*pattern) bool) bool {
	shared := map[int32]int{}
	for _, p := range f.failing[run] {
		at, _ := slices.BinarySearch(p.Failed, run)
		for _, other := range p.Failed[max(0, at-1):min(at+2, len(p.Failed))] {
			if is(p) && other != run {
				shared[other] += len(p.ids)
			}
		}
	}
	for other, count := range shared {
		if counts[run]+counts[other]-2*count < leastInBurst {
			return true
		}
	}
	return false
}
