package historydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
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

// DayRange is a first and a last UTC day.
type DayRange struct{ First, Last time.Time }

// SeenInExpired says when expired runs had each of some clusters, in all history up to the end of a scope.
func SeenInExpired(ctx context.Context, s *store.Store, scope Scope, clusterIDs []int64) (map[int64]DayRange, error) {
	scope.From = time.Unix(0, 0)
	rows, _ := s.Query(ctx, `SELECT cluster_id, min(day), max(day) FROM past_failures p WHERE cluster_id = ANY(@clusters) AND `+pastInScope+` GROUP BY 1`,
		scope.args(pgx.NamedArgs{"clusters": clusterIDs}))
	found := map[int64]DayRange{}
	var id int64
	var days DayRange
	_, err := pgx.ForEachRow(rows, []any{&id, store.UTC(&days.First), store.UTC(&days.Last)}, func() error {
		found[id] = days
		return nil
	})
	return found, err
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

// PastStateDay is the tests that were broken and flaky in a history at the end of a day. Older rows have only their numbers.
type PastStateDay struct {
	HistoryID               int32
	Day                     time.Time
	Broken, Flaky           int
	BrokenTests, FlakyTests []int32
}

// PastStates has what was kept of the days whose runs have expired.
func PastStates(ctx context.Context, s *store.Store, scope Scope) ([]PastStateDay, error) {
	return store.All[PastStateDay](ctx, s, `SELECT history_id, day, broken, flaky, broken_tests, flaky_tests FROM past_states p WHERE `+pastInScope, scope.args(nil))
}
