package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

func daysOf(counted []tally.Day) []historydb.Day {
	return lists.Map(counted, func(d tally.Day) historydb.Day {
		return historydb.Day{Day: d.Day.UTC(), Failures: d.Failures, Flaked: d.Flaked, Excused: d.Excused}
	})
}

// FailuresByDay counts a scope's failures. Days without any are left out.
func (q *Reader) FailuresByDay(ctx context.Context, scope historydb.Scope) ([]historydb.Day, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	past, err := historydb.PastFailures(ctx, q.Store, scope, nil)
	return sumDays(daysOf(selection.FailuresByDay()), past[0]), err
}

// SummedDays is ClusterDays for sets of clusters.
func (q *Reader) SummedDays(ctx context.Context, scope historydb.Scope, sets [][]int64) ([][]historydb.Day, error) {
	days, err := q.ClusterDays(ctx, scope, slices.Concat(sets...))
	return lists.Map(sets, func(ids []int64) (sum []historydb.Day) {
		for _, id := range ids {
			sum = sumDays(sum, days[id])
		}
		return sum
	}), err
}

// ClusterDays is FailuresByDay for each of some clusters.
func (q *Reader) ClusterDays(ctx context.Context, scope historydb.Scope, clusterIDs []int64) (map[int64][]historydb.Day, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	days := map[int64][]historydb.Day{}
	for id, counted := range selection.ClusterDays(clusterIDs) {
		days[id] = daysOf(counted)
	}
	if len(clusterIDs) == 0 {
		return days, nil
	}
	past, err := historydb.PastFailures(ctx, q.Store, scope, clusterIDs)
	for id, old := range past {
		days[id] = sumDays(days[id], old)
	}
	return days, err
}

// StateDay counts the tests that were broken and flaky at the end of a UTC day.
type StateDay struct {
	Day time.Time
	// Broken and Flaky count a test once. The other two count it in each job.
	Broken, Flaky                   int
	BrokenInEachJob, FlakyInEachJob int
}

// StatesByDay counts as CountStates does. Days without any are left out.
func (q *Reader) StatesByDay(ctx context.Context, scope historydb.Scope) ([]StateDay, error) {
	census, censusErr := q.census(ctx, scope)
	past, pastErr := historydb.PastStates(ctx, q.Store, scope)
	lastDay, err := historydb.LastCountedDay(ctx, q.Store, scope.ProjectID)
	if err := cmp.Or(censusErr, pastErr, err); err != nil {
		return nil, err
	}
	days := census.StatesByDay(lists.Map(past, func(d historydb.PastStateDay) tally.PastDay {
		return tally.PastDay{HistoryID: d.HistoryID, Day: compact.At(d.Day), Counts: tally.StateCounts{d.Broken, d.Flaky}, Tests: [...][]int32{d.BrokenTests, d.FlakyTests}}
	}), compact.At(lastDay).Day())
	return lists.Map(days, func(d tally.StateDay) StateDay {
		return StateDay{d.Day.UTC(), d.Tests[compact.Broken], d.Tests[compact.Flaky], d.InEachJob[compact.Broken], d.InEachJob[compact.Flaky]}
	}), nil
}

// mergeDays adds the counts of past to those of the same days. Both are oldest first.
func mergeDays[T any](days, past []T, dayOf func(T) time.Time, add func(a, b T) T) []T {
	for _, old := range past {
		at, found := slices.BinarySearchFunc(days, dayOf(old), func(d T, day time.Time) int { return dayOf(d).Compare(day) })
		if found {
			days[at] = add(days[at], old)
		} else {
			days = slices.Insert(days, at, old)
		}
	}
	return days
}

func sumDays(days, past []historydb.Day) []historydb.Day {
	return mergeDays(days, past, func(d historydb.Day) time.Time { return d.Day }, func(a, b historydb.Day) historydb.Day {
		return historydb.Day{Day: a.Day, Failures: a.Failures + b.Failures, Flaked: a.Flaked + b.Flaked, Excused: a.Excused + b.Excused}
	})
}

// TrendDay sums up one UTC day.
type TrendDay struct {
	historydb.Day
	States StateDay
}

// Trend is FailuresByDay with StatesByDay or, unless ClusterID is 0, that cluster's failures alone.
func (q *Reader) Trend(ctx context.Context, scope historydb.Scope, clusterID int64) ([]TrendDay, error) {
	onlyFailures := func(d historydb.Day) TrendDay { return TrendDay{Day: d} }
	if clusterID, err := q.currentID(ctx, scope.ProjectID, clusterID); err != nil {
		return nil, err
	} else if clusterID != 0 {
		days, err := q.ClusterDays(ctx, scope, []int64{clusterID})
		return lists.Map(days[clusterID], onlyFailures), err
	}
	failures, failuresErr := q.FailuresByDay(ctx, scope)
	states, err := q.StatesByDay(ctx, scope)
	return mergeDays(lists.Map(failures, onlyFailures), lists.Map(states, func(d StateDay) TrendDay { return TrendDay{historydb.Day{Day: d.Day}, d} }),
		func(d TrendDay) time.Time { return d.Day.Day }, func(a, b TrendDay) TrendDay { return TrendDay{a.Day, b.States} }), cmp.Or(failuresErr, err)
}
