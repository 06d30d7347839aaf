package issuedb

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/rundb"
)

// Repo is a repository whose issues a project holds.
type Repo struct {
	ID     int32
	GitHub ci.Repo
	// Mark is how far the issues have been read. Its Complete covers their comments too.
	Mark ci.MirrorMark
	// State is how far the other lists have been read.
	State ci.MirrorState
}

const repoColumns = `id, coalesce(github_id, 0), name, url, mirrored_through, mirror_etag, mirror_complete, mirror_state`

func scanRepo(row pgx.CollectableRow) (r Repo, err error) {
	err = row.Scan(&r.ID, &r.GitHub.ID, &r.GitHub.Name, &r.GitHub.URL, store.UTC(&r.Mark.Through), &r.Mark.ETag, &r.Mark.Complete, &r.State)
	return r, err
}

// EnsureRepo returns the project's copy of a repository on GitHub, following a rename. Issues
// that were imported under its name become its own.
func EnsureRepo(ctx context.Context, s *store.Store, projectID int32, repo ci.Repo) (stored Repo, err error) {
	if err := rundb.FollowRename(ctx, s, projectID, repo); err != nil {
		return stored, err
	}
	args := []any{projectID, repo.ID, store.Storable(repo.Name)}
	err = pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('flakeline repos'), $1)`, projectID); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `
			UPDATE repos SET github_id = $2
			WHERE project_id = $1 AND lower(name) = lower($3) AND NOT superseded AND github_id IS NULL
			  AND NOT EXISTS (SELECT FROM repos WHERE project_id = $1 AND github_id = $2)`, args...); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `
			UPDATE repos SET superseded = true
			WHERE project_id = $1 AND lower(name) = lower($3) AND NOT superseded AND github_id IS DISTINCT FROM $2`, args...); err != nil {
			return err
		}
		// A rename updates no issue, so the mirror would never bring their new addresses.
		for _, table := range []string{"issues", "comments"} {
			if _, err := tx.Exec(ctx, `
				UPDATE `+table+` i SET url = $3 || substr(i.url, length(r.url) + 1)
				FROM (SELECT id, url FROM repos WHERE project_id = $1 AND github_id = $2 AND url <> $3 AND $3 <> '' FOR NO KEY UPDATE) r
				WHERE i.repo_id = r.id AND starts_with(i.url, r.url || '/')`, projectID, repo.ID, store.Storable(repo.URL)); err != nil {
				return err
			}
		}
		rows, _ := tx.Query(ctx, `
			INSERT INTO repos (project_id, github_id, name, url) VALUES ($1, $2, $3, $4)
			ON CONFLICT (project_id, github_id) DO UPDATE SET name = excluded.name, url = excluded.url, superseded = false
			RETURNING `+repoColumns, append(args, store.Storable(repo.URL))...)
		stored, err = pgx.CollectOneRow(rows, scanRepo)
		return err
	})
	if err == nil && repo.DefaultBranch != "" {
		err = rundb.SetDefaultBranch(ctx, s, projectID, repo)
	}
	return stored, err
}

// Repos lists the project's repositories by name.
func Repos(ctx context.Context, s *store.Store, projectID int32) ([]Repo, error) {
	rows, _ := s.Query(ctx, `SELECT `+repoColumns+` FROM repos WHERE project_id = $1 AND NOT superseded ORDER BY lower(name)`, projectID)
	return pgx.CollectRows(rows, scanRepo)
}

// FindRepo returns the one that has a name. If there is none, it has only that name.
func FindRepo(repos []Repo, name string) Repo {
	for _, repo := range repos {
		if strings.EqualFold(repo.GitHub.Name, name) {
			return repo
		}
	}
	return Repo{GitHub: ci.Repo{Name: name}}
}
