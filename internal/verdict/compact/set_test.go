package compact_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

func TestSetHoldsItsIDsWhetherCloseOrScattered(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var ids []int32
		for id, gap, count := int32(0), 1+random.Int32N(130), random.IntN(40); len(ids) < count; ids = append(ids, id) {
			id += 1 + random.Int32N(gap)
		}
		set := compact.NewSet(slices.Clone(ids))
		for id := range int32(5300) {
			if set.Has(id) != slices.Contains(ids, id) {
				t.Fatalf("%d in %v: got %v", id, ids, set.Has(id))
			}
			want, _ := slices.BinarySearch(ids, id)
			if place, found := set.Place(id); place != want || found != set.Has(id) {
				t.Fatalf("%d in %v: got place %d, %v", id, ids, place, found)
			}
		}
		if got := set.AppendTo(nil); !slices.Equal(got, ids) {
			t.Fatalf("got %v, want %v", got, ids)
		}
	}
}
