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
	return withPastFailures(daysOf(selection.FailuresByDay()), past[0]), err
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
		days[id] = withPastFailures(days[id], old)
	}
	return days, err
}

// StatesByDay covers the broken tests, and the flaky ones that failed in a scope. Days without any are left out.
func (q *Reader) StatesByDay(ctx context.Context, scope historydb.Scope) ([]historydb.StateDay, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	firstLive, err := historydb.EndsOfPast(ctx, q.Store, scope)
	if err != nil {
		return nil, err
	}
	lastDay, err := historydb.LastCountedDay(ctx, q.Store, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	var days []historydb.StateDay
	for _, d := range selection.StatesByDay(firstLive, compact.At(lastDay).Day()) {
		days = append(days, historydb.StateDay{Day: d.Day.UTC(), Broken: d.Broken, Flaky: d.Flaky})
	}
	past, err := historydb.PastStates(ctx, q.Store, scope)
	return withPastStates(days, past), err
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

func withPastFailures(days, past []historydb.Day) []historydb.Day {
	return mergeDays(days, past, func(d historydb.Day) time.Time { return d.Day }, func(a, b historydb.Day) historydb.Day {
		return historydb.Day{Day: a.Day, Failures: a.Failures + b.Failures, Flaked: a.Flaked + b.Flaked, Excused: a.Excused + b.Excused}
	})
}

func withPastStates(days, past []historydb.StateDay) []historydb.StateDay {
	return mergeDays(days, past, func(d historydb.StateDay) time.Time { return d.Day }, func(a, b historydb.StateDay) historydb.StateDay {
		return historydb.StateDay{Day: a.Day, Broken: a.Broken + b.Broken, Flaky: a.Flaky + b.Flaky}
	})
}

// TrendDay sums up one UTC day.
type TrendDay struct {
	historydb.Day
	Broken, Flaky int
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
	return mergeDays(lists.Map(failures, onlyFailures), lists.Map(states, func(d historydb.StateDay) TrendDay { return TrendDay{historydb.Day{Day: d.Day}, d.Broken, d.Flaky} }),
		func(d TrendDay) time.Time { return d.Day.Day }, func(a, b TrendDay) TrendDay { return TrendDay{a.Day, b.Broken, b.Flaky} }), cmp.Or(failuresErr, err)
}
