package historydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict"
)

// ofOneChange is true of a run r in the history h that tests a pull request or a pushed branch. A batch's failure may be any member's.
const ofOneChange = `h.presubmit AND r.kind <> 'batch' AND r.result IN ('success', 'failure')`

// ChangeRunsThatMayBeRed lists the runs of changes in a scope that are not plainly green, newest first.
func ChangeRunsThatMayBeRed(ctx context.Context, s *store.Store, scope Scope, limit int) ([]Run, error) {
	return store.All[Run](ctx, s, selectRuns+`WHERE `+inScope("r")+` AND `+ofOneChange+` AND `+redRun+` ORDER BY r.started DESC, r.id DESC LIMIT @limit`,
		scope.args(pgx.NamedArgs{"limit": limit}))
}

// CountChangeRuns counts those that finished in a scope.
func CountChangeRuns(ctx context.Context, s *store.Store, scope Scope) (n int, err error) {
	err = s.QueryRow(ctx, `SELECT count(*) FROM runs r JOIN histories h ON h.id = r.history_id WHERE `+inScope("r")+` AND `+ofOneChange, scope.args(nil)).Scan(&n)
	return n, err
}

// TrialsAround lists up to limit finished runs of each history on either side of a time.
func TrialsAround(ctx context.Context, s *store.Store, histories []int32, at time.Time, limit int) ([]TrialRow, error) {
	const finished = `SELECT * FROM runs WHERE history_id = w.id AND result IN ('success', 'failure')`
	return readTrials(ctx, s, `unnest(@histories::int[]) w (id) CROSS JOIN LATERAL (
		(`+finished+` AND started BETWEEN @from AND @at ORDER BY started DESC LIMIT @limit) UNION ALL
		(`+finished+` AND started > @at AND started <= @to ORDER BY started LIMIT @limit)) r`+withJobs,
		pgx.NamedArgs{"histories": histories, "from": at.Add(-verdict.BlameLookBack), "at": at, "to": at.Add(verdict.BlameLookBack), "limit": limit})
}

// TrialsOfChange lists up to limit runs of a run's change in its history, the nearest in time. It is among them.
func TrialsOfChange(ctx context.Context, s *store.Store, run Run, limit int) ([]TrialRow, error) {
	return readTrials(ctx, s, `(
		SELECT r.* FROM runs r JOIN histories h ON h.id = r.history_id
		WHERE h.id = (SELECT history_id FROM runs WHERE id = @run) AND r.started BETWEEN @from AND @to AND `+ofOneChange+`
		  AND (r.build = @build OR r.pulls && @pulls OR @branch <> '' AND @branch = `+ownBranch+`)
		ORDER BY abs(extract(epoch FROM r.started - @at)) LIMIT @limit) r`+withJobs,
		pgx.NamedArgs{"run": run.ID, "build": run.Build, "pulls": run.Pulls, "branch": run.HeadBranch,
			"from": run.Started.Add(-verdict.BlameLookBack), "at": run.Started, "to": run.Started.Add(verdict.BlameLookBack), "limit": limit})
}

// TestFailure is how a test failed in a run.
type TestFailure struct {
	RunID  int64
	TestID int32
	// Flaked means that it also passed there.
	Flaked   bool
	Clusters []int64
}

// TestFailures lists those of some tests in some runs, folded ones too.
func TestFailures(ctx context.Context, s *store.Store, runIDs []int64, testIDs []int32) ([]TestFailure, error) {
	return store.LookUpAll[TestFailure](ctx, s, `
		SELECT a.run_id, a.test_id, bool_and(a.flaked),
		       array_agg(coalesce((SELECT cluster_id FROM rules WHERE id = a.rule_id), (SELECT cluster_id FROM signatures WHERE id = a.signature_id), 0))
		FROM attempts a WHERE a.run_id = ANY($1) AND a.test_id = ANY($2) AND a.status = 2 GROUP BY 1, 2`, runIDs, testIDs)
}
