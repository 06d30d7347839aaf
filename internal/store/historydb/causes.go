package historydb

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// CauseHit is one cluster's failures of one broken or flaky test.
type CauseHit struct {
	ClusterID int64
	compact.TestRef
	Failures            int
	Runs                []int64
	RetriedRuns         int
	FirstSeen, LastSeen time.Time
	LatestFailure       int64
}

// CauseHits lists the failures that explain a state at the end of a scope.
func CauseHits(ctx context.Context, s *store.Store, scope Scope) ([]CauseHit, error) {
	return hitsWhere(ctx, s, joinBlamedState+` WHERE s.state <> 'unknown' AND f.cluster_id IS NOT NULL`, scope.args(nil))
}

// ClusterHits is CauseHits for all of one cluster's failures, whatever the states of its tests.
func ClusterHits(ctx context.Context, s *store.Store, scope Scope, clusterID int64) ([]CauseHit, error) {
	return hitsWhere(ctx, s, ` WHERE f.cluster_id = @cluster`, scope.args(pgx.NamedArgs{"cluster": clusterID}))
}

func hitsWhere(ctx context.Context, s *store.Store, choice string, args pgx.NamedArgs) ([]CauseHit, error) {
	return store.All[CauseHit](ctx, s, `
		SELECT f.cluster_id, f.history_id, f.test_id, count(*), array_agg(DISTINCT f.run_id), count(DISTINCT f.run_id) FILTER (WHERE f.flaked),
		       min(f.started), max(f.started),
		       (array_agg(f.id ORDER BY f.started DESC, f.id))[1]
		FROM failures f `+choice+` AND `+inScope("f")+`
		GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`, args)
}

// CauseNames returns a cause for each cluster, with its title and signatures.
func CauseNames(ctx context.Context, s *store.Store, clusterIDs []int64) ([]ci.Cause, error) {
	rows, _ := s.Query(ctx, `
		SELECT id, coalesce(name, title), generic,
		       ARRAY(SELECT encode(hash, 'hex') FROM cluster_signatures WHERE cluster_id = c.id ORDER BY version DESC, placed),
		       EXISTS (SELECT FROM rules WHERE cluster_id = c.id AND issue_number > 0)
		FROM clusters c WHERE id = ANY($1)`, clusterIDs)
	return store.Scan(rows, func(cause *ci.Cause) []any {
		return []any{&cause.ClusterID, &cause.Title, &cause.Generic, &cause.Signatures, &cause.Tied}
	})
}

// FirstRuns gives when each of the runs' commits was first tested, under a longer or shorter hash too.
func FirstRuns(ctx context.Context, s *store.Store, scope Scope, runs map[int64]Run) (map[string]time.Time, error) {
	byStart := map[string][]string{}
	for _, run := range runs {
		start := fmt.Sprintf("%.*s", ci.ShortestHash, run.Commit)
		byStart[start] = lists.AppendNew(byStart[start], run.Commit)
	}
	rows, _ := s.Query(ctx, `
		SELECT left(commit, @length), commit, min(started) FROM runs
		WHERE project_id = @project AND started <= @to AND commit <> '' AND left(commit, @length) = ANY(@starts) GROUP BY 2`,
		scope.args(pgx.NamedArgs{"length": ci.ShortestHash, "starts": slices.Collect(maps.Keys(byStart))}))
	first := map[string]time.Time{}
	var start, tested string
	var at time.Time
	_, err := pgx.ForEachRow(rows, []any{&start, &tested, &at}, func() error {
		for _, commit := range byStart[start] {
			if earlier, known := first[commit]; ci.SameCommit(commit, tested) && (!known || at.Before(earlier)) {
				first[commit] = at
			}
		}
		return nil
	})
	return first, err
}

// Paces has the pace of each history at the end of a scope.
func Paces(ctx context.Context, s *store.Store, scope Scope, histories []int32) (map[int32]ci.Pace, error) {
	found, err := store.All[struct {
		History     int32
		First, Last time.Time
		Runs        int
	}](ctx, s, `
		SELECT h.id, min(r.started), max(r.started), count(*) FROM (SELECT DISTINCT unnest(@paced::int[]) AS id) h,
		LATERAL (SELECT started FROM runs WHERE history_id = h.id AND started <= @to ORDER BY started DESC LIMIT @paced_runs) r GROUP BY 1`,
		scope.args(pgx.NamedArgs{"paced": histories, "paced_runs": signal.RunsForCadence}))
	paces := make(map[int32]ci.Pace, len(found))
	for _, f := range found {
		paces[f.History] = ci.Pace{LastRan: f.Last.UTC(), Every: f.Last.Sub(f.First) / time.Duration(max(1, f.Runs-1))}
	}
	return paces, err
}

// joinBlamedState joins to each failure f, as s, its test's state at @to if f is part of the reason.
const joinBlamedState = `
	JOIN (SELECT s.*, coalesce(onset.started, s.since) AS onset
	      FROM states s LEFT JOIN runs onset ON onset.id = s.first_bad_run
	      WHERE s.since <= @to AND s.until > @to AND s.state <> 'passing') s
	ON (s.history_id, s.test_id) = (f.history_id, f.test_id) AND f.counted AND f.started >= s.onset `

// ClusterFailures counts each cluster's failures after from, up to and with to.
func ClusterFailures(ctx context.Context, s *store.Store, projectID int32, from, to time.Time) (map[int64]int, error) {
	return store.Map[int64, int](ctx, s, `
		SELECT cluster_id, count(*) FROM failures WHERE project_id = $1 AND started > $2 AND started <= $3 AND cluster_id IS NOT NULL GROUP BY 1`, projectID, from, to)
}
