package query

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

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
	fortnight.Prepare()
	for _, p := range fortnight.Parts {
		if _, err := q.counter(ctx, scope.ProjectID, &p); err != nil {
			return err
		}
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
