package rundb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// batch is one transaction of a Writer.
type batch struct {
	*idCaches
	tx        pgx.Tx
	projectID int32
	// anyDeleted is false where no run need be looked for among the deleted.
	anyDeleted bool
	// repoURLs are by repository, in lower case.
	repoURLs map[string]string
	// newIDs are reserved for the runs that are neither stored nor written yet, and runIDs are those that it has written.
	newIDs map[runKey]int64
	runIDs []int64
	// These wait for flush, which must come before anything that reads them.
	runRows, reportRows, durationRows [][]any
	attemptRows                       []attemptRow
	statements                        pgx.Batch
	judgeFrom                         statedb.JudgeMarks

	unsorted unsorted
	// failedRuns are the written runs that have a failure.
	failedRuns []int64
}

func (b *batch) lockJobs(ctx context.Context, runs []ci.Run) (err error) {
	jobs := lists.SortedSet(lists.Map(runs, func(run ci.Run) string { return run.Job }))
	for i := 0; i < len(jobs) && err == nil; i++ {
		jobs[i], _, err = b.histories.applyRules(ctx, b.tx, jobs[i], "")
	}
	store.LockJobs(&b.statements, b.projectID, jobs...)
	store.AnnounceAttempts(&b.statements, b.projectID)
	return err
}

type runKey struct {
	job, build string
	try        int
}

func keyOf(run ci.Run) runKey { return runKey{run.Job, run.Build, run.Try} }

// reserveIDs has the next flush find which of some runs are new, and give those their ids in order.
func (b *batch) reserveIDs(runs []ci.Run) {
	var keys []runKey
	var jobs, builds []string
	var tries []int
	b.newIDs = map[runKey]int64{}
	for _, run := range runs {
		if _, listed := b.newIDs[keyOf(run)]; !listed {
			b.newIDs[keyOf(run)] = 0
			keys, jobs, builds, tries = append(keys, keyOf(run)), append(jobs, run.Job), append(builds, run.Build), append(tries, run.Try)
		}
	}
	b.statements.Queue(`
		SELECT ARRAY(SELECT coalesce((SELECT 0 FROM runs WHERE project_id = $1 AND ci_job = w.job AND build = w.build AND try = w.try), nextval('runs_id_seq'))
		             FROM unnest($2::text[], $3::text[], $4::int[]) w (job, build, try))`, b.projectID, jobs, builds, tries).QueryRow(func(row pgx.Row) error {
		var ids []int64
		err := row.Scan(&ids)
		for i, id := range ids {
			b.newIDs[keys[i]] = id
		}
		return err
	})
}

// flush writes the rows that wait, and then sends the statements.
func (b *batch) flush(ctx context.Context) error {
	if err := b.signatures.Flush(ctx, b.tx); err != nil {
		return err
	}
	b.histories.flushTabs(&b.statements)
	b.judgeFrom.Queue(&b.statements)
	err := store.AddRows(ctx, b.tx, &b.statements,
		store.Rows{Table: "runs", Columns: runColumns, Values: b.runRows},
		store.Rows{Table: "reports", Columns: reportColumns, Values: b.reportRows},
		store.Rows{Table: "attempts", Columns: attemptColumns, Values: lists.Map(b.attemptRows, b.attemptValues)},
		store.Rows{Table: "run_durations", Columns: []string{"run_id", "milliseconds"}, Values: b.durationRows})
	b.runRows, b.reportRows, b.attemptRows, b.durationRows, b.statements = nil, nil, nil, nil, pgx.Batch{}
	return err
}

// finish writes the runs that were saved, and does what they call for in those around them.
func (b *batch) finish(ctx context.Context) error {
	var future []futureRun
	b.judgeFrom.Queue(&b.statements) // The next query reads the marks.
	b.statements.Queue(selectFutureRuns, b.projectID, ci.ClockSlack).Query(store.Into(&future))
	var doubted []doubtedTest
	if len(b.runIDs) > 0 {
		b.statements.Queue(`SELECT id, doubt FROM tests WHERE project_id = $1 AND doubt > 0`, b.projectID).Query(store.Into(&doubted))
	}
	if err := b.flush(ctx); err != nil {
		return err
	}
	if err := b.redate(ctx, future); err != nil {
		return err
	}
	if err := b.reviewTests(ctx, doubted); err != nil {
		return err
	}
	b.doubtFailedTests()
	return nil
}

// doubtFailedTests makes unknown each test that has just failed for the first time. A test with no stored
// state reads as passing, and judging, which replaces these rows, comes later.
func (b *batch) doubtFailedTests() {
	if len(b.failedRuns) == 0 {
		return
	}
	b.statements.Queue(`
		INSERT INTO states (history_id, test_id, since, until, state)
		SELECT history_id, test_id, first, 'infinity', 'unknown'
		FROM (SELECT history_id, test_id, min(started) AS first FROM attempts WHERE run_id = ANY($1) AND status = 2 GROUP BY 1, 2) f
		WHERE NOT EXISTS (SELECT FROM states s WHERE (s.history_id, s.test_id) = (f.history_id, f.test_id))`, b.failedRuns)
	b.failedRuns = nil
}
