package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// ErrLocked means that another process or goroutine holds the lock.
var ErrLocked = errors.New("another pass is under way")

// WithLock runs work while holding a lock that all users of the database share, waiting for it if
// need be. A process that dies lets go of it.
func (s *Store) WithLock(ctx context.Context, name string, work func() error) error {
	return s.withSessionLock(ctx, `SELECT true FROM pg_advisory_lock(hashtextextended($1, 0))`, name, work)
}

// TryLock is WithLock that returns ErrLocked and does not wait.
func (s *Store) TryLock(ctx context.Context, name string, work func() error) error {
	return s.withSessionLock(ctx, `SELECT pg_try_advisory_lock(hashtextextended($1, 0))`, name, work)
}

// withSessionLock uses a connection outside the pool, so that waiters cannot starve the holder.
func (s *Store) withSessionLock(ctx context.Context, acquire, name string, work func() error) error {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	var held bool
	if err := conn.QueryRow(ctx, acquire, "flakeline "+name).Scan(&held); err != nil {
		return err
	}
	if !held {
		return ErrLocked
	}
	// Closing releases the lock too, but only some time after it returns.
	defer func() { _, _ = conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`) }()
	return work()
}

type resultsTurn int32

// changeResults runs work in a transaction that no other change to the project's results, clusters
// or states overlaps. Readers are not held up.
func (s *Store) changeResults(ctx context.Context, projectID int32, work func(pgx.Tx) error) error {
	// Waiting here first keeps the waiters of one project from taking every connection.
	turn := s.Shared(resultsTurn(projectID), func() any { return make(chan struct{}, 1) }).(chan struct{})
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('flakeline results'), $1)`, projectID); err != nil {
			return err
		}
		return work(tx)
	})
}
