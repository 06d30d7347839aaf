package sourcedb

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// Enlist adds workflow runs, and updates those that have more attempts now.
func (m SourceMemory) Enlist(ctx context.Context, entries []sourcestate.WorkflowRun) error {
	var statements pgx.Batch
	for _, entry := range entries {
		description, err := m.names().InJSON(entry.Description)
		if err != nil {
			return err
		}
		statements.Queue(`
			INSERT INTO workflow_runs AS w (source_id, github_id, attempts, started, description) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (source_id, github_id) DO UPDATE SET attempts = $3, started = $4, description = $5, faults = 0
			WHERE w.attempts < $3`, m.source.ID, entry.ID, entry.Attempts, entry.Started, description)
	}
	return m.store.SendBatch(ctx, &statements).Close()
}

// Entries are the workflow runs from since on, newest first, without those before settled that were wholly read.
func (m SourceMemory) Entries(ctx context.Context, since, settled time.Time, filters string) ([]sourcestate.WorkflowRun, error) {
	return store.All[sourcestate.WorkflowRun](ctx, m.store, `
		SELECT github_id, started, description, attempts, read_attempts, read_with, logs_left, faults FROM (
			SELECT * FROM workflow_runs WHERE source_id = $1 AND started >= $3
			UNION ALL SELECT * FROM workflow_runs WHERE source_id = $1 AND started < $3 AND read_attempts < attempts
			-- Unlike <>, these two can use an index.
			UNION ALL SELECT * FROM workflow_runs WHERE source_id = $1 AND started < $3 AND read_attempts >= attempts AND read_with < $4
			UNION ALL SELECT * FROM workflow_runs WHERE source_id = $1 AND started < $3 AND read_attempts >= attempts AND read_with > $4) w
		WHERE started >= $2
		ORDER BY started DESC, github_id DESC`, m.source.ID, since, settled, filters)
}

// SetProgress records how far a workflow run has been read.
func (m SourceMemory) SetProgress(ctx context.Context, run int64, p sourcestate.Progress) error {
	_, err := m.store.Exec(ctx, `
		UPDATE workflow_runs SET read_attempts = $3, read_with = $4, logs_left = $5, faults = $6
		WHERE source_id = $1 AND github_id = $2`, m.source.ID, run, p.ReadAttempts, p.ReadWith, p.LogsLeft, p.Faults)
	return err
}

// Forget deletes the runs of that build id that have one of those pages.
func (m SourceMemory) Forget(ctx context.Context, build string, urls []string) error {
	// Naming the jobs lets the index of builds serve.
	ids, err := store.Column[int64](ctx, m.store, `
		SELECT id FROM runs WHERE project_id = $1 AND ci_job IN (SELECT ci_job FROM job_claims WHERE project_id = $1) AND build = $2 AND url = ANY($3) AND url <> ''`,
		m.source.ProjectID, build, store.StorableList(urls))
	if err != nil || len(ids) == 0 {
		return err
	}
	return rundb.DeleteResults(ctx, m.store, m.source.ProjectID, func(pgx.Tx) ([]int64, error) { return ids, nil })
}

// Hints are what the source has noted to save requests, by key.
func (m SourceMemory) Hints(ctx context.Context) (map[string]json.RawMessage, error) {
	rows, _ := m.store.Query(ctx, `SELECT key, value::text FROM source_hints WHERE source_id = $1`, m.source.ID)
	hints := map[string]json.RawMessage{}
	var key, value string
	_, err := pgx.ForEachRow(rows, []any{&key, &value}, func() error {
		hints[key] = json.RawMessage(value)
		return nil
	})
	return hints, err
}

// SetHint replaces a hint, or deletes it if the value is nil.
func (m SourceMemory) SetHint(ctx context.Context, key string, value json.RawMessage) (err error) {
	if value == nil {
		_, err = m.store.Exec(ctx, `DELETE FROM source_hints WHERE source_id = $1 AND key = $2`, m.source.ID, m.names().Of(key))
		return err
	}
	_, err = m.store.Exec(ctx, `
		INSERT INTO source_hints (source_id, key, value) VALUES ($1, $2, $3)
		ON CONFLICT (source_id, key) DO UPDATE SET value = excluded.value`, m.source.ID, m.names().Of(key), json.RawMessage(redact.InJSON(string(value), m.names().Of)))
	return err
}

// StoredRuns are the project's runs of those jobs that have that build id.
func (m SourceMemory) StoredRuns(ctx context.Context, build string, jobs []string) ([]sourcestate.StoredRun, error) {
	return store.All[sourcestate.StoredRun](ctx, m.store, `
		SELECT ci_job, try, fingerprint, EXISTS (SELECT FROM reports WHERE run_id = r.id AND starts_with(version, $4))
		FROM runs r WHERE project_id = $1 AND ci_job = ANY($2) AND build = $3`, m.source.ProjectID, m.names().List(jobs), build, upload.Mark)
}

// UploadedRuns are the project's runs with that build id that have uploaded reports and name no other repository.
func (m SourceMemory) UploadedRuns(ctx context.Context, repo, build string) ([]sourcestate.UploadedRun, error) {
	// A shard is stored with a slot after its last tilde, as upload.ShardOf knows.
	return store.All[sourcestate.UploadedRun](ctx, m.store, `
		SELECT coalesce((SELECT min(name) FROM job_claims WHERE project_id = $1 AND ci_job = r.ci_job), r.ci_job),
		       r.url, r.try, r.started, r.result, count(DISTINCT regexp_replace(p.shard, '~[^~]*$', ''))
		FROM runs r JOIN reports p ON p.run_id = r.id AND starts_with(p.version, $4)
		WHERE r.project_id = $1 AND r.build = $3 AND lower(r.repo) IN ('', lower($2)) GROUP BY r.id ORDER BY r.id`,
		m.source.ProjectID, repo, build, upload.Mark)
}
