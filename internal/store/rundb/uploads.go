package rundb

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
)

// SaveUpload joins an upload to its run in one transaction, and returns the run's id.
func (w *Writer) SaveUpload(ctx context.Context, sent upload.Upload, now time.Time) (runID int64, changed bool, err error) {
	names := w.store.NamesOf(w.projectID)
	sent.Run, sent.Shard, sent.Leg, sent.Reports = names.StorableRun(sent.Run), names.Of(sent.Shard), names.Of(sent.Leg), store.Mapped(sent.Reports, names.Report)
	if sent.Run, err = ClaimJob(ctx, w.store, w.projectID, sent.Run); err != nil {
		return 0, false, err
	}
	err = w.change(ctx, []ci.Run{sent.Run}, func(b *batch) (err error) {
		runID, changed, err = b.saveUpload(ctx, sent, now)
		return err
	})
	return runID, changed, err
}

func (b *batch) saveUpload(ctx context.Context, sent upload.Upload, now time.Time) (runID int64, changed bool, err error) {
	if sent.RetriesAlone() {
		parts, err := b.uploadedParts(ctx, sent.Run)
		if err != nil {
			return 0, false, err
		}
		sent = sent.Join(parts)
	}
	b.undelete(sent.Run)
	b.reserveIDs([]ci.Run{sent.Run})
	// The second round sets the result from all the reports together, where the first has guessed wrong.
	for round := range 2 {
		stored, err := b.uploadTarget(ctx, sent.Run)
		if err != nil {
			return 0, false, err
		}
		delivery := upload.Merge(stored, sent, now)
		if runID, sent.Reports = stored.ID, nil; round > 0 && delivery.Fingerprint == stored.Fingerprint {
			break
		}
		saved, err := b.save(ctx, b.names.StorableRun(delivery.Run), delivery)
		if err == nil {
			err = b.sort(ctx, true)
		}
		if err == nil {
			err = b.finish(ctx)
		}
		if err != nil {
			return 0, false, err
		}
		if saved.Changed && !changed {
			changed = true
			store.QueueAudit(ctx, &b.statements, b.projectID, store.Change{Action: store.UploadAction, Target: runName(sent.Run.Job, sent.Run.Build)})
		}
	}
	return runID, changed, nil
}

// uncancelledAttempts are those in the reports of a run r, but for its cancelled parts.
const uncancelledAttempts = `attempts a JOIN reports p ON (p.run_id, p.number) = (a.run_id, a.report) WHERE a.run_id = r.id AND NOT p.cancelled`

func (b *batch) uploadTarget(ctx context.Context, of ci.Run) (stored upload.Stored, err error) {
	const isTheRun = `r.project_id = $1 AND r.ci_job = $2 AND r.build = $3 AND r.try = $4`
	b.statements.Queue(`
		SELECT r.id, kind, repo, branch, head_branch, default_branch, commit, pulls, pull_heads, started, finished, result, url, location, fingerprint, settled,
		       tests.failed, tests.in_doubt, EXISTS (SELECT FROM reports WHERE run_id = r.id AND unfinished <> '' AND NOT cancelled),
		       passed + r.failed + skipped > 0 OR passes_unlisted, passed + r.failed > 0 OR passes_unlisted, unreadable > 0, job.text, coalesce(job.example, '')
		FROM runs r
		CROSS JOIN LATERAL (SELECT bool_or(status = 2 AND retry < 2) IS TRUE AS failed, bool_or(retry > 2) IS TRUE AS in_doubt FROM `+uncancelledAttempts+`) tests
		LEFT JOIN LATERAL (SELECT text, (SELECT example FROM signatures WHERE id = signature_id) FROM attempts WHERE run_id = r.id AND report = 0 LIMIT 1) job ON true
		WHERE `+isTheRun, b.projectID, of.Job, of.Build, of.Try).QueryRow(func(row pgx.Row) (err error) {
		stored, err = scanUploadTarget(row, of)
		return err
	})
	b.statements.Queue(`
		SELECT shard, leg, shard_attempt, path, version, problem, from_log, shown, hash FROM reports
		WHERE run_id = (SELECT id FROM runs r WHERE `+isTheRun+`) ORDER BY number`, b.projectID, of.Job, of.Build, of.Try).Query(func(rows pgx.Rows) (err error) {
		stored.Reports, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (report ci.Report, err error) {
			var hash []byte
			err = row.Scan(&report.Shard, &report.Leg, &report.ShardAttempt, &report.Path, &report.Version, &report.Problem, &report.FromLog, &report.Shown, &hash)
			copy(report.Hash[:], hash)
			return report, err
		})
		return err
	})
	err = b.flush(ctx)
	return stored, err
}

func scanUploadTarget(row pgx.Row, of ci.Run) (stored upload.Stored, err error) {
	run := ci.Run{Job: of.Job, Build: of.Build, Try: of.Try, Prow: of.Prow}
	var pulls []int
	var heads []string
	var text []byte
	var example string
	err = row.Scan(&stored.ID, &run.Kind, &run.Repo, &run.Branch, &run.HeadBranch, &run.DefaultBranch, &run.Commit, &pulls, &heads, &run.Started, store.UTC(&run.Finished),
		&run.Result, &run.URL, &run.Location, &stored.Fingerprint, &stored.Settled, &stored.TestFailed, &stored.InDoubt, &stored.Unfinished,
		&stored.AnyTests, &stored.AnyRan, &stored.Unreadable, &text, &example)
	if errors.Is(err, pgx.ErrNoRows) {
		return stored, nil
	} else if err != nil {
		return stored, err
	}
	for i, number := range pulls {
		run.Pulls = append(run.Pulls, ci.Pull{Number: number, Head: heads[i]})
	}
	stored.Run = run
	stored.LogExcerpt, err = packed.ReadText(text, example)
	return stored, err
}

// uploadedParts lists what the named legs of a build have sent, by rising try.
func (b *batch) uploadedParts(ctx context.Context, of ci.Run) (parts []upload.Part, err error) {
	b.statements.Queue(`
		SELECT DISTINCT r.try, p.leg, p.shard, p.shard_attempt FROM runs r JOIN reports p ON p.run_id = r.id
		WHERE r.project_id = $1 AND r.ci_job = $2 AND r.build = $3 AND p.leg <> '' ORDER BY 1`, b.projectID, of.Job, of.Build).Query(store.Into(&parts))
	err = b.flush(ctx)
	for i := range parts {
		parts[i].Shard = upload.ShardOf(parts[i].Shard)
	}
	return parts, err
}
