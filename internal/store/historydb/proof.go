package historydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// LastFailure is the failure from which a cluster's clean runs are counted.
type LastFailure struct {
	ClusterID int64
	Started   time.Time
	// Unexplained means that each of the cluster's failures may be a pull request's own. Otherwise those are left out.
	Unexplained bool
}

// LastFailures has the last failure, up to a time, of those of some clusters that have one stored.
func LastFailures(ctx context.Context, s *store.Store, clusterIDs []int64, to time.Time) ([]LastFailure, error) {
	return store.All[LastFailure](ctx, s, `
		SELECT c.id, last.started, last.unexplained FROM unnest($1::bigint[]) c (id), LATERAL (
			(`+lastFailure("<>")+`) UNION ALL (`+lastFailure("=")+`) LIMIT 1) last`, clusterIDs, to, ci.Unexplained)
}

// lastFailure selects the last failure of the cluster c, up to $2, whose finding compares so with $3.
func lastFailure(operator string) string {
	return `SELECT a.* FROM cluster_signatures cs, LATERAL (
			SELECT started, finding = $3 AS unexplained FROM attempts a
			WHERE ` + failureOfClusterSignature + ` AND a.started <= $2 AND a.finding ` + operator + ` $3 ORDER BY a.started DESC LIMIT 1) a
		WHERE cs.cluster_id = c.id ORDER BY a.started DESC LIMIT 1`
}

// StruckHistories lists the histories in which some clusters struck within a scope's times.
func StruckHistories(ctx context.Context, s *store.Store, scope Scope, clusterIDs []int64) ([]int32, error) {
	return store.Value[[]int32](ctx, s, `
		SELECT coalesce(array_agg(DISTINCT a.history_id), '{}') FROM cluster_signatures cs JOIN attempts a ON `+failureOfClusterSignature+`
		WHERE cs.cluster_id = ANY($1) AND a.started BETWEEN $2 AND $3`, clusterIDs, scope.From, scope.To)
}

// RepeatedPasses counts, by run, the passes of some tests in the runs of a scope's times that passed them more than once.
// It first looks for starts that repeat, which the index alone can tell.
func RepeatedPasses(ctx context.Context, s *store.Store, scope Scope, refs []compact.TestRef) (map[compact.TestRef]map[int64]int, error) {
	histories, tests := refColumns(refs)
	rows, _ := s.Query(ctx, `
		SELECT t.history_id, t.test_id, a.run_id, a.passes FROM unnest($1::int[], $2::int[]) t (history_id, test_id), LATERAL (
			SELECT started FROM attempts WHERE (history_id, test_id) = (t.history_id, t.test_id) AND status = 1 AND started BETWEEN $3 AND $4
			GROUP BY 1 HAVING count(*) > 1) repeated, LATERAL (
			SELECT run_id, count(*) AS passes FROM attempts WHERE (history_id, test_id, started) = (t.history_id, t.test_id, repeated.started) AND status = 1
			GROUP BY 1 HAVING count(*) > 1) a`,
		histories, tests, scope.From, scope.To)
	found := map[compact.TestRef]map[int64]int{}
	var ref compact.TestRef
	var run int64
	var passes int
	_, err := pgx.ForEachRow(rows, []any{&ref.HistoryID, &ref.TestID, &run, &passes}, func() error {
		if found[ref] == nil {
			found[ref] = map[int64]int{}
		}
		found[ref][run] = passes
		return nil
	})
	return found, err
}

// ExpiredDay counts a history's expired runs of one UTC day, and those in which a cluster struck.
type ExpiredDay struct {
	ClusterID    int64
	HistoryID    int32
	Day          time.Time
	Runs, Struck int
}

// ExpiredDays lists those of some histories, for each cluster within a window before its last failure.
func ExpiredDays(ctx context.Context, s *store.Store, histories []int32, lasts []LastFailure, window time.Duration) ([]ExpiredDay, error) {
	return store.All[ExpiredDay](ctx, s, `
		SELECT c.id, p.history_id, p.day, sum(p.passed + p.failed),
		       (SELECT coalesce(sum(runs), 0) FROM past_failures f WHERE (f.cluster_id, f.history_id, f.day) = (c.id, p.history_id, p.day))
		FROM unnest($2::bigint[], $3::timestamptz[]) c (id, last)
		JOIN past_runs p ON p.history_id = ANY($1) AND p.day BETWEEN date_trunc('day', c.last - $4::interval) AND c.last GROUP BY 1, 2, 3`,
		histories, lists.Map(lasts, func(l LastFailure) int64 { return l.ClusterID }), lists.Map(lasts, func(l LastFailure) time.Time { return l.Started }), window)
}
