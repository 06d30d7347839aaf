// Package query answers each question that a page, a route or the bot asks, once. It reads through the store,
// leaves decisions to the pure packages, and owns every read cache.
package query

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/pasted"
	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/util/throttle"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// SlowWork is how many times the limit on a query a replay or a deletion may take, as each goes through all history.
const SlowWork = 10

// Reader answers questions. A process needs one, and it is safe for concurrent use.
type Reader struct {
	Store    *store.Store
	throttle *throttle.Throttle
	// exampleBytes bounds the examples of one project in memory.
	exampleBytes int

	mutex    sync.Mutex
	projects map[int32]*projectCaches
	// These are bounded over all projects. A view's value is when it was last used.
	views     *cache.LRU[*view, time.Time]
	sets      *cache.LRU[setKey, compact.Set]
	symptoms  symptomCache
	blockers  *cache.LRU[redPullKey, datedBlockers]
	groupings *cache.LRU[groupingKey, datedGrouping]
	savedRuns *cache.LRU[savedKey, bool]
}

// projectCaches hold one value of each kind for a project.
type projectCaches struct {
	tests        cache.Value[int64, testCatalog]
	totals       cache.Value[int64, map[int32]historydb.Summary]
	examples     cache.Value[clusterdb.ExamplesVersion, examples]
	patterns     cache.Value[string, *triage.Patterns]
	clusterIndex cache.Value[int, *lockedIndex]
	// These are made for the first search that needs them.
	knownFailures cache.Value[clusterdb.ExamplesVersion, knownFailures]
	tellingLines  cache.Value[clusterdb.ExamplesVersion, []pasted.Failure]
	testNames     cache.Value[int64, *pasted.Names]

	// The rest belongs to the Reader's mutex. defaultView is nil until the project is warmed.
	defaultView *view
	repos       map[int32]*repoCaches
	// blockerSearches fill the Reader's blockers. They are by repository in lower case, or under "" for all.
	blockerSearches map[string]*cache.Value[uint64, struct{}]
}

// New returns a Reader with empty caches. The throttle may be nil.
func New(st *store.Store, background *throttle.Throttle) *Reader {
	return &Reader{Store: st, throttle: background, exampleBytes: defaultExampleBytes, projects: map[int32]*projectCaches{}, views: cache.NewLRU[*view, time.Time](maxViewRows),
		sets: cache.NewLRU[setKey, compact.Set](maxSetBytes), symptoms: newSymptomCache(),
		blockers: cache.NewLRU[redPullKey, datedBlockers](maxRedPulls), groupings: cache.NewLRU[groupingKey, datedGrouping](maxGroupings),
		savedRuns: cache.NewLRU[savedKey, bool](maxSavedRuns)}
}

func (q *Reader) cachesOf(projectID int32) *projectCaches { return entryOf(q, &q.projects, projectID) }

// entryOf finds or adds an entry in a map that belongs to the Reader's mutex.
func entryOf[K comparable, V any](q *Reader, entries *map[K]*V, key K) *V {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if *entries == nil {
		*entries = map[K]*V{}
	}
	if (*entries)[key] == nil {
		(*entries)[key] = new(V)
	}
	return (*entries)[key]
}

// sweep drops the idle views, and all that is cached of the projects that any process has deleted.
func (q *Reader) sweep(ctx context.Context) error {
	q.views.DeleteFunc(func(_ *view, used time.Time) bool { return time.Since(used) > viewLife })
	q.mutex.Lock()
	gone := maps.Clone(q.projects)
	q.mutex.Unlock()
	stored, err := q.Store.Projects(ctx)
	for _, project := range stored {
		delete(gone, project.ID)
	}
	if err != nil || len(gone) == 0 {
		return err
	}
	q.views.DeleteFunc(func(v *view, _ time.Time) bool { return gone[v.ProjectID] != nil })
	q.sets.DeleteFunc(func(key setKey, _ compact.Set) bool { return gone[key.projectID] != nil })
	q.symptoms.drop(func(projectID int32) bool { return gone[projectID] != nil })
	q.groupings.DeleteFunc(func(key groupingKey, _ datedGrouping) bool { return gone[key.projectID] != nil })
	q.savedRuns.DeleteFunc(func(key savedKey, _ bool) bool { return gone[key.projectID] != nil })
	q.blockers.DeleteFunc(func(key redPullKey, _ datedBlockers) bool { return gone[key.projectID] != nil })
	q.mutex.Lock()
	defer q.mutex.Unlock()
	maps.DeleteFunc(q.projects, func(id int32, _ *projectCaches) bool { return gone[id] != nil })
	return nil
}

// following returns a loader for a value that follows a table of revisions. The function update is given the revision
// after which to load, or AllRevisions and no old value.
func following[T any](q *Reader, table historydb.Revisions, projectID int32, update func(ctx context.Context, old T, since int64) (T, error)) cache.Loader[int64, T] {
	return cache.Loader[int64, T]{
		Version: func(ctx context.Context) (int64, error) {
			return historydb.LatestRevision(ctx, q.Store, table, projectID)
		},
		Update: func(ctx context.Context, old T, was, now int64) (T, error) {
			// Revisions go back only when the database is restored.
			if was == historydb.AllRevisions || now < was {
				return update(ctx, *new(T), historydb.AllRevisions)
			}
			return update(ctx, old, was)
		},
	}
}

// inBackground is for work that a request began and does not wait for. It ignores errors: a later request does the work itself, and reports them.
func (q *Reader) inBackground(ctx context.Context, work func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	_ = q.throttle.Do(ctx, throttle.Task{}, func() error { return contain.Panic(func() error { return work(ctx) }) })
}

// Together loads the parts of an answer, a few at a time, so that one request never takes all connections.
func Together(ctx context.Context, parts ...func(context.Context) error) error {
	group, ctx := contain.NewGroup(ctx, 3)
	for _, load := range parts {
		group.Go(func() error { return load(ctx) })
	}
	return group.Wait()
}
