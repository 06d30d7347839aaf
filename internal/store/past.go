package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/query/tally"
)

// pastInScope is the condition on a row p of past_runs, past_failures or past_states. Those know no tests.
const pastInScope = `p.history_id IN (SELECT id FROM histories WHERE project_id = @project AND (@histories::int[] IS NULL OR id = ANY(@histories)))
	AND p.day BETWEEN date_trunc('day', @from::timestamptz) AND @to AND @scope_tests::int[] IS NULL`

// withPast adds the counts of expired runs to those of the same days. Both are oldest first.
func withPast[T any](days, past []T, dayOf func(T) time.Time, add func(a, b T) T) []T {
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

func withPastFailures(days, past []Day) []Day {
	return withPast(days, past, func(d Day) time.Time { return d.Day }, func(a, b Day) Day {
		return Day{a.Day, a.Failures + b.Failures, a.Flaked + b.Flaked, a.Excused + b.Excused}
	})
}

// pastFailures counts the failures of expired runs for each of some clusters, or with nil for all together, under 0.
func (s *Store) pastFailures(ctx context.Context, scope Scope, clusterIDs []int64) (map[int64][]Day, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT CASE WHEN @clusters::bigint[] IS NULL THEN 0 ELSE cluster_id END, day, sum(failures), sum(flaked), sum(excused) FROM past_failures p
		WHERE `+pastInScope+` AND (@clusters::bigint[] IS NULL OR cluster_id = ANY(@clusters)) GROUP BY 1, 2 ORDER BY 2`, scope.args(pgx.NamedArgs{"clusters": clusterIDs}))
	days := map[int64][]Day{}
	var id int64
	var d Day
	_, err := pgx.ForEachRow(rows, []any{&id, &d.Day, &d.Failures, &d.Flaked, &d.Excused}, func() error {
		days[id] = append(days[id], d)
		return nil
	})
	return days, err
}

// withPastRuns takes a day's median from the larger of its parts.
func (s *Store) withPastRuns(ctx context.Context, scope Scope, days []RunDay) ([]RunDay, error) {
	past, err := queryAll[RunDay](ctx, s.pool, `SELECT day, passed, failed, median_seconds FROM past_runs p WHERE `+pastInScope+` ORDER BY 1`, scope.args(nil))
	return withPast(days, past, func(d RunDay) time.Time { return d.Day }, func(a, b RunDay) RunDay {
		if b.Passed+b.Failed > a.Passed+a.Failed {
			a.MedianSeconds = b.MedianSeconds
		}
		return RunDay{a.Day, a.Passed + b.Passed, a.Failed + b.Failed, a.MedianSeconds}
	}), err
}

// endsOfPast has, for each history with past_states in a scope, the first day after them.
func (s *Store) endsOfPast(ctx context.Context, scope Scope) (map[int32]tally.Time, error) {
	rows, _ := s.pool.Query(ctx, `SELECT history_id, max(day) FROM past_states p WHERE `+pastInScope+` GROUP BY 1`, scope.args(nil))
	ends := map[int32]tally.Time{}
	var id int32
	var last time.Time
	_, err := pgx.ForEachRow(rows, []any{&id, &last}, func() error {
		ends[id] = tally.At(last) + tally.OneDay
		return nil
	})
	return ends, err
}

func (s *Store) withPastStates(ctx context.Context, scope Scope, days []StateDay) ([]StateDay, error) {
	past, err := queryAll[StateDay](ctx, s.pool, `
		SELECT day, sum(broken), sum(flaky) FROM past_states p WHERE `+pastInScope+` AND broken + flaky > 0 GROUP BY 1 ORDER BY 1`, scope.args(nil))
	return withPast(days, past, func(d StateDay) time.Time { return d.Day }, func(a, b StateDay) StateDay {
		return StateDay{a.Day, a.Broken + b.Broken, a.Flaky + b.Flaky}
	}), err
}

// movePast hands a history's trends to the one that has taken its runs. States that were judged
// as a mainline's are not true of changes.
func movePast(ctx context.Context, tx pgx.Tx, from, to int32, withoutStates bool) error {
	_, err := tx.Exec(ctx, `
		WITH runs_past AS (UPDATE past_runs SET history_id = $2 WHERE history_id = $1), failures_past AS (UPDATE past_failures SET history_id = $2 WHERE history_id = $1)
		UPDATE past_states SET history_id = $2 WHERE history_id = $1 AND NOT $3`, from, to, withoutStates)
	return err
}
