package query

import (
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Fix is a chain, with how far it has come on each branch.
type Fix struct {
	Repo     string
	Original release.Pull
	Issues   []issuedb.Issue
	Clusters []releasedb.FixedCluster
	Branches []release.Branch
}

func follow(c releasedb.Chain) Fix {
	return Fix{c.Repo, c.Original, c.Issues, c.Clusters, release.Follow(c.Facts)}
}

// Fixes follows the fixes of a pull request, an issue or a cluster, newest first. It returns ErrNotFound for an unknown cluster.
func (q *Reader) Fixes(ctx context.Context, projectID int32, filter releasedb.FixFilter) (_ []Fix, err error) {
	if filter.ClusterID, err = q.currentID(ctx, projectID, filter.ClusterID); err != nil {
		return nil, err
	}
	chains, err := releasedb.Chains(ctx, q.Store, projectID, filter)
	// One that was closed unmerged fixes nothing, unless it is the very one asked about.
	return slices.DeleteFunc(lists.Map(chains, follow), func(f Fix) bool { return filter.Pull == 0 && f.Original.State == release.Closed }), err
}

// MissingBackport is a branch that lacks a fix.
type MissingBackport struct {
	Fix
	Branch release.Branch
}

// MissingBackports lists the branches that lack a fix: first those whose failure goes on, then the newest fixes. An empty repo stands for all.
func (q *Reader) MissingBackports(ctx context.Context, projectID int32, repo string) (missing []MissingBackport, err error) {
	chains, err := releasedb.UnsettledChains(ctx, q.Store, projectID, repo)
	for _, fix := range lists.Map(chains, follow) {
		for _, branch := range fix.Branches {
			if len(branch.Missing) > 0 {
				missing = append(missing, MissingBackport{fix, branch})
			}
		}
	}
	failing := func(m MissingBackport) int { return min(0, slices.Index(m.Branch.Missing, release.StillFailing)) }
	slices.SortStableFunc(missing, func(a, b MissingBackport) int { return failing(b) - failing(a) })
	return missing, err
}
