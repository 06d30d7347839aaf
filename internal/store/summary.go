package store

import (
	"context"
	"maps"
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

// historyTotals are a history's part of a Summary.
type historyTotals struct {
	ID int32
	Summary
}

type totalsKey int32

// Summary adds up a project. It sums again only the histories that have changed.
func (s *Store) Summary(ctx context.Context, projectID int32) (total Summary, err error) {
	held := s.Shared(totalsKey(projectID), func() any { return &revised[map[int32]Summary]{} }).(*revised[map[int32]Summary])
	byHistory, err := held.get(ctx, s.pool, "history_revisions", projectID, func(ctx context.Context, db querier, old map[int32]Summary, since int64) (map[int32]Summary, error) {
		rows, err := queryAll[historyTotals](ctx, db, `
			SELECT h.id, 0, n.* FROM (SELECT id FROM histories WHERE project_id = $1 AND $3
			                          UNION SELECT history_id FROM history_revisions WHERE project_id = $1 AND revision > $2 AND NOT $3) h
			CROSS JOIN LATERAL (SELECT count(*), coalesce(sum(passed), 0), coalesce(sum(failed), 0), coalesce(sum(skipped), 0), coalesce(sum(unreadable), 0),
			                           min(started), max(started) FROM runs WHERE history_id = h.id) n`, projectID, since, old == nil)
		next := map[int32]Summary{}
		maps.Copy(next, old)
		for _, row := range rows {
			next[row.ID] = row.Summary
		}
		return next, err
	})
	if err != nil {
		return total, err
	}
	for _, n := range byHistory {
		total.Runs, total.Unreadable = total.Runs+n.Runs, total.Unreadable+n.Unreadable
		total.Passed, total.Failed, total.Skipped = total.Passed+n.Passed, total.Failed+n.Failed, total.Skipped+n.Skipped
		if n.Runs > 0 && (total.First == nil || n.First.Before(*total.First)) {
			total.First = new(*n.First)
		}
		if n.Runs > 0 && (total.Last == nil || n.Last.After(*total.Last)) {
			total.Last = new(*n.Last)
		}
	}
	err = s.pool.QueryRow(ctx, `SELECT count(*) FROM jobs WHERE project_id = $1`, projectID).Scan(&total.Jobs)
	return total, err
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
