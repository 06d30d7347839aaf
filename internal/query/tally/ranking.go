package tally

import (
	"iter"
	"slices"

	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// worseFirst puts broken tests first, then goes by the failures that no retry cleared.
func worseFirst(a, b Standing) int {
	switch {
	case a.Level != b.Level:
		return int(a.Level) - int(b.Level)
	case a.stood != b.stood:
		return int(b.stood - a.stood)
	case a.runs != b.runs:
		return int(b.runs - a.runs)
	}
	return a.Compare(b.TestRef)
}

// ByTest groups standings into a page of tests, and counts all of them. The worst test comes first, and so does its worst history.
func ByTest(standings iter.Seq[Standing], offset, limit int) (page [][]compact.TestRef, total int) {
	var sums table[Standing]
	for s := range standings {
		if sum := sums.at(s.TestID); sum.TestID == 0 {
			*sum = s
		} else {
			sum.Level, sum.stood, sum.runs = min(sum.Level, s.Level), sum.stood+s.stood, sum.runs+s.runs
		}
	}
	worst := topN[Standing]{limit: offset + limit, compare: worseFirst}
	for _, sum := range sums.all() {
		worst.add(sum)
		total++
	}
	tests := lists.Map(worst.page(offset), func(sum Standing) int32 { return sum.TestID })
	onPage, shown := compact.NewSet(slices.Sorted(slices.Values(tests))), map[int32][]Standing{}
	for s := range standings {
		if onPage.Has(s.TestID) {
			shown[s.TestID] = append(shown[s.TestID], s)
		}
	}
	return lists.Map(tests, func(id int32) []compact.TestRef {
		slices.SortFunc(shown[id], worseFirst)
		return lists.Map(shown[id], func(s Standing) compact.TestRef { return s.TestRef })
	}), total
}

// WorstFirst yields standings in that order. It sorts only as far as they are taken.
func WorstFirst(standings []Standing) iter.Seq[Standing] {
	return func(yield func(Standing) bool) {
		for taken, limit := 0, 64; taken < len(standings); limit *= 8 {
			worst := topN[Standing]{limit: limit, compare: worseFirst}
			for _, s := range standings {
				worst.add(s)
			}
			for _, s := range worst.page(taken) {
				if taken++; !yield(s) {
					return
				}
			}
		}
	}
}

// ClusterTests lists the tests that a cluster hit in each history, by history and test. The worst is the most often hit: their states are left out.
func (s Selection) ClusterTests(clusterID int64) (hit []Standing) {
	var hits []int32
	s.eachShareOf(clusterID, func(p *Part, all *shares, one *share) {
		hits = cleared(hits, len(p.tests))
		for _, place := range all.placesOf(one) {
			hits[p.selected[place].Slot]++
		}
		for slot, count := range hits {
			if count > 0 {
				hit = append(hit, Standing{TestRef: compact.TestRef{HistoryID: p.ID, TestID: p.tests[slot]}, stood: count})
			}
		}
	})
	return hit
}
