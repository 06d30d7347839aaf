package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/util/pause"
)

// ErrLocked means that another process or goroutine holds the lock.
var ErrLocked = errors.New("another pass is under way")

// A lock of another process is asked for again after a pause that grows from the first of these to the second.
const firstLockPause, longestLockPause = 5 * time.Millisecond, 200 * time.Millisecond

// WithLock runs work while holding a lock that all users of the database share, waiting for it if
// need be. A process that dies lets go of it.
func (s *Store) WithLock(ctx context.Context, name string, work func() error) error {
	defer s.locks.use()()
	for wait := firstLockPause; ; {
		freed, err := s.locks.acquire(ctx, name)
		switch {
		case err == nil:
			defer s.locks.release(name)
			return work()
		case !errors.Is(err, ErrLocked):
			return err
		case freed != nil:
			select {
			case <-freed:
			case <-ctx.Done():
				return ctx.Err()
			}
		default:
			if err := pause.For(ctx, wait); err != nil {
				return err
			}
			wait = min(2*wait, longestLockPause)
		}
	}
}

// TryLock is WithLock that returns ErrLocked and does not wait.
func (s *Store) TryLock(ctx context.Context, name string, work func() error) error {
	defer s.locks.use()()
	if _, err := s.locks.acquire(ctx, name); err != nil {
		return err
	}
	defer s.locks.release(name)
	return work()
}

// CheckLock makes sure that a lock which the caller took is still its own. It is lost when the connection breaks.
func (s *Store) CheckLock(name string) error { return s.locks.check(name) }

// ChangeResults runs work in a transaction that no other change to the project's results, clusters
// or states overlaps. Readers are not held up.
func (s *Store) ChangeResults(ctx context.Context, projectID int32, work func(pgx.Tx) error) error {
	// Waiting here first keeps the waiters of one project from taking every connection.
	stored, _ := s.turns.LoadOrStore(projectID, make(chan struct{}, 1))
	turn := stored.(chan struct{})
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('flakeline results'), $1)`, projectID); err != nil {
			return err
		}
		return work(tx)
	})
}
