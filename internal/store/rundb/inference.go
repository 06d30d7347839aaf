package rundb

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// InferPasses gives each unread green run of a job that has changed the tests of the nearest run
// that was read: in its own history if there is one, else in another of its job.
func InferPasses(ctx context.Context, s *store.Store, projectID int32) error {
	jobs, err := store.All[namedJob](ctx, s, `
		SELECT DISTINCT j.id, j.name FROM histories h JOIN jobs j ON j.id = h.job_id WHERE h.project_id = $1 AND judge_from IS NOT NULL
		AND EXISTS (SELECT FROM histories same JOIN runs r ON r.history_id = same.id WHERE same.job_id = h.job_id AND r.inferred)`, projectID)
	for i := 0; i < len(jobs) && err == nil; i++ {
		err = s.ChangeJobs(ctx, projectID, func(tx pgx.Tx) error { return inferPasses(ctx, tx, projectID, jobs[i]) })
	}
	return err
}

type inferenceRun struct {
	ID                       int64
	HistoryID                int32
	Started                  time.Time
	Inferred, PassesUnlisted bool
	Shown                    string
	// RanSet is 0 for none.
	RanSet int64
}

func inferPasses(ctx context.Context, tx pgx.Tx, projectID int32, job namedJob) error {
	var lock pgx.Batch
	store.LockJobs(&lock, projectID, job.Name)
	if err := tx.SendBatch(ctx, &lock).Close(); err != nil {
		return err
	}
	runs, err := store.All[inferenceRun](ctx, tx, `
		SELECT r.id, r.history_id, r.started, r.inferred, r.passes_unlisted, r.shown, coalesce(r.ran_set, 0)
		FROM histories h JOIN runs r ON r.history_id = h.id
		WHERE h.job_id = $1 AND (r.inferred OR r.result IN ('success', 'failure') AND NOT r.job_failure AND (r.ran_set IS NOT NULL OR r.passes_unlisted))
		ORDER BY r.started, r.id`, job.ID)
	if err != nil {
		return err
	}
	// Under 0 are those of the whole job.
	read := map[int32][]inferenceRun{}
	for _, run := range runs {
		if !run.Inferred {
			read[run.HistoryID], read[0] = append(read[run.HistoryID], run), append(read[0], run)
		}
	}
	var statements pgx.Batch
	var marks statedb.JudgeMarks
	borrowed := map[int32][]*int64{}
	for _, run := range runs {
		if !run.Inferred {
			continue
		}
		model := nearestRun(read[run.HistoryID], run.Started)
		if model.ID == 0 {
			model = nearestRun(read[0], run.Started)
		}
		if model.RanSet != run.RanSet || model.PassesUnlisted != run.PassesUnlisted || model.Shown != run.Shown {
			statements.Queue(`UPDATE runs SET ran_set = $2, passes_unlisted = $3, shown = $4 WHERE id = $1`, run.ID, store.OrNull(model.RanSet), model.PassesUnlisted, model.Shown)
			marks.Mark(run.HistoryID, run.Started)
			borrowed[run.HistoryID] = append(borrowed[run.HistoryID], &model.RanSet)
		}
	}
	if err := tx.SendBatch(ctx, &statements).Close(); err != nil {
		return err
	}
	directories := newHistoryIDs(projectID)
	for historyID, setIDs := range borrowed {
		var tests []int32
		if err := historydb.ForEachSet(ctx, tx, setIDs, func(_ int64, members []int32) { tests = lists.SortedSet(append(tests, members...)) }); err != nil {
			return err
		}
		if err := directories.list(ctx, tx, historyID, tests); err != nil {
			return err
		}
	}
	return marks.Flush(ctx, tx)
}

// nearestRun returns the zero run if there is none. The runs are oldest first.
func nearestRun(runs []inferenceRun, to time.Time) inferenceRun {
	if len(runs) == 0 {
		return inferenceRun{}
	}
	at, _ := slices.BinarySearchFunc(runs, to, func(run inferenceRun, t time.Time) int { return run.Started.Compare(t) })
	if at == len(runs) || at > 0 && to.Sub(runs[at-1].Started) <= runs[at].Started.Sub(to) {
		at--
	}
	return runs[at]
}
