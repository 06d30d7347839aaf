package store

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/flakeline/flakeline/internal/util/contain"
)

// revised is a value in memory that follows one of the tables of revisions.
type revised[T any] struct {
	mutex    sync.Mutex
	value    T
	revision int64
	loaded   bool
	// loading is the load under way, if any.
	loading *load
}

type load struct {
	done chan struct{}
	err  error
}

// reviser applies to a value the changes after a revision. For a first load it is given the zero value and 0.
type reviser[T any] func(ctx context.Context, db querier, old T, since int64) (T, error)

func latestRevision(ctx context.Context, db querier, table string, projectID int32) (revision int64, err error) {
	err = db.QueryRow(ctx, `SELECT coalesce(max(revision), 0) FROM `+table+` WHERE project_id = $1`, projectID).Scan(&revision)
	return revision, err
}

// get returns a value that has every change committed before the call, or before the first call under a Pin.
func (r *revised[T]) get(ctx context.Context, pool *pgxpool.Pool, table string, projectID int32, revise reviser[T]) (T, error) {
	return pinned(ctx, r, func() (T, error) { return r.latest(ctx, pool, table, projectID, revise) })
}

func (r *revised[T]) latest(ctx context.Context, pool *pgxpool.Pool, table string, projectID int32, revise reviser[T]) (value T, err error) {
	r.mutex.Lock()
	before := r.revision
	r.mutex.Unlock()
	wanted, err := latestRevision(ctx, pool, table, projectID)
	// Revisions go back only when the database is restored.
	for mustLoad := wanted < before; err == nil; mustLoad = false {
		r.mutex.Lock()
		if r.loaded && r.revision >= wanted && !mustLoad {
			defer r.mutex.Unlock()
			return r.value, nil
		}
		if r.loading == nil {
			r.loading = &load{done: make(chan struct{})}
			go r.load(context.WithoutCancel(ctx), pool, table, projectID, revise)
			// That load sees all that this call must.
			wanted = 0
		}
		under := r.loading
		r.mutex.Unlock()
		select {
		case <-under.done:
			err = under.err
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return value, err
}

// load is alone in writing the value, so it reads that without the mutex.
func (r *revised[T]) load(ctx context.Context, pool *pgxpool.Pool, table string, projectID int32, revise reviser[T]) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	var value T
	var revision int64
	err := pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) (err error) {
		if revision, err = latestRevision(ctx, tx, table, projectID); err != nil {
			return err
		}
		since := int64(0)
		if r.loaded && revision >= r.revision {
			value, since = r.value, r.revision
		}
		return contain.Panic(func() (err error) {
			value, err = revise(ctx, tx, value, since)
			return err
		})
	})
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.loading.err = err; err == nil {
		r.value, r.revision, r.loaded = value, revision, true
	}
	close(r.loading.done)
	r.loading = nil
}

func (r *revised[T]) isLoaded() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.loaded
}
