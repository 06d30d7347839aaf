package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/advice"
)

// Quarantine advises on the tests that are flaky at the end of a scope, were lately, or are marked so.
func (s *Store) Quarantine(ctx context.Context, scope Scope) (advice.Quarantine, error) {
	flaky, err := queryAll[TestRef](ctx, s.pool, `
		SELECT DISTINCT s.history_id, s.test_id FROM states s JOIN histories h ON h.id = s.history_id
		WHERE h.project_id = @project AND (@histories::int[] IS NULL OR h.id = ANY(@histories))
		  AND s.state = 'flaky' AND s.since <= @to AND s.until > @remembered AND (@scope_tests::int[] IS NULL OR s.test_id = ANY(@scope_tests))`, scope.args(pgx.NamedArgs{"remembered": scope.To.Add(-advice.FlakeMemory)}))
	if err != nil {
		return advice.Quarantine{}, err
	}
	wasFlaky, ids := map[TestRef]bool{}, []int32{}
	for _, ref := range flaky {
		wasFlaky[ref], ids = true, append(ids, ref.TestID)
	}
	tests, err := s.jobTests(ctx, scope, `
		WITH page AS (
			SELECT d.history_id, d.test_id FROM history_tests d JOIN tests t ON t.id = d.test_id
			WHERE t.project_id = @project AND NOT t.job_level AND NOT t.setup AND (t.id = ANY(@tests) OR t.name ~ @tag)
			  AND (@scope_tests::int[] IS NULL OR t.id = ANY(@scope_tests))
			  AND (@histories::int[] IS NULL OR d.history_id = ANY(@histories)))`+selectJobTests,
		pgx.NamedArgs{"tests": sortedSet(ids), "tag": advice.QuarantineTag})
	if err != nil {
		return advice.Quarantine{}, err
	}
	records := make([]advice.Record, len(tests))
	for i, t := range tests {
		records[i] = advice.Record{TestID: t.TestID, Suite: t.Suite, Name: t.Name, Job: t.Job, State: t.State, WasFlaky: wasFlaky[t.TestRef],
			Runs: t.Runs - t.Excused, Failures: t.Failures - t.Excused}
	}
	finder, err := s.Owners(ctx, scope.ProjectID)
	return advice.NewQuarantine(records, finder), err
}
