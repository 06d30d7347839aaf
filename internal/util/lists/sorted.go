package lists

import (
	"cmp"
	"slices"
)

// SortedSet sorts ids in place, and drops repeats.
func SortedSet[T cmp.Ordered](ids []T) []T {
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Has reports whether id is in a sorted set.
func Has[T cmp.Ordered](set []T, id T) bool {
	_, found := slices.BinarySearch(set, id)
	return found
}

// Without returns the members of one sorted set that another lacks.
func Without(set, other []int32) []int32 {
	var rest []int32
	for _, id := range set {
		for len(other) > 0 && other[0] < id {
			other = other[1:]
		}
		if len(other) == 0 || other[0] != id {
			rest = append(rest, id)
		}
	}
	return rest
}

// Shared returns the members that two sorted sets share.
func Shared(set, other []int32) []int32 { return Without(set, Without(set, other)) }
