package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/verdict"
)

// ClusterSpread lists every job and branch that ran the cluster's most struck tests in a scope,
// from its first failure there on, whether or not it struck in them.
func (s *Store) ClusterSpread(ctx context.Context, scope Scope, clusterID int64) ([]verdict.Spread, error) {
	// A cause that hits more tests than this is not told apart by which of them a job runs.
	const mostTests = 20
	scope.tests, scope.through = nil, 0
	selection, err := s.failureSelection(ctx, scope, clusterID)
	if err != nil || len(selection.Parts) == 0 {
		return nil, err
	}
	struck, began, ids := map[int64]bool{}, tally.Forever, selection.FailedTests()
	var last int64
	selection.Each(func(_ *tally.Part, run *tally.Run, _ *tally.Failure) {
		if run.ID != last {
			struck[run.ID], began, last = true, min(began, run.Started), run.ID
		}
	})
	scope.From = began.UTC()
	tests, err := s.jobTests(ctx, scope, `
		SELECT history_id, test_id FROM history_tests JOIN histories h ON h.id = history_id JOIN jobs j ON j.id = h.job_id
		WHERE test_id = ANY(@tests) ORDER BY j.name, h.branch`,
		pgx.NamedArgs{"tests": ids[:min(len(ids), mostTests)]})
	if err != nil {
		return nil, err
	}
	strips, err := s.Strips(ctx, scope, tests)
	var spread []verdict.Spread
	counted := map[int64]bool{}
	for _, test := range tests {
		for _, cell := range strips[test.TestRef] {
			if counted[cell.RunID] {
				continue
			}
			if last := len(spread) - 1; last < 0 || spread[last].Job != test.Job || spread[last].Branch != test.Branch {
				spread = append(spread, verdict.Spread{Job: test.Job, Branch: test.Branch})
			}
			place := &spread[len(spread)-1]
			if counted[cell.RunID], place.Runs = true, place.Runs+1; struck[cell.RunID] {
				place.Struck++
			}
		}
	}
	return spread, err
}
