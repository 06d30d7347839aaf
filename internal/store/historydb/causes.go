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
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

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

// FirstRuns gives when each of some commits was first tested, under a longer or shorter hash too.
func FirstRuns(ctx context.Context, s *store.Store, scope Scope, commits []string) (map[string]time.Time, error) {
	byStart := map[string][]string{}
	for _, commit := range commits {
		start := fmt.Sprintf("%.*s", ci.ShortestHash, commit)
		byStart[start] = append(byStart[start], commit)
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
