package query

import (
	"cmp"
	"context"

	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/verdict"
)

// clusterSpread lists every job and branch that ran the cluster's most struck tests in a scope,
// from its first failure there on, whether or not it struck in them.
func (q *Reader) clusterSpread(ctx context.Context, scope historydb.Scope, clusterID int64) (spread []verdict.Spread, err error) {
	// A cause that hits more tests than this is not told apart by which of them a job runs.
	const maxTests = 20
	selection, selectionErr := q.selection(ctx, scope)
	catalog, err := q.catalog(ctx, scope.ProjectID)
	if err := cmp.Or(selectionErr, err); err != nil {
		return nil, err
	}
	ids, failures := selection.TestsOfCluster(clusterID)
	if failures == 0 {
		return nil, nil
	}
	began, struck := selection.FirstSeen([]int64{clusterID})[clusterID], selection.RunsOfCluster(clusterID)
	histories, testsIn, err := q.testsInJobs(ctx, ids[:min(len(ids), maxTests)])
	if err != nil {
		return nil, err
	}
	for _, id := range histories {
		p := selection.Part(id)
		if p == nil {
			continue
		}
		counter, err := q.counter(ctx, scope.ProjectID, p)
		if err != nil {
			return nil, err
		}
		for _, run := range p.RunsOfAny(testsIn[id], catalog.test, counter.Sets) {
			if run.Started < began {
				continue
			}
			if last := len(spread) - 1; last < 0 || spread[last].Job != p.Name || spread[last].Branch != p.Branch {
				spread = append(spread, verdict.Spread{Job: p.Name, Branch: p.Branch})
			}
			place := &spread[len(spread)-1]
			if place.Runs++; struck[run] {
				place.Struck++
			}
		}
	}
	return spread, nil
}

// testsInJobs lists, by job and branch, the histories that have any of some tests, and says which each has.
func (q *Reader) testsInJobs(ctx context.Context, tests []int32) (histories []int32, testsIn map[int32][]int32, err error) {
	refs, err := historydb.TestsInJobs(ctx, q.Store, tests)
	testsIn = map[int32][]int32{}
	for _, ref := range refs {
		if testsIn[ref.HistoryID] == nil {
			histories = append(histories, ref.HistoryID)
		}
		testsIn[ref.HistoryID] = append(testsIn[ref.HistoryID], ref.TestID)
	}
	return histories, testsIn, err
}
