package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// paces has the pace of each history at the end of a scope.
func (s *Store) paces(ctx context.Context, scope Scope, histories []int32) (map[int32]ci.Pace, error) {
	found, err := queryAll[struct {
		History     int32
		First, Last time.Time
		Runs        int
	}](ctx, s.pool, `
		SELECT h.id, min(r.started), max(r.started), count(*) FROM (SELECT DISTINCT unnest(@paced::int[]) AS id) h,
		LATERAL (SELECT started FROM runs WHERE history_id = h.id AND started <= @to ORDER BY started DESC LIMIT @paced_runs) r GROUP BY 1`,
		scope.args(pgx.NamedArgs{"paced": histories, "paced_runs": signal.RunsForCadence}))
	paces := make(map[int32]ci.Pace, len(found))
	for _, f := range found {
		paces[f.History] = ci.Pace{LastRan: f.Last.UTC(), Every: f.Last.Sub(f.First) / time.Duration(max(1, f.Runs-1))}
	}
	return paces, err
}
