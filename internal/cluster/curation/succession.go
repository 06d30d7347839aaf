package curation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Move is some failures that left an old cluster for a signature of the new algorithm.
type Move struct {
	OldCluster int64
	// Curated means that a person merged or split the old cluster.
	Curated   bool
	Signature int64
	Failures  int
}

// Succession says what becomes of the clusters when the algorithm changes.
type Succession struct {
	// Homes has, for each new signature, the id of its cluster. A negative one is for a cluster yet
	// to be founded, by the signature with that id.
	Homes map[int64]int64
	// Kept are the new signatures that stay where a person put them.
	Kept map[int64]bool
	// Successors has, for each old cluster that is no signature's home, the home of most of its failures.
	Successors map[int64]int64
}

// Succeed hands old ids to new groups. Leaders has the new algorithm's leader for each of its
// signatures. An id goes to the group that took the most of its failures, and a group takes the id
// that gave it the most. Decided, which is sorted, are the clusters that people have decided on.
// Those keep their signatures, and take in no other cluster.
func Succeed(leaders map[int64]int64, moves []Move, decided []int64) Succession {
	s := Succession{Homes: map[int64]int64{}, Kept: map[int64]bool{}, Successors: map[int64]int64{}}
	taken := map[int64]bool{}
	for _, flow := range flows(moves, func(m Move) (int64, bool) { return m.Signature, m.Curated || lists.Has(decided, m.OldCluster) }) {
		if !s.Kept[flow.to] {
			s.Homes[flow.to], s.Kept[flow.to], taken[flow.from] = flow.from, true, true
		}
	}
	// If a person placed a group's leader, the rest of the group goes to the same cluster.
	groups := maps.Clone(s.Homes)
	maps.DeleteFunc(groups, func(_, home int64) bool { return lists.Has(decided, home) })
	for _, flow := range flows(moves, func(m Move) (int64, bool) { return leaders[m.Signature], !s.Kept[m.Signature] }) {
		if groups[flow.to] == 0 && !taken[flow.from] {
			groups[flow.to], taken[flow.from] = flow.from, true
		}
	}
	old := map[int64]bool{}
	for _, m := range moves {
		old[m.Signature] = true
	}
	for _, signature := range slices.Sorted(maps.Keys(leaders)) {
		switch leader := leaders[signature]; {
		case s.Kept[signature]:
		case s.Kept[leader] && !old[signature]:
			s.Homes[signature] = s.Homes[leader]
		case s.Kept[leader] && groups[leader] == 0:
			s.Homes[signature], groups[leader] = -signature, -signature
		default:
			s.Homes[signature] = cmp.Or(groups[leader], -leader)
		}
	}
	for _, flow := range flows(moves, func(m Move) (int64, bool) { return s.Homes[m.Signature], !taken[m.OldCluster] }) {
		if s.Successors[flow.from] == 0 {
			s.Successors[flow.from] = flow.to
		}
	}
	return s
}

type flow struct{ from, to int64 }

// flows adds up the chosen moves by old cluster and destination, and lists the largest first.
func flows(moves []Move, destination func(Move) (to int64, chosen bool)) []flow {
	sizes := map[flow]int{}
	for _, move := range moves {
		if to, chosen := destination(move); chosen {
			sizes[flow{move.OldCluster, to}] += move.Failures
		}
	}
	return slices.SortedFunc(maps.Keys(sizes), func(a, b flow) int {
		return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
}
