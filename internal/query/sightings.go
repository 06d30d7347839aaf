package query

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Sighting is a failure of a cause. If its run has expired, only Started is known, to the day. It is zero if there is none.
type Sighting struct {
	ci.BuildLink
	TestID int32
}

// sightings are a cluster's first and last failure in all history up to the end of a scope.
func (q *Reader) sightings(ctx context.Context, scope historydb.Scope, clusterID int64) (first, last Sighting, err error) {
	id := []int64{clusterID}
	firsts, firstErr := historydb.FirstSeen(ctx, q.Store, scope, id)
	lasts, lastErr := historydb.LastSeen(ctx, q.Store, scope, id)
	expired, expiredErr := historydb.SeenInExpired(ctx, q.Store, scope, id)
	runs, err := historydb.RunsByID(ctx, q.Store, []int64{firsts[clusterID].RunID, lasts[clusterID].RunID})
	first, last = Sighting{runs[firsts[clusterID].RunID].Link(), firsts[clusterID].TestID}, Sighting{runs[lasts[clusterID].RunID].Link(), lasts[clusterID].TestID}
	first.Started, last.Started = firsts[clusterID].Started, lasts[clusterID].Started
	if days, found := expired[clusterID]; found {
		if isBeforeDayOf(days.First, first.Started) {
			first = Sighting{BuildLink: ci.BuildLink{Started: days.First}}
		}
		if days.Last.After(last.Started) {
			last = Sighting{BuildLink: ci.BuildLink{Started: days.Last}}
		}
	}
	return first, last, cmp.Or(firstErr, lastErr, expiredErr, err)
}

// isBeforeDayOf takes the start of a stored run, or zero for none. That says more than an expired one of the same day.
func isBeforeDayOf(expired, stored time.Time) bool {
	return stored.IsZero() || expired.Before(compact.At(stored).Day().UTC())
}

// firstSeen has the start of the first of sightings for many clusters.
func (q *Reader) firstSeen(ctx context.Context, scope historydb.Scope, clusterIDs []int64) (map[int64]time.Time, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	first, err := q.firstSeenBefore(ctx, scope, selection.View, clusterIDs)
	if err != nil {
		return nil, err
	}
	for id, started := range selection.Select(tally.Window{From: selection.Began, To: selection.To, Histories: scope.Histories, Tests: scope.Tests}).FirstSeen(clusterIDs) {
		if first[id].IsZero() {
			first[id] = started.UTC()
		}
	}
	expired, err := historydb.SeenInExpired(ctx, q.Store, scope, clusterIDs)
	for id, days := range expired {
		if isBeforeDayOf(days.First, first[id]) {
			first[id] = days.First
		}
	}
	return first, err
}

// firstSeenBefore looks only at the time before a view, and has zero for a cluster with no failure then. For a scope
// with no filter, each is looked up once and cached with the view.
func (q *Reader) firstSeenBefore(ctx context.Context, scope historydb.Scope, view *tally.View, clusterIDs []int64) (map[int64]time.Time, error) {
	cached := view.Earlier
	if scope.Histories != nil || scope.Tests != nil {
		cached = &sync.Map{}
	}
	first := make(map[int64]time.Time, len(clusterIDs))
	var missing []int64
	for _, id := range clusterIDs {
		if started, known := cached.Load(id); known {
			first[id] = started.(time.Time)
		} else {
			missing = append(missing, id)
		}
	}
	if len(missing) == 0 {
		return first, nil
	}
	scope.To = (view.Began - 1).UTC()
	found, err := historydb.FirstSeen(ctx, q.Store, scope, missing)
	for i := 0; i < len(missing) && err == nil; i++ {
		first[missing[i]] = found[missing[i]].Started
		cached.Store(missing[i], found[missing[i]].Started)
	}
	return first, err
}

// firstHits is historydb.FirstHits, which it asks only about the spells that began before the view.
func (q *Reader) firstHits(ctx context.Context, selection tally.Selection, spells []historydb.Spell) ([]int64, error) {
	hits := make([]int64, len(spells))
	var places []int
	for i, spell := range spells {
		var known bool
		if hits[i], known = selection.FirstHit(spell.TestRef, &compact.State{Onset: spell.Onset, FirstBad: spell.FirstBad}, spell.ClusterID, selection.To); !known {
			places = append(places, i)
		}
	}
	if len(places) == 0 {
		return hits, nil
	}
	older, err := historydb.FirstHits(ctx, q.Store, lists.Map(places, func(i int) historydb.Spell { return spells[i] }), selection.To.UTC())
	for k, hit := range older {
		hits[places[k]] = hit
	}
	return hits, err
}
