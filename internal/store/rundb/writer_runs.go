package rundb

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/verdict/layout"
)

// storedRun is what rebuilding a run needs of its row.
type storedRun struct {
	ID           int64
	HistoryID    int32
	Started      time.Time
	Fingerprint  string
	RanSet       *int64
	Kind         ci.Kind
	Repo, Branch string
	Commit       string
}

func (b *batch) findRun(ctx context.Context, run ci.Run) (found storedRun, err error) {
	b.statements.Queue(`
		SELECT id, history_id, started, fingerprint, ran_set, kind, repo, branch, commit FROM runs
		WHERE project_id = $1 AND ci_job = $2 AND build = $3 AND try = $4`, b.projectID, run.Job, run.Build, run.Try).Query(func(rows pgx.Rows) (err error) {
		found, err = pgx.CollectOneRow(rows, pgx.RowToStructByPos[storedRun])
		return err
	})
	err = b.flush(ctx)
	return found, err
}

// takeReports deletes a run's reports and attempts and returns them, to be written anew.
func (b *batch) takeReports(ctx context.Context, run storedRun) ([]layout.Report, error) {
	if err := b.flush(ctx); err != nil {
		return nil, err
	}
	type reportRow struct {
		facts              layout.ReportFacts
		RanSet, SkippedSet *int64
	}
	rows, _ := b.tx.Query(ctx, `
		WITH taken AS (DELETE FROM reports WHERE run_id = $1 RETURNING *)
		SELECT name_set, shard, path, version, problem, format, hash, warnings, from_log, passes_unlisted, stated, replayed, ran_set, skipped_set,
		       unfinished, empty_suites, stops, retry_keys, shard_attempt, last_tests, early_skips, shown, leg, cancelled, runner, platform
		FROM taken ORDER BY number`, run.ID)
	stored, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (r reportRow, err error) {
		f := &r.facts
		err = row.Scan(&f.NameSet, &f.Shard, &f.Path, &f.Version, &f.Problem, &f.Format, &f.Hash, &f.Warnings, &f.FromLog, &f.PassesUnlisted,
			&f.Stated, &f.Replayed, &r.RanSet, &r.SkippedSet, &f.Unfinished, &f.EmptySuites, &f.StoppedSuites, &f.RetryKeys,
			&f.ShardAttempt, &f.LastTests, &f.EarlySkips, &f.Shown, &f.Leg, &f.Cancelled, &f.Machine.Runner, &f.Machine.Platform)
		return r, err
	})
	if err != nil {
		return nil, err
	}
	wanted := []*int64{run.RanSet}
	for _, row := range stored {
		wanted = append(wanted, row.RanSet, row.SkippedSet)
	}
	sets, err := historydb.ReadSets(ctx, b.tx, wanted)
	if err != nil {
		return nil, err
	}
	l := layout.Run{Sets: layout.Sets{Ran: sets.Members(run.RanSet)}}
	if l.Millis, err = b.takeDurations(ctx, run.ID, len(l.Ran)); err != nil {
		return nil, err
	}
	if l.Rows, err = b.takeAttempts(ctx, run.ID); err != nil {
		return nil, err
	}
	reports := make([]layout.Report, len(stored))
	for i, row := range stored {
		l.Reports = append(l.Reports, layout.Sets{Ran: sets.Members(row.RanSet), Skipped: sets.Members(row.SkippedSet)})
		reports[i] = layout.Report{ReportFacts: row.facts, Entries: l.EntriesOf(int32(i + 1))}
	}
	return reports, nil
}

func (b *batch) takeDurations(ctx context.Context, runID int64, count int) ([]int32, error) {
	var data []byte
	err := b.tx.QueryRow(ctx, `
		WITH taken AS (DELETE FROM run_durations WHERE run_id = $1 RETURNING milliseconds)
		SELECT (SELECT milliseconds FROM taken)`, runID).Scan(&data)
	if err != nil {
		return nil, err
	}
	return packed.ReadDurations(data, count)
}

func (b *batch) takeAttempts(ctx context.Context, runID int64) ([]layout.Row, error) {
	rows, _ := b.tx.Query(ctx, `
		WITH taken AS (DELETE FROM attempts WHERE run_id = $1 RETURNING *)
		SELECT test_id, coalesce(duration_ms, -1), status, cut_off, coalesce(signature_id, 0), text, report, own_retry, coalesce(retry_key, 0), coalesce(lasting_id, 0)
		FROM taken ORDER BY id`, runID)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (layout.Row, error) {
		a := layout.Row{Entry: layout.Entry{Failure: &layout.Failure{}}}
		err := row.Scan(&a.Test, &a.Millis, &a.Status, &a.CutOff, &a.Failure.Signature, &a.Failure.Text, &a.Report, &a.OwnRetry, &a.RetryKey, &a.LastingID)
		return a, err
	})
}

// writeRun stores a run whose reports were taken, or with a runID of 0 one that is new.
func (b *batch) writeRun(ctx context.Context, h history, runID int64, run ci.Run, delivery *ci.Delivery, reports []layout.Report, l *layout.Run) error {
	if err := b.histories.list(ctx, b.tx, h.ID, l.Ran); err != nil {
		return err
	}
	if l.JobFailure = l.FailedOutsideTests(run.Result, delivery.LogExcerpt != ""); l.JobFailure {
		row, err := b.jobLevelFailure(ctx, h, run, delivery)
		if err != nil {
			return err
		}
		l.Rows = append(l.Rows, row)
	}
	shown, err := b.shownBy(ctx, reports)
	if err != nil {
		return err
	}
	row, err := b.runRow(ctx, h.ID, run, delivery, l, shown)
	if err != nil {
		return err
	}
	if runID == 0 {
		runID, b.newIDs[keyOf(run)] = b.newIDs[keyOf(run)], 0
		b.runRows = append(b.runRows, append(row, runID, b.projectID, run.Job, run.Build, run.Try))
	} else {
		b.statements.Queue(updateRun, append(row, runID)...)
	}
	b.keepTrace(runID, run, delivery.Clues)
	b.runIDs = append(b.runIDs, runID)
	return b.writeResults(ctx, storedRun{ID: runID, HistoryID: h.ID, Started: run.Started}, reports, l)
}

// writeResults queues a run's reports, attempts and durations.
func (b *batch) writeResults(ctx context.Context, run storedRun, reports []layout.Report, l *layout.Run) error {
	if l.Totals.Failed > 0 || l.JobFailure {
		b.failedRuns = append(b.failedRuns, run.ID)
	}
	for i, report := range reports {
		ran, skipped, err := b.sets.pair(ctx, b.tx, l.Reports[i])
		if err != nil {
			return err
		}
		b.reportRows = append(b.reportRows, []any{run.ID, i + 1, report.NameSet, report.Shard, report.Path, report.Version, report.Hash, ran, skipped,
			report.Problem, report.Format, store.StorableList(report.Warnings), report.FromLog, report.PassesUnlisted, report.Stated, report.Replayed,
			report.Unfinished, report.EmptySuites, report.StoppedSuites, l.KeptRetryKeys(report), report.ShardAttempt, report.LastTests, report.EarlySkips, report.Shown,
			report.Leg, report.Cancelled, report.Machine.Runner, report.Machine.Platform})
	}
	outage := l.IsOutage()
	for _, row := range l.Rows {
		b.attemptRows = append(b.attemptRows, attemptRow{row, run, row.LikelyFinding(outage)})
	}
	if durations := packed.Durations(l.Millis); durations != nil {
		b.durationRows = append(b.durationRows, []any{run.ID, durations})
	}
	b.judgeFrom.Mark(run.HistoryID, run.Started)
	return nil
}

// attemptRow waits for the flush, which signs its failure.
type attemptRow struct {
	layout.Row
	run     storedRun
	finding ci.Finding
}

func (b *batch) attemptValues(a attemptRow) []any {
	var millis *int32
	if a.Millis != packed.UnknownMillis {
		millis = new(a.Millis)
	}
	failure := cmp.Or(a.Failure, &layout.Failure{})
	return []any{a.run.ID, a.run.Started, b.projectID, a.run.HistoryID, a.Test, a.Report,
		millis, int16(a.Status), a.Flaked, a.Retried, a.CutOff, store.OrNull(failure.Signature), failure.Text, int16(a.finding),
		int16(a.Retry), int16(a.OwnRetry), store.OrNull(a.RetryKey), store.OrNull(a.LastingID)}
}

// runColumns are those of a runRow, and then those that never change.
var runColumns = []string{"started", "runner", "platform", "history_id", "kind", "repo", "branch", "commit", "pulls", "pull_heads", "finished", "result", "url", "location",
	"ran_set", "skipped_set", "passed", "failed", "skipped", "unreadable", "fingerprint", "settled", "code", "job_failure", "passes_unlisted", "inferred",
	"head_branch", "default_branch", "shown", "id", "project_id", "ci_job", "build", "try"}

// updateRun takes a runRow and the run's id.
const updateRun = `
	UPDATE runs
	SET started = $1, stated_start = CASE WHEN $1 IN (started, stated_start) THEN stated_start END,
	    runner = coalesce(nullif($2, ''), runner), platform = coalesce(nullif($3, ''), platform),
	    (history_id, kind, repo, branch, commit, pulls, pull_heads, finished, result, url, location, ran_set, skipped_set, passed, failed, skipped, unreadable,
	     fingerprint, settled, code, job_failure, passes_unlisted, inferred, head_branch, default_branch, shown)
	  = ($4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29)
	WHERE id = $30`

func (b *batch) runRow(ctx context.Context, historyID int32, run ci.Run, delivery *ci.Delivery, l *layout.Run, shown ci.Suites) ([]any, error) {
	ran, skipped, err := b.sets.pair(ctx, b.tx, l.Sets)
	if err != nil {
		return nil, err
	}
	pulls, heads := pullColumns(run)
	var finished *time.Time
	if !run.Finished.IsZero() && time.Until(run.Finished) <= ci.ClockSlack {
		finished = &run.Finished
	}
	return []any{run.Started, run.Machine.Runner, run.Machine.Platform, historyID, run.Kind, run.Repo, run.Branch, run.Commit, pulls, heads, finished, run.Result, run.URL, run.Location,
		ran, skipped, l.Totals.Passed, l.Totals.Failed, l.Totals.Skipped, l.Unreadable, delivery.Fingerprint, delivery.Settled, run.Code(), l.JobFailure, l.PassesUnlisted,
		delivery.Inferred && run.Result == ci.Success && len(l.Reports) == 0, run.HeadBranch, run.DefaultBranch, shown}, nil
}

func pullColumns(run ci.Run) (pulls []int, heads []string) {
	pulls, heads = make([]int, len(run.Pulls)), make([]string, len(run.Pulls))
	for i, pull := range run.Pulls {
		pulls[i], heads[i] = pull.Number, pull.Head
	}
	return pulls, heads
}

var (
	reportColumns = []string{"run_id", "number", "name_set", "shard", "path", "version", "hash", "ran_set", "skipped_set",
		"problem", "format", "warnings", "from_log", "passes_unlisted", "stated", "replayed",
		"unfinished", "empty_suites", "stops", "retry_keys", "shard_attempt", "last_tests", "early_skips", "shown", "leg", "cancelled", "runner", "platform"}
	attemptColumns = []string{"run_id", "started", "project_id", "history_id", "test_id", "report",
		"duration_ms", "status", "flaked", "retried", "cut_off", "signature_id", "text", "finding", "retry", "own_retry", "retry_key", "lasting_id"}
)

// noteRepoURL stores where a run says that its repository is.
func (b *batch) noteRepoURL(run ci.Run) {
	repo, address := strings.ToLower(run.Repo), ci.RemoteOf(run.Repo, run.RepoURL)
	if address == "" || address == b.repoURLs[repo] {
		return
	}
	b.repoURLs[repo] = address
	store.LockDictionary(&b.statements, b.projectID)
	b.statements.Queue(`
		INSERT INTO repo_urls (project_id, repo, url) VALUES ($1, lower($2), $3) ON CONFLICT (project_id, repo) DO UPDATE SET url = $3`, b.projectID, run.Repo, address)
}
