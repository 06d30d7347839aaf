package query

import (
	"context"
	"maps"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/historydb"
)

// Summary adds up a project. It sums again only the histories that have changed.
func (q *Reader) Summary(ctx context.Context, projectID int32) (total historydb.Summary, err error) {
	byHistory, err := q.cachesOf(projectID).totals.Current(ctx, following(q, historydb.HistoryRevisions, projectID, func(ctx context.Context, old map[int32]historydb.Summary, since int64) (map[int32]historydb.Summary, error) {
		rows, err := historydb.ChangedTotals(ctx, q.Store, projectID, since)
		next := map[int32]historydb.Summary{}
		maps.Copy(next, old)
		for _, row := range rows {
			next[row.ID] = row.Summary
		}
		return next, err
	}))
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
	jobs, err := historydb.JobNames(ctx, q.Store, projectID)
	total.Jobs = len(jobs)
	return total, err
}

// RunCounts counts the runs in a scope.
type RunCounts struct {
	Runs, Failed int
	// Incomplete runs have a file that could not be read.
	Incomplete int
}

// CountRuns counts the runs in a scope.
func (q *Reader) CountRuns(ctx context.Context, scope historydb.Scope) (counts RunCounts, err error) {
	selection, err := q.selection(ctx, scope)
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
