package tally

import (
	"iter"
	"maps"
	"slices"
)

const idsInBlock = 256

// table is a map for ids of tests, which mostly come in rising order and close together. It is then ten times quicker.
type table[T comparable] struct {
	blocks map[int32]*[idsInBlock]T
	// last is the block that was last used.
	last       *[idsInBlock]T
	lastNumber int32
}

// at adds a zero for an id that is new.
func (t *table[T]) at(id int32) *T {
	if number := id / idsInBlock; t.last == nil || number != t.lastNumber {
		if t.blocks == nil {
			t.blocks = map[int32]*[idsInBlock]T{}
		}
		if t.blocks[number] == nil {
			t.blocks[number] = new([idsInBlock]T)
		}
		t.last, t.lastNumber = t.blocks[number], number
	}
	return &t.last[id%idsInBlock]
}

// all yields the values that are not zero, by rising id.
func (t *table[T]) all() iter.Seq2[int32, T] {
	return func(yield func(int32, T) bool) {
		var zero T
		for _, number := range slices.Sorted(maps.Keys(t.blocks)) {
			for i, value := range t.blocks[number] {
				if value != zero && !yield(number*idsInBlock+int32(i), value) {
					return
				}
			}
		}
	}
}

// ids are those of all. It is never nil.
func (t *table[T]) ids() []int32 {
	ids := []int32{}
	for id := range t.all() {
		ids = append(ids, id)
	}
	return ids
}

// distinct counts the different ids, and reorders them. Many ids that lie close together are not worth sorting.
func distinct(ids []int32) (count int) {
	if len(ids) < 2 {
		return len(ids)
	}
	lowest, highest := slices.Min(ids), slices.Max(ids)
	if int(highest-lowest) > 512*len(ids) {
		slices.Sort(ids)
		return len(slices.Compact(ids))
	}
	seen := make([]uint64, (highest-lowest)/64+1)
	for _, id := range ids {
		if word, bit := &seen[(id-lowest)/64], uint64(1)<<((id-lowest)%64); *word&bit == 0 {
			*word, count = *word|bit, count+1
		}
	}
	return count
}
