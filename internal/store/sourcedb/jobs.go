package sourcedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
)

// ErrorsToSetAside is how many passes in a row a job must fail to be set aside. Fewer can be bad luck.
const ErrorsToSetAside = 3

// SourceJob is one of a source's CI jobs that is due to be read.
type SourceJob struct {
	Name     string
	SetAside bool
	// Listed is when the source was last listed.
	Listed time.Time
}

// ListedLately reports whether some server has listed a source within a span, and nothing is left of that pass.
func ListedLately(ctx context.Context, s *store.Store, sourceID int32, span time.Duration) (bool, error) {
	return store.Value[bool](ctx, s, `
		SELECT EXISTS (SELECT FROM sources WHERE id = $1 AND listed > now() - $2::interval AND NOT unfinished)`, sourceID, span)
}

// MarkJobsDue replaces a source's jobs, and has each read.
func MarkJobsDue(ctx context.Context, s *store.Store, sourceID int32, jobs []string) (time.Time, error) {
	return store.Value[time.Time](ctx, s, `
		WITH gone AS (DELETE FROM source_jobs WHERE source_id = $1 AND job <> ALL($2)),
		     due AS (INSERT INTO source_jobs (source_id, job, due) SELECT DISTINCT $1::int, unnest($2::text[]), true
		             ON CONFLICT (source_id, job) DO UPDATE SET due = true)
		UPDATE sources SET listed = now(), unfinished = true WHERE id = $1 RETURNING listed`, sourceID, store.StorableList(jobs))
}

// DueJobs lists by name the jobs that nobody has read since their source was listed.
func DueJobs(ctx context.Context, s *store.Store, sourceID int32) ([]SourceJob, error) {
	return store.All[SourceJob](ctx, s, `
		SELECT job, faults >= $2, listed FROM source_jobs JOIN sources ON id = source_id WHERE source_id = $1 AND due ORDER BY job COLLATE "C"`,
		sourceID, ErrorsToSetAside)
}

// SharesWait reports whether a queue of the background work holds a share that no worker has taken.
func SharesWait(ctx context.Context, s *store.Store, queue string) (bool, error) {
	return store.Value[bool](ctx, s, `SELECT EXISTS (SELECT FROM river_job WHERE state = 'available' AND queue = $1 AND kind = 'read_share')`, queue)
}

// RecordJob notes how reading a job ended; outcome is nil for a success.
func RecordJob(ctx context.Context, s *store.Store, sourceID int32, job string, outcome error) error {
	_, err := s.Exec(ctx, `
		UPDATE source_jobs SET due = false, last_error = $3, faults = CASE WHEN $3 = '' THEN 0 ELSE faults + 1 END,
		       failing_since = CASE WHEN $3 <> '' THEN coalesce(failing_since, now()) END
		WHERE source_id = $1 AND job = $2`, sourceID, store.Storable(job), errorText(outcome))
	return err
}

// EndSharedPass records the outcome of a pass, if its last job has been read. Jobs that are set
// aside neither hold it up nor make it fail, unless there are no others.
func EndSharedPass(ctx context.Context, s *store.Store, sourceID int32) (ended bool, err error) {
	updated, err := s.Exec(ctx, `
		UPDATE sources SET last_error = coalesce(fault, ''), unfinished = fault IS NOT NULL,
		       last_success = CASE WHEN fault IS NULL THEN now() ELSE last_success END
		FROM (SELECT count(*) FILTER (WHERE due AND faults < $2) AS due,
		             CASE WHEN bool_and(faults >= $2) THEN min(last_error) ELSE min(last_error) FILTER (WHERE faults BETWEEN 1 AND $2 - 1) END AS fault
		      FROM source_jobs WHERE source_id = $1) jobs
		WHERE id = $1 AND due = 0`, sourceID, ErrorsToSetAside)
	return updated.RowsAffected() > 0, err
}

// SetAside is work that keeps failing. It is tried again in each round, apart from the rest.
type SetAside struct {
	// Source and Job name a CI job. For other work, Source is empty and Job is its kind in the queue.
	Source, Job string
	Faults      int
	Since       time.Time
	Error       string
}

// SetAsideWork lists a project's work that keeps failing. Work that fails on a whole source shows as that source's error instead.
func SetAsideWork(ctx context.Context, s *store.Store, project store.Project) ([]SetAside, error) {
	work, err := store.All[SetAside](ctx, s, `
		SELECT s.location, j.job, j.faults, j.failing_since, j.last_error FROM sources s JOIN source_jobs j ON j.source_id = s.id
		WHERE s.project_id = @project AND j.faults >= @faults
		UNION ALL
		SELECT '', kind, sum(attempt), min(created_at), (array_agg(errors[cardinality(errors)] ->> 'error' ORDER BY id DESC))[1] FROM river_job j
		WHERE state = 'discarded' AND args ->> 'project' = @name AND kind NOT IN ('read_source', 'read_file', 'mirror_repo') AND NOT EXISTS (
			SELECT FROM river_job later WHERE later.state = 'completed' AND later.finalized_at > j.finalized_at
			AND (later.kind, later.queue, later.args ->> 'project') = (j.kind, j.queue, @name))
		GROUP BY kind ORDER BY 1, 2`, pgx.NamedArgs{"project": project.ID, "name": project.Name, "faults": ErrorsToSetAside})
	// The work queue stores its errors itself.
	return store.Mapped(work, func(w SetAside) SetAside { w.Error = store.Redacted(w.Error); return w }), err
}

// DropForgottenWork deletes the jobs of killed processes, and those in queues that nobody works on
// any more. Every round queues its work anew, so none is missed.
func DropForgottenWork(ctx context.Context, s *store.Store) error {
	_, err := s.Exec(ctx, `DELETE FROM river_job WHERE state IN ('available', 'running', 'retryable', 'scheduled') AND created_at < now() - interval '1 day'`)
	return err
}

// QueueDepth counts a project's background jobs that wait or run.
func QueueDepth(ctx context.Context, s *store.Store, project store.Project) ([]store.Count, error) {
	return store.All[store.Count](ctx, s, `
		SELECT kind, state::text, count(*) FROM river_job
		WHERE state IN ('available', 'running', 'retryable', 'scheduled') AND args ->> 'project' = $1 GROUP BY 1, 2`, project.Name)
}
