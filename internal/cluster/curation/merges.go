package curation

import (
	"maps"
	"slices"
)

// Merges has, for each cluster that people have merged into one cluster, directly or not, the one that they merged it into.
type Merges map[int64]int64

// Within lists a merged cluster and those that had been merged into it.
func (m Merges) Within(id int64) []int64 {
	ids := []int64{id}
	for i := 0; i < len(ids); i++ {
		for other, into := range m {
			if into == ids[i] {
				ids = append(ids, other)
			}
		}
	}
	return ids
}

// Member is a signature of a cluster that is being split.
type Member struct {
	// Origin is the cluster that a merge first took it from, or 0.
	Origin int64
	// Seen means that it was there when a person merged or split the cluster.
	Seen    bool
	Leaving bool
}

// Undone finds the merged cluster whose members a split sets apart, on the side that leaves or on the one that stays.
// Members that have come since the merge may be on the other side. The id is 0 if there is no such cluster.
func (m Merges) Undone(members []Member) (id int64, leaves bool) {
	for _, leaves := range []bool{true, false} {
		for _, id := range slices.Sorted(maps.Keys(m)) {
			within := m.Within(id)
			if slices.ContainsFunc(members, func(s Member) bool { return s.Origin == id }) && !slices.ContainsFunc(members, func(s Member) bool {
				own, apart := slices.Contains(within, s.Origin), s.Leaving == leaves
				return apart && !own || !apart && own && s.Seen
			}) {
				return id, leaves
			}
		}
	}
	return 0, false
}

// Leaving lists the merged clusters all of whose members leave in a split.
func (m Merges) Leaving(members []Member) (ids []int64) {
	for _, id := range slices.Sorted(maps.Keys(m)) {
		within := m.Within(id)
		own := slices.DeleteFunc(slices.Clone(members), func(s Member) bool { return !slices.Contains(within, s.Origin) })
		if len(own) > 0 && !slices.ContainsFunc(own, func(s Member) bool { return !s.Leaving }) {
			ids = append(ids, within...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// OwnLeave reports whether a split takes a cluster's own members away from what was merged into it.
// Members that have come since the merge may stay.
func OwnLeave(members []Member) bool {
	return slices.ContainsFunc(members, func(s Member) bool { return s.Origin == 0 && s.Leaving }) &&
		slices.ContainsFunc(members, func(s Member) bool { return s.Origin != 0 && !s.Leaving }) &&
		!slices.ContainsFunc(members, func(s Member) bool { return s.Origin == 0 && !s.Leaving && s.Seen })
}

// Hosts lists the merged clusters that could hold all that leaves in a split. There are none unless only whole ones leave.
func (m Merges) Hosts(members []Member) []int64 {
	whole := m.Leaving(members)
	if slices.ContainsFunc(members, func(s Member) bool { return s.Leaving && !slices.Contains(whole, s.Origin) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(whole), func(id int64) bool {
		return slices.Contains(whole, m[id]) || !slices.ContainsFunc(members, func(s Member) bool { return s.Origin == id })
	})
}
