package releasedb

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage"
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

// chains gathers the facts on some fixes of one repository, in a fixed number of queries.
type chains struct {
	*store.Store
	projectID, repoID int32
	byOriginal        map[int]*Chain
	// carrying has the chains that each pull request is part of.
	carrying map[int][]*Chain
	mirrored map[int]Pull
}

func (c *chains) load(ctx context.Context, originals []int) error {
	backports, err := store.All[release.Backport](ctx, c.Store, `
		SELECT pull, original, evidence FROM backports WHERE repo_id = $1 AND original = ANY($2) ORDER BY pull`, c.repoID, originals)
	if err != nil {
		return err
	}
	numbers := slices.Clone(originals)
	for _, b := range backports {
		numbers = append(numbers, b.Pull)
	}
	if c.mirrored, err = pullsNumbered(ctx, c.Store, c.repoID, numbers); err != nil {
		return err
	}
	pull := func(number int) release.Pull {
		known := c.mirrored[number].Pull
		known.Number = number
		return known
	}
	branches, main, err := Branches(ctx, c.Store, c.projectID, c.repoID)
	if err != nil {
		return err
	}
	reverts, err := revertsOf(ctx, c.Store, c.repoID, c.mirrored, main, branches)
	for _, number := range originals {
		one := &Chain{Facts: release.Facts{Original: pull(number), Reverts: reverts, Branches: branches, Traces: map[string][]triage.Trace{}}}
		c.byOriginal[number], c.carrying[number] = one, []*Chain{one}
	}
	for _, b := range backports {
		one := c.byOriginal[b.Original]
		one.Backports, c.carrying[b.Pull] = append(one.Backports, release.Carrier{Pull: pull(b.Pull), By: b.By}), append(c.carrying[b.Pull], one)
	}
	if err == nil {
		err = c.loadListed(ctx, originals)
	}
	if err == nil {
		err = c.loadCommitted(ctx)
	}
	if err == nil {
		err = c.loadIssues(ctx)
	}
	return err
}

func (c *chains) loadListed(ctx context.Context, originals []int) error {
	entries, err := store.All[struct {
		Version      string
		Published    *time.Time
		Pulls, Fixes []int
		By           release.Evidence
	}](ctx, c.Store, `
		SELECT c.version, v.published, c.pulls, c.fixes, c.evidence FROM changes c JOIN releases v USING (repo_id, key)
		WHERE c.repo_id = $1 AND c.fixes && $2 ORDER BY c.place`, c.repoID, originals)
	for _, e := range entries {
		for _, fix := range e.Fixes {
			if one := c.byOriginal[fix]; one != nil {
				shipment := release.Shipment{Version: e.Version, By: e.By, Listed: true, Date: store.UTCOrZero(e.Published)}
				if at := slices.IndexFunc(e.Pulls, func(n int) bool { return slices.Contains(c.carrying[n], one) }); at >= 0 {
					shipment.Pull = e.Pulls[at]
				}
				one.Shipments = append(one.Shipments, shipment)
			}
		}
	}
	return err
}

// loadCommitted finds a pull request among a release's commits, also as one that was picked with no pull request of its own.
func (c *chains) loadCommitted(ctx context.Context) error {
	found, err := store.All[struct {
		Number    int
		Tag       string
		Published *time.Time
		Picked    bool
	}](ctx, c.Store, `
		SELECT p.number, held.tag, g.published, bool_and(held.picked) FROM pulls p, LATERAL (
			SELECT tag, false AS picked FROM release_commits WHERE repo_id = $1 AND (merge = p.merge_commit AND merge <> '' OR pull = p.number)
			UNION SELECT tag, true FROM release_commits WHERE repo_id = $1 AND picked && ARRAY[p.merge_commit, p.head]) held
		JOIN github_releases g ON (g.repo_id, g.tag) = ($1, held.tag)
		WHERE p.repo_id = $1 AND p.number = ANY($2) AND p.merged IS NOT NULL GROUP BY 1, 2, 3 ORDER BY 4, 1`, c.repoID, slices.Collect(maps.Keys(c.carrying)))
	for _, f := range found {
		shipment := release.Shipment{Version: f.Tag, Pull: f.Number, By: release.SamePull, Date: store.UTCOrZero(f.Published)}
		if f.Picked {
			shipment.Pull, shipment.By = 0, release.ByTrailer
		}
		for _, one := range c.carrying[f.Number] {
			one.Shipments = append(one.Shipments, shipment)
		}
	}
	return err
}

func (c *chains) loadIssues(ctx context.Context) error {
	rows, _ := c.Query(ctx, `
		SELECT `+issuedb.IssueColumns+`, f.number FROM `+fixedIssues+` f JOIN issues i ON i.id = f.issue_id JOIN repos r ON r.id = i.repo_id
		WHERE f.repo_id = @repo AND f.number = ANY(@pulls) ORDER BY i.number`,
		pgx.NamedArgs{"project": c.projectID, "repo": c.repoID, "pulls": slices.Collect(maps.Keys(c.carrying))})
	byIssue := map[int64][]*Chain{}
	issues, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (int64, error) {
		var pull int
		issue, err := issuedb.ScanIssue(row, &pull)
		for _, one := range c.carrying[pull] {
			// A backport of several fixes repeats the issues of them all.
			if own := one.Original.Number == pull || len(c.carrying[pull]) == 1; own && !slices.Contains(byIssue[issue.Cursor], one) {
				one.Issues, byIssue[issue.Cursor] = append(one.Issues, issue), append(byIssue[issue.Cursor], one)
			}
		}
		return issue.Cursor, err
	})
	if err != nil || len(issues) == 0 {
		return err
	}
	links, err := issuedb.Links(ctx, c.Store, c.projectID, issuedb.LinkFilter{IssueIDs: issues, Covering: true})
	var clusters []int64
	for _, link := range links {
		for _, one := range byIssue[link.Issue.Cursor] {
			// One fix does not end all the failures that an umbrella lists.
			if cluster := (FixedCluster{link.ClusterID, link.ClusterTitle}); !link.Umbrella && !slices.Contains(one.Clusters, cluster) {
				one.Clusters, clusters = append(one.Clusters, cluster), append(clusters, cluster.ID)
			}
		}
	}
	if err != nil || len(clusters) == 0 {
		return err
	}
	return c.loadTraces(ctx, clusters)
}

// loadTraces leaves out the runs of pull requests, whose code may be older than the fix.
func (c *chains) loadTraces(ctx context.Context, clusters []int64) error {
	traces, err := issuedb.Traces(ctx, c.Store, clusters)
	if err != nil {
		return err
	}
	branches, err := store.Map[int32, string](ctx, c.Store, `SELECT id, branch FROM histories WHERE project_id = $1 AND NOT presubmit`, c.projectID)
	if err != nil {
		return err
	}
	scope, err := historydb.NewScope(ctx, c.Store, c.projectID, "", time.Time{}, time.Time{})
	for _, one := range c.byOriginal {
		for _, cluster := range one.Clusters {
			for _, trace := range traces[cluster.ID] {
				if branch, counts := branches[trace.History]; counts {
					one.Traces[branch], one.Newest = append(one.Traces[branch], trace), scope.To
				}
			}
		}
	}
	return err
}
