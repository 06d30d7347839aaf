package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// Unreported is a cluster that keeps a test broken or flaky, and that no open issue covers.
type Unreported struct {
	ID              int64
	Title           string
	State           ci.State
	Failures, Tests int
	Since, LastSeen time.Time
}

// unreported is UnreportedClusters without their titles.
func (q *Reader) unreported(ctx context.Context, scope historydb.Scope) ([]tally.ClusterCounts, error) {
	reported, err := issuedb.ReportedClusters(ctx, q.Store, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	causes := selection.Causes(reported)
	slices.SortFunc(causes, func(a, b tally.ClusterCounts) int {
		return cmp.Or(cmp.Compare(a.Level, b.Level), b.Failures-a.Failures, cmp.Compare(a.ID, b.ID))
	})
	return causes, nil
}

// UnreportedClusters returns a page of the queue of failures with no issue, and its length: broken ones first, then by failures.
func (q *Reader) UnreportedClusters(ctx context.Context, scope historydb.Scope, offset, limit int) (_ []Unreported, total int, err error) {
	causes, err := q.unreported(ctx, scope)
	if err != nil {
		return nil, 0, err
	}
	total, causes = len(causes), causes[min(offset, len(causes)):]
	causes = causes[:min(limit, len(causes))]
	described, err := clusterdb.ClustersByID(ctx, q.Store, clusterIDs(causes))
	clusters := make([]Unreported, len(causes))
	for i, c := range causes {
		clusters[i] = Unreported{c.ID, described[c.ID].Title, c.Level.State(), c.Failures, c.Tests, c.Onset.UTC(), c.LastSeen.UTC()}
	}
	return clusters, total, err
}

func (q *Reader) countUnreported(ctx context.Context, projectID int32) (issuedb.QueueCount, error) {
	scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, time.Time{})
	if err != nil {
		return issuedb.QueueCount{}, err
	}
	causes, err := q.unreported(ctx, scope)
	if len(causes) == 0 {
		return issuedb.QueueCount{}, err
	}
	slices.SortFunc(causes, func(a, b tally.ClusterCounts) int { return cmp.Compare(a.Onset, b.Onset) })
	return issuedb.QueueCount{Size: len(causes), Oldest: new(causes[0].Onset.UTC()), Median: new(causes[(len(causes)-1)/2].Onset.UTC())}, err
}

// Queues counts each of the project's queues, for one owner's issues or, with "", for all.
func (q *Reader) Queues(ctx context.Context, projectID int32, owner string, now time.Time) (_ []issuedb.QueueSummary, err error) {
	var unreported issuedb.QueueCount
	if owner == "" {
		if unreported, err = q.countUnreported(ctx, projectID); err != nil {
			return nil, err
		}
	}
	return issuedb.CountQueues(ctx, q.Store, projectID, owner, unreported, now)
}
