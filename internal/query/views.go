package query

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

const (
	// A view reaches this much further than was asked, so that it still serves a job that last ran yesterday.
	viewMargin = 2 * compact.OneDay
	// These bound the cached views, apart from each project's default one: their number, their idle time, and their rows in all.
	maxViews, viewLife, maxViewRows = 32, 10 * time.Minute, 2_000_000
)

// view is the runs, failures and states of a stretch of time, in memory.
type view struct {
	historydb.Reach
	loaded cache.Value[int64, *tally.View]
	// warmed is what was loaded when it was last warmed.
	warmed atomic.Pointer[tally.View]
}

func (v *view) covers(scope historydb.Scope) bool {
	return v.ProjectID == scope.ProjectID && v.From <= compact.At(scope.From) && v.To >= compact.At(scope.To) &&
		(v.Histories == nil || scope.Histories != nil && !slices.ContainsFunc(scope.Histories, func(id int32) bool { return !lists.Has(v.Histories, id) }))
}

func windowOf(s historydb.Scope) tally.Window {
	return tally.Window{From: compact.At(s.From), To: compact.At(s.To), Histories: s.Histories, Tests: s.Tests, Through: s.Through}
}

// selection returns what a scope holds, as it is stored now.
func (q *Reader) selection(ctx context.Context, scope historydb.Scope) (tally.Selection, error) {
	selection, err := cache.Pinned(ctx, keyOfScope(scope), func() (tally.Selection, error) {
		v, err := q.viewOf(ctx, scope)
		if err != nil {
			return tally.Selection{}, err
		}
		loaded, err := q.load(ctx, v)
		if err != nil {
			return tally.Selection{}, err
		}
		q.mutex.Lock()
		if q.projects[scope.ProjectID] == nil || q.projects[scope.ProjectID].defaultView != v {
			q.views.Put(v, time.Now(), max(loaded.Size(), maxViewRows/maxViews))
		}
		q.mutex.Unlock()
		return loaded.Select(windowOf(scope)), nil
	})
	selection.Parts = slices.Clone(selection.Parts)
	return selection, err
}

// scopeKey tells scopes apart. Their lists are never changed, so the address of a list's first element identifies it.
type scopeKey struct {
	projectID        int32
	from, to         time.Time
	through          int64
	histories, tests listKey
}

func keyOfScope(s historydb.Scope) scopeKey {
	return scopeKey{s.ProjectID, s.From, s.To, s.Through, keyOfList(s.Histories), keyOfList(s.Tests)}
}

type listKey struct {
	first  *int32
	length int
	all    bool
}

func keyOfList(ids []int32) listKey {
	if len(ids) == 0 {
		return listKey{all: ids == nil}
	}
	return listKey{first: &ids[0], length: len(ids)}
}

func (q *Reader) viewOf(ctx context.Context, scope historydb.Scope) (*view, error) {
	if v := q.findView(scope, nil); v != nil {
		return v, nil
	}
	first, last, err := historydb.RunSpan(ctx, q.Store, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	// A window that reaches past the first run holds nothing more.
	if !first.IsZero() && scope.From.Before(first) {
		scope.From = first
	}
	wanted := historydb.Reach{ProjectID: scope.ProjectID, From: compact.At(scope.From).Day() - viewMargin, To: compact.At(scope.To).Day() + viewMargin}
	if last.IsZero() || wanted.To >= compact.At(last) {
		wanted.To = compact.Forever
	}
	if scope.Histories != nil {
		wanted.Histories = lists.SortedSet(append([]int32{}, scope.Histories...))
	}
	return q.findView(scope, &view{Reach: wanted}), nil
}

// findView returns a view that covers the scope: the default one if it can. Failing that it adds fresh, unless that is nil.
func (q *Reader) findView(scope historydb.Scope, fresh *view) *view {
	caches := q.cachesOf(scope.ProjectID)
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, v := range slices.Backward(append(q.views.Keys(), caches.defaultView)) {
		if v != nil && v.covers(scope) {
			return v
		}
	}
	if fresh != nil {
		q.views.Put(fresh, time.Now(), maxViewRows/maxViews)
	}
	return fresh
}

// load returns the view with all that has been stored. Histories that have not changed keep what was counted from them.
func (q *Reader) load(ctx context.Context, v *view) (*tally.View, error) {
	return v.loaded.Current(ctx, following(q, historydb.HistoryRevisions, v.ProjectID, func(ctx context.Context, old *tally.View, since int64) (*tally.View, error) {
		if old == nil {
			old = tally.NewView(v.From)
		}
		next := old.Next()
		return next, historydb.EachHistoryChange(ctx, q.Store, v.Reach, since, next.Place, func(c historydb.HistoryChange) {
			earlier := next.History(c.ID)
			if compact.At(c.From) < v.From {
				earlier, next.Earlier = nil, &sync.Map{}
			}
			var revised *tally.History
			if c.Exists {
				revised = earlier.Revised(c.Job, compact.At(c.From), c.Runs, c.Failures, c.States)
				revised.OnlyFailing = c.OnlyFailing
			}
			next.Replace(c.ID, revised)
		})
	}))
}

// A smaller view catches up, and has its durations compared, within a request.
const rowsWorthKeepingWarm = 50_000

// Warm loads what a project's first requests and first new failure would otherwise wait for.
func (q *Reader) Warm(ctx context.Context, project store.Project) error {
	return errors.Join(q.warmIssues(ctx, project), q.warmWindow(ctx, project.ID), q.WithClusterIndex(ctx, project.ID, func(*ClusterIndex) error { return nil }))
}

// warmIssues only begins to read the large repositories.
func (q *Reader) warmIssues(ctx context.Context, project store.Project) error {
	const worthWarming = 2000
	repos, err := issuedb.RepoVersions(ctx, q.Store, project.ID)
	for _, repo := range repos {
		count, repoErr := issuedb.CountRepoIssues(ctx, q.Store, repo.ID)
		caches := q.repoCaches(project.ID, repo.ID)
		if count >= worthWarming && !caches.texts.Loaded() {
			_, repoErr = caches.texts.Stale(ctx, q.textLoader(project, repo.Name))
		}
		if count >= worthWarming && !caches.labels.Loaded() && repoErr == nil {
			_, repoErr = caches.labels.Stale(ctx, q.labelLoader(project.ID, repos, repo.ID))
		}
		err = cmp.Or(err, repoErr)
	}
	return err
}

func (q *Reader) warmWindow(ctx context.Context, projectID int32) error {
	scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, time.Time{})
	if err != nil || scope.To.IsZero() {
		return err
	}
	if err := q.catchUp(ctx, scope); err != nil {
		return err
	}
	if _, err := q.OwnerLoads(ctx, scope); err != nil {
		return err
	}
	_, err = q.examples(ctx, projectID)
	return err
}

// KeepWarm has the large projects that were warmed catch up with what any process has stored since. It also drops what is no longer needed.
func (q *Reader) KeepWarm(ctx context.Context) error {
	if err := q.sweep(ctx); err != nil {
		return err
	}
	var large []int32
	q.mutex.Lock()
	for id, caches := range q.projects {
		if v := caches.defaultView; v != nil && v.warmed.Load() != nil && v.warmed.Load().Size() >= rowsWorthKeepingWarm {
			large = append(large, id)
		}
	}
	q.mutex.Unlock()
	for _, projectID := range large {
		scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, time.Time{})
		if err == nil && !scope.To.IsZero() {
			err = q.catchUp(ctx, scope)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// catchUp brings the default view up to date and, if that has changed, what its histories remember.
func (q *Reader) catchUp(ctx context.Context, scope historydb.Scope) error {
	ctx, release := cache.Pin(ctx)
	defer release()
	v := q.defaultView(scope)
	view, err := q.load(ctx, v)
	if err != nil || v.warmed.Swap(view) == view {
		return err
	}
	fortnight, week := view.Select(windowOf(scope)), view.Select(tally.Window{From: compact.At(scope.To.Add(-signal.Week)), To: compact.At(scope.To)})
	if _, err := q.failingTests(ctx, scope.ProjectID, week); err != nil {
		return err
	}
	fortnight.Harms()
	for _, p := range fortnight.Parts {
		if _, err := q.counter(ctx, scope.ProjectID, &p); err != nil {
			return err
		}
	}
	if _, err := q.Groups(ctx, scope); err != nil {
		return err
	}
	if _, err := q.StoppedTests(ctx, scope); err != nil {
		return err
	}
	_, err = q.SlowerTests(ctx, scope)
	return err
}

// defaultView returns the project's view that follows new runs and is never evicted. It replaces one that time has left too long.
func (q *Reader) defaultView(scope historydb.Scope) *view {
	caches := q.cachesOf(scope.ProjectID)
	q.mutex.Lock()
	defer q.mutex.Unlock()
	chosen := &view{Reach: historydb.Reach{ProjectID: scope.ProjectID, From: compact.At(scope.From).Day() - viewMargin, To: compact.Forever}}
	earliest := chosen.From - viewMargin
	for _, v := range append(q.views.Keys(), caches.defaultView) {
		if v != nil && v.covers(scope) && v.To == compact.Forever && v.From >= earliest {
			chosen = v
		}
	}
	q.views.DeleteFunc(func(v *view, _ time.Time) bool { return v == chosen })
	caches.defaultView = chosen
	return chosen
}
