package releasedb

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// Chain is what is stored of a fix: clusters, their issues, and the pull request that fixes those with its backports and releases.
type Chain struct {
	Repo string
	release.Facts
	Issues   []issuedb.Issue
	Clusters []FixedCluster
}

// FixedCluster is a failure that a fix is meant to end.
type FixedCluster struct {
	ID    int64
	Title string
}

// FixFilter names a pull request or an issue of Repo, which may be empty for any, or a cluster.
type FixFilter struct {
	Repo        string
	Pull, Issue int
	ClusterID   int64
}

// fixedIssues pairs the pull requests of the project @project with the stored issues that they name, or that their merge closed.
const fixedIssues = `(
	SELECT f.repo_id, f.number, i.id AS issue_id FROM pull_fixes f JOIN repos own ON own.id = f.repo_id AND own.project_id = @project
	JOIN repos r ON r.project_id = @project AND NOT r.superseded AND (f.issue_repo = '' AND r.id = f.repo_id OR lower(r.name) = f.issue_repo)
	JOIN issues i ON (i.repo_id, i.number) = (r.id, f.issue_number) AND NOT i.pull_request
	UNION ALL SELECT p.repo_id, p.number, i.id FROM issue_events e JOIN repos r ON r.id = e.repo_id AND r.project_id = @project
	JOIN pulls p ON (p.repo_id, p.merge_commit) = (e.repo_id, e.commit) AND p.merged IS NOT NULL
	JOIN issues i ON (i.repo_id, i.number) = (e.repo_id, e.number) AND NOT i.pull_request WHERE e.kind = 'closed' AND e.commit IS NOT NULL)`

// Chains loads the fixes of a pull request, an issue or a cluster, newest first. A backport leads to its original.
func Chains(ctx context.Context, s *store.Store, projectID int32, filter FixFilter) ([]Chain, error) {
	if filter.Pull != 0 {
		return loadChains(ctx, s, projectID, `
			SELECT id, @pull::int FROM repos r WHERE project_id = @project AND lower(@repo) IN ('', lower(name))
			AND (EXISTS (SELECT FROM issues WHERE repo_id = r.id AND number = @pull AND pull_request) OR EXISTS (SELECT FROM backports WHERE repo_id = r.id AND @pull IN (pull, original))
			     OR EXISTS (SELECT FROM changes WHERE repo_id = r.id AND fixes @> ARRAY[@pull::int]))`, pgx.NamedArgs{"repo": store.Storable(filter.Repo), "pull": filter.Pull})
	}
	issues, err := store.Column[int64](ctx, s, `
		SELECT i.id FROM issues i JOIN repos r ON r.id = i.repo_id WHERE r.project_id = $1 AND lower($2) IN ('', lower(r.name)) AND i.number = $3
		UNION SELECT issue_id FROM issue_links WHERE cluster_id = $4 AND covers`, projectID, store.Storable(filter.Repo), filter.Issue, filter.ClusterID)
	if err != nil || len(issues) == 0 {
		return nil, err
	}
	return loadChains(ctx, s, projectID, `SELECT repo_id, number FROM `+fixedIssues+` f WHERE issue_id = ANY(@issues)`, pgx.NamedArgs{"issues": issues})
}

// UnsettledChains loads the fixes that some branch may lack. An empty repo stands for all.
func UnsettledChains(ctx context.Context, s *store.Store, projectID int32, repo string) ([]Chain, error) {
	// Requests that a merged backport to the very branch has met are many, and need no closer look unless a revert came after it.
	return loadChains(ctx, s, projectID, `
		WITH reverts AS (SELECT repo_id, number FROM pull_facts WHERE repo_id IN (SELECT id FROM repos WHERE project_id = @project) AND `+isRevert+`),
		reverted AS MATERIALIZED (
			SELECT repo_id, base, max(merged) AS last FROM pulls JOIN (
				TABLE reverts UNION SELECT b.repo_id, b.pull FROM reverts r JOIN backports b ON (b.repo_id, b.original) = (r.repo_id, r.number)) r USING (repo_id, number)
			GROUP BY 1, 2)
		SELECT * FROM (
			SELECT repo_id, number FROM pull_facts f WHERE asks AND EXISTS (
				SELECT FROM jsonb_array_elements(facts->'Requests') asked WHERE NOT EXISTS (
					SELECT FROM backports b JOIN pulls p ON (p.repo_id, p.number) = (b.repo_id, b.pull)
					WHERE (b.repo_id, b.original) = (f.repo_id, f.number) AND p.merged IS NOT NULL AND p.base = asked->>'Branch'
					  AND NOT EXISTS (SELECT FROM reverted v WHERE (v.repo_id, v.base) = (p.repo_id, p.base) AND v.last >= p.merged)))
			UNION SELECT repo_id, number FROM `+fixedIssues+` f WHERE issue_id IN (SELECT issue_id FROM issue_facts WHERE course <> '' AND course <> 'stopped')
		) c WHERE repo_id IN (SELECT id FROM repos WHERE project_id = @project AND lower(@repo) IN ('', lower(name)))`, pgx.NamedArgs{"repo": store.Storable(repo)})
}

// loadChains makes the chains of the pull requests that a query selects, as a repository's id and a number.
func loadChains(ctx context.Context, s *store.Store, projectID int32, pulls string, args pgx.NamedArgs) (fixes []Chain, err error) {
	args["project"] = projectID
	repos, err := store.All[struct {
		ID        int32
		Name      string
		Originals []int
	}](ctx, s, `
		SELECT r.id, r.name, array_agg(DISTINCT coalesce(b.original, p.number)) FROM (`+pulls+`) p (repo_id, number)
		JOIN repos r ON r.id = p.repo_id AND NOT r.superseded LEFT JOIN backports b ON (b.repo_id, b.pull) = (p.repo_id, p.number) GROUP BY r.id ORDER BY r.name`, args)
	for _, repo := range repos {
		c := chains{Store: s, projectID: projectID, repoID: repo.ID, byOriginal: map[int]*Chain{}, carrying: map[int][]*Chain{}}
		if err := c.load(ctx, repo.Originals); err != nil {
			return nil, err
		}
		for _, number := range slices.Backward(slices.Sorted(maps.Keys(c.byOriginal))) {
			c.byOriginal[number].Repo = repo.Name
			fixes = append(fixes, *c.byOriginal[number])
		}
	}
	return fixes, err
}

// Branches lists those that a repository's pull requests target, the commonest first, and then others that the project's jobs test.
func Branches(ctx context.Context, s *store.Store, projectID, repoID int32) (branches []string, main string, err error) {
	branches, err = store.Column[string](ctx, s, `
		SELECT name FROM (SELECT base AS name, count(*) AS n FROM pulls WHERE repo_id = $2 GROUP BY 1 UNION ALL SELECT DISTINCT branch, 0 FROM histories WHERE project_id = $1) b
		WHERE name <> '' GROUP BY name ORDER BY sum(n) DESC, name`, projectID, repoID)
	if at := slices.IndexFunc(branches, func(name string) bool { return !release.IsReleaseBranch(name) }); at >= 0 {
		main = branches[at]
	}
	return branches, cmp.Or(main, "main"), err
}
