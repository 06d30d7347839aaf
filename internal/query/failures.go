package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
)

// FailuresAfter lists a scope's failures in the order in which they were stored, of one cluster or, with 0, of all.
func (q *Reader) FailuresAfter(ctx context.Context, scope historydb.Scope, clusterID, afterID int64, limit int) ([]historydb.Failure, error) {
	clusterID, err := q.currentID(ctx, scope.ProjectID, clusterID)
	if err != nil {
		return nil, err
	}
	selection, err := q.failureSelection(ctx, scope, clusterID)
	if err != nil {
		return nil, err
	}
	failures, err := historydb.FailuresByID(ctx, q.Store, selection.FailuresAfter(afterID, limit))
	slices.SortFunc(failures, func(a, b historydb.Failure) int { return cmp.Compare(a.ID, b.ID) })
	return failures, err
}

// Failures lists a scope's failures, of one cluster or, with 0, of all. Those of the newest run come first.
func (q *Reader) Failures(ctx context.Context, scope historydb.Scope, clusterID int64, limit int) ([]historydb.Failure, error) {
	selection, err := q.failureSelection(ctx, scope, clusterID)
	if err != nil {
		return nil, err
	}
	return historydb.FailuresByID(ctx, q.Store, selection.NewestFailures(limit))
}

// failureSelection holds one cluster's failures or, with 0, all.
func (q *Reader) failureSelection(ctx context.Context, scope historydb.Scope, clusterID int64) (tally.Selection, error) {
	selection, err := q.selection(ctx, scope)
	if err == nil && clusterID != 0 {
		selection = selection.OfCluster(clusterID)
	}
	return selection, err
}
