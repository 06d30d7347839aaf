package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// Mainlines returns the project's mainlines. If they are out of date, it first chooses them again and sorts the runs.
func (s *Store) Mainlines(ctx context.Context, projectID int32) (mainline.Set, error) {
	set, err := readSetting[mainline.Set](ctx, s, projectID, mainlinesSetting)
	if err != nil || set.Version == mainline.Version {
		return set, err
	}
	err = s.changeResults(ctx, projectID, func(tx pgx.Tx) (err error) {
		set, err = currentMainlines(ctx, tx, projectID)
		return err
	})
	return set, err
}

// SetMainlinePatterns replaces the globs of the further mainlines that the config lists, and sorts the runs. Analysis must follow.
func (s *Store) SetMainlinePatterns(ctx context.Context, projectID int32, patterns []string) error {
	return s.changeResults(ctx, projectID, func(tx pgx.Tx) error {
		stored, err := readSetting[[]string](ctx, tx, projectID, mainlinePatternsSetting)
		if err != nil || slices.Equal(stored, patterns) {
			return err
		}
		if err := writeSetting(ctx, tx, projectID, mainlinePatternsSetting, patterns); err != nil {
			return err
		}
		_, err = sortProject(ctx, tx, projectID)
		return err
	})
}

// currentMainlines is Mainlines for one who holds the project's results.
func currentMainlines(ctx context.Context, tx pgx.Tx, projectID int32) (mainline.Set, error) {
	set, err := readSetting[mainline.Set](ctx, tx, projectID, mainlinesSetting)
	if err != nil || set.Version == mainline.Version {
		return set, err
	}
	return sortProject(ctx, tx, projectID)
}

// setDefaultBranch stores what GitHub says of a repository, and sorts the runs if that is new.
func (s *Store) setDefaultBranch(ctx context.Context, projectID int32, repo ci.Repo) error {
	const differs = ` WHERE project_id = $1 AND github_id = $2 AND default_branch <> $3`
	args := []any{projectID, repo.ID, Storable(repo.DefaultBranch)}
	var isNew bool
	if err := s.QueryRow(ctx, `SELECT EXISTS (SELECT FROM repos`+differs+`)`, args...).Scan(&isNew); err != nil || !isNew {
		return err
	}
	return s.changeResults(ctx, projectID, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE repos SET default_branch = $3`+differs, args...)
		if err == nil {
			_, err = sortProject(ctx, tx, projectID)
		}
		return err
	})
}

// mainlineFacts are those that do not come from runs.
func mainlineFacts(ctx context.Context, db querier, projectID int32) (facts mainline.Facts, err error) {
	if facts.Patterns, err = readSetting[[]string](ctx, db, projectID, mainlinePatternsSetting); err != nil {
		return facts, err
	}
	err = db.QueryRow(ctx, `
		SELECT coalesce(jsonb_object_agg(lower(name), default_branch), '{}') FROM repos
		WHERE project_id = $1 AND NOT superseded AND default_branch <> ''`, projectID).Scan(&facts.OnGitHub)
	return facts, err
}

// ownBranch is that of the change that the run r tests.
const ownBranch = `CASE WHEN r.kind IN ('presubmit', 'batch') THEN r.head_branch ELSE r.branch END`

// changeColumns are the ci.Change of the run r in the history h. They are empty for a run of a mainline.
const changeColumns = `r.pulls,
	CASE WHEN h.presubmit THEN ` + ownBranch + ` ELSE '' END,
	CASE WHEN NOT h.presubmit THEN '{}' WHEN r.kind IN ('presubmit', 'batch') THEN r.pull_heads ELSE ARRAY[r.commit] END`
