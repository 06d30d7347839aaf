package query

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Unreported is a cluster that keeps a test broken or flaky, and that no open issue covers.
type Unreported struct {
	ClusterCounts
	// Since is its first failure, also before the scope.
	Since time.Time
}

// UnreportedClusters lists the queue of failures with no issue: broken ones first, then by failures.
func (q *Reader) UnreportedClusters(ctx context.Context, scope historydb.Scope) ([]Unreported, error) {
	clusters, err := q.Clusters(ctx, scope, ClusterFilter{Unreported: true, Limit: math.MaxInt32})
	if err != nil {
		return nil, err
	}
	first, err := q.firstSeen(ctx, scope, lists.Map(clusters, func(c ClusterCounts) int64 { return c.ID }))
	return lists.Map(clusters, func(c ClusterCounts) Unreported { return Unreported{c, first[c.ID]} }), err
}

// countUnreported gives the size and the ages of UnreportedClusters.
func (q *Reader) countUnreported(ctx context.Context, scope historydb.Scope) (issuedb.QueueCount, error) {
	query, queryErr := q.clusterQuery(ctx, scope, ClusterFilter{Unreported: true})
	selection, err := q.selection(ctx, scope)
	if err := cmp.Or(queryErr, err); err != nil {
		return issuedb.QueueCount{}, err
	}
	causes := selection.ClusterIDs(query)
	first, err := q.firstSeen(ctx, scope, causes)
	if len(first) == 0 {
		return issuedb.QueueCount{}, err
	}
	seen := slices.SortedFunc(maps.Values(first), time.Time.Compare)
	return issuedb.QueueCount{Size: len(causes), Oldest: &seen[0], Median: &seen[(len(seen)-1)/2]}, err
}
