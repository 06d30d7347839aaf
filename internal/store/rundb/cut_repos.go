package rundb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// cutClaims are the claims that may hold only the end of a repository's path, and those that have since got all of it.
func cutClaims(ctx context.Context, db store.Querier, projectID int32, repo string) ([]identity.CutClaim, error) {
	return store.All[identity.CutClaim](ctx, db, `
		SELECT repo, name, ci_job, coalesce((SELECT url FROM runs WHERE project_id = $1 AND ci_job = c.ci_job ORDER BY id DESC LIMIT 1), '')
		FROM job_claims c WHERE project_id = $1 AND may_be_cut AND right('/' || repo, length($2) + 1) = '/' || $2 ORDER BY id`, projectID, ci.CutRepo(repo))
}

// completeRepo gives a run's repository the jobs that are its own under its cut name, and tells whether the run's is among them.
func completeRepo(ctx context.Context, tx pgx.Tx, projectID int32, repo, job string) (taken bool, err error) {
	whole := ci.Run{Repo: repo}.Namespace()
	claims, err := cutClaims(ctx, tx, projectID, whole)
	claims = identity.CutFrom(claims, whole, job)
	if err != nil || len(claims) == 0 {
		return false, err
	}
	cut := ci.CutRepo(whole)
	var statements pgx.Batch
	for _, c := range claims {
		statements.Queue(`UPDATE job_claims SET repo = $4 WHERE project_id = $1 AND ci_job = $2 AND repo = $3`, projectID, c.Key, cut, whole)
		statements.Queue(`UPDATE runs SET repo = $4 WHERE project_id = $1 AND ci_job = $2 AND lower(repo) = $3`, projectID, c.Key, cut, repo)
	}
	if err := tx.SendBatch(ctx, &statements).Close(); err != nil {
		return false, err
	}
	if err := renameRepoOfTests(ctx, tx, projectID, cut, whole); err != nil {
		return false, err
	}
	return slices.ContainsFunc(claims, func(c identity.CutClaim) bool { return c.Name == job }), regroupJobs(ctx, tx, projectID)
}
