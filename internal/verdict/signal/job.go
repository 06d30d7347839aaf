package signal

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Stale is the state of a job whose newest result is too old to vouch for anything.
const Stale ci.State = "stale"

const (
	// Week is the span of the figures.
	Week = 7 * 24 * time.Hour
	// RunsForCadence is how many of a job's newest runs show its usual interval, however old they are.
	RunsForCadence = 20
	// A periodic job may miss two runs, and has half a day in any case, before it is stale.
	staleAfterIntervals, minStaleAfter = 3, 12 * time.Hour
	// A job that fails this often running gives no signal, even if each failure has another cause.
	redsToBreak = 5
	// Schedulers start jobs a little late.
	intervalSlack = 1.1
)

// Run is a run that succeeded or failed.
type Run struct {
	Started time.Time
	// Took is 0 where unknown.
	Took             time.Duration
	Passed, Periodic bool
}

// Issue is an issue about a failure.
type Issue struct {
	Repo   string
	Number int
	URL    string
	Closed bool
}

// Test is a test that is not passing in a job.
type Test struct {
	ID    int32
	Name  string
	State ci.State
	// Runs, Failures and Excused are the week's, as in verdict.Standing.
	Runs, Failures, Excused int
	// Step means that it is a step of the CI job.
	Step          bool
	FirstBadBuild string
	Issues        []Issue
}

// CountedRuns leaves out the excused.
func (t Test) CountedRuns() int { return t.Runs - t.Excused }

// CountedFailures are among CountedRuns.
func (t Test) CountedFailures() int { return t.Failures - t.Excused }

// Tracked reports whether an issue about it is open.
func (t Test) Tracked() bool {
	return slices.ContainsFunc(t.Issues, func(i Issue) bool { return !i.Closed })
}

// Evidence is what is stored of a member.
type Evidence struct {
	Member
	// Runs are oldest first: the week's, and at least RunsForCadence if there are so many.
	Runs  []Run
	Tests []Test
	// Collapsed means that most of the tests of its newest run failed, or all that it has.
	Collapsed bool
}

// Job is the verdict on a member.
type Job struct {
	Member
	State  ci.State
	Reason string
	// Runs and Passed are the week's. Duration and Interval are medians, and 0 where unknown.
	Runs, Passed       int
	Duration, Interval time.Duration
	// LastResult is zero if there is none.
	LastResult time.Time
	// Breaches are the limits that it misses, a sentence each.
	Breaches []string
	// Tests are the broken ones, then the flaky ones.
	Tests []Test
}

func judge(e Evidence, limits Limits, to, now time.Time) Job {
	job := Job{Member: e.Member, State: Stale, Reason: "No finished run of it is stored."}
	if len(e.Runs) == 0 {
		return job
	}
	job.measure(e.Runs, limits, to)
	reds := 0
	for _, run := range e.Runs {
		if reds++; run.Passed {
			reds = 0
		}
	}
	job.Tests = slices.Clone(e.Tests)
	broken, flaky := countTests(e.Tests, ci.Broken), countTests(e.Tests, ci.Flaky)
	slices.SortFunc(job.Tests, func(a, b Test) int {
		if order := cmp.Or(ci.WorseFirst(a.State, b.State), b.CountedFailures()-a.CountedFailures()); order != 0 {
			return order
		}
		return cmp.Compare(a.Name, b.Name)
	})
	job.StaleAfter = cmp.Or(limits.StaleAfter, e.StaleAfter, usualSilence(e.Runs))
	switch silence := now.Sub(job.LastResult); {
	case silence > job.StaleAfter:
		job.Reason = fmt.Sprintf("Its newest result is %s old, and the limit is %s.", words.Span(silence), words.Span(job.StaleAfter))
	case broken != "":
		job.State, job.Reason = ci.Broken, "It has "+broken+"."
	case e.Collapsed && !e.Presubmit:
		job.State, job.Reason = ci.Broken, "Most or all of its tests failed in its newest run."
	case reds >= redsToBreak && !e.Presubmit:
		job.State, job.Reason = ci.Broken, fmt.Sprintf("Its last %d runs failed, though no one test is broken.", reds)
	case flaky != "":
		job.State, job.Reason = ci.Flaky, "It has "+flaky+"."
	case reds > 0 && !e.Presubmit:
		job.State, job.Reason = ci.Unknown, fmt.Sprintf("It has failed %s running, too few to call it broken.", words.Count(reds, "time"))
	default:
		job.State, job.Reason = ci.Passing, "No test is broken or flaky."
	}
	return job
}

// countTests words how many tests and CI steps are in a state. It is empty for none.
func countTests(tests []Test, state ci.State) string {
	counts := map[bool]int{}
	for _, test := range tests {
		if test.State == state {
			counts[test.Step]++
		}
	}
	others, steps := counts[false], counts[true]
	switch {
	case others+steps == 0:
		return ""
	case others == 0:
		return words.Count(steps, string(state)+" CI step")
	case steps == 0:
		return words.Count(others, string(state)+" test")
	}
	// Every other count of tests takes steps in.
	return words.Count(others+steps, string(state)+" test") + ", among them " + words.Count(steps, "CI step")
}

func (j *Job) measure(runs []Run, limits Limits, to time.Time) {
	var durations []time.Duration
	for _, run := range runs {
		if to.Sub(run.Started) > Week {
			continue
		}
		if j.Runs++; run.Passed {
			j.Passed++
		}
		if run.Took > 0 {
			durations = append(durations, run.Took)
		}
	}
	last := runs[len(runs)-1]
	j.LastResult, j.Duration = last.Started.Add(last.Took).UTC(), lists.Median(durations)
	// The run before the week begins its first gap.
	j.Interval = lists.Median(gaps(runs[max(0, len(runs)-max(j.Runs, 1)-1):]))
	if 100*j.Passed < limits.MinPassPercent*j.Runs {
		j.Breaches = append(j.Breaches, fmt.Sprintf("It passed %d of its %d runs, under the limit of %d%%.", j.Passed, j.Runs, limits.MinPassPercent))
	}
	if j.Duration > limits.MaxDuration {
		j.Breaches = append(j.Breaches, fmt.Sprintf("It takes %s; the most is %s.", words.Span(j.Duration), words.Span(limits.MaxDuration)))
	}
	if float64(j.Interval) > intervalSlack*float64(limits.MaxInterval) {
		j.Breaches = append(j.Breaches, fmt.Sprintf("It runs every %s; the most is %s.", words.Span(j.Interval), words.Span(limits.MaxInterval)))
	}
}

// usualSilence is how long a job may go without a result. One that runs on pushes has no schedule,
// and one that rests at weekends shows that in its longest gap.
func usualSilence(runs []Run) time.Duration {
	recent := runs[max(0, len(runs)-RunsForCadence):]
	between := gaps(recent)
	if len(between) == 0 || !recent[len(recent)-1].Periodic {
		return Week
	}
	usual := lists.Median(between)
	longest := min(slices.Max(between), (staleAfterIntervals+1)*usual)
	return max(minStaleAfter, staleAfterIntervals*usual, longest+usual/2)
}

func gaps(runs []Run) []time.Duration {
	var between []time.Duration
	for i := 1; i < len(runs); i++ {
		between = append(between, runs[i].Started.Sub(runs[i-1].Started))
	}
	return between
}
