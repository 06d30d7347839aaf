// Package factor says what the runs with a failure have in common, where chance does not explain it.
package factor

import (
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
)

// Each kind may make a finding by chance this often, however many values it tries. So the five together make one in 5% of clusters at most.
const maxChance = 0.01

// Kind is a thing that failing runs can share.
type Kind string

// The kinds. Runner and Platform share one allowance for chance.
const (
	Shard     Kind = "shard"
	Runner    Kind = "runner"
	Platform  Kind = "platform"
	TimeOfDay Kind = "time_of_day"
	TimeLimit Kind = "time_limit"
	OtherTest Kind = "other_test"
)

// History is the runs that executed a cluster's tests.
type History struct {
	// Runs are oldest first.
	Runs []Run
	// Ran reports whether the run at a place executed another test, and Name gives that test's.
	Ran  func(test int32, run int) bool
	Name func(test int32) string
	// FailedAfter and PassedAfter are how long the cluster's tests took, where that is known.
	FailedAfter, PassedAfter []time.Duration
}

// Run is one that executed a cluster's tests.
type Run struct {
	// History is the id of its job on its branch.
	History int32
	Job     string
	Started time.Time
	// Failed means that it has the cluster, and Own that this may be its change's own fault.
	Failed, Own bool
	// Others are the other tests that failed in it, sorted.
	Others []int32
	// Parts are its shards that executed the tests. There is one at least.
	Parts []Part
}

// Part is a shard of a run. What is unknown is empty.
type Part struct {
	Shard string
	ci.Machine
	Failed bool
}

// Factor is something that failing runs share.
type Factor struct {
	Kind  Kind
	Value string
	// Test is set for OtherTest.
	Test int32
	Counts
}

// Counts compare the runs that have a factor with the others. Failed are those of Runs that show the cluster.
type Counts struct{ Failed, Runs, OtherFailed, OtherRuns int }

func (c *Counts) add(has, failed bool) {
	runs, failures := &c.OtherRuns, &c.OtherFailed
	if has {
		runs, failures = &c.Runs, &c.Failed
	}
	if *runs++; failed {
		*failures++
	}
}

func (c Counts) plus(d Counts) Counts {
	return Counts{c.Failed + d.Failed, c.Runs + d.Runs, c.OtherFailed + d.OtherFailed, c.OtherRuns + d.OtherRuns}
}

// matters reports whether the factor goes with a good part of the failures, and at least doubles their rate.
func (c Counts) matters() bool {
	return c.Failed >= LeastFailures && 4*c.Failed >= c.OtherFailed && c.OtherRuns > 0 && c.Failed*c.OtherRuns >= 2*c.OtherFailed*c.Runs
}

// LeastFailures is the fewest that can show a pattern.
const LeastFailures = 3

// String is the finding as a sentence.
func (f Factor) String() string {
	which := map[Kind]string{Shard: "in shard %s", Runner: "on the runner %s", Platform: "on %s", TimeOfDay: "that began between %s", OtherTest: "in which %s failed"}[f.Kind]
	if f.Kind == TimeLimit {
		return fmt.Sprintf("%s of %s came after about %s, as at a time limit. Of %s that passed, %s took as long.",
			words.Number(f.Failed), words.Count(f.Failed+f.OtherFailed, "failure"), f.Value,
			words.Count(f.Runs+f.OtherRuns-f.Failed-f.OtherFailed, "run"), orNone(f.Runs-f.Failed))
	}
	return fmt.Sprintf("It struck %s of the %s "+which+", and %s of %s.",
		words.Number(f.Failed), words.Count(f.Runs, "run"), f.Value, orNone(f.OtherFailed), words.Count(f.OtherRuns, "other"))
}

// one counts what holds.
func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func orNone(n int) string {
	if n == 0 {
		return "none"
	}
	return words.Number(n)
}

// Find lists the factors of a cluster.
func Find(h History) []Factor {
	return slices.Concat(shards(h.Runs), runners(h.Runs), platform(h.Runs), timeOfDay(h.Runs), timeLimit(h.FailedAfter, h.PassedAfter), otherTests(h))
}
