package historydb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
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

// GridTest is a test with its state at the end of a grid.
type GridTest struct {
	TestID int32
	verdict.Test
	State ci.State
	// OnlyFails means that it is reported only when it fails.
	OnlyFails bool
}

// GridRun is a column of a grid.
type GridRun struct {
	ID int64
	verdict.Coverage
	RanSet, SkippedSet int64
}

// GridTests lists a window's tests, and counts those of all windows.
func GridTests(ctx context.Context, s *store.Store, scope Scope, job Job, w GridWindow, runIDs []int64, executed []int32) (tests []GridTest, total int, err error) {
	rows, _ := s.Query(ctx, `
		WITH failed AS (SELECT test_id, max(started) AS last, bool_or(counted) AS counted FROM attempts WHERE run_id = ANY(@runs) AND status = 2 GROUP BY 1)
		SELECT t.id, t.suite, t.name, t.origin, t.job_level, t.setup,
		       CASE WHEN s.state = 'broken' AND (SELECT max(started) FROM runs WHERE history_id = @job) + @retired::interval <= @to THEN 'unknown' ELSE coalesce(s.state, 'passing') END,
		       t.id = ANY((SELECT only_failing FROM histories WHERE id = @job)::int[]), count(*) OVER ()
		FROM (SELECT unnest(@executed::int[]) AS test_id UNION SELECT test_id FROM failed) shown
		JOIN tests t ON t.id = shown.test_id LEFT JOIN failed f USING (test_id)
		LEFT JOIN states s ON s.history_id = @job AND s.test_id = t.id AND s.since <= @to AND s.until > @to
		WHERE @all::bool OR t.suite || ' ' || t.name ILIKE ANY(@query)
		ORDER BY f.last IS NULL, CASE WHEN f.last IS NOT NULL THEN array_position('{broken,flaky}', s.state) END, f.counted DESC, f.last DESC,
		         t.suite COLLATE "C", t.name COLLATE "C", t.id
		LIMIT @rows OFFSET @skip`,
		scope.args(pgx.NamedArgs{"runs": runIDs, "executed": executed, "job": job.ID, "retired": ci.RetiredAfter, "rows": w.Rows, "skip": w.Skip,
			"all": w.Query == "", "query": store.Mapped(s.NamesOf(scope.ProjectID).Forms(w.Query), store.Containing)}))
	var row GridTest
	_, err = pgx.ForEachRow(rows, []any{&row.TestID, &row.Suite, &row.Name, &row.Origin, &row.JobLevel, &row.Setup, &row.State, &row.OnlyFails, &total}, func() error {
		tests = append(tests, row)
		return nil
	})
	return tests, total, err
}

// GridRuns lists a window's runs, newest first, and one more if there is one.
func GridRuns(ctx context.Context, s *store.Store, scope Scope, job Job, w GridWindow) ([]GridRun, error) {
	return store.All[GridRun](ctx, s, `
		SELECT id, result, job_failure, passes_unlisted, shown, coalesce(ran_set, 0), coalesce(skipped_set, 0) FROM runs
		WHERE history_id = $1 AND started <= $2 AND ($3::bigint = 0 OR (started, id) < (SELECT started, id FROM runs WHERE id = $3))
		ORDER BY started DESC, id DESC LIMIT $4`, job.ID, scope.To, w.BeforeRun, w.Runs+1)

}

// GridFailure is a test's failures in one run.
type GridFailure struct {
	RunID           int64
	TestID          int32
	Flaked, Counted bool
}

// GridFailures lists the failures of some tests in some runs.
func GridFailures(ctx context.Context, s *store.Store, runIDs []int64, testIDs []int32) ([]GridFailure, error) {
	return store.All[GridFailure](ctx, s, `
		SELECT run_id, test_id, bool_and(flaked), bool_or(counted) FROM attempts WHERE run_id = ANY($1) AND test_id = ANY($2) AND status = 2 GROUP BY 1, 2`, runIDs, testIDs)

}
