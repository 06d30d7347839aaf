package releasedb

import (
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
