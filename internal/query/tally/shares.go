package tally

import (
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// share is a cluster's failures in one part. There are some twenty times fewer of these than of failures.
type share struct {
	cluster, failures, counted, runs int32
	firstRun, lastRun                int32
	// These are ranges of the lists in shares.
	placesEnd, testsFrom, testsEnd int32
	reach                          reach
	// level is the worst of the states that they are part of the reason for.
	level          compact.Level
	infrastructure bool
}

// shares are a part's selected failures that are not folded, by cluster.
type shares struct {
	all []share
	// places index the selected failures.
	places, tests []int32
}

// placesOf lists a share's failures, oldest first.
func (s *shares) placesOf(one *share) []int32 {
	return s.places[one.placesEnd-one.failures : one.placesEnd]
}

// testsOf is sorted.
func (s *shares) testsOf(one *share) []int32 { return s.tests[one.testsFrom:one.testsEnd] }

// eachShare visits the selected failures that are not folded, by part and cluster.
func (s Selection) eachShare(visit func(p *Part, all *shares, one *share)) {
	for i := range s.Parts {
		p := &s.Parts[i]
		own := p.shares(s.To)
		for j := range own.all {
			visit(p, own, &own.all[j])
		}
	}
}

// eachShareOf is eachShare for one cluster.
func (s Selection) eachShareOf(clusterID int64, visit func(p *Part, all *shares, one *share)) {
	cluster, known := s.places[clusterID]
	for i := 0; i < len(s.Parts) && known; i++ {
		p := &s.Parts[i]
		own := p.shares(s.To)
		if at := slices.IndexFunc(own.all, func(one share) bool { return one.cluster == cluster }); at >= 0 {
			visit(p, own, &own.all[at])
		}
	}
}

var noShares = &shares{}

// shares are the same for any end that selects the same runs.
func (p *Part) shares(to compact.Time) *shares {
	if len(p.selected) == 0 {
		return noShares
	}
	return remembered(p, func() *shares { return p.countShares(to) })
}

func (p *Part) countShares(to compact.Time) *shares {
	var all []share
	// numbers are one more than the places in all, by cluster.
	numbers, ofFailure := map[int32]int32{}, make([]int32, len(p.selected))
	for i := range p.selected {
		f := &p.selected[i]
		if f.Folded() {
			continue
		}
		if ofFailure[i] = numbers[f.Cluster]; ofFailure[i] == 0 {
			all = append(all, share{cluster: f.Cluster, firstRun: f.Run, lastRun: -1, level: compact.Passing, infrastructure: true})
			numbers[f.Cluster], ofFailure[i] = int32(len(all)), int32(len(all))
		}
		all[ofFailure[i]-1].add(p, f, to)
	}
	s, total := &shares{all: slices.Clone(all)}, int32(0)
	for i := range s.all {
		s.all[i].placesEnd, total = total, total+s.all[i].failures
	}
	s.places = make([]int32, total)
	for i, number := range ofFailure {
		if number != 0 {
			one := &s.all[number-1]
			s.places[one.placesEnd], one.placesEnd = int32(i), one.placesEnd+1
		}
	}
	for i := range s.all {
		one, from := &s.all[i], len(s.tests)
		for _, place := range s.placesOf(one) {
			if test := p.selected[place].Test; len(s.tests) == from || s.tests[len(s.tests)-1] != test {
				s.tests = append(s.tests, test)
			}
		}
		slices.Sort(s.tests[from:])
		s.tests = s.tests[:from+len(slices.Compact(s.tests[from:]))]
		one.testsFrom, one.testsEnd = int32(from), int32(len(s.tests))
	}
	return s
}

func (s *share) add(p *Part, f *compact.Failure, to compact.Time) {
	if s.failures++; f.Finding.Counts() {
		s.counted++
		if state := p.stateOfSlot(f.Slot, to); p.Runs[f.Run].Started >= state.Onset {
			s.level = min(s.level, state.Level)
		}
	}
	if s.infrastructure = s.infrastructure && f.Infrastructure; s.lastRun != f.Run {
		s.lastRun, s.runs = f.Run, s.runs+1
	}
	s.reach = s.reach.with(p.reachOf(f))
}
