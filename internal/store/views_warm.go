package store

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// A smaller view catches up, and has its durations compared, within a request.
const rowsWorthKeepingWarm = 50_000

// Warm loads what the pages of a project's default window need, so that no reader has to wait for that.
func (s *Store) Warm(ctx context.Context, projectID int32) error {
	scope, err := s.Scope(ctx, projectID, "", time.Time{}, time.Time{})
	if err != nil || scope.To.IsZero() {
		return err
	}
	if err := s.catchUp(ctx, scope); err != nil {
		return err
	}
	if _, err := s.OwnerLoads(ctx, scope); err != nil {
		return err
	}
	_, _, err = s.examplesOf(projectID).get(ctx, s.pool, projectID)
	return err
}

// KeepWarm has the large projects that were warmed catch up with what has been stored since, by any process.
func (s *Store) KeepWarm(ctx context.Context) error {
	var large []int32
	s.views.mutex.Lock()
	for _, held := range s.views.views {
		if held.isDefault && held.rows >= rowsWorthKeepingWarm {
			large = append(large, held.projectID)
		}
	}
	s.views.mutex.Unlock()
	for _, projectID := range large {
		scope, err := s.Scope(ctx, projectID, "", time.Time{}, time.Time{})
		if err == nil && !scope.To.IsZero() {
			err = s.catchUp(ctx, scope)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// catchUp brings the default view up to date and, if that has changed, what its histories remember.
func (s *Store) catchUp(ctx context.Context, scope Scope) error {
	ctx, release := Pin(ctx)
	defer release()
	held := s.views.defaultView(scope)
	view, err := s.refreshed(ctx, held)
	s.views.mutex.Lock()
	isWarm := held.warmed == held.loads
	held.warmed = held.loads
	if s.views.mutex.Unlock(); err != nil || isWarm {
		return err
	}
	fortnight, week := view.Select(scope.window()), view.Select(tally.Window{From: tally.At(scope.To.Add(-signal.Week)), To: tally.At(scope.To)})
	if _, err := s.unwellTests(ctx, scope.ProjectID, week); err != nil {
		return err
	}
	fortnight.Prepare()
	for _, p := range fortnight.Parts {
		if _, err := s.counter(ctx, &p); err != nil {
			return err
		}
	}
	if _, err := s.StoppedTests(ctx, scope); err != nil {
		return err
	}
	_, err = s.SlowerTests(ctx, scope)
	return err
}
