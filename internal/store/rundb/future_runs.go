package rundb

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// selectFutureRuns lists the runs of the project $1 that are dated more than $2 ahead, or that have been written with
// such a date again. For a day it also lists those that were moved, as the runs around them may still arrive.
// A fast clock moves every run of its job, so after an hour those are listed only if that job has changed.
const selectFutureRuns = `
	SELECT id, history_id, started, ci_job, build, coalesce(stated_start, started), first_seen FROM runs WHERE id IN (
		SELECT id FROM runs WHERE project_id = $1 AND started > now() + $2::interval
		UNION SELECT id FROM runs WHERE project_id = $1 AND started = stated_start
		UNION SELECT id FROM runs WHERE project_id = $1 AND first_seen > now() - interval '1 day' AND stated_start IS NOT NULL
		      AND (stated_start > first_seen + interval '1 day' OR first_seen > now() - interval '1 hour'
		           OR (SELECT judge_from IS NOT NULL FROM histories WHERE id = history_id)))`

type futureRun struct {
	ID        int64
	HistoryID int32
	Placed    time.Time
	ci.Dated
}

// RedateRuns moves the runs that an earlier release stored with a date in the future. A Writer moves its own.
func RedateRuns(ctx context.Context, s *store.Store, projectID int32) error {
	var found bool
	err := s.QueryRow(ctx, `SELECT EXISTS (SELECT FROM runs WHERE project_id = $1 AND started > now() + $2::interval)`, projectID, ci.ClockSlack).Scan(&found)
	if err != nil || !found {
		return err
	}
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error { return redateRuns(ctx, tx, projectID) })
}

// redating is the runs that are to be moved, and where to.
type redating struct {
	ids    []int64
	starts []time.Time
	marks  statedb.JudgeMarks
}

func planRedating(ctx context.Context, tx pgx.Tx, projectID int32, runs []futureRun) (r redating, err error) {
	if len(runs) == 0 {
		return r, nil
	}
	const selectTrusted = `SELECT ci_job, build, started, first_seen FROM runs WHERE stated_start IS NULL AND started <= now() + $2::interval`
	newest, err := store.One[ci.Dated](ctx, tx, selectTrusted+` AND project_id = $1 ORDER BY started DESC LIMIT 1`, projectID, ci.ClockSlack)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return r, err
	}
	jobs := lists.SortedSet(lists.Map(runs, func(run futureRun) string { return run.Job }))
	trusted, err := store.All[ci.Dated](ctx, tx, selectTrusted+` AND project_id = $1 AND ci_job = ANY($3)`, projectID, ci.ClockSlack, jobs)
	if err != nil {
		return r, err
	}
	for i, start := range ci.Redate(lists.Map(runs, func(run futureRun) ci.Dated { return run.Dated }), trusted, newest) {
		if run := runs[i]; !start.Equal(run.Placed) {
			r.ids, r.starts = append(r.ids, run.ID), append(r.starts, start)
			r.marks.Mark(run.HistoryID, start)
			r.marks.Mark(run.HistoryID, run.Placed)
		}
	}
	return r, nil
}

// redate takes the project only if a run has to move. Those of a fast clock are listed for an hour, and mostly stay.
func (b *batch) redate(ctx context.Context, runs []futureRun) error {
	if r, err := planRedating(ctx, b.tx, b.projectID, runs); err != nil || len(r.ids) == 0 {
		return err
	}
	if err := store.TakeProject(ctx, b.tx, b.projectID); err != nil {
		return err
	}
	return redateRuns(ctx, b.tx, b.projectID)
}

func redateRuns(ctx context.Context, tx pgx.Tx, projectID int32) error {
	runs, err := store.All[futureRun](ctx, tx, selectFutureRuns, projectID, ci.ClockSlack)
	if err != nil {
		return err
	}
	r, err := planRedating(ctx, tx, projectID, runs)
	if err != nil || len(r.ids) == 0 {
		return err
	}
	var statements pgx.Batch
	const moved = ` FROM unnest($1::bigint[], $2::timestamptz[]) m (id, started) `
	statements.Queue(`UPDATE runs r SET stated_start = coalesce(stated_start, r.started), started = m.started, finished = NULL`+moved+`WHERE r.id = m.id`, r.ids, r.starts)
	statements.Queue(`UPDATE attempts a SET started = m.started`+moved+`WHERE a.run_id = m.id`, r.ids, r.starts)
	// These took their dates from the runs.
	statements.Queue(`UPDATE test_names SET first_seen = now() WHERE project_id = $1 AND first_seen > now()`, projectID)
	statements.Queue(`
		UPDATE signatures s SET first_seen = coalesce((SELECT min(started) FROM attempts WHERE signature_id = s.id AND status = 2), now())
		WHERE project_id = $1 AND first_seen > now()`, projectID)
	r.marks.Queue(&statements)
	return tx.SendBatch(ctx, &statements).Close()
}
