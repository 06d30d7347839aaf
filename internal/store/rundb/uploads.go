package rundb

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
)

// SaveUpload joins an upload to its run, and returns the run's id. Uploads to one build take turns.
// If it is cut short, saving the upload again completes it.
func SaveUpload(ctx context.Context, s *store.Store, projectID int32, sent upload.Upload, now time.Time) (runID int64, changed bool, err error) {
	names := s.NamesOf(projectID)
	sent.Run, sent.Shard, sent.Leg, sent.Reports = names.StorableRun(sent.Run), names.Of(sent.Shard), names.Of(sent.Leg), store.Mapped(sent.Reports, names.Report)
	if sent.Run, err = ClaimJob(ctx, s, projectID, sent.Run); err != nil {
		return 0, false, err
	}
	writer := NewWriter(s, projectID)
	writer.unaudited = &store.Change{Action: store.UploadAction, Target: runName(sent.Run.Job, sent.Run.Build)}
	err = s.WithLock(ctx, fmt.Sprintf("upload %d %q %q", projectID, sent.Run.Job, sent.Run.Build), func() error {
		if sent.RetriesAlone() {
			parts, err := uploadedParts(ctx, s, projectID, sent.Run)
			if err != nil {
				return err
			}
			sent = sent.Join(parts)
		}
		if err := undelete(ctx, s, projectID, sent.Run); err != nil {
			return err
		}
		// The second round sets the result from all the reports together.
		for range 2 {
			stored, err := uploadTarget(ctx, s, projectID, sent.Run)
			if err != nil {
				return err
			}
			saved, err := writer.Save(ctx, []*ci.Delivery{upload.Merge(stored, sent, now)})
			if err != nil {
				return err
			}
			runID, changed, sent.Reports = stored.ID, changed || saved[0].Changed, nil
		}
		return nil
	})
	return runID, changed, err
}

// uncancelledAttempts are those in the reports of a run r, but for its cancelled parts.
const uncancelledAttempts = `attempts a JOIN reports p ON (p.run_id, p.number) = (a.run_id, a.report) WHERE a.run_id = r.id AND NOT p.cancelled`

func uploadTarget(ctx context.Context, s *store.Store, projectID int32, of ci.Run) (stored upload.Stored, err error) {
	run := ci.Run{Job: of.Job, Build: of.Build, Try: of.Try, Prow: of.Prow}
	var pulls []int
	var heads []string
	var jobFailure bool
	err = s.QueryRow(ctx, `
		SELECT id, kind, repo, branch, head_branch, default_branch, commit, pulls, pull_heads, started, finished, result, url, location, fingerprint, settled,
		       EXISTS (SELECT FROM `+uncancelledAttempts+` AND status = 2 AND retry < 2),
		       EXISTS (SELECT FROM `+uncancelledAttempts+` AND retry > 2),
		       EXISTS (SELECT FROM reports WHERE run_id = r.id AND unfinished <> '' AND NOT cancelled),
		       EXISTS (SELECT FROM attempts WHERE run_id = r.id AND report = 0),
		       passed + failed + skipped > 0 OR passes_unlisted, passed + failed > 0 OR passes_unlisted, unreadable > 0
		FROM runs r WHERE project_id = $1 AND ci_job = $2 AND build = $3 AND try = $4`, projectID, of.Job, of.Build, max(of.Try, 1)).
		Scan(&stored.ID, &run.Kind, &run.Repo, &run.Branch, &run.HeadBranch, &run.DefaultBranch, &run.Commit, &pulls, &heads, &run.Started, store.UTC(&run.Finished), &run.Result, &run.URL,
			&run.Location, &stored.Fingerprint, &stored.Settled, &stored.TestFailed, &stored.InDoubt, &stored.Unfinished,
			&jobFailure, &stored.AnyTests, &stored.AnyRan, &stored.Unreadable)
	if errors.Is(err, pgx.ErrNoRows) {
		return stored, nil
	} else if err != nil {
		return stored, err
	}
	for i, number := range pulls {
		run.Pulls = append(run.Pulls, ci.Pull{Number: number, Head: heads[i]})
	}
	stored.Run = run
	if jobFailure {
		if stored.LogExcerpt, err = jobFailureText(ctx, s, stored.ID); err != nil {
			return stored, err
		}
	}
	rows, _ := s.Query(ctx, `SELECT shard, leg, shard_attempt, path, version, problem, from_log, shown, hash FROM reports WHERE run_id = $1 ORDER BY number`, stored.ID)
	stored.Reports, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (report ci.Report, err error) {
		var hash []byte
		err = row.Scan(&report.Shard, &report.Leg, &report.ShardAttempt, &report.Path, &report.Version, &report.Problem, &report.FromLog, &report.Shown, &hash)
		copy(report.Hash[:], hash)
		return report, err
	})
	return stored, err
}

func jobFailureText(ctx context.Context, s *store.Store, runID int64) (string, error) {
	failures, err := historydb.RunFailures(ctx, s, runID, 0, 0, math.MaxInt32)
	for _, failure := range failures {
		if failure.JobLevel {
			return failure.Text, nil
		}
	}
	return "", err
}

// uploadedParts lists what the named legs of a build have sent, by rising try.
func uploadedParts(ctx context.Context, s *store.Store, projectID int32, of ci.Run) ([]upload.Part, error) {
	parts, err := store.All[upload.Part](ctx, s, `
		SELECT DISTINCT r.try, p.leg, p.shard, p.shard_attempt FROM runs r JOIN reports p ON p.run_id = r.id
		WHERE r.project_id = $1 AND r.ci_job = $2 AND r.build = $3 AND p.leg <> '' ORDER BY 1`, projectID, of.Job, of.Build)
	for i := range parts {
		parts[i].Shard = upload.ShardOf(parts[i].Shard)
	}
	return parts, err
}
