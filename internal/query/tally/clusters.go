package tally

import (
	"cmp"
	"slices"

	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/group"
)

// OfCluster keeps a cluster's failures that are not folded, and the parts that have any.
func (s Selection) OfCluster(id int64) Selection {
	var parts []Part
	s.eachShareOf(id, func(p *Part, all *shares, one *share) {
		parts = append(parts, p.with(lists.Map(all.placesOf(one), func(place int32) compact.Failure { return p.selected[place] })))
	})
	s.Parts = parts
	return s
}

// TestsOfCluster lists those that a cluster's failures hit, sorted, and counts the failures.
func (s Selection) TestsOfCluster(id int64) (tests []int32, failures int) {
	var hit table[bool]
	s.eachShareOf(id, func(_ *Part, all *shares, one *share) {
		for _, test := range all.testsOf(one) {
			*hit.at(test) = true
		}
		failures += int(one.failures)
	})
	return hit.ids(), failures
}

// RunsOfCluster marks those with a cluster's failures.
func (s Selection) RunsOfCluster(id int64) map[*compact.Run]bool {
	struck := map[*compact.Run]bool{}
	s.eachShareOf(id, func(p *Part, all *shares, one *share) {
		last := int32(-1)
		for _, place := range all.placesOf(one) {
			if run := p.selected[place].Run; run != last {
				struck[&p.Runs[run]], last = true, run
			}
		}
	})
	return struck
}

// Where is OfCluster for any choice of failures.
func (s Selection) Where(keep func(*compact.Failure) bool) Selection {
	all := s.Parts
	s.Parts = nil
	for _, p := range all {
		var kept []compact.Failure
		for i := range p.selected {
			if f := &p.selected[i]; !f.Folded() && keep(f) {
				kept = append(kept, *f)
			}
		}
		if kept != nil {
			s.Parts = append(s.Parts, p.with(kept))
		}
	}
	return s
}

// with is the part with only some of its failures.
func (p *Part) with(kept []compact.Failure) Part {
	return Part{p.History, p.FirstRun, p.EndRun, kept, p.wanted, &memos{}, p.retired}
}

// ClusterQuery selects a page of clusters.
type ClusterQuery struct {
	// Among is nil for all.
	Among, Except []int64
	// AfterFailures and AfterID are the last cluster of the page before, if AfterID is not 0.
	AfterFailures int
	AfterID       int64
	// Harms, unless nil, rank the clusters that did any before the others.
	Harms *Harms
	// Troubling keeps only those that keep a test broken or flaky, and ranks the former first: with Harms, only if BrokenFirst is set.
	Troubling, BrokenFirst bool
	Offset, Limit          int
}

// ClusterCounts is a cluster's selected failures.
type ClusterCounts struct {
	ID int64
	// Level is the worst that it keeps any test in at the end.
	Level               compact.Level
	Failures, Counted   int
	Infrastructure      bool
	Runs, Tests, Jobs   int
	FirstSeen, LastSeen compact.Time
	// Test is one of its tests.
	Test int32
}

// rankClusters returns the places of the clusters that a query selects, and their order. That goes by failures, which has each one's count.
func (s Selection) rankClusters(q ClusterQuery) (selected, failures []int32, compare func(a, b int32) int) {
	failures, levels := make([]int32, len(s.Clusters)), slices.Repeat([]compact.Level{compact.Passing}, len(s.Clusters))
	s.eachShare(func(_ *Part, _ *shares, share *share) {
		failures[share.cluster], levels[share.cluster] = failures[share.cluster]+share.failures, min(levels[share.cluster], share.level)
	})
	among, except := s.mark(q.Among), s.mark(q.Except)
	for i, id := range s.Clusters {
		if id != 0 && failures[i] > 0 && (q.Among == nil || among[i]) && !except[i] && (!q.Troubling || levels[i] <= compact.Flaky) {
			selected = append(selected, int32(i))
		}
	}
	return selected, failures, func(a, b int32) int {
		if q.Troubling && (q.Harms == nil || q.BrokenFirst) && levels[a] != levels[b] {
			return cmp.Compare(levels[a], levels[b])
		}
		if q.Harms != nil {
			if order := q.Harms.compare(a, b); order != 0 {
				return order
			}
		}
		return cmp.Or(int(failures[b]-failures[a]), cmp.Compare(s.Clusters[a], s.Clusters[b]))
	}
}

// ClusterIDs lists all the clusters that a query selects, in no order.
func (s Selection) ClusterIDs(q ClusterQuery) []int64 {
	selected, _, _ := s.rankClusters(q)
	return lists.Map(selected, func(place int32) int64 { return s.Clusters[place] })
}

// CountClusters lists a page of the clusters that have failures, the most first, and counts those on all pages.
func (s Selection) CountClusters(q ClusterQuery) (page []ClusterCounts, total int) {
	selected, failures, compare := s.rankClusters(q)
	first := topN[int32]{limit: q.Offset + q.Limit, compare: compare}
	for _, i := range selected {
		if q.AfterID == 0 || cmp.Or(q.AfterFailures-int(failures[i]), cmp.Compare(s.Clusters[i], q.AfterID)) > 0 {
			first.add(i)
		}
	}
	return s.describe(first.page(q.Offset)), len(selected)
}

// CountFolded is CountClusters with the selected members of each group as one entry, the first in rank first. An entry ranks
// as that one would with the failures of all. It pages by Offset, and counts both the clusters and the entries on all pages.
func (s Selection) CountFolded(q ClusterQuery, groups map[int64]*group.Group) (page [][]ClusterCounts, clusters, entries int) {
	selected, failures, compare := s.rankClusters(q)
	first, members := topN[int32]{limit: q.Offset + q.Limit, compare: compare}, map[*group.Group][]int32{}
	for _, i := range selected {
		if g := groups[s.Clusters[i]]; g != nil {
			members[g] = append(members[g], i)
		} else {
			entries++
			first.add(i)
		}
	}
	for _, own := range members {
		slices.SortFunc(own, compare)
		for _, i := range own[1:] {
			failures[own[0]] += failures[i]
		}
		first.add(own[0])
	}
	var shown []int32
	var sizes []int
	for _, i := range first.page(q.Offset) {
		own := members[groups[s.Clusters[i]]]
		if own == nil {
			own = []int32{i}
		}
		shown, sizes = append(shown, own...), append(sizes, len(own))
	}
	counts := s.describe(shown)
	for _, size := range sizes {
		page, counts = append(page, counts[:size]), counts[size:]
	}
	return page, len(selected), entries + len(members)
}

// clusterCounter adds up a cluster's shares.
type clusterCounter struct {
	ClusterCounts
	tests [][]int32
	jobs  []int32
}

func (s Selection) describe(clusters []int32) []ClusterCounts {
	counters, places := make([]clusterCounter, len(clusters)), make([]int32, len(s.Clusters))
	for i, cluster := range clusters {
		places[cluster] = int32(i + 1)
		counters[i].ClusterCounts = ClusterCounts{ID: s.Clusters[cluster], Level: compact.Passing, Infrastructure: true, FirstSeen: compact.Forever, LastSeen: -compact.Forever}
	}
	s.eachShare(func(p *Part, all *shares, one *share) {
		if place := places[one.cluster]; place != 0 {
			counters[place-1].add(p, one, all.testsOf(one))
		}
	})
	counts := make([]ClusterCounts, len(counters))
	for i, c := range counters {
		if c.Tests, c.Jobs = distinct(slices.Concat(c.tests...)), distinct(c.jobs); c.Counted == 0 {
			c.Level = compact.Unknown
		}
		counts[i] = c.ClusterCounts
	}
	return counts
}

func (c *clusterCounter) add(p *Part, s *share, tests []int32) {
	c.Failures, c.Counted, c.Runs = c.Failures+int(s.failures), c.Counted+int(s.counted), c.Runs+int(s.runs)
	c.FirstSeen, c.LastSeen = min(c.FirstSeen, p.Runs[s.firstRun].Started), max(c.LastSeen, p.Runs[s.lastRun].Started)
	c.Level, c.Infrastructure = min(c.Level, s.level), c.Infrastructure && s.infrastructure
	c.Test, c.tests, c.jobs = tests[len(tests)-1], append(c.tests, tests), append(c.jobs, p.JobID)
}

// FirstSeen has the start of the first selected failure of each of some clusters, if they have one.
func (s Selection) FirstSeen(ids []int64) map[int64]compact.Time {
	first, wanted := make(map[int64]compact.Time, len(ids)), s.mark(ids)
	s.eachShare(func(p *Part, _ *shares, one *share) {
		if id := s.Clusters[one.cluster]; wanted[one.cluster] {
			if earliest, found := first[id]; !found || p.Runs[one.firstRun].Started < earliest {
				first[id] = p.Runs[one.firstRun].Started
			}
		}
	})
	return first
}
