package historydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict"
)

// GridWindow selects a part of a job's grid.
type GridWindow struct {
	// Query is part of a test's name.
	Query string
	// BeforeRun, unless 0, is the oldest run of the window before.
	BeforeRun int64
	Runs      int
	// Skip and Rows count tests.
	Skip, Rows int
}

// GridRun is a column of a grid.
type GridRun struct {
	ID      int64
	Started time.Time
	verdict.Coverage
	RanSet, SkippedSet int64
}

// GridRuns lists a window's runs, newest first, and one more if there is one.
func GridRuns(ctx context.Context, s *store.Store, scope Scope, job Job, w GridWindow) ([]GridRun, error) {
	return store.All[GridRun](ctx, s, `
		SELECT id, started, result, job_failure, passes_unlisted, shown, coalesce(ran_set, 0), coalesce(skipped_set, 0) FROM runs
		WHERE history_id = $1 AND started <= $2 AND ($3::bigint = 0 OR (started, id) < (SELECT started, id FROM runs WHERE id = $3))
		ORDER BY started DESC, id DESC LIMIT $4`, job.ID, scope.To, w.BeforeRun, w.Runs+1)

}

// EachGridFailure visits the failed attempts of some runs.
func EachGridFailure(ctx context.Context, s *store.Store, runIDs []int64, visit func(runID int64, testID int32, flaked, counted bool)) error {
	// A few long rows are read several times quicker than many short ones.
	rows, _ := s.Query(ctx, `
		SELECT w.id, a.* FROM unnest($1::bigint[]) w (id),
			LATERAL (SELECT array_agg(test_id), array_agg(flaked), array_agg(counted) FROM attempts WHERE run_id = w.id AND status = 2) a`, runIDs)
	var runID int64
	var tests []int32
	var flaked, counted []bool
	_, err := pgx.ForEachRow(rows, []any{&runID, &tests, &flaked, &counted}, func() error {
		for i, test := range tests {
			visit(runID, test, flaked[i], counted[i])
		}
		return nil
	})
	return err
}
