// Package store keeps everything in Postgres. It holds all of the SQL, a file per subject.
package store

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrNotFound means that the project has nothing by that name or id.
var ErrNotFound = errors.New("not found")

// Store is a migrated database. It is safe for concurrent use.
type Store struct {
	*pgxpool.Pool
	locks lockSession
	// turns has a channel for each project, on which this process's changes to its results take turns.
	turns sync.Map
	disk  diskWatch
	// redactionKey is nil unless the store was opened with Open.
	redactionKey []byte
	// horizon is verdict.Horizon, except in tests.
	horizon int
}

// Open connects to the database at url and brings its schema up to date.
func Open(ctx context.Context, url string) (*Store, error) {
	s, err := Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	if err := s.migrate(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Pooled reports whether a pooler stands before the database, so that a connection may keep no session.
func (s *Store) Pooled() bool { return s.locks.pooled }

// inBulk runs statements that write so many rows in a transaction. Each row's foreign key is checked by a query,
// which configureSession would have planned anew every time.
func inBulk(ctx context.Context, tx querier, rows int, write func() error) error {
	const worthSwitching = 20
	if rows < worthSwitching {
		return write()
	}
	if _, err := tx.Exec(ctx, `SET LOCAL plan_cache_mode = auto`); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `SET LOCAL plan_cache_mode = force_custom_plan`)
	return err
}

// lookUps begins a batch of queries that only follow indexes from a few given rows, and take longer to plan than to run.
// Each is planned once for a connection, perhaps while the tables are small, so it must leave no choice of the order of its joins.
func lookUps() *pgx.Batch {
	var batch pgx.Batch
	batch.Queue(`
		SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true),
		       set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true), set_config('enable_material', 'off', true)`)
	return &batch
}

// lookUpAll is queryAll for one of lookUps.
func lookUpAll[T any](ctx context.Context, db querier, sql string, args ...any) (all []T, err error) {
	batch := lookUps()
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		all, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		return err
	})
	err = db.SendBatch(ctx, batch).Close()
	return all, err
}

func copyRows(ctx context.Context, tx pgx.Tx, table string, columns []string, rows [][]any) error {
	return inBulk(ctx, tx, len(rows), func() error {
		_, err := tx.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromRows(rows))
		return err
	})
}

// querier is a Store or a transaction.
type querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
}

// queryAll returns the rows of a query whose columns are T's fields, in order.
func queryAll[T any](ctx context.Context, db querier, sql string, args ...any) ([]T, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// queryOne is queryAll for a single row. It returns ErrNotFound if there is none.
func queryOne[T any](ctx context.Context, db querier, sql string, args ...any) (T, error) {
	rows, _ := db.Query(ctx, sql, args...)
	row, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[T])
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	return row, err
}

// queryColumn returns the rows of a query that has one column.
func queryColumn[T any](ctx context.Context, db querier, sql string, args ...any) ([]T, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

// Storable replaces what Postgres refuses in text: NUL and invalid UTF-8.
func Storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// StorableTime keeps a time within the years that RFC 3339 can write, also after a window's length is taken from it.
func StorableTime(t time.Time) time.Time {
	earliest, latest := time.Date(3, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
	switch {
	case t.After(latest):
		return latest
	case t.Before(earliest) && !t.IsZero():
		return earliest
	}
	return t
}

// containing is the LIKE pattern for text that holds part.
func containing(part string) string {
	return "%" + strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(Storable(part)) + "%"
}

// orNull turns a zero value into SQL's null.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
