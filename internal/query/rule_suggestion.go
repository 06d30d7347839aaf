package query

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
)

// ErrNoFailures means that a cluster has nothing to learn a rule from.
var ErrNoFailures = errors.New("the cluster has no stored failure to write a rule from")

// SuggestedRule has the time of the newest failure that it was drafted from.
type SuggestedRule struct {
	curation.Rule
	LastSeen time.Time
}

// SuggestRule drafts a rule, without a name, that claims a cluster's failures for it and leaves those of other clusters alone.
func (q *Reader) SuggestRule(ctx context.Context, projectID int32, clusterID int64) (SuggestedRule, error) {
	clusterID, err := clusterdb.CurrentCluster(ctx, q.Store, projectID, clusterID)
	if err != nil {
		return SuggestedRule{}, err
	}
	sample, err := clusterdb.SampleFailures(ctx, q.Store, projectID, []int64{clusterID})
	if err != nil {
		return SuggestedRule{}, err
	}
	slices.SortFunc(sample, func(a, b clusterdb.ScannedFailure) int { return b.Started.Compare(a.Started) })
	var own, others []curation.Failure
	for _, f := range sample {
		if f.ClusterID == clusterID {
			own = append(own, f.Failure)
		} else {
			others = append(others, f.Failure)
		}
	}
	if len(own) == 0 {
		return SuggestedRule{}, ErrNoFailures
	}
	newest := sample[slices.IndexFunc(sample, func(f clusterdb.ScannedFailure) bool { return f.ClusterID == clusterID })]
	return SuggestedRule{curation.Rule{Condition: curation.Suggest(own, others), Cluster: clusterID}, newest.Started}, nil
}
