package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
)

// Harm is what a cluster has cost within a scope. A pull request's own fault costs nothing here:
// stopping it is what CI is for.
type Harm struct {
	// PullsBlocked had a run that it failed, and Reruns are such runs whose code was run again.
	PullsBlocked, Reruns int
	// Hours is the length of the runs that it failed. A run's hours are shared among its causes.
	Hours float64
	// FailedRuns counts those runs, for where their lengths are unknown.
	FailedRuns int
}

// harms returns the harm of each cluster that did any. A failure on a pull request is that
// request's own unless judging explained it, or its cause has also struck the branch, or was
// another's outage too.
func (s *Store) harms(ctx context.Context, scope Scope) (map[int64]Harm, error) {
	rows, _ := s.pool.Query(ctx, `
		WITH standing AS (SELECT f.cluster_id, f.run_id, f.finding, h.presubmit FROM failures f JOIN histories h ON h.id = f.history_id
		                  WHERE `+failedInScope("f")+` AND NOT f.flaked AND f.finding <> 4 AND f.cluster_id IS NOT NULL),
		     struck AS (SELECT DISTINCT cluster_id, run_id FROM standing
		                WHERE NOT presubmit OR finding NOT IN (2, 3) OR cluster_id IN (SELECT cluster_id FROM standing WHERE NOT presubmit)
		                   OR finding = 2 AND cluster_id IN (
			SELECT cluster_id FROM (SELECT DISTINCT cluster_id, run_id FROM standing WHERE presubmit AND finding IN (2, 7)) down
			JOIN runs r ON r.id = down.run_id GROUP BY 1 HAVING count(DISTINCT r.pulls[1]) > 1)),
		     runs_struck AS (
			SELECT r.id, CASE WHEN r.kind = 'presubmit' THEN r.pulls[1] END AS pull,
			       coalesce(greatest(extract(epoch FROM r.finished - r.started), 0), 0) / 3600 / causes.count AS hours,
			       r.id <> last.id AS rerun
			FROM (SELECT run_id, count(*) FROM struck GROUP BY 1) causes
			JOIN runs r ON r.id = causes.run_id AND r.result = 'failure'
			JOIN (SELECT DISTINCT ON (history_id, code) history_id, code, id FROM runs l WHERE `+inScope("l")+`
			      ORDER BY history_id, code, started DESC, id DESC) last ON (last.history_id, last.code) = (r.history_id, r.code))
		SELECT s.cluster_id, count(DISTINCT r.pull) AS pulls, count(*) FILTER (WHERE r.rerun) AS reruns, sum(r.hours)::float8 AS hours, count(*)
		FROM struck s JOIN runs_struck r ON r.id = s.run_id GROUP BY 1`, scope.args(nil))
	harms := map[int64]Harm{}
	var id int64
	var harm Harm
	_, err := pgx.ForEachRow(rows, []any{&id, &harm.PullsBlocked, &harm.Reruns, &harm.Hours, &harm.FailedRuns}, func() error {
		harms[id] = harm
		return nil
	})
	return harms, err
}

// rankByHarm puts what holds up people before what only costs machines.
func rankByHarm(harms map[int64]Harm) []int64 {
	return slices.SortedFunc(maps.Keys(harms), func(a, b int64) int {
		x, y := harms[a], harms[b]
		return cmp.Or(y.PullsBlocked-x.PullsBlocked, y.Reruns-x.Reruns, cmp.Compare(y.Hours, x.Hours), y.FailedRuns-x.FailedRuns, cmp.Compare(a, b))
	})
}
