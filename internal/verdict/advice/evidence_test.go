package advice_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/advice"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

func TestQuarantineRestsOnPassesOnlyIfATestFailsNowhere(t *testing.T) {
	const flaky, mended, tagged, hook = 1, 2, 3, 4
	job := func(name string, wasFlaky []int32, isFlaky ...int32) advice.JobTests {
		return advice.JobTests{Name: name, WasFlaky: wasFlaky,
			NotPassing: slices.Values(lists.Map(isFlaky, func(id int32) *compact.State { return &compact.State{Test: id, Level: compact.Flaky} })),
			State:      func(int32) ci.State { return ci.Passing },
			OnlyFails:  func(int32) bool { return false },
			Standing:   func(int32, verdict.Test) verdict.Standing { return verdict.Standing{Runs: 10, Failures: 3, Excused: 1} },
			Ran:        func(wanted []int32) ([]int32, error) { return wanted, nil }}
	}
	records, err := advice.Evidence([]advice.JobTests{job("a", []int32{flaky, mended, hook}, flaky, hook), job("b", []int32{flaky})}, []int32{tagged},
		func(id int32) verdict.Test { return verdict.Test{Setup: id == hook} })
	got := lists.Map(records, func(r advice.Record) string {
		return fmt.Sprintf("%d in %s: %s %d/%d %v", r.TestID, r.Job, r.State, r.Failures, r.Runs, r.WasFlaky)
	})
	want := []string{"1 in a: flaky 2/9 false", "2 in a: passing 2/9 true", "3 in a: passing 2/9 false", "3 in b: passing 2/9 false"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestATestHasStoppedOnceGreenRunsLackIt(t *testing.T) {
	sets := compact.Sets{1: compact.NewSet([]int32{7, 8}), 2: compact.NewSet([]int32{7})}
	for result, want := range map[ci.Result]map[int32]verdict.Presence{ci.Success: {8: {First: 0, Last: 19, Runs: 20}}, ci.Failure: {}} {
		runs := make([]*compact.Run, 40)
		for i := range runs {
			runs[i] = &compact.Run{Execution: compact.Execution{RanSet: int64(1 + i/20), Coverage: verdict.Coverage{Result: result}}}
		}
		if got := advice.Stopped(runs, sets); !maps.Equal(got, want) {
			t.Errorf("after runs that end in %s: got %v", result, got)
		}
	}
}

func TestASlowdownIsDatedAmongAllRuns(t *testing.T) {
	var slower, steady []int32
	for i := range int32(40) {
		slower, steady = append(slower, 1000+i%3+i/20*9000), append(steady, 1000+i%3)
	}
	slower[2], slower[5] = -1, -1
	if got := advice.Slower(map[int32][]int32{1: slower, 2: steady}); len(got) != 1 || got[1].At != 20 || got[1].RunsBefore != 18 {
		t.Errorf("got %+v", got)
	}
}
