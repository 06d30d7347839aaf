package rundb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// Mainlines returns the project's mainlines. If they are out of date, it first chooses them again and sorts the runs.
func Mainlines(ctx context.Context, s *store.Store, projectID int32) (mainline.Set, error) {
	set, err := store.ReadSetting[mainline.Set](ctx, s, projectID, store.MainlinesSetting)
	if err != nil || set.Version == mainline.Version {
		return set, err
	}
	err = s.ChangeResults(ctx, projectID, func(tx pgx.Tx) (err error) {
		set, err = currentMainlines(ctx, tx, projectID)
		return err
	})
	return set, err
}

// SetMainlinePatterns replaces the globs of the further mainlines that the config lists, and sorts the runs. Analysis must follow.
func SetMainlinePatterns(ctx context.Context, s *store.Store, projectID int32, patterns []string) error {
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		stored, err := store.ReadSetting[[]string](ctx, tx, projectID, store.MainlinePatternsSetting)
		if err != nil || slices.Equal(stored, patterns) {
			return err
		}
		if err := store.WriteSetting(ctx, tx, projectID, store.MainlinePatternsSetting, patterns); err != nil {
			return err
		}
		_, err = SortProject(ctx, tx, projectID)
		return err
	})
}

// currentMainlines is Mainlines for one who holds the project's results.
func currentMainlines(ctx context.Context, tx pgx.Tx, projectID int32) (mainline.Set, error) {
	set, err := store.ReadSetting[mainline.Set](ctx, tx, projectID, store.MainlinesSetting)
	if err != nil || set.Version == mainline.Version {
		return set, err
	}
	return SortProject(ctx, tx, projectID)
}

// SetDefaultBranch stores what GitHub says of a repository, and sorts the runs if that is new.
func SetDefaultBranch(ctx context.Context, s *store.Store, projectID int32, repo ci.Repo) error {
	const differs = ` WHERE project_id = $1 AND github_id = $2 AND default_branch <> $3`
	args := []any{projectID, repo.ID, store.Storable(repo.DefaultBranch)}
	var isNew bool
	if err := s.QueryRow(ctx, `SELECT EXISTS (SELECT FROM repos`+differs+`)`, args...).Scan(&isNew); err != nil || !isNew {
		return err
	}
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE repos SET default_branch = $3`+differs, args...)
		if err == nil {
			_, err = SortProject(ctx, tx, projectID)
		}
		return err
	})
}

// mainlineFacts are those that do not come from runs.
func mainlineFacts(ctx context.Context, db store.Querier, projectID int32) (facts mainline.Facts, err error) {
	if facts.Patterns, err = store.ReadSetting[[]string](ctx, db, projectID, store.MainlinePatternsSetting); err != nil {
		return facts, err
	}
	err = db.QueryRow(ctx, `
		SELECT coalesce(jsonb_object_agg(lower(name), default_branch), '{}') FROM repos
		WHERE project_id = $1 AND NOT superseded AND default_branch <> ''`, projectID).Scan(&facts.OnGitHub)
	return facts, err
}
