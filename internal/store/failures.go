package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/packed"
	"github.com/flakeline/flakeline/internal/tally"
)

// Failure is a failed attempt with its text.
type Failure struct {
	ID              int64
	RunID           int64
	TestID          int32
	Suite, Name     string
	JobLevel        bool
	Flaked, Counted bool
	Finding         ci.Finding
	// ClusterID is 0 for the moment between storing a failure and placing it.
	ClusterID    int64
	ClusterTitle string
	Generic      bool
	// Reason is why it is in that cluster.
	Reason string
	Text   string
	Run    Run `db:"-"`
}

// FailureFilter selects a page of failures. Its zero fields select all.
type FailureFilter struct {
	ClusterID int64
	TestID    int32
	RunID     int64
	// AfterID is the last failure of the page before. It serves only together with RunID.
	AfterID int64
	Limit   int
}

// Failures lists failures, those of the newest run first.
func (s *Store) Failures(ctx context.Context, scope Scope, filter FailureFilter) ([]Failure, error) {
	if filter.RunID == 0 {
		selection, err := s.failureSelection(ctx, scope.orTest(filter.TestID), filter.ClusterID)
		if err != nil {
			return nil, err
		}
		return s.failuresByID(ctx, selection.NewestFailures(filter.Limit))
	}
	ids, err := queryColumn[int64](ctx, s.pool, `
		SELECT id FROM failures f
		WHERE `+failedInScope("f")+` AND (@cluster::bigint = 0 OR cluster_id = @cluster) AND (@test::int = 0 OR test_id = @test)
		  AND run_id = @run AND id > @after
		ORDER BY started DESC, id LIMIT @limit`,
		scope.args(pgx.NamedArgs{"cluster": filter.ClusterID, "test": filter.TestID, "run": filter.RunID, "after": filter.AfterID, "limit": filter.Limit}))
	if err != nil {
		return nil, err
	}
	return s.failuresByID(ctx, ids)
}

// failureSelection holds one cluster's failures or, with 0, all.
func (s *Store) failureSelection(ctx context.Context, scope Scope, clusterID int64) (tally.Selection, error) {
	selection, err := s.selection(ctx, scope)
	if err == nil && clusterID != 0 {
		selection = selection.OfCluster(clusterID)
	}
	return selection, err
}

// ScopeOf is the scope that just holds a run.
func ScopeOf(projectID int32, run Run) Scope {
	return Scope{ProjectID: projectID, From: run.Started, To: run.Started}
}

func (s *Store) failuresByID(ctx context.Context, ids []int64) ([]Failure, error) {
	type packedFailure struct {
		Failure
		Packed      []byte
		SignatureID int64
	}
	rows, err := queryAll[packedFailure](ctx, s.pool, `
		SELECT f.id, f.run_id, f.test_id, t.suite, t.name, t.job_level, f.flaked, f.counted, f.finding,
		       coalesce(c.id, 0), coalesce(c.name, c.title, ''), coalesce(c.generic, true),
		       coalesce('The rule ' || (SELECT name FROM rules WHERE id = f.rule_id) || ' claims it.', s.reason), '', f.text, s.id
		FROM failures f
		JOIN tests t ON t.id = f.test_id
		JOIN signatures s ON s.id = f.signature_id
		LEFT JOIN clusters c ON c.id = f.cluster_id
		WHERE f.id = ANY($1) ORDER BY f.started DESC, f.id`, ids)
	if err != nil {
		return nil, err
	}
	runIDs, signatureIDs := make([]int64, len(rows)), make([]int64, len(rows))
	for i, row := range rows {
		runIDs[i], signatureIDs[i] = row.RunID, row.SignatureID
	}
	runs, err := s.runsByID(ctx, slices.Compact(runIDs))
	if err != nil {
		return nil, err
	}
	// The thousands of failures of an outage share a few.
	examples, err := s.examplesByID(ctx, slices.Compact(signatureIDs))
	if err != nil {
		return nil, err
	}
	failures := make([]Failure, len(rows))
	for i, row := range rows {
		if row.Text, err = packed.ReadText(row.Packed, examples[row.SignatureID]); err != nil {
			return nil, err
		}
		row.Run = runs[row.RunID]
		failures[i] = row.Failure
	}
	return failures, nil
}

func (s *Store) examplesByID(ctx context.Context, signatureIDs []int64) (map[int64]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT id, example FROM signatures WHERE id = ANY($1)`, signatureIDs)
	examples := map[int64]string{}
	var id int64
	var example string
	_, err := pgx.ForEachRow(rows, []any{&id, &example}, func() error {
		examples[id] = example
		return nil
	})
	return examples, err
}

// Day counts the failed attempts of one UTC day.
type Day struct {
	Day time.Time
	// Flaked are those of Failures whose test also passed in the same run, and Excused the others that do not count against it.
	Failures, Flaked, Excused int
}

func daysOf(counted []tally.Day) []Day {
	days := make([]Day, len(counted))
	for i, d := range counted {
		days[i] = Day{d.Day.UTC(), d.Failures, d.Flaked, d.Excused}
	}
	return days
}

// FailuresByDay counts a scope's failures, for one test or, with 0, for all. Days without any are left out.
func (s *Store) FailuresByDay(ctx context.Context, scope Scope, testID int32) ([]Day, error) {
	selection, err := s.selection(ctx, scope.orTest(testID))
	if err != nil {
		return nil, err
	}
	past, err := s.pastFailures(ctx, scope.orTest(testID), nil)
	return withPastFailures(daysOf(selection.FailuresByDay()), past[0]), err
}

// ClusterDays is FailuresByDay for each of some clusters.
func (s *Store) ClusterDays(ctx context.Context, scope Scope, clusterIDs []int64) (map[int64][]Day, error) {
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	days := map[int64][]Day{}
	for id, counted := range selection.ClusterDays(clusterIDs) {
		days[id] = daysOf(counted)
	}
	if len(clusterIDs) == 0 {
		return days, nil
	}
	past, err := s.pastFailures(ctx, scope, clusterIDs)
	for id, old := range past {
		days[id] = withPastFailures(days[id], old)
	}
	return days, err
}

// FoldedTests names the tests whose failures in a run only repeat another's.
func (s *Store) FoldedTests(ctx context.Context, runID int64) ([]string, error) {
	return queryColumn[string](ctx, s.pool, `
		SELECT name FROM tests WHERE id IN (SELECT test_id FROM attempts a WHERE run_id = $1 AND NOT `+unfolded("a")+`) ORDER BY name`, runID)
}
