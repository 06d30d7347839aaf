package group

import (
	"cmp"
	"math"
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/chance"
)

const (
	// These are how many such groups chance may be expected to make in a job. Breakages that begin together
	// are mostly one commit's work, while brief failures meet all the time, so those need more.
	maxChanceOfBreakages, maxChanceOfFlakes = 0.05, 0.001
	// This is how many unrelated clusters may be expected to follow a group that is already known.
	maxChanceOfFollowers = 0.01
	// A run can have thousands of patterns. A seed is compared with this many, the nearest in size.
	maxCandidates = 64
	// Clusters whose tests run in different jobs must still share one in this many of each one's runs.
	leastShared = 4
)

// match is a pattern that fails with a seed.
type match struct {
	*pattern
	comparison
	logChance float64
}

// findMatches takes each pattern as a seed, and groups it with those that fail in the same runs. Every member
// must match the seed itself, so unlike clusters are never chained.
func (f *finder) findMatches(isSeed func(*pattern) bool) {
	seeds := slices.DeleteFunc(slices.Clone(f.patterns), func(p *pattern) bool { return p.grouped || !isSeed(p) })
	slices.SortStableFunc(seeds, func(a, b *pattern) int { return cmp.Or(len(b.ids)-len(a.ids), len(b.Failed)-len(a.Failed)) })
	shared := make([]int, len(f.Clusters))
	for _, seed := range seeds {
		if seed.grouped {
			continue
		}
		var matches []match
		candidates := slices.DeleteFunc(f.candidates(seed, shared), func(p *pattern) bool { return p.swept && !isSeed(p) })
		for _, other := range candidates {
			if c, agrees := f.compare(seed, other); agrees {
				matches = append(matches, match{pattern: other, comparison: c})
			}
		}
		if members := f.beyondChance(seed, matches); members != nil {
			f.add(append(members, f.followers(members, candidates)...))
		}
	}
}

// followers picks the flakes with a generic text that fail only when a group of flakes does, though not each time.
func (f *finder) followers(members, candidates []*pattern) []*pattern {
	if slices.ContainsFunc(members, func(p *pattern) bool { return len(p.Failed) >= lastingSpell*p.spells }) {
		return nil
	}
	size := countOf(members, func(*pattern) bool { return true })
	struck := func(run int32) bool {
		return slices.ContainsFunc(members, func(p *pattern) bool { return p.failedIn(run) })
	}
	return slices.DeleteFunc(candidates, func(p *pattern) bool {
		if !p.generic || slices.Contains(members, p) || slices.ContainsFunc(p.Failed, func(run int32) bool { return !struck(run) }) {
			return true
		}
		// One bad commit can fail every job, so only one job counts.
		least := 0.0
		for _, j := range p.jobs {
			var ran, bad, own int
			for run := j.first; run < j.end; run++ {
				if p.failedIn(run) && (run == j.first || !p.failedIn(run-1)) {
					own++
				}
				if struck(run) {
					ran, bad = ran+1, bad+1
				} else if f.Ran(p.place, run) {
					ran++
				}
			}
			least = min(least, chance.LogChoose(bad, own)-chance.LogChoose(ran, own))
		}
		return least+math.Log(float64(max(1, peersOf(p)-size))) > math.Log(maxChanceOfFollowers)
	})
}

// candidates lists the patterns that share many runs with a seed, and the seed if it has several clusters.
// It borrows shared, which has a zero for each cluster.
func (f *finder) candidates(seed *pattern, shared []int) (found []*pattern) {
	for _, run := range seed.Failed {
		others := f.failing[run]
		if len(others) > maxCandidates {
			at, _ := slices.BinarySearchFunc(others, seed, bySize)
			others = others[min(max(0, at-maxCandidates/2), len(others)-maxCandidates):][:maxCandidates]
		}
		for _, other := range others {
			if shared[other.place]++; shared[other.place] == 1 {
				found = append(found, other)
			}
		}
	}
	return slices.DeleteFunc(found, func(other *pattern) bool {
		count := shared[other.place]
		shared[other.place] = 0
		return other.grouped || other == seed && len(seed.ids) == 1 || leastShared*count < max(len(seed.Failed), len(other.Failed))
	})
}

// beyondChance returns the seed with the matches that make it least likely, or nil if chance explains them.
// That chance is the product of theirs, times the ways to choose so many from the seed's peers.
func (f *finder) beyondChance(seed *pattern, matches []match) []*pattern {
	size := len(seed.ids)
	for _, m := range matches {
		if m.pattern != seed {
			size += len(m.ids)
		}
	}
	for i := range matches {
		matches[i].logChance = matches[i].weigh(func(run int32) bool { return f.isBurst(run, f.brief[run]-size) })
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.logChance, b.logChance) })
	peers, count, product, lasting := max(peersOf(seed), size), 1, 0.0, true
	least, taken := math.Inf(1), 0
	for i, m := range matches {
		more := len(m.ids)
		if m.pattern == seed {
			more--
		}
		if m.logChance == 0 {
			break
		}
		count, product, lasting = count+more, product+float64(more)*m.logChance, lasting && m.isBreakage()
		limit := maxChanceOfFlakes
		if lasting {
			limit = maxChanceOfBreakages
		}
		if excess := chance.LogChoose(peers, count) + product - math.Log(limit); excess < least {
			least, taken = excess, i+1
		}
	}
	if least > 0 {
		return nil
	}
	members := []*pattern{seed}
	for _, m := range matches[:taken] {
		if m.pattern != seed {
			members = append(members, m.pattern)
		}
	}
	return members
}
