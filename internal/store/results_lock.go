package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/semaphore"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// A transaction that changes results takes its locks in this order, and holds them until it ends. So none can deadlock.
//
//  1. The project's: alone in ChangeResults, or shared in ChangeJobs.
//  2. Those of its jobs, all at once, with LockJobs, and then that of AnnounceAttempts.
//  3. The DictionaryLock, if it has something to add there.
//  4. That of the revisions, which a trigger takes as the transaction commits.

// projectLock holds the keys of the first, as the arguments of a function.
const projectLock = `(hashtext('flakeline results'), %d)`

// ChangeResults runs work in a transaction that no other change to the project's results, clusters
// or states overlaps. Readers are not held up.
func (s *Store) ChangeResults(ctx context.Context, projectID int32, work func(pgx.Tx) error) error {
	return s.change(ctx, projectID, "pg_advisory_xact_lock", s.maxWriters(), work)
}

// ChangeJobs runs work in a transaction that others of its kind may overlap, but none of ChangeResults. Work may change the runs
// and states of the jobs that it has locked, and with TakeProject anything. If that fails, work is run a second time.
func (s *Store) ChangeJobs(ctx context.Context, projectID int32, work func(pgx.Tx) error) error {
	err := s.change(ctx, projectID, "pg_advisory_xact_lock_shared", 1, work)
	if errors.Is(err, errNotAlone) {
		return s.ChangeResults(ctx, projectID, work)
	}
	return err
}

// maxWriters is how many transactions of one project may each have a connection. The rest of the pool stays free for readers.
func (s *Store) maxWriters() int64 { return max(1, int64(s.Stat().MaxConns())*2/3) }

func (s *Store) change(ctx context.Context, projectID int32, lock string, turns int64, work func(pgx.Tx) error) error {
	// Waiting here first keeps the waiters of one project from taking every connection.
	stored, _ := s.turns.LoadOrStore(projectID, semaphore.NewWeighted(s.maxWriters()))
	writers := stored.(*semaphore.Weighted)
	if err := writers.Acquire(ctx, turns); err != nil {
		return err
	}
	defer writers.Release(turns)
	begin := `BEGIN ISOLATION LEVEL READ COMMITTED; SELECT ` + lock + fmt.Sprintf(projectLock, projectID)
	return pgx.BeginTxFunc(ctx, s, pgx.TxOptions{BeginQuery: begin}, work)
}

var errNotAlone = errors.New("other jobs of the project are being written")

// TakeProject gives a transaction of ChangeJobs the whole project, as in ChangeResults. It fails rather than wait,
// since two that waited would wait for each other. The caller must return its error.
func TakeProject(ctx context.Context, tx pgx.Tx, projectID int32) error {
	var taken bool
	err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock`+fmt.Sprintf(projectLock, projectID), pgx.QueryExecModeExec).Scan(&taken)
	if err == nil && !taken {
		return errNotAlone
	}
	return err
}

// LockJobs queues the locking of some jobs, by their stable names. They need not be stored yet.
func LockJobs(statements *pgx.Batch, projectID int32, jobs ...string) {
	keys := lists.Map(jobs, func(job string) int64 { return int64(xxh3.HashStringSeed(job, uint64(projectID))) })
	statements.Queue(`SELECT pg_advisory_xact_lock(key) FROM unnest($1::bigint[]) key`, lists.SortedSet(keys))
}

// DictionaryLock is an expression that takes the lock on what the jobs of the project $1 share: the names of tests and jobs,
// signatures, titles and the addresses of repositories. Most runs add nothing to these, and reading them needs no lock.
const DictionaryLock = `pg_advisory_xact_lock(hashtext('flakeline dictionary'), $1)`

// LockDictionary queues the taking of the DictionaryLock. The statements after it see what the last holder added.
func LockDictionary(statements *pgx.Batch, projectID int32) {
	statements.Queue(`SELECT `+DictionaryLock, projectID)
}
