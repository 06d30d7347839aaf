package tally

import (
	"cmp"
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// worseFirst puts broken tests first, then goes by the failures that no retry cleared.
func worseFirst(a, b Standing) int {
	if order := cmp.Or(int(a.Level)-int(b.Level), int(b.stood-a.stood), int(b.runs-a.runs)); order != 0 {
		return order
	}
	return a.Compare(b.TestRef)
}

// ByTest groups standings into a page of tests, and counts all of them. The worst test comes first, and so does its worst history.
func ByTest(standings []Standing, offset, limit int) (page [][]compact.TestRef, total int) {
	var sums []Standing
	places := map[int32]int{}
	for _, s := range standings {
		at, known := places[s.TestID]
		if !known {
			at, places[s.TestID], sums = len(sums), len(sums), append(sums, Standing{TestRef: s.TestRef, Level: s.Level})
		}
		sum := &sums[at]
		sum.Level, sum.stood, sum.runs = min(sum.Level, s.Level), sum.stood+s.stood, sum.runs+s.runs
	}
	worst := topN[Standing]{limit: offset + limit, compare: worseFirst}
	for _, sum := range sums {
		worst.add(sum)
	}
	clear(places)
	for at, sum := range worst.page(offset) {
		places[sum.TestID] = at
	}
	shown := slices.DeleteFunc(slices.Clone(standings), func(s Standing) bool {
		_, onPage := places[s.TestID]
		return !onPage
	})
	slices.SortFunc(shown, worseFirst)
	page = make([][]compact.TestRef, len(places))
	for _, s := range shown {
		page[places[s.TestID]] = append(page[places[s.TestID]], s.TestRef)
	}
	return page, len(sums)
}

// ClusterTests lists the tests that a cluster hit in each history, the most often hit first. Their states play no part in the order, and are left out.
func (s Selection) ClusterTests(clusterID int64) (hit []Standing) {
	var hits []int32
	for _, p := range s.OfCluster(clusterID).Parts {
		hits = cleared(hits, len(p.tests))
		for _, f := range p.selected {
			hits[f.Slot]++
		}
		for slot, count := range hits {
			if count > 0 {
				hit = append(hit, Standing{TestRef: compact.TestRef{HistoryID: p.ID, TestID: p.tests[slot]}, stood: count})
			}
		}
	}
	slices.SortFunc(hit, worseFirst)
	return hit
}
