package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/text/words"
)

// NotesRequest names two tags. Repo may be empty where the project has one, and From for the release before To,
// or the newest of the branch To.
type NotesRequest struct {
	Repo, From, To string
	KnownTests     bool
}

// NotesError is a mistake in a NotesRequest.
type NotesError struct{ Field, Problem string }

func (e *NotesError) Error() string { return e.Problem }

type notesDraft struct {
	reader *Reader
	// gitHub is nil unless it knows the repository.
	gitHub *github.Client
	release.Notes
	repo issuedb.Repo
	// from and to have no Published unless they are known releases.
	from, to releasedb.Tag
	branch   string
}

// Notes drafts a release's notes from its merged pull requests. GitHub, unless nil, is asked for the commits that are not stored.
func (q *Reader) Notes(ctx context.Context, project store.Project, gitHub *github.Client, request NotesRequest) (release.Notes, error) {
	repo, err := q.soleRepo(ctx, project, request.Repo)
	if err != nil {
		return release.Notes{}, err
	}
	d := notesDraft{reader: q, repo: repo}
	if repo.GitHub.ID != 0 && !project.Simulated {
		d.gitHub = gitHub
	}
	branches, main, err := releasedb.Branches(ctx, q.Store, project.ID, repo.ID)
	if err != nil {
		return release.Notes{}, err
	}
	if err := d.findTags(ctx, project, request, main, branches); err != nil {
		return release.Notes{}, err
	}
	numbers, err := d.choosePulls(ctx)
	if err != nil {
		return release.Notes{}, err
	}
	shipped, err := releasedb.Shipped(ctx, q.Store, repo.ID, numbers)
	if d.Draft(shipped); err == nil && request.KnownTests {
		var scope historydb.Scope
		if scope, err = historydb.NewScope(ctx, q.Store, project.ID, "", time.Time{}, time.Time{}); d.to.Published != nil && d.to.Published.Before(scope.To) {
			scope.To = *d.to.Published
		}
		if err == nil {
			d.Known, err = releasedb.KnownTests(ctx, q.Store, project.ID, d.branch, d.branch == main, scope.To)
		}
	}
	if repo.GitHub.ID != 0 && !repo.Mark.Complete {
		d.warn("The mirror of %s is not complete, so pull requests may be missing.", d.Repo)
	}
	return d.Notes, err
}

func (q *Reader) soleRepo(ctx context.Context, project store.Project, name string) (issuedb.Repo, error) {
	repos, err := issuedb.Repos(ctx, q.Store, project.ID)
	var names []string
	for _, repo := range repos {
		if names = append(names, repo.GitHub.Name); strings.EqualFold(repo.GitHub.Name, name) || name == "" && len(repos) == 1 {
			return repo, nil
		}
	}
	if err == nil && len(repos) == 0 {
		err = &NotesError{"repo", "the project has no repository: give the server github:OWNER/REPO"}
	} else if err == nil {
		err = &NotesError{"repo", "name one of the project's repositories: " + strings.Join(names, ", ")}
	}
	return issuedb.Repo{}, err
}

func (d *notesDraft) warn(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}

// findTags takes any spelling of a release, and a date that only a changelog gives.
func (d *notesDraft) findTags(ctx context.Context, project store.Project, request NotesRequest, main string, branches []string) error {
	tags, err := releasedb.Tags(ctx, d.reader.Store, d.repo.ID)
	if err != nil {
		return err
	}
	listed, err := releasedb.Releases(ctx, d.reader.Store, project.ID, d.repo.GitHub.Name)
	for _, one := range listed {
		tags = append(tags, releasedb.Tag{Name: one.Version, Published: one.Published})
	}
	find := func(name string) releasedb.Tag {
		if at := slices.IndexFunc(tags, func(t releasedb.Tag) bool { return release.Key(t.Name) == release.Key(name) }); at >= 0 {
			return tags[at]
		}
		return releasedb.Tag{Name: name}
	}
	d.to = find(request.To)
	isBranch := d.to.Published == nil && (request.To == main || slices.Contains(branches, request.To) || release.IsReleaseBranch(request.To) && release.ParseVersion(request.To).Prefix != "")
	if d.branch = release.BranchOf(d.to.Name, d.to.Target, main, branches); isBranch {
		targets := map[string]string{}
		for _, tag := range slices.Backward(tags) {
			targets[tag.Name] = tag.Target
		}
		d.branch, request.From = request.To, cmp.Or(request.From, release.NewestOn(request.To, targets, main, branches))
	}
	if request.From = cmp.Or(request.From, release.Previous(releasedb.TagNames(tags), request.To)); request.From == "" && err == nil {
		return &NotesError{"from", fmt.Sprintf("no release is known to come before %s: name the tag to start from", request.To)}
	}
	d.from = find(request.From)
	if a, b := release.ParseVersion(d.from.Name), release.ParseVersion(d.to.Name); !isBranch && a.Numbered && b.Numbered && a.Prefix == b.Prefix && release.Compare(d.from.Name, d.to.Name) >= 0 {
		return &NotesError{"from", fmt.Sprintf("%s does not come before %s", d.from.Name, d.to.Name)}
	}
	d.Notes = release.Notes{Repo: d.repo.GitHub.Name, From: d.from.Name, To: d.to.Name, Basis: release.ByCommits, Known: []release.KnownTest{}, Warnings: []string{}}
	if d.to.Published != nil {
		d.Date = d.to.Published.UTC().Format(time.DateOnly)
	}
	return err
}

// choosePulls goes by commits if they are stored or GitHub tells them, and else by dates.
func (d *notesDraft) choosePulls(ctx context.Context) ([]int, error) {
	var commits []release.Commit
	var err error
	if d.to.ReadSince == d.From {
		if commits, err = releasedb.ReleaseCommits(ctx, d.reader.Store, d.repo.ID, d.To); err != nil {
			return nil, err
		}
	}
	why := "GitHub cannot be asked"
	if len(commits) == 0 && d.gitHub != nil {
		compared, compareErr := d.gitHub.Compare(ctx, d.Repo, d.From, d.To)
		if github.IsMissing(compareErr) && d.to.Published == nil && release.ParseVersion(d.To).Numbered {
			if compared, compareErr = d.gitHub.Compare(ctx, d.Repo, d.From, d.branch); compareErr == nil {
				d.warn("There is no tag %s yet, so the notes end at the tip of %s.", d.To, d.branch)
			}
		}
		if commits, why = release.CommitsOf(compared), fmt.Sprint(compareErr); compareErr == nil && len(commits) == 0 {
			return nil, nil
		}
	}
	if len(commits) > 0 {
		numbers, unexplained, err := releasedb.PullsOfCommits(ctx, d.reader.Store, d.repo.ID, d.WithoutPushedReverts(commits))
		if unexplained > 0 {
			d.warn("No mirrored pull request explains %s. A rebased pull request is known by its last commit only.", words.Count(unexplained, "commit"))
		}
		return numbers, err
	}
	if d.from.Published == nil {
		return nil, &NotesError{"from", fmt.Sprintf("%s is no release with a date, and its commits are not known: %s", d.From, why)}
	} else if d.to.Published == nil && d.To != d.branch && !release.ParseVersion(d.To).Numbered {
		return nil, &NotesError{"to", fmt.Sprintf("%s is no known version or branch, and its commits are not known: %s", d.To, why)}
	}
	until := "now"
	if d.Basis = release.ByDates; d.to.Published != nil {
		until = "that of " + d.To
	}
	d.warn("The commits are not known (%s), so these are the pull requests merged into %s from the date of %s until %s.", why, d.branch, d.From, until)
	return releasedb.PullsMerged(ctx, d.reader.Store, d.repo.ID, d.branch, *d.from.Published, d.to.Published)
}
