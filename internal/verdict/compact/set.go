package compact

import (
	"math/bits"
	"slices"
)

// Set holds ids of tests: as bits where they lie close together, which a suite's usually do. The zero value is empty.
type Set struct {
	first int32
	bits  []uint64
	ids   []int32
}

// NewSet takes over sorted ids.
func NewSet(ids []int32) Set {
	if len(ids) == 0 || int(ids[len(ids)-1]-ids[0]) > 32*len(ids) {
		return Set{ids: ids}
	}
	s := Set{first: ids[0], bits: make([]uint64, (ids[len(ids)-1]-ids[0])/64+1)}
	for _, id := range ids {
		s.bits[(id-s.first)/64] |= 1 << ((id - s.first) % 64)
	}
	return s
}

// Has reports whether id is a member.
func (s Set) Has(id int32) bool {
	if s.bits == nil {
		_, found := slices.BinarySearch(s.ids, id)
		return found
	}
	at := uint32(id - s.first)
	return int(at/64) < len(s.bits) && s.bits[at/64]&(1<<(at%64)) != 0
}

// Place is how many members are below id, and whether it is one.
func (s Set) Place(id int32) (place int, found bool) {
	if s.bits == nil {
		return slices.BinarySearch(s.ids, id)
	}
	below := max(0, int(id-s.first))
	for _, word := range s.bits[:min(len(s.bits), below/64)] {
		place += bits.OnesCount64(word)
	}
	if below/64 < len(s.bits) {
		place += bits.OnesCount64(s.bits[below/64] & (1<<(below%64) - 1))
	}
	return place, s.Has(id)
}

// AppendTo appends the members in rising order.
func (s Set) AppendTo(ids []int32) []int32 {
	for i, word := range s.bits {
		for ; word != 0; word &= word - 1 {
			ids = append(ids, s.first+int32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return append(ids, s.ids...)
}

// Union lists the members of any of some sets, in rising order.
func Union(sets []Set) []int32 {
	var all, members []int32
	var known Set
	for _, set := range sets {
		if members = slices.DeleteFunc(set.AppendTo(members[:0]), known.Has); len(members) > 0 {
			all = slices.Concat(all, members)
			slices.Sort(all)
			known = NewSet(all)
		}
	}
	return all
}

// Bytes is about the memory that it takes.
func (s Set) Bytes() int { return 100 + 8*cap(s.bits) + 4*cap(s.ids) }

// Sets holds sets by their ids.
type Sets map[int64]Set
