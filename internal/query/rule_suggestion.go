package query

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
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
	sample, err := clusterdb.DrawSample(ctx, q.Store, projectID, []int64{clusterID})
	if err != nil {
		return SuggestedRule{}, err
	}
	failures, err := q.readSample(ctx, projectID, sample)
	if err != nil {
		return SuggestedRule{}, err
	}
	slices.SortStableFunc(sample, func(a, b curation.Drawn) int { return b.Started.Compare(a.Started) })
	var own, others []curation.Failure
	var lastSeen time.Time
	for _, f := range sample {
		switch failure, stored := failures[f.ID]; {
		case !stored:
		case f.Cluster == clusterID:
			own, lastSeen = append(own, failure), cmp.Or(lastSeen, f.Started)
		default:
			others = append(others, failure)
		}
	}
	if len(own) == 0 {
		return SuggestedRule{}, ErrNoFailures
	}
	return SuggestedRule{curation.Rule{Condition: curation.Suggest(own, others), Cluster: clusterID}, lastSeen}, nil
}

// readSample has those of a sample that are still stored, by id.
func (q *Reader) readSample(ctx context.Context, projectID int32, sample []curation.Drawn) (map[int64]curation.Failure, error) {
	jobs, jobsErr := historydb.JobsIn(ctx, q.Store, historydb.Scope{ProjectID: projectID})
	catalog, err := q.catalog(ctx, projectID)
	if err := cmp.Or(jobsErr, err); err != nil {
		return nil, err
	}
	idOf := func(f curation.Drawn) int64 { return f.ID }
	drawn, jobOf := lists.ByKey(sample, idOf), lists.ByKey(jobs, func(job historydb.Job) int32 { return job.ID })
	failures := make(map[int64]curation.Failure, len(sample))
	return failures, clusterdb.EachFailureText(ctx, q.Store, lists.Map(sample, idOf), func(id int64, text []byte) {
		test := catalog.test(drawn[id].Test)
		failures[id] = curation.Failure{Job: jobOf[drawn[id].History].Name, Suite: test.Suite, Test: test.Name, Text: string(text)}
	})
}
