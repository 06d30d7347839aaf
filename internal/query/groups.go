package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/group"
)

const (
	// maxGroupings bounds the windows whose groups are cached.
	maxGroupings = 64
	// A large window's groups take a good part of a second to find. So they are renewed in the background
	// once they are this old, and a request waits for that only if they are much older.
	groupsMayLag, groupsExpire = 30 * time.Second, 2 * time.Minute
)

// Grouping is the groups of a window. It never changes.
type Grouping struct {
	Groups []group.Group
	// Of has each member's group.
	Of map[int64]*group.Group
	// Apart are the clusters that people keep out of groups, sorted.
	Apart []int64
}

// groupingKey is the same for a window that moves on within a day.
type groupingKey struct {
	projectID int32
	from, to  compact.Time
}

type groupingVersion struct {
	from, to              compact.Time
	revision, regroupings int64
}

type datedGrouping struct {
	Grouping
	version groupingVersion
	// found is zero unless the window is large. renewing is set while newer ones are being found.
	found    time.Time
	renewing *atomic.Bool
}

// Groups finds the clusters that are probably one cause. It looks at all of a scope's window, so no filter changes a group.
func (q *Reader) Groups(ctx context.Context, scope historydb.Scope) (Grouping, error) {
	scope = historydb.Scope{ProjectID: scope.ProjectID, From: scope.From, To: scope.To}
	key := groupingKey{scope.ProjectID, compact.At(scope.From).Day(), compact.At(scope.To).Day()}
	return cache.Pinned(ctx, key, func() (Grouping, error) {
		revision, revisionErr := historydb.LatestRevision(ctx, q.Store, historydb.HistoryRevisions, scope.ProjectID)
		regroupings, err := clusterdb.Regroupings(ctx, q.Store, scope.ProjectID)
		if err := cmp.Or(revisionErr, err); err != nil {
			return Grouping{}, err
		}
		version := groupingVersion{compact.At(scope.From), compact.At(scope.To), revision, regroupings}
		renew := func(ctx context.Context) (Grouping, error) {
			// A pinned selection may be older than the version.
			ctx, release := cache.Pin(ctx)
			defer release()
			grouping, rows, err := q.findGroups(ctx, scope)
			if fresh := (datedGrouping{Grouping: grouping, version: version, renewing: &atomic.Bool{}}); err == nil {
				if rows >= rowsWorthKeepingWarm {
					fresh.found = time.Now()
				}
				q.groupings.Put(key, fresh, 1)
			}
			return grouping, err
		}
		old, found := q.groupings.Get(key)
		switch age := time.Since(old.found); {
		case found && old.version == version:
		case !found || old.version.regroupings != regroupings || age > groupsExpire:
			return renew(ctx)
		case age > groupsMayLag && !old.renewing.Swap(true):
			go q.inBackground(ctx, func(ctx context.Context) error {
				_, err := renew(ctx)
				return err
			})
		}
		return old.Grouping, nil
	})
}

// findGroups also returns the size of the view that it went through.
func (q *Reader) findGroups(ctx context.Context, scope historydb.Scope) (_ Grouping, rows int, _ error) {
	selection, selectionErr := q.selection(ctx, scope)
	apart, apartErr := clusterdb.KeptApart(ctx, q.Store, scope.ProjectID)
	generic, genericErr := clusterdb.GenericClusters(ctx, q.Store, scope.ProjectID)
	catalog, err := q.catalog(ctx, scope.ProjectID)
	if err := cmp.Or(selectionErr, apartErr, genericErr, err); err != nil {
		return Grouping{}, 0, err
	}
	selection = selection.Failing()
	sets, err := q.ranSets(ctx, scope.ProjectID, selection)
	if err != nil {
		return Grouping{}, 0, err
	}
	groups, links := group.Find(selection.GroupWindow(apart, generic, sets, catalog.test)), map[*ci.BuildLink]int64{}
	for i := range groups {
		if began := &groups[i].Began; began.RunID != 0 {
			links[began] = began.RunID
		}
	}
	return Grouping{groups, group.ByCluster(groups), apart}, selection.Size(), q.fillLinks(ctx, links)
}

// GroupsIn lists the groups that failed in a scope, those with the most clusters first.
func (q *Reader) GroupsIn(ctx context.Context, scope historydb.Scope) ([]group.Group, error) {
	grouping, groupsErr := q.Groups(ctx, scope)
	selection, err := q.selection(ctx, scope)
	if err := cmp.Or(groupsErr, err); err != nil {
		return nil, err
	}
	entries, _, _ := selection.CountFolded(tally.ClusterQuery{Among: slices.AppendSeq([]int64{}, maps.Keys(grouping.Of)), Limit: len(grouping.Groups)}, grouping.Of)
	groups := lists.Map(entries, func(members []tally.ClusterCounts) group.Group { return *grouping.Of[members[0].ID] })
	slices.SortStableFunc(groups, func(a, b group.Group) int { return len(b.Clusters) - len(a.Clusters) })
	return groups, nil
}
