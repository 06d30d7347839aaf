package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/query/tally"
)

const (
	// A view reaches this much further than was asked, so that it still serves a job that last ran yesterday.
	viewMargin = 2 * tally.OneDay
	// Besides each project's default view, so many are kept, for so long after their use and with so many rows.
	mostViews, viewLife, mostViewRows = 32, 10 * time.Minute, 2_000_000
	// A load goes on when the request that began it gives up, or a slow one would never end.
	loadTimeout = 10 * time.Minute
)

// heldViews are the parts of the database that this process has in memory, the last used first.
type heldViews struct {
	mutex sync.Mutex
	views []*heldView
}

// reach is what a view holds. Its to is tally.Forever if it follows new runs, and its histories are nil for all.
type reach struct {
	projectID int32
	from, to  tally.Time
	histories []int32
}

func (r reach) covers(scope Scope) bool {
	return r.projectID == scope.ProjectID && r.from <= tally.At(scope.From) && r.to >= tally.At(scope.To) &&
		(r.histories == nil || scope.histories != nil && !slices.ContainsFunc(scope.histories, func(id int32) bool { return !has(r.histories, id) }))
}

type heldView struct {
	reach
	current revised[*tally.View]
	// clusters are the places of the view's clusters by id. Only a load uses them.
	clusters map[int64]int32
	// These belong to heldViews' mutex.
	used      time.Time
	rows      int
	isDefault bool
	// loads counts the times that it has caught up, and warmed is that count when it was last warmed.
	loads, warmed int
}

func (s Scope) window() tally.Window {
	return tally.Window{From: tally.At(s.From), To: tally.At(s.To), Histories: s.histories, Tests: s.tests, Through: s.through}
}

// selection returns what a scope holds, as it is stored now.
func (s *Store) selection(ctx context.Context, scope Scope) (tally.Selection, error) {
	key := scopeKey{scope.ProjectID, scope.From, scope.To, scope.through, keyOfList(scope.histories), keyOfList(scope.tests)}
	selection, err := pinned(ctx, key, func() (tally.Selection, error) {
		held, err := s.viewOf(ctx, scope)
		if err != nil {
			return tally.Selection{}, err
		}
		view, err := s.refreshed(ctx, held)
		if err != nil {
			return tally.Selection{}, err
		}
		return view.Select(scope.window()), nil
	})
	selection.Parts = slices.Clone(selection.Parts)
	return selection, err
}

func (s *Store) refreshed(ctx context.Context, held *heldView) (*tally.View, error) {
	return held.current.get(ctx, s.pool, "history_revisions", held.projectID, func(ctx context.Context, db querier, old *tally.View, since int64) (*tally.View, error) {
		view, err := held.load(ctx, db, old, since)
		if err == nil {
			s.views.mutex.Lock()
			defer s.views.mutex.Unlock()
			held.rows, held.loads = view.Size(), held.loads+1
		}
		return view, err
	})
}

func (s *Store) viewOf(ctx context.Context, scope Scope) (*heldView, error) {
	if held := s.views.find(scope, nil); held != nil {
		return held, nil
	}
	span, err := queryOne[struct{ First, Last *time.Time }](ctx, s.pool, `SELECT min(started), max(started) FROM runs WHERE project_id = $1`, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	// A window that reaches past the first run holds nothing more.
	if span.First != nil && scope.From.Before(*span.First) {
		scope.From = *span.First
	}
	wanted := reach{scope.ProjectID, tally.At(scope.From).Day() - viewMargin, tally.At(scope.To).Day() + viewMargin, nil}
	if span.Last == nil || wanted.to >= tally.At(*span.Last) {
		wanted.to = tally.Forever
	}
	if scope.histories != nil {
		wanted.histories = sortedSet(append([]int32{}, scope.histories...))
	}
	return s.views.find(scope, &heldView{reach: wanted}), nil
}

// find returns a view that covers the scope: a default one if it can. Failing that it adds fresh, unless that is nil.
func (v *heldViews) find(scope Scope, fresh *heldView) *heldView {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	at := slices.IndexFunc(v.views, func(held *heldView) bool { return held.isDefault && held.covers(scope) })
	if at < 0 {
		at = slices.IndexFunc(v.views, func(held *heldView) bool { return held.covers(scope) })
	}
	if at >= 0 {
		fresh = v.views[at]
		v.views = slices.Delete(v.views, at, at+1)
	}
	if fresh != nil {
		fresh.used, v.views = time.Now(), slices.Insert(v.views, 0, fresh)
		v.trim()
	}
	return fresh
}

func (v *heldViews) trim() {
	kept, rows := 0, 0
	v.views = slices.DeleteFunc(v.views, func(held *heldView) bool {
		if held.isDefault {
			// That of a project which is gone is never warmed again.
			return time.Since(held.used) > 24*time.Hour
		}
		kept, rows = kept+1, rows+held.rows
		return kept > 1 && (kept > mostViews || rows > mostViewRows) || time.Since(held.used) > viewLife
	})
}

// defaultView returns the view of a scope that follows new runs. It takes the place of one that time has left too long.
func (v *heldViews) defaultView(scope Scope) *heldView {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	wanted := reach{scope.ProjectID, tally.At(scope.From).Day() - viewMargin, tally.Forever, nil}
	at := slices.IndexFunc(v.views, func(held *heldView) bool {
		return held.covers(scope) && held.to == tally.Forever && held.from >= wanted.from-viewMargin
	})
	if at < 0 {
		at, v.views = len(v.views), append(v.views, &heldView{reach: wanted})
	}
	for i, held := range v.views {
		if held.projectID == scope.ProjectID {
			held.isDefault = i == at
		}
	}
	v.views[at].used = time.Now()
	return v.views[at]
}
