package simulate_test

import (
	"reflect"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
)

// The benchmark's figures are stated for a set of this shape.
func TestLargeFleetHasItsStatedShape(t *testing.T) {
	fleet := simulate.LargeFleet(1, 1)
	slots := fleet.Slots()
	const every = 97
	var totals ci.Totals
	textBytes, reshuffled := 0, 0
	for i := 0; i < len(slots); i += every {
		for _, attempt := range fleet.Build(slots[i]).Attempts {
			totals.Count(attempt.Status)
			textBytes += len(attempt.Text)
		}
	}
	for _, job := range fleet.Jobs {
		if job.Reshuffled {
			reshuffled++
		}
	}
	executed := totals.Passed + totals.Failed
	if len(slots) < 60_000 || (executed+totals.Skipped)*every < 95_000_000 || executed < totals.Skipped ||
		totals.Failed*every < 400_000 || textBytes < 800*totals.Failed || reshuffled*10 != len(fleet.Jobs) {
		t.Errorf("%d runs, %d reshuffled jobs, and in one of %d runs %+v with %d bytes of text", len(slots), reshuffled, every, totals, textBytes)
	}
	if !reflect.DeepEqual(fleet.Build(slots[5]), simulate.LargeFleet(1, 1).Build(slots[5])) {
		t.Error("one seed gave two builds")
	}
}
