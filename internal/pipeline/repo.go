package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
)

// The thousand that were updated last include all that anyone is working on.
const maxOpenPages = 10

// IssuesLocation names a repository's tracker among the project's sources.
func IssuesLocation(repo string) string { return "github:" + repo }

// ActionsLocation names a repository's GitHub Actions among the project's sources.
func ActionsLocation(repo string) string { return "actions:" + repo }

// IsActions reports whether it is the GitHub Actions of one of the project's Repos.
func (s Source) IsActions() bool { return strings.HasPrefix(s.Location, ActionsLocation("")) }

// ReadRepo reads a repository's tracker and its Actions, which share one quota. The order is open
// issues, recent runs with the failed ones first, all other issues, comments, older runs, and the
// rest of the tracker. Running out of quota is no error: result says what it has put off.
func (r *Runner) ReadRepo(ctx context.Context, project Project, name string, schedule Schedule) (PassResult, error) {
	result, mirrored := PassResult{Left: map[string]sourcedb.Backlog{}, botRepoFailed: name == project.Bot.Repo}, false
	row, err := sourcedb.EnsureSource(ctx, r.Store, project.ID, IssuesLocation(name), time.Time{}, time.Time{})
	if err != nil {
		return result, err
	}
	if err := sourcedb.BeginPass(ctx, r.Store, row.ID); err != nil {
		return result, err
	}
	mirror := &mirrorPass{st: r.Store, client: r.GitHub, progress: func(issues int) { r.Observer.Progress(row.Location, "issues", issues, 0) }}
	found, err := r.GitHub.RepoStatus(ctx, name)
	readThreads := sync.OnceFunc(func() {
		if mirror.open = found.Open; err == nil {
			err = mirror.withLock(ctx, project.Project, found.Repo, mirror.readThreads)
			mirrored = err == nil
		}
	})
	var actionsErr error
	if at := slices.IndexFunc(project.Sources, func(s Source) bool { return s.Location == ActionsLocation(name) }); at >= 0 && err == nil {
		if mirror.Changed, err = r.mirrorOpenIssues(ctx, project.Project, found.Repo); err == nil {
			schedule.Repo, schedule.Yield = found.Repo, readThreads
			var runs PassResult
			runs, actionsErr = r.ReadSource(ctx, project.Project, project.Sources[at], schedule)
			result.add(runs)
		}
	}
	readThreads() // Unless Actions has yielded to it.
	if mirror.hasIssues && !isOutOfQuota(err) {
		history := historyPass{mirror, r.Now(), func(sentence string) { r.Observer.Note(row.Location, sentence) }}
		err = cmp.Or(err, mirror.withLock(ctx, project.Project, found.Repo, history.read))
	}
	if mirrored {
		result.Mirrors, result.botRepoFailed = []MirrorResult{mirror.MirrorResult}, false
	}
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	var left sourcedb.Backlog
	if isOutOfQuota(err) {
		left.Notice, err = "The mirror is not complete: "+err.Error()+".", nil
		r.Observer.Note(row.Location, left.Notice+" What was read is kept, and the next pass resumes.")
	}
	result.Left[IssuesLocation(name)] = left
	return result, errors.Join(err, actionsErr, r.recordMirror(ctx, row, left, mirrored && err == nil, err))
}

// recordMirror stores how a pass over a tracker ended, and the quota that is left.
func (r *Runner) recordMirror(ctx context.Context, row sourcedb.Source, left sourcedb.Backlog, done bool, failure error) error {
	err := cmp.Or(sourcedb.RecordBacklog(ctx, r.Store, row.ID, left, !done), sourcedb.RecordOutcome(ctx, r.Store, row.ID, failure, done))
	if quota := r.GitHub.Quota(); err == nil && quota.Limit > 0 {
		err = issuedb.RecordQuota(ctx, r.Store, row.ID, issuedb.Quota(quota))
	}
	return err
}

// mirrorOpenIssues stores a repository's open issues before its first mirror. That begins with the
// oldest issue, and can take a thousand requests to reach them.
func (r *Runner) mirrorOpenIssues(ctx context.Context, project store.Project, found ci.Repo) (changed int, err error) {
	repo, err := issuedb.EnsureRepo(ctx, r.Store, project.ID, found)
	if err != nil || repo.Mark.Complete || !repo.Mark.Through.IsZero() {
		return 0, err
	}
	open := r.GitHub.OpenIssues(found.Name)
	page, err := open.First(ctx, "")
	for pages := 1; err == nil; pages++ {
		var saved int
		saved, err = issuedb.SaveIssues(ctx, r.Store, repo.ID, page.Items)
		if changed += saved; err != nil || !page.HasNext() || pages == maxOpenPages {
			break
		}
		page, err = open.Next(ctx, page)
	}
	return changed, err
}
