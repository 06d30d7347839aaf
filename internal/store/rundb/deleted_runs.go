package rundb

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/store"
)

// deleteRuns leaves a note of each run for its source, and has their histories judged anew.
func deleteRuns(ctx context.Context, tx pgx.Tx, ids []int64) error {
	histories, err := store.Column[int32](ctx, tx, `
		WITH deleted AS (DELETE FROM runs WHERE id = ANY($1) RETURNING *),
		     noted AS (
				INSERT INTO deleted_runs (project_id, ci_job, build, try, fingerprint, started, reports, contents, hashes)
				SELECT project_id, ci_job, build, try, fingerprint, started,
				       (SELECT jsonb_object_agg(path, version) FROM reports WHERE run_id = r.id AND r.build = $2),
				       CASE WHEN fingerprint ~ $3 THEN (SELECT jsonb_agg(report - 'failed') FROM jsonb_array_elements(`+StoredReports+`) report) END,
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
func undelete(ctx context.Context, s *store.Store, projectID int32, run ci.Run) error {
	cutoff, err := store.ReadSetting[time.Time](ctx, s, projectID, store.ExpirySetting)
	if err != nil {
		return err
	}
	var expired bool
	err = s.QueryRow(ctx, `
		WITH noted AS (SELECT started < $5 AND coalesce(started >= $6, false) AS expired FROM deleted_runs WHERE (project_id, ci_job, build, try) = ($1, $2, $3, $4)),
		     undone AS (DELETE FROM deleted_runs WHERE (project_id, ci_job, build, try) = ($1, $2, $3, $4) AND NOT (SELECT expired FROM noted))
		SELECT EXISTS (SELECT FROM noted WHERE expired)`, projectID, run.Job, run.Build, run.Try, cutoff, store.OrNull(run.Started)).Scan(&expired)
	if err == nil && expired {
		err = ErrExpired
	}
	return err
}

// StoredReports is the JSON of the sourcestate.StoredReport list of the run r.
const StoredReports = `(
	SELECT coalesce(jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
		'number', p.number, 'path', p.path, 'version', p.version, 'hash', encode(p.hash, 'base64'), 'stated', p.stated,
		'damaged', nullif(p.problem <> '', false), 'cut_off', nullif(p.unfinished <> '', false), 'from_log', nullif(p.from_log, false),
		'failed', f.names)) ORDER BY p.number), '[]')
	FROM reports p LEFT JOIN (
		SELECT a.report, array_agg(DISTINCT t.name) AS names FROM attempts a JOIN tests t ON t.id = a.test_id
		WHERE a.run_id = r.id AND a.status = 2 AND NOT a.cut_off GROUP BY 1) f ON f.report = p.number
	WHERE p.run_id = r.id)`
