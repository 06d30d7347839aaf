package releasedb

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
)

// isRevert is a condition on pull_facts.
const isRevert = `facts ?| '{Reverts,RevertedCommits}'`

// revertsOf lists the reverts that may undo some pull requests: first those that are pull requests, then the pushed ones.
func revertsOf(ctx context.Context, s *store.Store, repoID int32, pulls map[int]Pull, main string, branches []string) ([]release.Pull, error) {
	known := maps.Clone(pulls)
	merged, err := mergedReverts(ctx, s, repoID, known)
	if err != nil {
		return nil, err
	}
	pushed, err := pushedReverts(ctx, s, repoID, known, main, branches)
	return append(merged, pushed...), err
}

// mergedReverts includes the backports of reverts. It adds the reverts to pulls, as they can be reverted too.
func mergedReverts(ctx context.Context, s *store.Store, repoID int32, pulls map[int]Pull) ([]release.Pull, error) {
	if len(pulls) == 0 {
		return nil, nil
	}
	stated, err := pullsWhere(ctx, s, `i.repo_id = $1 AND i.number IN (
		SELECT number FROM pull_facts WHERE repo_id = $1 AND number > $2 AND `+isRevert+`)`, repoID, slices.Min(slices.Collect(maps.Keys(pulls))))
	if err != nil || len(stated) == 0 {
		return nil, err
	}
	reverts := map[int]release.Pull{}
	for _, revert := range stated {
		pulls[revert.Number] = revert
	}
	for _, revert := range stated {
		reverts[revert.Number] = revert.resolved(pulls)
	}
	backports, err := store.All[release.Backport](ctx, s, `
		SELECT pull, original, evidence FROM backports WHERE repo_id = $1 AND original = ANY($2)`, repoID, slices.Collect(maps.Keys(reverts)))
	if err != nil {
		return nil, err
	}
	var numbers []int
	for _, b := range backports {
		numbers = append(numbers, b.Pull)
	}
	picked, err := pullsNumbered(ctx, s, repoID, numbers)
	all := slices.Collect(maps.Values(reverts))
	for _, b := range backports {
		pick := picked[b.Pull].Pull
		pick.Reverts = reverts[b.Original].Reverts
		all = append(all, pick)
	}
	slices.SortStableFunc(all, func(a, b release.Pull) int { return a.Number - b.Number })
	return all, err
}

// pushedReverts lists the reverts among the commits of releases. One that a pull request brought can undo only another commit, as that
// pull request speaks for itself.
func pushedReverts(ctx context.Context, s *store.Store, repoID int32, pulls map[int]Pull, main string, branches []string) ([]release.Pull, error) {
	found, err := store.All[struct {
		release.Commit
		Tag, Target string
		Merged      bool
	}](ctx, s, `
		SELECT `+commitColumns+`, tag, g.target, EXISTS (SELECT FROM pulls WHERE repo_id = $1 AND merge_commit = sha)
		FROM release_commits JOIN github_releases g USING (repo_id, tag) WHERE repo_id = $1 AND reverted <> '{}' ORDER BY g.published, tag`, repoID)
	reverts := make([]release.Pull, len(found))
	for i, c := range found {
		if reverts[i] = c.AsRevert(release.BranchOf(c.Tag, c.Target, main, branches)); c.IsPushed() && !c.Merged {
			reverts[i] = Pull{Pull: reverts[i]}.resolved(pulls)
		}
	}
	return reverts, err
}

// resolved adds to Reverts those of some pull requests that it names by a commit.
func (p Pull) resolved(known map[int]Pull) release.Pull {
	for _, reverted := range p.RevertedCommits {
		for number, other := range known {
			if slices.ContainsFunc(other.commits, func(commit string) bool { return strings.HasPrefix(commit, reverted) }) {
				p.Reverts = append(slices.Clip(p.Reverts), number)
			}
		}
	}
	return p.Pull
}
