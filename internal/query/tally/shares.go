package tally

import (
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// share is a cluster's failures in one part. There are some twenty times fewer of these than of failures.
type share struct {
	cluster, failures, counted, runs int32
	firstRun, lastRun                int32
	// testsEnd is where its tests end, and the next share's begin.
	testsEnd int32
	// level is the worst of the states that they are part of the reason for.
	level          compact.Level
	infrastructure bool
}

type shares struct {
	all   []share
	tests []int32
}

// Prepare has each part remember what counting its clusters needs.
func (s Selection) Prepare() { s.eachShare(func(*Part, *share, []int32) {}) }

// eachShare visits the selected failures that are not folded, by part and cluster.
func (s Selection) eachShare(visit func(p *Part, share *share, tests []int32)) {
	var places []int32
	for i := range s.Parts {
		p := &s.Parts[i]
		if len(p.selected) == 0 {
			continue
		}
		own := remembered(p, func() shares {
			if places == nil {
				places = make([]int32, len(s.Clusters))
			}
			return p.shares(s.To, places)
		})
		var from int32
		for j := range own.all {
			visit(p, &own.all[j], own.tests[from:own.all[j].testsEnd])
			from = own.all[j].testsEnd
		}
	}
}

// shares borrows places, which has a zero for each of the view's clusters. States change only at runs, so any end
// that selects the same runs gives the same shares.
func (p *Part) shares(to compact.Time, places []int32) shares {
	var all []share
	// A share's place and a test share one integer. noted is, for each slot, the place that it was last noted in.
	var struck []uint64
	states, noted := p.statesBySlot(to), make([]int32, len(p.tests))
	for i := range p.selected {
		f := &p.selected[i]
		state := states[f.Slot]
		isReason := state != nil && f.Finding.Counts() && p.Runs[f.Run].Started >= state.Onset
		if f.Folded() {
			continue
		}
		if places[f.Cluster] == 0 {
			all = append(all, share{cluster: f.Cluster, firstRun: f.Run, lastRun: -1, level: compact.Passing, infrastructure: true})
			places[f.Cluster] = int32(len(all))
		}
		place := places[f.Cluster]
		s := &all[place-1]
		if s.add(f); isReason {
			s.level = min(s.level, state.Level)
		}
		if noted[f.Slot] != place {
			noted[f.Slot], struck = place, append(struck, uint64(place-1)<<32|uint64(f.Test))
		}
	}
	slices.Sort(struck)
	struck = slices.Compact(struck)
	tests := make([]int32, len(struck))
	for i, both := range struck {
		s := &all[both>>32]
		tests[i], s.testsEnd, places[s.cluster] = int32(both), int32(i+1), 0
	}
	return shares{slices.Clone(all), tests}
}

func (s *share) add(f *compact.Failure) {
	if s.failures++; f.Finding.Counts() {
		s.counted++
	}
	if s.infrastructure = s.infrastructure && f.Infrastructure; s.lastRun != f.Run {
		s.lastRun, s.runs = f.Run, s.runs+1
	}
}
