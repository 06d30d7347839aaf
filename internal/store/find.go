package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/triage"
)

// RunsOfBuild lists the runs that have a build's id or, if it is not empty, that address.
func (s *Store) RunsOfBuild(ctx context.Context, projectID int32, build triage.Build, address string, limit int) ([]Run, error) {
	runs, err := queryAll[Run](ctx, s, selectRuns+`
		WHERE r.project_id = $1 AND r.build = $2 AND $3 IN ('', r.ci_job) AND ($4 = '' OR r.url LIKE '%/' || $4)
		ORDER BY r.result = 'success', r.started DESC, r.id LIMIT $5`, projectID, s.StoredName(projectID, build.ID), s.StoredName(projectID, build.Job), build.ActionsJob, limit)
	if err != nil || len(runs) > 0 || address == "" {
		return runs, err
	}
	return queryAll[Run](ctx, s, selectRuns+`
		WHERE r.project_id = $1 AND rtrim($2, '/') IN (rtrim(r.url, '/'), rtrim(r.location, '/')) ORDER BY r.id LIMIT $3`, projectID, s.StoredName(projectID, address), limit)
}

// IssuesNumbered lists the issues and pull requests that have a number. An empty repo stands for any.
func (s *Store) IssuesNumbered(ctx context.Context, projectID int32, repo string, number int) ([]Issue, error) {
	rows, _ := s.Query(ctx, `
		SELECT `+issueColumns+` FROM issues i JOIN repos r ON r.id = i.repo_id
		WHERE r.project_id = $1 AND NOT r.superseded AND lower($2) IN ('', lower(r.name)) AND i.number = $3 ORDER BY r.name`, projectID, Storable(repo), number)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Issue, error) { return scanIssue(row) })
}

// JobsNamed lists the jobs with a name or a TestGrid tab that holds part.
func (s *Store) JobsNamed(ctx context.Context, projectID int32, part string, limit int) ([]Job, error) {
	return queryAll[Job](ctx, s, `
		SELECT h.id, j.name, h.branch, h.presubmit FROM jobs j JOIN histories h ON h.job_id = j.id
		WHERE j.id IN (SELECT job_id FROM job_names WHERE project_id = $1 AND name ILIKE ANY($2)) ORDER BY length(j.name), j.name, h.id LIMIT $3`,
		projectID, mapped(s.NamesOf(projectID).Forms(part), containing), limit)
}

// Patterns lists the project's clusters, as far as a comparison of words needs them.
func (s *Store) Patterns(ctx context.Context, projectID int32) ([]triage.Cluster, error) {
	return queryAll[triage.Cluster](ctx, s, `SELECT id, pattern, generic FROM clusters WHERE project_id = $1 AND successor_id IS NULL ORDER BY id`, projectID)
}

// PatternsVersion changes whenever Patterns does.
func (s *Store) PatternsVersion(ctx context.Context, projectID int32) (version string, err error) {
	err = s.QueryRow(ctx, `
		SELECT (count(*), sum(id), sum(hashtext(pattern)))::text FROM clusters WHERE project_id = $1 AND successor_id IS NULL`, projectID).Scan(&version)
	return version, err
}
