package simulate

import (
	"bytes"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

var end = time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)

func TestTheSameScenarioGivesTheSameBuilds(t *testing.T) {
	first, second := BucketFiles("b", Demo(end).Builds()), BucketFiles("b", Demo(end).Builds())
	if len(first) == 0 || !maps.EqualFunc(first, second, bytes.Equal) {
		t.Errorf("two plays differ, with %d and %d files", len(first), len(second))
	}
}

func TestFaultsStrikeOnlyWhereAndWhenTheyAreActive(t *testing.T) {
	scenario := Scenario{End: end, Span: 5 * time.Hour,
		Jobs:   []Job{{Name: "hit", Every: time.Hour, Tests: []string{"a", "b"}}, {Name: "spared", Every: time.Hour, Tests: []string{"a"}}},
		Faults: []Fault{{Jobs: []string{"hit"}, Tests: []string{"b"}, Began: 3 * time.Hour, Ended: 2 * time.Hour, Rate: 1, Text: portInUse}}}
	var got []string
	for _, build := range scenario.Builds() {
		for _, attempt := range build.Attempts {
			if attempt.Status == ci.Failed {
				got = append(got, build.Run.Job+" "+build.Run.Build+" "+attempt.Test+" "+string(build.Run.Result))
			}
		}
	}
	if want := []string{"hit 1002 b failure", "hit 1003 b failure"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
