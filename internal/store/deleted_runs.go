package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
)

// deleteRuns leaves a note of each run for its source, and has their histories judged anew.
func deleteRuns(ctx context.Context, tx pgx.Tx, ids []int64) error {
	histories, err := queryColumn[int32](ctx, tx, `
		WITH deleted AS (DELETE FROM runs WHERE id = ANY($1) RETURNING *),
		     noted AS (
				INSERT INTO deleted_runs (project_id, ci_job, build, try, fingerprint, started, reports, contents, hashes)
				SELECT project_id, ci_job, build, try, fingerprint, started,
				       (SELECT jsonb_object_agg(path, version) FROM reports WHERE run_id = r.id AND r.build = $2),
				       CASE WHEN fingerprint ~ $3 THEN (SELECT jsonb_agg(report - 'failed') FROM jsonb_array_elements(`+storedReports+`) report) END,
				       (SELECT array_agg(hash) FROM reports WHERE run_id = r.id AND r.fingerprint ~ $3)
				FROM deleted r ON CONFLICT DO NOTHING)
		SELECT DISTINCT history_id FROM deleted`, ids, sourcestate.ShardsID, sourcestate.FolderFingerprint.String())
	for i := 0; i < len(histories) && err == nil; i++ {
		err = relist(ctx, tx, histories[i])
	}
	return err
}

// wasDeleted is false of a later run under the same name, as when a folder's files are written anew.
// It also notes what the source has now seen of a deleted one, so that it need not read that again.
func (b *batch) wasDeleted(ctx context.Context, run ci.Run, fingerprint string) (bool, error) {
	noted, err := b.tx.Exec(ctx, `
		WITH outdated AS (DELETE FROM deleted_runs WHERE (project_id, ci_job, build, try) = ($1, $2, $3, $4) AND started < $6)
		UPDATE deleted_runs SET fingerprint = $5 WHERE (project_id, ci_job, build, try) = ($1, $2, $3, $4) AND started >= $6`,
		b.projectID, run.Job, run.Build, run.Try, fingerprint, run.Started)
	return noted.RowsAffected() > 0, err
}

// ErrExpired refuses a run that the trends have already counted.
var ErrExpired = errors.New("that run has expired under the project's retention")

// undelete makes way for an upload, whose sender means to have a deleted run back.
func (s *Store) undelete(ctx context.Context, projectID int32, run ci.Run) error {
	cutoff, err := readSetting[time.Time](ctx, s, projectID, expirySetting)
	if err != nil {
		return err
	}
	var expired bool
	err = s.QueryRow(ctx, `
		WITH noted AS (SELECT started < $5 AND coalesce(started >= $6, false) AS expired FROM deleted_runs WHERE (project_id, ci_job, build, try) = ($1, $2, $3, $4)),
		     undone AS (DELETE FROM deleted_runs WHERE (project_id, ci_job, build, try) = ($1, $2, $3, $4) AND NOT (SELECT expired FROM noted))
		SELECT EXISTS (SELECT FROM noted WHERE expired)`, projectID, run.Job, run.Build, run.Try, cutoff, orNull(run.Started)).Scan(&expired)
	if err == nil && expired {
		err = ErrExpired
	}
	return err
}
