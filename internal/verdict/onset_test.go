package verdict_test

import (
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict"
)

func TestACauseBeganInTheWorstAndEarliestTestThatItExplains(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2025, 3, n, 0, 0, 0, 0, time.UTC) }
	since := func(state ci.State, n int) verdict.Standing {
		return verdict.Standing{State: state, FirstBad: ci.BuildLink{Build: "1", Started: day(n).Add(time.Hour)}}
	}
	for name, test := range map[string]struct {
		state ci.State
		tests []verdict.Standing
		want  int
	}{
		"broken before flaky":         {ci.Broken, []verdict.Standing{since(ci.Flaky, 11), since(ci.Broken, 13)}, 1},
		"then the earliest":           {ci.Flaky, []verdict.Standing{since(ci.Flaky, 13), since(ci.Flaky, 11)}, 1},
		"not on a day without it":     {ci.Flaky, []verdict.Standing{since(ci.Broken, 12), since(ci.Flaky, 13)}, 1},
		"but from before the window":  {ci.Broken, []verdict.Standing{since(ci.Broken, 2), since(ci.Broken, 11)}, 0},
		"not in a test that passes":   {ci.Flaky, []verdict.Standing{since(ci.Passing, 11)}, -1},
		"nor if it is only an outage": {ci.Unknown, []verdict.Standing{since(ci.Flaky, 11)}, -1},
	} {
		if got := verdict.Onset(test.state, test.tests, []time.Time{day(11), day(13)}, day(10)); got != test.want {
			t.Errorf("%s: got test %d, want %d", name, got, test.want)
		}
	}
}
