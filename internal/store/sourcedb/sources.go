// Package sourcedb stores how far each source has been read, and tells a source what earlier passes stored.
package sourcedb

import (
	"context"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/text/words"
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
	// Unfinished means that a pass is under way, or that the last one failed or was cut short.
	// Of GitHub Actions it means that recent runs are still to be read.
	Unfinished bool
	Backlog
}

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
		INSERT INTO sources (project_id, location, since) VALUES ($1, $2, coalesce($3::timestamptz, $4))
		ON CONFLICT (project_id, location) DO UPDATE SET since = coalesce($3, sources.since)
		RETURNING id, project_id, location, since, last_success, last_error, unfinished, runs_left, logs_left, notice`,
		projectID, s.StoredName(projectID, location), store.OrNull(since), store.OrNull(firstSince))
}

// FindSource is EnsureSource that stores nothing. The ids are 0 of what does not exist yet.
func FindSource(ctx context.Context, s *store.Store, projectName, location string) (Source, error) {
	var projectID int32
	if err := s.QueryRow(ctx, `SELECT coalesce(min(id), 0) FROM projects WHERE name = $1`, projectName).Scan(&projectID); err != nil {
		return Source{}, err
	}
	return store.One[Source](ctx, s, `
		SELECT coalesce(s.id, 0), $1::int, $2::text, s.since, s.last_success, coalesce(s.last_error, ''), coalesce(s.unfinished, false),
		       coalesce(s.runs_left, 0), coalesce(s.logs_left, 0), coalesce(s.notice, '')
		FROM (SELECT) one LEFT JOIN sources s ON s.project_id = $1 AND s.location = $2`,
		projectID, s.StoredName(projectID, location))
}

// Sources lists the project's sources.
func Sources(ctx context.Context, s *store.Store, projectID int32) ([]Source, error) {
	return store.All[Source](ctx, s, `
		SELECT id, project_id, location, since, last_success, last_error, unfinished, runs_left, logs_left, notice FROM sources
		WHERE project_id = $1 ORDER BY location`, projectID)
}

// BeginPass notes that a pass over a source has begun.
func BeginPass(ctx context.Context, s *store.Store, sourceID int32) error {
	_, err := s.Exec(ctx, `UPDATE sources SET unfinished = true WHERE id = $1`, sourceID)
	return err
}

// RecordPass notes how a pass over a source ended; outcome is nil for a success.
func RecordPass(ctx context.Context, s *store.Store, sourceID int32, outcome error) error {
	if outcome != nil {
		_, err := s.Exec(ctx, `UPDATE sources SET last_error = $2 WHERE id = $1`, sourceID, errorText(outcome))
		return err
	}
	_, err := s.Exec(ctx, `
		WITH all_read AS (DELETE FROM source_jobs WHERE source_id = $1)
		UPDATE sources SET last_error = '', unfinished = false, last_success = now() WHERE id = $1`, sourceID)
	return err
}

// RecordBacklog notes what a source has put off, and whether that leaves it unfinished.
func RecordBacklog(ctx context.Context, s *store.Store, sourceID int32, backlog Backlog, unfinished bool) error {
	_, err := s.Exec(ctx, `UPDATE sources SET runs_left = $2, logs_left = $3, notice = $4, unfinished = $5 WHERE id = $1`,
		sourceID, backlog.RunsLeft, backlog.LogsLeft, store.Redacted(backlog.Notice), unfinished)
	return err
}

// RecordOutcome is RecordPass for a source with a backlog, whose pass can end with neither an error nor success.
func RecordOutcome(ctx context.Context, s *store.Store, sourceID int32, outcome error, success bool) error {
	_, err := s.Exec(ctx, `
		UPDATE sources SET last_error = $2, last_success = CASE WHEN $3 THEN now() ELSE last_success END WHERE id = $1`, sourceID, errorText(outcome), success)
	return err
}

// errorText is empty for nil.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	return store.Redacted(err.Error())
}
