// Package store is the connection to Postgres, with its locks, projects and tokens. The rest of the SQL is in
// a subpackage for each subject, as functions that take a Store. None of them decides or caches what it reads.
package store

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// ErrNotFound means that the project has nothing by that name or id.
var ErrNotFound = errors.New("not found")

// Store is a migrated database. It is safe for concurrent use.
type Store struct {
	*pgxpool.Pool
	locks lockSession
	// turns has a semaphore for each project, on which this process's changes to its results take turns.
	turns sync.Map
	disk  diskWatch
	// RedactionKey is nil unless the store was opened with schema.Open.
	RedactionKey []byte
	// Horizon is verdict.Horizon, except in tests.
	Horizon int
}

// Pooled reports whether a pooler stands before the database, so that a connection may keep no session.
func (s *Store) Pooled() bool { return s.locks.pooled }

// LookUps begins a batch of queries that only follow indexes from a few given rows, and take longer to plan than to run.
// Each is planned once for a connection, perhaps while the tables are small, so it must leave no choice of the order of its joins.
func LookUps() *pgx.Batch {
	var batch pgx.Batch
	batch.Queue(`
		SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true),
		       set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true), set_config('enable_material', 'off', true)`)
	return &batch
}

// LookUpAll is All for one of LookUps.
func LookUpAll[T any](ctx context.Context, db Querier, sql string, args ...any) (all []T, err error) {
	batch := LookUps()
	batch.Queue(sql, args...).Query(Into(&all))
	err = db.SendBatch(ctx, batch).Close()
	return all, err
}

// Querier is a Store or a transaction.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
}

// All returns the rows of a query whose columns are T's fields, in order.
func All[T any](ctx context.Context, db Querier, sql string, args ...any) ([]T, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// Into is All for a query of a batch.
func Into[T any](all *[]T) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*all, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		return err
	}
}

// One is All for a single row. It returns ErrNotFound if there is none.
func One[T any](ctx context.Context, db Querier, sql string, args ...any) (T, error) {
	rows, _ := db.Query(ctx, sql, args...)
	row, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[T])
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	return row, err
}

// Column returns the rows of a query that has one column.
func Column[T any](ctx context.Context, db Querier, sql string, args ...any) ([]T, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

// Value returns the one value of a query that has one row and one column.
func Value[T any](ctx context.Context, db Querier, sql string, args ...any) (value T, err error) {
	err = db.QueryRow(ctx, sql, args...).Scan(&value)
	return value, err
}

// Scan collects rows whose columns are not simply T's fields in order. Into lists where each column goes.
func Scan[T any](rows pgx.Rows, into func(*T) []any) ([]T, error) {
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (item T, err error) {
		err = row.Scan(into(&item)...)
		return item, err
	})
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

// Containing is the LIKE pattern for text that holds part.
func Containing(part string) string {
	return "%" + strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(Storable(part)) + "%"
}

// OrNull turns a zero value into SQL's null.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Map returns the rows of a query whose columns are a key and its value.
func Map[K comparable, V any](ctx context.Context, db Querier, sql string, args ...any) (map[K]V, error) {
	all := map[K]V{}
	rows, _ := db.Query(ctx, sql, args...)
	_, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (key K, err error) {
		var value V
		err = row.Scan(&key, &value)
		all[key] = value
		return key, err
	})
	return all, err
}

// UTC scans a timestamp into t, in UTC. Null becomes the zero time.
func UTC(t *time.Time) pgtype.TimestamptzScanner { return (*utcTime)(t) }

type utcTime time.Time

func (t *utcTime) ScanTimestamptz(value pgtype.Timestamptz) error {
	if value.InfinityModifier != pgtype.Finite {
		return errors.New("cannot scan an infinite time")
	}
	*t = utcTime(value.Time.UTC())
	return nil
}

// UTCOrZero is UTC for a time that was scanned into a pointer.
func UTCOrZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}

// StorableList is never nil, which would be stored as unknown.
func StorableList(texts []string) []string {
	return lists.Map(texts, Storable)
}

// Count counts what has a kind and a state.
type Count struct {
	Kind, State string
	Count       int
}
