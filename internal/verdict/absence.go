package verdict

import (
	"slices"
	"sort"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

const (
	// The list of stopped tests looks this far back by default.
	stoppedWindow = 14 * 24 * time.Hour
	// A broken test that is not on that list has left after this many green runs without it, or this long.
	minGreensToLeave, shortestTimeToLeave = 8, 7 * 24 * time.Hour
	// Either must also be this many times its own longest gap, so that a nightly test stays broken by day.
	gapsToLeave = 3
	// Once it is missing from a whole default window, this many are enough.
	gapsToLeaveAWindow = 2
)

// isComplete reports whether a run names every test that it executed.
func (r *Run) isComplete() bool {
	return r.Result.Conclusive() && r.Size > 0 && !r.JobFailure && !r.PassesUnlisted && !r.Inferred && !r.Unreadable && !r.Replayed && !r.Kept
}

// isBlind reports whether a run was green, and says nothing of which tests it ran: pytest -q, for one.
func (r *Run) isBlind() bool { return r.Result == ci.Success && r.PassesUnlisted && r.Shown == "" }

// speaksAgainstBreakage reports whether a test that a run lacks has either passed unseen or left the job.
// Quiet output that shows only other packages says neither.
func (r *Run) speaksAgainstBreakage(test Test) bool {
	return r.Result == ci.Success && (r.isComplete() || r.isBlind() || r.Replayed || r.Shown.Has(ci.CachedSuites) || r.Shown.LeavesOut() && r.Implies(test))
}

// streak is a test's latest failures in a row.
type streak struct {
	// last is the run of the latest.
	last, length int
	// These are the longest gaps between two of them, in runs and in time.
	gap  int
	rest time.Duration
}

func (s streak) extended(runs []Run, run int) streak {
	if s.length == 0 {
		return streak{last: run, length: 1}
	}
	return streak{run, s.length + 1, max(s.gap, run-s.last), max(s.rest, runs[run].Started.Sub(runs[s.last].Started))}
}

// absences finds the runs at which a test can no longer be called broken, as it has not been seen since it failed.
func (j *judge) absences(test Test, results []seen) (lapses []lapse) {
	var reds streak
	if j.Context > 0 {
		// It may have broken before the context.
		reds.length = minRedsToBreak
	}
	// present are its places among the complete runs so far.
	var present []int
	endBefore := func(next int) {
		if reds.length < minRedsToBreak {
			return
		}
		if run := j.leftAt(test, reds, next, present); run != NoRun {
			lapses = append(lapses, lapse{run: run, of: ci.Broken})
		}
	}
	for _, result := range results {
		endBefore(result.run)
		if at, isComplete := slices.BinarySearch(j.complete, result.run); isComplete {
			present = append(present, at)
		}
		// Failures are not in a row if it may have passed between them.
		if result.outcome() == passed || sort.SearchInts(j.blind, result.run) > sort.SearchInts(j.blind, reds.last+1) {
			reds = streak{}
		}
		if result.outcome() == passed {
			continue
		}
		if reds = reds.extended(j.Runs, result.run); reds.length < minRedsToBreak && len(j.blind) > 0 {
			lapses = append(lapses, lapse{run: result.run, of: ci.Broken})
		}
	}
	endBefore(len(j.Runs))
	return lapses
}

// leftAt returns the first run between a streak and the next result by which the test has left its job, or NoRun.
func (j *judge) leftAt(test Test, reds streak, next int, present []int) int {
	last := &j.Runs[reds.last]
	finished, greens, lastGreen := 0, 0, -1
	longestRest := min(max(shortestTimeToLeave, gapsToLeave*reds.rest), max(stoppedWindow, gapsToLeaveAWindow*reds.rest))
	for i := reds.last + 1; i < next; i++ {
		run := &j.Runs[i]
		if !run.Result.Conclusive() || run.JobFailure || run.Kept {
			continue
		}
		if finished++; run.speaksAgainstBreakage(test) && run.Periodic == last.Periodic {
			greens++
		}
		if greens >= max(minGreensToLeave, gapsToLeave*reds.gap) ||
			finished >= minMissed && run.Started.Sub(last.Started) >= longestRest {
			return i
		}
		if at, isComplete := slices.BinarySearch(j.complete, i); isComplete {
			if run.Result == ci.Success {
				lastGreen = at
			}
			if j.hasStopped(present, at, lastGreen) {
				return i
			}
		}
	}
	return NoRun
}

// hasStopped asks what the list of stopped tests asks, at a complete run: of its default window, and of all runs.
func (j *judge) hasStopped(present []int, at, lastGreen int) bool {
	now := j.Runs[j.complete[at]].Started
	window := sort.Search(at, func(k int) bool { return now.Sub(j.Runs[j.complete[k]].Started) <= stoppedWindow })
	return slices.ContainsFunc([]int{window, 0}, func(from int) bool {
		own := present[sort.SearchInts(present, from):]
		return len(own) > 0 && Presence{own[0] - from, own[len(own)-1] - from, len(own)}.Stopped(at+1-from, lastGreen-from)
	})
}

const (
	// It takes this many runs to know that a test belongs to a job, and this many to miss it.
	minRunsToBelong, minMissed = 8, 3
	// A job has thousands of tests, each of which gets this chance of a false alarm.
	absentByChance = 1e-6
)

// Presence is where a test stands among a job's complete runs, numbered from 0.
type Presence struct {
	// It was executed in Runs of those from First to Last.
	First, Last, Runs int
}

// Stopped reports whether a test has left a job that has had so many runs. One that a job picks at
// random must be absent for longer. A failed run may have been cut short, so a green one must lack it.
func (p Presence) Stopped(runs, lastGreen int) bool {
	missed, span := runs-1-p.Last, p.Last-p.First+1
	if p.Runs < minRunsToBelong || missed < minMissed || lastGreen <= p.Last {
		return false
	}
	if p.Runs == p.Last+1 {
		return true
	}
	// A test that began lately may just have had a lucky streak, so the runs before it count, up to as many again.
	absent := span - p.Runs + min(p.First, span)
	// Each further absence makes the next likelier, as the test's own rate is only estimated.
	chance := 1.0
	for i := 0; i < missed && chance >= absentByChance; i++ {
		chance *= float64(absent+i+1) / float64(absent+i+p.Runs+2)
	}
	return chance < absentByChance
}
