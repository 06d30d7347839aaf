package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
)

// followFixes reads the pull requests and changelogs that have changed, and joins backports to their originals.
func (r *Runner) followFixes(ctx context.Context, project store.Project, repos []store.Repo) error {
	return r.Store.WithLock(ctx, fmt.Sprint("releases ", project.ID), func() error {
		err := r.Store.NoteReleaseMethod(ctx, project.ID)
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

func (r *Runner) readPulls(ctx context.Context, repo store.Repo) error {
	for after := 0; ; {
		threads, err := r.Store.UnreadPulls(ctx, repo.ID, after, threadBatch)
		if err != nil || len(threads) == 0 {
			return err
		}
		facts := make([]release.PullFacts, len(threads))
		for i, thread := range threads {
			facts[i], after = release.ReadPull(thread.Thread), thread.Number
		}
		if err := r.Store.SavePullFacts(ctx, repo.ID, threads, facts); err != nil {
			return err
		}
	}
}

func (r *Runner) joinChanges(ctx context.Context, project store.Project, repo store.Repo) error {
	inputs, derived, err := r.Store.ReleaseInputs(ctx, project.ID, repo.ID)
	if err != nil || inputs == derived {
		return err
	}
	var releases []release.Release
	if inputs.Documents == derived.Documents {
		releases, err = r.Store.StoredReleases(ctx, repo.ID)
	} else {
		releases, err = r.readReleases(ctx, repo)
	}
	if err != nil {
		return err
	}
	candidates, err := r.Store.BackportCandidates(ctx, repo.ID)
	if err != nil {
		return err
	}
	entries, backports := release.Join(releases, candidates)
	return r.Store.SaveChanges(ctx, project.ID, repo.ID, inputs, releases, entries, backports)
}

func (r *Runner) readReleases(ctx context.Context, repo store.Repo) (described []release.Release, err error) {
	files, err := r.Store.Changelogs(ctx, repo)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		described = append(described, release.Parse(file).Releases...)
	}
	published, err := r.Store.RepoReleases(ctx, repo.ID)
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
	repos, err := r.Store.Repos(ctx, project.ID)
	if err != nil {
		return err
	}
	repos = slices.DeleteFunc(repos, func(repo store.Repo) bool {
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

func (r *Runner) compareReleases(ctx context.Context, repo store.Repo) (stored int, err error) {
	// About a year of a project that keeps three branches.
	const latest = 40
	tags, err := r.Store.Tags(ctx, repo.ID)
	names := store.TagNames(tags)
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
		if err := r.Store.SaveReleaseCommits(ctx, repo.ID, previous, tag.Name, release.CommitsOf(commits)); err != nil {
			return stored, err
		}
		stored++
	}
	return stored, err
}
