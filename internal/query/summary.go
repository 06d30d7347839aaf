package query

import (
	"context"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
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

// RunCounts counts runs.
type RunCounts struct {
	// Passed and Failed are those of Runs that went on to a result. Every pass rate is of these two.
	Runs, Passed, Failed int
	// Incomplete runs have a file that could not be read.
	Incomplete int
}

// Finished counts the runs that passed or failed.
func (c RunCounts) Finished() int { return c.Passed + c.Failed }

// CountRuns counts the runs that historydb.Runs lists, on all pages.
func (q *Reader) CountRuns(ctx context.Context, scope historydb.Scope, filter historydb.RunFilter) (counts RunCounts, err error) {
	var ofBranch []int64
	if filter.Branch != "" {
		if ofBranch, err = historydb.RunsOfBranch(ctx, q.Store, scope, filter.Branch); err != nil {
			return counts, err
		}
	}
	selection, err := q.selection(ctx, scope)
	for _, p := range selection.Parts {
		for runs, i := p.SelectedRuns(), 0; i < len(runs); i++ {
			run := &runs[i]
			if filter.Incomplete && !run.Unreadable || filter.Results != nil && !slices.Contains(filter.Results, run.Result) || filter.Branch != "" && !lists.Has(ofBranch, run.ID) {
				continue
			}
			switch counts.Runs++; run.Result {
			case ci.Success:
				counts.Passed++
			case ci.Failure:
				counts.Failed++
			}
			if run.Unreadable {
				counts.Incomplete++
			}
		}
	}
	return counts, err
}
