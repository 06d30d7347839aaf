package curation_test

import (
	"slices"
	"testing"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/util/lists"
)

func TestASampleTakesThePreferredThenEachSignatureThenRepeats(t *testing.T) {
	failure := func(id, signature int64, test int32) curation.Drawn {
		return curation.Drawn{ID: id, Kind: curation.Kind{Signature: signature, Test: test, Cluster: 10 * signature}}
	}
	drawn := []curation.Drawn{failure(1, 1, 1), failure(2, 1, 1), failure(2, 1, 1), failure(3, 2, 1), failure(4, 3, 1), failure(5, 3, 1), failure(6, 3, 2)}
	for room, want := range map[int][]int64{2: {2, 6}, 3: {2, 3, 6}, 4: {2, 3, 5, 6}, 5: {1, 2, 3, 5, 6}, 9: {1, 2, 3, 4, 5, 6}} {
		if got := lists.Map(curation.Sample(slices.Clone(drawn), []int64{10}, room), func(f curation.Drawn) int64 { return f.ID }); !slices.Equal(got, want) {
			t.Errorf("with room for %d: got %v, want %v", room, got, want)
		}
	}
}
