package query

import (
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// causeHistories says how each cluster last showed in each job, and how its tests have done from then up to a time.
// A pull request's own failure is not held against it.
func (q *Reader) causeHistories(ctx context.Context, projectID int32, clusterIDs []int64, to time.Time) (map[int64][]bot.CauseHistory, error) {
	if len(clusterIDs) == 0 {
		return nil, nil
	}
	hits, err := historydb.LastHits(ctx, q.Store, clusterIDs, to)
	if err != nil || len(hits) == 0 {
		return nil, err
	}
	scope, tests := historydb.Scope{ProjectID: projectID, From: to, To: to}, make([]JobTest, len(hits))
	for i, hit := range hits {
		if tests[i] = (JobTest{TestRef: hit.TestRef, Test: hit.Test}); hit.From.Before(scope.From) {
			scope.From = hit.From
		}
	}
	strips, err := q.Strips(ctx, scope, tests)
	histories := map[int64][]bot.CauseHistory{}
	for len(hits) > 0 {
		n := slices.IndexFunc(hits, func(h historydb.LastHit) bool {
			return h.ClusterID != hits[0].ClusterID || h.HistoryID != hits[0].HistoryID
		})
		if n < 0 {
			n = len(hits)
		}
		histories[hits[0].ClusterID], hits = append(histories[hits[0].ClusterID], causeHistoryOf(hits[:n], strips)), hits[n:]
	}
	return histories, err
}

// causeHistoryOf takes the hits of one cluster in one job.
func causeHistoryOf(hits []historydb.LastHit, strips map[compact.TestRef][]historydb.Cell) bot.CauseHistory {
	history := bot.CauseHistory{JobLastRan: hits[0].JobLastRan}
	failed, ran, passes := map[int64]bool{}, map[int64]bool{}, map[int64]int{}
	for _, hit := range hits {
		for _, id := range hit.Runs {
			failed[id], ran[id] = true, true
		}
		if hit.Last.After(history.Last) {
			history.Last = hit.Last
		}
		for _, cell := range strips[hit.TestRef] {
			switch later := cell.Started.After(hit.End); {
			case later && !cell.Failed:
				passes[cell.RunID]++
			case !later && !cell.Started.Before(hit.From):
				ran[cell.RunID] = true
			}
		}
	}
	history.Failed, history.Runs = len(failed), len(ran)
	for _, passed := range passes {
		if 2*passed > len(hits) {
			history.Clean++
		}
	}
	return history
}
