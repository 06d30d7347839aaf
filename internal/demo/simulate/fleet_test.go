package simulate_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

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

func TestEarlierHistoryLeavesTheFortnightAsItIs(t *testing.T) {
	const day = 24 * time.Hour
	short := simulate.LargeFleet(1, 0.01)
	long := short
	long.Earlier = 127 * day
	slots, own := long.Slots(), short.Slots()
	history := slots[:len(slots)-len(own)]
	if !slices.Equal(slots[len(history):], own) || !reflect.DeepEqual(long.Build(own[7]), short.Build(own[7])) {
		t.Error("the history changed the builds of the span")
	}
	if rate := float64(len(history)) / 126 / (float64(len(own)) / 13); rate < 0.99 || rate > 1 {
		t.Errorf("the history has %.3f times the runs a day", rate)
	}
	builds := map[string]bool{}
	for _, slot := range history {
		run := long.Run(slot)
		if ago := simulate.FleetEnd.Sub(run.Started); ago < 14*day || ago > 140*day || !run.Finished.After(run.Started) ||
			builds[run.Build] || len(run.Pulls) > 0 && run.Pulls[0].Number < 1 {
			t.Fatalf("%+v is no run of its own in the 18 weeks before the window", run)
		}
		builds[run.Build] = true
	}
}
