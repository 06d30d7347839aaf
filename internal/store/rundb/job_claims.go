package rundb

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// ClaimJob gives a run its repository's present name, and the job under which that repository's runs are stored.
// Every run that states a repository passes through here before it is looked for or saved.
func ClaimJob(ctx context.Context, s *store.Store, projectID int32, run ci.Run) (ci.Run, error) {
	run = s.NamesOf(projectID).Run(run)
	claimed, isNew, err := KeyedRun(ctx, s, projectID, run)
	if err != nil || !isNew {
		return claimed, err
	}
	err = s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		if claimed, isNew, err = KeyedRun(ctx, tx, projectID, run); err != nil || !isNew {
			return err
		}
		if taken, err := completeRepo(ctx, tx, projectID, claimed.Repo, run.Job); err != nil {
			return err
		} else if taken {
			claimed, _, err = KeyedRun(ctx, tx, projectID, run)
			return err
		}
		return addClaim(ctx, tx, projectID, identity.Claim{Repo: claimed.Namespace(), Name: run.Job, Key: claimed.Job})
	})
	return claimed, err
}

// FindJob is ClaimJob for a run that is only asked about. It stores nothing, and takes a fork for the repository that the project has.
func FindJob(ctx context.Context, s *store.Store, projectID int32, run ci.Run) (ci.Run, error) {
	run = s.NamesOf(projectID).Run(run)
	found, isNew, err := KeyedRun(ctx, s, projectID, run)
	if err != nil || !isNew {
		return found, err
	}
	repos, err := store.Column[string](ctx, s, `SELECT DISTINCT repo FROM job_claims WHERE project_id = $1`, projectID)
	if upstream := identity.Upstream(found.Namespace(), repos); err == nil && upstream != found.Namespace() {
		run.Repo = upstream
		found, _, err = KeyedRun(ctx, s, projectID, run)
	}
	return found, err
}

// KeyedRun gives a run the repository and job that it is stored under, and stores nothing.
// It also tells whether the run's repository has yet to claim its job.
func KeyedRun(ctx context.Context, db store.Querier, projectID int32, run ci.Run) (_ ci.Run, isNew bool, err error) {
	if run.Namespace() == "" {
		return run, false, nil
	}
	var statements pgx.Batch
	var claims []identity.Claim
	run.Repo = store.Storable(run.Repo)
	queuePresentName(&statements, projectID, &run.Repo)
	statements.Queue(selectClaims, projectID, run.Job).Query(store.Into(&claims))
	if err := db.SendBatch(ctx, &statements).Close(); err != nil {
		return run, false, err
	}
	if _, isNew = identity.KeyFor(claims, run.Namespace(), run.Job); isNew {
		var cut []identity.CutClaim
		cut, err = cutClaims(ctx, db, projectID, run.Namespace())
		run.Repo = cmp.Or(identity.Uncut(cut, run), run.Repo)
	}
	run.Job, isNew = identity.KeyFor(claims, run.Namespace(), run.Job)
	return run, isNew, err
}

// JobClaims lists the repositories that have a job of that name, the first to have had it first.
func JobClaims(ctx context.Context, s *store.Store, projectID int32, name string) ([]identity.Claim, error) {
	return store.All[identity.Claim](ctx, s, selectClaims, projectID, s.StoredName(projectID, name))
}

const selectClaims = `SELECT repo, name, ci_job FROM job_claims WHERE project_id = $1 AND name = $2 ORDER BY id`

// tellingClaims are the project's claims in their order, or none while they cannot change a job's name.
func tellingClaims(ctx context.Context, db store.Querier, projectID int32) ([]identity.Claim, error) {
	return store.All[identity.Claim](ctx, db, `
		SELECT repo, name, ci_job FROM job_claims WHERE project_id = $1 AND EXISTS (SELECT FROM job_claims WHERE project_id = $1 AND ci_job <> name)
		ORDER BY id`, projectID)
}

// addClaim sorts the runs again if the claim changes what the job rules make of any key.
func addClaim(ctx context.Context, tx pgx.Tx, projectID int32, claim identity.Claim) error {
	before, err := JobRulesOf(ctx, tx, projectID)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO job_claims (project_id, repo, name, ci_job) VALUES ($1, $2, $3, $4)`, projectID, claim.Repo, claim.Name, claim.Key)
	if err != nil {
		return err
	}
	claims, err := tellingClaims(ctx, tx, projectID)
	after := before.Among(claims)
	if err != nil || !slices.ContainsFunc(claims, func(c identity.Claim) bool {
		jobBefore, branchBefore := before.Apply(c.Key, "")
		job, branch := after.Apply(c.Key, "")
		return job != jobBefore || branch != branchBefore
	}) {
		return err
	}
	return regroupJobs(ctx, tx, projectID)
}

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
