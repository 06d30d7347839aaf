package curation

import (
	"cmp"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Drawn is a stored failure that may be sampled.
type Drawn struct {
	ID      int64
	Started time.Time
	Kind
}

// Kind is what a rule can tell failures apart by, besides the parts of their texts that vary.
type Kind struct {
	Signature           int64
	Test, History, Rule int32
	Cluster             int64
}

// Sample returns the newest failure of each kind, by id. If those are too many, it gives half of the room
// to some clusters, and then takes one of every signature. Any room that is left goes to the newest others.
func Sample(drawn []Drawn, preferred []int64, room int) []Drawn {
	slices.SortFunc(drawn, func(a, b Drawn) int { return cmp.Compare(b.ID, a.ID) })
	drawn, preferred = slices.CompactFunc(drawn, func(a, b Drawn) bool { return a.ID == b.ID }), slices.Sorted(slices.Values(preferred))
	// The first turn is the preferred's. Then each signature has one more of its kinds in each.
	turns, seen, kinds := [][]Drawn{nil}, map[Kind]bool{}, map[[2]int64]int{}
	var preferredRepeats, repeats []Drawn
	for _, f := range drawn {
		switch isPreferred := lists.Has(preferred, f.Cluster); {
		case seen[f.Kind] && isPreferred:
			preferredRepeats = append(preferredRepeats, f)
		case seen[f.Kind]:
			repeats = append(repeats, f)
		default:
			signature := [2]int64{f.Signature, f.Cluster}
			seen[f.Kind], kinds[signature] = true, kinds[signature]+1
			turn := kinds[signature]
			if turn == len(turns) {
				turns = append(turns, nil)
			}
			if isPreferred && len(turns[0]) < room/2 {
				turn = 0
			}
			turns[turn] = append(turns[turn], f)
		}
	}
	sample := slices.Concat(append(turns, preferredRepeats, repeats)...)
	sample = sample[:min(len(sample), room)]
	slices.SortFunc(sample, func(a, b Drawn) int { return cmp.Compare(a.ID, b.ID) })
	return sample
}
