package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
)

// Gaps are the tests that always run in a job, and that a run with a failure did not execute.
type Gaps struct {
	// Skipped are listed as such, and Missing are absent.
	Skipped, Missing []Test
	// Absent are those of Missing whose whole suite is, though the job's other changes run them.
	Absent []Test
	// EmptySuites are listed without a test, and are not in the job's other runs. StoppedSuites are as in ci.Report.
	EmptySuites   []string
	StoppedSuites []ci.Stop
	// LastTests holds those of ci.Report for each of the runs that show what is usual.
	LastTests [][]int32
}

// obstacles takes a missing test for a deleted one, unless the run shows how it came to be left out.
func (g Gaps) obstacles() (obstacles []string) {
	add := func(tests []Test, format string, args ...any) {
		if len(tests) == 0 {
			return
		}
		named := fmt.Sprintf("%.200q", strings.TrimSpace(tests[0].Suite+" "+tests[0].Name))
		if more := len(tests) - 1; more > 0 {
			named += " and " + words.Number(more) + " more"
		}
		obstacles = append(obstacles, "The change is not fully tested. "+fmt.Sprintf(format, args...)+": "+named+".")
	}
	add(g.Skipped, "Beside a failure, tests that always run in this job were skipped")
	if len(g.EmptySuites) > 0 {
		add(g.Missing, "The suite %.200q is listed empty, and tests that always run in this job are missing", g.EmptySuites[0])
		return obstacles
	}
	stopped := g.stopped()
	cutShort := those(g.Missing, func(test Test) bool { return stopped[ci.AnySuite] || stopped[test.Suite] })
	if add(cutShort, "The run may have stopped at a failure, as tests that always run in this job are missing"); len(cutShort) == 0 {
		add(those(g.Absent, g.mayBeLeftOut), "Tests that always run in this job are missing, and this runner does not say whether they "+
			"were removed, did not load or were left out after the failure. A run with no failure will tell")
	}
	return obstacles
}

func (g Gaps) mayBeLeftOut(test Test) bool {
	return slices.ContainsFunc(g.StoppedSuites, func(stop ci.Stop) bool { return stop.Later && test.Suite >= stop.Suite })
}

// stopped leaves out a suite whose failure always comes last: any test that it lacks would have run before that.
func (g Gaps) stopped() map[string]bool {
	suites := map[string]bool{}
	for _, stop := range g.StoppedSuites {
		key := stop.OrderKey()
		lastByChance := slices.ContainsFunc(g.LastTests, func(last []int32) bool { return !slices.Contains(last, key) })
		if !stop.Later && (stop.LastTest == "" || lastByChance) {
			suites[stop.Suite] = true
		}
	}
	return suites
}

// OwnShards are the tests of those shards of an earlier run that share a test with ran. It and they are sorted.
func OwnShards(shards map[string][]int32, ran []int32) (tests []int32) {
	for _, shard := range shards {
		if slices.ContainsFunc(shard, func(test int32) bool {
			_, found := slices.BinarySearch(ran, test)
			return found
		}) {
			tests = append(tests, shard...)
		}
	}
	slices.Sort(tests)
	return slices.Compact(tests)
}

// AlwaysRun are the tests that each of some runs executed. All lists are sorted.
func AlwaysRun(runs [][]int32) []int32 {
	if len(runs) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(runs[0]), func(test int32) bool {
		return slices.ContainsFunc(runs[1:], func(ran []int32) bool {
			_, found := slices.BinarySearch(ran, test)
			return !found
		})
	})
}
