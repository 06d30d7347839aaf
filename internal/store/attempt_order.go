package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Two jobs can commit their attempts out of the order of their ids. So each writer shows which attempt was the newest
// when it began, in the second key of a lock. Its own ids will be higher than that one.
const (
	writersKey    = `(hashtext('flakeline attempts ' || $1::int) & 2147483647)`
	newestAttempt = `(SELECT coalesce(max(id), 0) FROM attempts)`
	newestKey     = `(` + newestAttempt + ` & 2147483647)::int`
)

// AnnounceAttempts must follow LockJobs in a transaction that may add attempts.
func AnnounceAttempts(statements *pgx.Batch, projectID int32) {
	statements.Queue(`SELECT pg_advisory_xact_lock_shared(`+writersKey+`, `+newestKey+`)`, projectID)
}

// NewestAttempt returns the highest id of any attempt, once the project can get no more below it.
// It waits only for the writers that another has overtaken.
func NewestAttempt(ctx context.Context, s *Store, projectID int32) (id int64, err error) {
	err = s.QueryRow(ctx, `
		SELECT `+newestAttempt+`, count(pg_advisory_xact_lock(`+writersKey+`, began)) FROM (
			SELECT DISTINCT objid::int AS began FROM pg_locks
			WHERE locktype = 'advisory' AND classid = `+writersKey+` AND objid <> `+newestKey+` ORDER BY 1) overtaken`, projectID).Scan(&id, nil)
	return id, err
}
