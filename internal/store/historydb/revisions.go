package historydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict"
)

// Revisions is a table in which triggers note what has changed.
type Revisions string

// They note days of histories, and blocks of tests.
const (
	HistoryRevisions Revisions = "history_revisions"
	TestRevisions    Revisions = "test_revisions"
)

// AllRevisions asks for everything, in place of the changes after a revision.
const AllRevisions = 0

// TestsInBlock is how many ids share a row of TestRevisions.
const TestsInBlock = 1024

// LatestRevision is 0 if nothing was ever noted.
func LatestRevision(ctx context.Context, s *store.Store, table Revisions, projectID int32) (int64, error) {
	return store.Value[int64](ctx, s, `SELECT coalesce(max(revision), 0) FROM `+string(table)+` WHERE project_id = $1`, projectID)
}

// ChangedTestBlocks lists the blocks with a test that has changed after a revision. It is never nil.
func ChangedTestBlocks(ctx context.Context, s *store.Store, projectID int32, since int64) ([]int32, error) {
	return store.Column[int32](ctx, s, `SELECT block FROM test_revisions WHERE project_id = $1 AND revision > $2`, projectID, since)
}

// EachTestName visits each spelling of the tests in some blocks, or with nil in all, by rising id.
func EachTestName(ctx context.Context, s *store.Store, projectID int32, blocks []int32, visit func(id int32, test verdict.Test, suite, name string)) error {
	chosen := `tests t`
	if blocks != nil {
		chosen = `unnest(@blocks::int[]) b (block) JOIN tests t ON t.id BETWEEN b.block * @size AND b.block * @size + (@size - 1)`
	}
	rows, _ := s.Query(ctx, `
		SELECT t.id, t.suite, t.name, t.file, t.origin, t.job_level, t.setup, coalesce(n.suite, t.suite), coalesce(n.name, t.name)
		FROM `+chosen+` LEFT JOIN test_names n ON n.test_id = t.id WHERE t.project_id = @project ORDER BY t.id`,
		pgx.NamedArgs{"project": projectID, "blocks": blocks, "size": TestsInBlock})
	var id int32
	var t verdict.Test
	var suite, name string
	_, err := pgx.ForEachRow(rows, []any{&id, &t.Suite, &t.Name, &t.File, &t.Origin, &t.JobLevel, &t.Setup, &suite, &name}, func() error {
		visit(id, t, suite, name)
		return nil
	})
	return err
}

// Summary is a project's totals, for all time.
type Summary struct {
	Jobs, Runs int
	// Passed, Failed and Skipped count the attempts read from reports.
	Passed, Failed, Skipped int64
	// Unreadable counts files.
	Unreadable int
	// First and Last are the starts of the oldest and newest run; nil without one.
	First, Last *time.Time
}

// historyTotals are a history's part of a Summary.
type historyTotals struct {
	ID int32
	Summary
}

// ChangedTotals sums the histories that have changed after a revision.
func ChangedTotals(ctx context.Context, s *store.Store, projectID int32, since int64) ([]historyTotals, error) {
	return store.All[historyTotals](ctx, s, `
		SELECT h.id, 0, n.* FROM (SELECT id FROM histories WHERE project_id = $1 AND $3
		                          UNION SELECT history_id FROM history_revisions WHERE project_id = $1 AND revision > $2 AND NOT $3) h
		CROSS JOIN LATERAL (SELECT count(*), coalesce(sum(passed), 0), coalesce(sum(failed), 0), coalesce(sum(skipped), 0), coalesce(sum(unreadable), 0),
		                           min(started), max(started) FROM runs WHERE history_id = h.id) n`, projectID, since, since == AllRevisions)
}
