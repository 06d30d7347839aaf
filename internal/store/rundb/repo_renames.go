package rundb

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// SetRenamedRepos replaces the renames that the config lists, and carries out the new ones. Analysis must follow.
func SetRenamedRepos(ctx context.Context, s *store.Store, projectID int32, listed map[string]string) error {
	renames, err := identity.CompileRepoRenames(listed)
	if err != nil {
		return err
	}
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		stored, err := store.ReadSetting[identity.RepoRenames](ctx, tx, projectID, store.RenamedReposSetting)
		if err != nil || maps.Equal(stored, renames) {
			return err
		}
		for _, old := range slices.Sorted(maps.Keys(renames)) {
			if stored[old] == renames[old] {
				continue
			}
			if err := renameRepo(ctx, tx, projectID, old, renames[old]); err != nil {
				return err
			}
		}
		return store.WriteSetting(ctx, tx, projectID, store.RenamedReposSetting, renames)
	})
}

// FollowRename notes the name that GitHub gives a repository now. It must come before that name is stored in repos.
func FollowRename(ctx context.Context, s *store.Store, projectID int32, repo ci.Repo) error {
	present := store.Storable(repo.Name)
	next := func(db store.Querier) (old string, renames identity.RepoRenames, changed bool, err error) {
		err = db.QueryRow(ctx, `SELECT coalesce((SELECT name FROM repos WHERE project_id = $1 AND github_id = $2 AND NOT superseded), $3)`,
			projectID, repo.ID, present).Scan(&old)
		if err == nil {
			renames, err = store.ReadSetting[identity.RepoRenames](ctx, db, projectID, store.GitHubRenamesSetting)
		}
		return old, renames.With(old, present), !maps.Equal(renames, renames.With(old, present)), err
	}
	if _, _, changed, err := next(s); err != nil || !changed {
		return err
	}
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		old, renames, changed, err := next(tx)
		if err == nil && changed && !strings.EqualFold(old, present) {
			err = renameRepo(ctx, tx, projectID, strings.ToLower(old), present)
		}
		if err != nil {
			return err
		}
		return store.WriteSetting(ctx, tx, projectID, store.GitHubRenamesSetting, renames)
	})
}

// queuePresentName has repo follow the renames, since a remote's old address goes on working.
func queuePresentName(statements *pgx.Batch, projectID int32, repo *string) {
	statements.Queue(`SELECT value FROM project_settings WHERE project_id = $1 AND name IN ($2, $3) ORDER BY name <> $2`,
		projectID, store.RenamedReposSetting, store.GitHubRenamesSetting).Query(func(rows pgx.Rows) error {
		all, err := pgx.CollectRows(rows, pgx.RowTo[identity.RepoRenames])
		for _, renames := range all {
			*repo = renames.Present(*repo)
		}
		return err
	})
}

// renameRepo gives a repository's runs, jobs and tests to its present name, and joins them to what is stored under that. old is in lower case.
func renameRepo(ctx context.Context, tx pgx.Tx, projectID int32, old, present string) error {
	namespace := strings.ToLower(present)
	var statements pgx.Batch
	statements.Queue(`UPDATE runs SET repo = $3 WHERE project_id = $1 AND lower(repo) = $2`, projectID, old, present)
	statements.Queue(`UPDATE job_claims SET repo = $3 WHERE project_id = $1 AND repo = $2`, projectID, old, namespace)
	// A job that has run under both names is known by its first key from now on, so its runs must be found there.
	// A build whose id is taken stays where it is, and sorting joins it all the same.
	statements.Queue(`
		WITH keys AS (SELECT ci_job AS later, first_value(ci_job) OVER (PARTITION BY name ORDER BY id) AS first FROM job_claims WHERE project_id = $1 AND repo = $2),
		     builds AS (SELECT ci_job, build, try FROM runs WHERE project_id = $1 UNION ALL SELECT ci_job, build, try FROM deleted_runs WHERE project_id = $1),
		     free AS (SELECT later, first, build, try FROM (
				SELECT *, count(*) OVER (PARTITION BY first, build, try) AS copies FROM keys JOIN builds ON ci_job = later) b WHERE copies = 1 AND later <> first),
		     noted AS (UPDATE deleted_runs d SET ci_job = f.first FROM free f WHERE (d.project_id, d.ci_job, d.build, d.try) = ($1, f.later, f.build, f.try))
		UPDATE runs r SET ci_job = f.first, code = f.first || substr(r.code, length(f.later) + 1)
		FROM free f WHERE (r.project_id, r.ci_job, r.build, r.try) = ($1, f.later, f.build, f.try)`, projectID, namespace)
	if err := tx.SendBatch(ctx, &statements).Close(); err != nil {
		return err
	}
	if err := renameRepoOfTests(ctx, tx, projectID, old, namespace); err != nil {
		return err
	}
	return regroupJobs(ctx, tx, projectID)
}

// renameRepoOfTests keeps the ids of the tests that ran under the old name.
func renameRepoOfTests(ctx context.Context, tx pgx.Tx, projectID int32, old, present string) error {
	keys, err := store.Map[int32, string](ctx, tx, `
		SELECT id, encode(key, 'hex') FROM tests WHERE id IN (SELECT test_id FROM test_names WHERE project_id = $1 AND repo IN ($2, $3))`, projectID, old, present)
	if err != nil {
		return err
	}
	tests := slices.Sorted(maps.Keys(keys))
	members, err := membersOf(ctx, tx, tests, latestMembers)
	if err != nil {
		return err
	}
	found, into := families{}, map[int32]int32{}
	for _, m := range members {
		found[keys[m.TestID]] = append(found[keys[m.TestID]], m)
	}
	for _, family := range found {
		maps.Copy(into, identity.JoinRenamed(family, old))
	}
	// A name's hash covers its repository, and must not lead another that takes the old name to these tests.
	_, err = tx.Exec(ctx, `
		UPDATE test_names SET repo = $3, hash = substr(sha256(hash || int4send(id)), 1, 16) WHERE project_id = $1 AND repo = $2`, projectID, old, present)
	if err != nil {
		return err
	}
	if _, err := mergeTests(ctx, tx, projectID, into); err != nil {
		return err
	}
	return describeFamilies(ctx, tx, tests)
}
