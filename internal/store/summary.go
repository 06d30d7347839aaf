package store

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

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

// Summary adds up a project.
func (s *Store) Summary(ctx context.Context, projectID int32) (Summary, error) {
	return queryOne[Summary](ctx, s.pool, `
		SELECT (SELECT count(*) FROM jobs WHERE project_id = $1), count(*),
		       coalesce(sum(passed), 0), coalesce(sum(failed), 0), coalesce(sum(skipped), 0), coalesce(sum(unreadable), 0),
		       min(started), max(started)
		FROM runs WHERE project_id = $1`, projectID)
}

// RunCounts counts the runs in a scope.
type RunCounts struct {
	Runs, Failed int
	// Incomplete runs have a file that could not be read.
	Incomplete int
}

// CountRuns counts the runs in a scope.
func (s *Store) CountRuns(ctx context.Context, scope Scope) (counts RunCounts, err error) {
	selection, err := s.selection(ctx, scope)
	for _, p := range selection.Parts {
		for runs, i := p.SelectedRuns(), 0; i < len(runs); i++ {
			if counts.Runs++; runs[i].Result == ci.Failure {
				counts.Failed++
			}
			if runs[i].Unreadable {
				counts.Incomplete++
			}
		}
	}
	return counts, err
}
