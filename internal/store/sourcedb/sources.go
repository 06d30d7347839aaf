// Package sourcedb stores how far each source has been read, and tells a source what earlier passes stored.
package sourcedb

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/fault"
)

// Source is a place that a project reads, and how its last pass went.
type Source struct {
	ID        int32
	ProjectID int32
	Location  string
	// Since bounds what is read; nil for no bound.
	Since       *time.Time
	LastSuccess *time.Time
	LastError   string
	ErrorKind   fault.Kind
	// These are the first and the last of the passes that have failed in a row, or nil.
	FailingSince, LastFailure *time.Time
	// Unfinished means that a pass is under way, or that the last one failed or was cut short.
	// Of GitHub Actions it means that recent runs are still to be read.
	Unfinished bool
	Backlog
	FileContent
	// Configured means that a running server has it. ReadBy is ByServer, ByIngest or empty.
	Configured bool
	ReadBy     string
}

// sourceColumns are a Source, of the row s.
const sourceColumns = `id, project_id, location, since, last_success, last_error, error_kind, failing_since, last_failure, unfinished, runs_left, logs_left, notice,
	refused, refusals, empty, ` + isConfigured + `, read_by`

// Backlog is what a source has put off to a later pass.
type Backlog struct {
	// RunsLeft are workflow runs not read yet. LogsLeft are the logs of green jobs whose passes are inferred.
	RunsLeft, LogsLeft int
	// Notice says why the last pass stopped early, or read nothing, if that was no error.
	Notice string
}

// Summary counts what is left in words. It is empty if nothing is.
func (b Backlog) Summary() string {
	var parts []string
	if b.RunsLeft > 0 {
		parts = append(parts, words.Count(b.RunsLeft, "workflow run"))
	}
	if b.LogsLeft > 0 {
		parts = append(parts, "the logs of "+words.Count(b.LogsLeft, "green job")+", whose passes are inferred until then")
	}
	return strings.Join(parts, ", and ")
}

// EnsureSource returns the project's source at location. A since that is not zero replaces its
// bound; firstSince is the bound of a source that is new and was given none.
func EnsureSource(ctx context.Context, s *store.Store, projectID int32, location string, since, firstSince time.Time) (Source, error) {
	return store.One[Source](ctx, s, `
		INSERT INTO sources AS s (project_id, location, since) VALUES ($1, $2, coalesce($3::timestamptz, $4))
		ON CONFLICT (project_id, location) DO UPDATE SET since = coalesce($3, s.since)
		RETURNING `+sourceColumns,
		projectID, s.StoredName(projectID, location), store.OrNull(since), store.OrNull(firstSince))
}

// FindSource is EnsureSource that stores nothing. The ids are 0 of what does not exist yet.
func FindSource(ctx context.Context, s *store.Store, projectName, location string) (Source, error) {
	var projectID int32
	if err := s.QueryRow(ctx, `SELECT coalesce(min(id), 0) FROM projects WHERE name = $1`, projectName).Scan(&projectID); err != nil {
		return Source{}, err
	}
	location = s.StoredName(projectID, location)
	source, err := store.One[Source](ctx, s, `SELECT `+sourceColumns+` FROM sources s WHERE project_id = $1 AND location = $2`, projectID, location)
	if errors.Is(err, store.ErrNotFound) {
		return Source{ProjectID: projectID, Location: location}, nil
	}
	return source, err
}

// Sources lists the project's sources.
func Sources(ctx context.Context, s *store.Store, projectID int32) ([]Source, error) {
	return store.All[Source](ctx, s, `SELECT `+sourceColumns+` FROM sources s WHERE project_id = $1 ORDER BY location`, projectID)
}

// BeginPass notes that a pass over a source has begun.
func BeginPass(ctx context.Context, s *store.Store, sourceID int32) error {
	_, err := s.Exec(ctx, `UPDATE sources SET unfinished = true WHERE id = $1`, sourceID)
	return err
}

// RecordPass notes how a pass over a source ended; outcome is nil for a success.
func RecordPass(ctx context.Context, s *store.Store, sourceID int32, outcome error) error {
	if outcome != nil {
		_, err := s.Exec(ctx, `UPDATE sources SET last_error = $2, error_kind = $3 WHERE id = $1`, sourceID, errorText(outcome), fault.KindOf(outcome))
		return err
	}
	_, err := s.Exec(ctx, `
		WITH all_read AS (DELETE FROM source_jobs WHERE source_id = $1)
		UPDATE sources SET last_error = '', error_kind = '', unfinished = false, last_success = now() WHERE id = $1`, sourceID)
	return err
}

// RecordBacklog notes what a source has put off, and whether that leaves it unfinished.
func RecordBacklog(ctx context.Context, s *store.Store, sourceID int32, backlog Backlog, unfinished bool) error {
	_, err := s.Exec(ctx, `UPDATE sources SET runs_left = $2, logs_left = $3, notice = $4, unfinished = $5 WHERE id = $1`,
		sourceID, backlog.RunsLeft, backlog.LogsLeft, store.Redacted(backlog.Notice), unfinished)
	return err
}

// RecordNotice is RecordBacklog for a source that puts nothing off.
func RecordNotice(ctx context.Context, s *store.Store, sourceID int32, notice string) error {
	_, err := s.Exec(ctx, `UPDATE sources SET notice = $2 WHERE id = $1 AND notice <> $2`, sourceID, store.Redacted(notice))
	return err
}

// RecordOutcome is RecordPass for a source with a backlog, whose pass can end with neither an error nor success.
func RecordOutcome(ctx context.Context, s *store.Store, sourceID int32, outcome error, success bool) error {
	_, err := s.Exec(ctx, `
		UPDATE sources SET last_error = $2, error_kind = $4, last_success = CASE WHEN $3 THEN now() ELSE last_success END WHERE id = $1`,
		sourceID, errorText(outcome), success, fault.KindOf(outcome))
	return err
}

// errorText is empty for nil.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	return store.Redacted(err.Error())
}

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

// AnalysisWaits reports whether the background work holds an analysis of a project, with new drafts, that no worker has taken.
func AnalysisWaits(ctx context.Context, s *store.Store, project string) (bool, error) {
	return store.Value[bool](ctx, s, `
		SELECT EXISTS (SELECT FROM river_job WHERE state = 'available' AND queue = 'default' AND kind = 'analyse' AND args ->> 'project' = $1 AND args -> 'redraft' = 'true')`, project)
}

// RecordJob notes how reading a job ended; outcome is nil for a success.
func RecordJob(ctx context.Context, s *store.Store, sourceID int32, job string, outcome error) error {
	_, err := s.Exec(ctx, `
		UPDATE source_jobs SET due = false, last_error = $3, error_kind = $4, faults = CASE WHEN $3 = '' THEN 0 ELSE faults + 1 END,
		       failing_since = CASE WHEN $3 <> '' THEN coalesce(failing_since, now()) END
		WHERE source_id = $1 AND job = $2`, sourceID, store.Storable(job), errorText(outcome), fault.KindOf(outcome))
	return err
}

// EndSharedPass records the outcome of a pass, if its last job has been read. Jobs that are set
// aside neither hold it up nor make it fail, unless there are no others.
func EndSharedPass(ctx context.Context, s *store.Store, sourceID int32) (ended bool, err error) {
	updated, err := s.Exec(ctx, `
		UPDATE sources SET last_error = coalesce(fault[1], ''), error_kind = coalesce(fault[2], ''), unfinished = fault IS NOT NULL,
		       last_success = CASE WHEN fault IS NULL THEN now() ELSE last_success END
		FROM (SELECT count(*) FILTER (WHERE due AND faults < $2) AS due,
		             CASE WHEN bool_and(faults >= $2) THEN min(ARRAY[last_error, error_kind])
		                  ELSE min(ARRAY[last_error, error_kind]) FILTER (WHERE faults BETWEEN 1 AND $2 - 1) END AS fault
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
	// Kind is known only of a CI job's error.
	Kind fault.Kind
}

// SetAsideWork lists a project's work that keeps failing. Work that fails on a whole source shows as that source's error instead.
func SetAsideWork(ctx context.Context, s *store.Store, project store.Project) ([]SetAside, error) {
	work, err := store.All[SetAside](ctx, s, `
		SELECT s.location, j.job, j.faults, j.failing_since, j.last_error, j.error_kind FROM sources s JOIN source_jobs j ON j.source_id = s.id
		WHERE s.project_id = @project AND j.faults >= @faults
		UNION ALL
		SELECT '', kind, sum(attempt), min(created_at), (array_agg(errors[cardinality(errors)] ->> 'error' ORDER BY id DESC))[1], '' FROM river_job j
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
