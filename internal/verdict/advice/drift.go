package advice

import (
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Comparable reports whether a run of a mainline shows drift: it was read, and went on to its end.
func Comparable(run *compact.Run) bool {
	return run.Result.Conclusive() && run.RanSet != 0 && !run.Inferred
}

// ListsAllTests reports whether a comparable run names every test that it executed.
func ListsAllTests(run *compact.Run) bool {
	return !run.JobFailure && !run.PassesUnlisted && !run.Unreadable && !run.Replayed
}

// Stopped finds the tests that have left a job. The runs list all their tests, and are oldest first.
func Stopped(runs []*compact.Run, sets compact.Sets) map[int32]verdict.Presence {
	join := func(a, b verdict.Presence) verdict.Presence {
		if a.Runs == 0 {
			return b
		}
		return verdict.Presence{First: min(a.First, b.First), Last: max(a.Last, b.Last), Runs: a.Runs + b.Runs}
	}
	bySet, byTest, lastGreen := map[int64]verdict.Presence{}, map[int32]verdict.Presence{}, -1
	for i, run := range runs {
		if bySet[run.RanSet] = join(bySet[run.RanSet], verdict.Presence{First: i, Last: i, Runs: 1}); run.Result == ci.Success {
			lastGreen = i
		}
	}
	var members []int32
	for id, presence := range bySet {
		if newest := runs[len(runs)-1].RanSet; id != newest {
			still := sets[newest]
			members = slices.DeleteFunc(sets[id].AppendTo(members[:0]), still.Has)
			for _, test := range members {
				byTest[test] = join(byTest[test], presence)
			}
		}
	}
	maps.DeleteFunc(byTest, func(_ int32, presence verdict.Presence) bool { return !presence.Stopped(len(runs), lastGreen) })
	return byTest
}

// Slower finds the tests whose passes became slower. Each has its milliseconds in the same runs, oldest first,
// and a negative one where it did not pass. A slowdown's At is a place among all those runs.
func Slower(timings map[int32][]int32) map[int32]Slowdown {
	found := map[int32]Slowdown{}
	var millis []int32
	var places []int
	for test, all := range timings {
		millis, places = millis[:0], places[:0]
		for i, value := range all {
			if value >= 0 {
				millis, places = append(millis, value), append(places, i)
			}
		}
		if slowdown, slower := Slowed(millis); slower {
			slowdown.At = places[slowdown.At]
			found[test] = slowdown
		}
	}
	return found
}
