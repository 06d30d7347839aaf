package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
)

// followFixes reads the pull requests and changelogs that have changed, and joins backports to their originals.
func (r *Runner) followFixes(ctx context.Context, project store.Project, repos []issuedb.Repo) error {
	return r.Store.WithLock(ctx, fmt.Sprint("releases ", project.ID), func() error {
		err := releasedb.NoteReleaseMethod(ctx, r.Store, project.ID)
		for _, repo := range repos {
			if err == nil {
				err = r.readPulls(ctx, repo)
			}
			if err == nil {
				err = r.joinChanges(ctx, project, repo)
			}
		}
		return err
	})
}

func (r *Runner) readPulls(ctx context.Context, repo issuedb.Repo) error {
	for after := 0; ; {
		threads, err := releasedb.UnreadPulls(ctx, r.Store, repo.ID, after, threadBatch)
		if err != nil || len(threads) == 0 {
			return err
		}
		facts := make([]release.PullFacts, len(threads))
		for i, thread := range threads {
			facts[i], after = release.ReadPull(thread.Thread), thread.Number
		}
		if err := releasedb.SavePullFacts(ctx, r.Store, repo.ID, threads, facts); err != nil {
			return err
		}
	}
}

func (r *Runner) joinChanges(ctx context.Context, project store.Project, repo issuedb.Repo) error {
	inputs, derived, err := releasedb.Inputs(ctx, r.Store, project.ID, repo.ID)
	if err != nil || inputs == derived {
		return err
	}
	var releases []release.Release
	if inputs.Documents == derived.Documents {
		releases, err = releasedb.StoredReleases(ctx, r.Store, repo.ID)
	} else {
		releases, err = r.readReleases(ctx, repo)
	}
	if err != nil {
		return err
	}
	candidates, err := releasedb.BackportCandidates(ctx, r.Store, repo.ID)
	if err != nil {
		return err
	}
	entries, backports := release.Join(releases, candidates)
	return releasedb.SaveChanges(ctx, r.Store, project.ID, repo.ID, inputs, releases, entries, backports)
}

func (r *Runner) readReleases(ctx context.Context, repo issuedb.Repo) (described []release.Release, err error) {
	files, err := releasedb.Changelogs(ctx, r.Store, repo)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		described = append(described, release.Parse(file).Releases...)
	}
	published, err := issuedb.RepoReleases(ctx, r.Store, repo.ID)
	for _, one := range published {
		described = append(described, release.Release{Version: one.Tag, Date: one.Published, URL: one.URL})
		described = append(described, release.Parse(release.Document{Version: one.Tag, Repo: repo.GitHub.Name, Text: one.Body, OfRelease: true}).Releases...)
	}
	return release.Merge(described), err
}

// ReadReleaseCommits stores the commits of the latest releases, which show the fixes that their notes leave out.
// They only add to a chain, so a fault of GitHub's is noted and left to the next pass.
func (r *Runner) ReadReleaseCommits(ctx context.Context, project Project) error {
	// One comparison can take half of the 60 requests that an hour allows without a token.
	if len(project.Repos) == 0 || !r.GitHub.HasToken() {
		return nil
	}
	repos, err := issuedb.Repos(ctx, r.Store, project.ID)
	if err != nil {
		return err
	}
	repos = slices.DeleteFunc(repos, func(repo issuedb.Repo) bool {
		return !slices.ContainsFunc(project.Repos, func(name string) bool { return strings.EqualFold(name, repo.GitHub.Name) })
	})
	stored := 0
	for _, repo := range repos {
		read, err := r.compareReleases(ctx, repo)
		if stored += read; err != nil {
			return err
		}
	}
	if stored == 0 {
		return nil
	}
	return r.followFixes(ctx, project.Project, repos)
}

func (r *Runner) compareReleases(ctx context.Context, repo issuedb.Repo) (stored int, err error) {
	// About a year of a project that keeps three branches.
	const latest = 40
	tags, err := releasedb.Tags(ctx, r.Store, repo.ID)
	names := releasedb.TagNames(tags)
	for _, tag := range tags[:min(len(tags), latest)] {
		previous := release.Previous(names, tag.Name)
		if quota := r.GitHub.Quota(); previous == "" || previous == tag.ReadSince || quota.IsDownTo(quota.Limit/2) {
			continue
		}
		commits, err := r.GitHub.Compare(ctx, repo.GitHub.Name, previous, tag.Name)
		if err != nil && !github.IsMissing(err) {
			if ctx.Err() == nil {
				r.Observer.Note(IssuesLocation(repo.GitHub.Name), fmt.Sprintf("The commits of %s are left for the next pass: %v.", tag.Name, err))
			}
			return stored, ctx.Err()
		}
		if err := releasedb.SaveReleaseCommits(ctx, r.Store, repo.ID, previous, tag.Name, release.CommitsOf(commits)); err != nil {
			return stored, err
		}
		stored++
	}
	return stored, err
}
