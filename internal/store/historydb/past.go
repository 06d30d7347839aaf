package historydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// pastInScope is the condition on a row p of past_runs, past_failures or past_states. Those know no tests.
const pastInScope = `p.history_id IN (SELECT id FROM histories WHERE project_id = @project AND (@histories::int[] IS NULL OR id = ANY(@histories)))
	AND p.day BETWEEN date_trunc('day', @from::timestamptz) AND @to AND @scope_tests::int[] IS NULL`

// PastFailures counts the failures of expired runs for each of some clusters, or with nil for all together, under 0.
func PastFailures(ctx context.Context, s *store.Store, scope Scope, clusterIDs []int64) (map[int64][]Day, error) {
	rows, _ := s.Query(ctx, `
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

// EndsOfPast has, for each history with past_states in a scope, the first day after them.
func EndsOfPast(ctx context.Context, s *store.Store, scope Scope) (map[int32]compact.Time, error) {
	rows, _ := s.Query(ctx, `SELECT history_id, max(day) FROM past_states p WHERE `+pastInScope+` GROUP BY 1`, scope.args(nil))
	ends := map[int32]compact.Time{}
	var id int32
	var last time.Time
	_, err := pgx.ForEachRow(rows, []any{&id, &last}, func() error {
		ends[id] = compact.At(last) + compact.OneDay
		return nil
	})
	return ends, err
}

// Day counts the failed attempts of one UTC day.
type Day struct {
	Day time.Time
	// Flaked are those of Failures whose test also passed in the same run, and Excused the others that do not count against it.
	Failures, Flaked, Excused int
}

// LastCountedDay is how far a state that still holds is counted: not into the future, nor long after the project stopped running.
func LastCountedDay(ctx context.Context, s *store.Store, projectID int32) (time.Time, error) {
	return store.Value[time.Time](ctx, s, `SELECT coalesce(greatest(max(started), least(now(), max(started) + $2::interval)), now()) FROM runs WHERE project_id = $1`,
		projectID, ci.RetiredAfter)
}

// StateDay counts the tests, in each job, that were broken and flaky at the end of a UTC day.
type StateDay struct {
	Day           time.Time
	Broken, Flaky int
}

// PastStates has the counts that were kept of days whose runs have expired.
func PastStates(ctx context.Context, s *store.Store, scope Scope) ([]StateDay, error) {
	return store.All[StateDay](ctx, s, `
		SELECT day, sum(broken), sum(flaky) FROM past_states p WHERE `+pastInScope+` AND broken + flaky > 0 GROUP BY 1 ORDER BY 1`, scope.args(nil))

}
