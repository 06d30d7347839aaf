package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/source/tracker"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// MirrorResult is what a pass over a repository's issues did. Pull requests are stored, but not counted.
type MirrorResult struct {
	// Repo has the name that GitHub now gives it. It is zero if GitHub did not say.
	Repo issuedb.Repo
	// Changed issues were new, updated or removed, and Total are now stored.
	Changed, Total int
}

// errQuotaReserve stops a long read early, to leave some quota for new runs and the bot.
var errQuotaReserve = errors.New("the rest of this hour's quota on GitHub is kept for what is new")

// isOutOfQuota reports whether err only means that a later pass must do the rest.
func isOutOfQuota(err error) bool { return github.IsRateLimit(err) || errors.Is(err, errQuotaReserve) }

// mirrorPass is one pass over a repository's tracker.
type mirrorPass struct {
	MirrorResult
	st     *store.Store
	client *github.Client
	// progress, if not nil, is told how many issues have changed so far.
	progress func(issues int)
	// open is GitHub's count of open issues and pull requests when the pass began, or nil.
	open *int
	// hasIssues means that this pass has read the issues to their end.
	hasIssues bool
}

// MirrorIssues brings the project's copy of a repository's issues and comments up to date. After an error,
// what was read is kept and the next call resumes.
func MirrorIssues(ctx context.Context, st *store.Store, client *github.Client, project store.Project, repo string) (MirrorResult, error) {
	found, err := client.RepoStatus(ctx, repo)
	if err != nil {
		return MirrorResult{}, err
	}
	p := &mirrorPass{st: st, client: client, open: found.Open}
	err = p.withLock(ctx, project, found.Repo, p.readThreads)
	return p.MirrorResult, err
}

// withLock runs work on the stored repository, in one process at a time. A second would spend quota on the same pages.
func (p *mirrorPass) withLock(ctx context.Context, project store.Project, repo ci.Repo, work func(context.Context) error) error {
	return p.st.WithLock(ctx, fmt.Sprintf("mirror %d %s", project.ID, strings.ToLower(repo.Name)), func() (err error) {
		if p.Repo, err = issuedb.EnsureRepo(ctx, p.st, project.ID, repo); err != nil {
			return err
		}
		fault := work(ctx)
		if p.Total, err = issuedb.CountRepoIssues(ctx, p.st, p.Repo.ID); fault != nil {
			return fault
		}
		return err
	})
}

func (p *mirrorPass) name() string { return p.Repo.GitHub.Name }

// readThreads reads the issues and their comments, and sets Mark.Complete if it gets to the end of both.
func (p *mirrorPass) readThreads(ctx context.Context) error {
	fault := p.readIssues(ctx)
	if p.hasIssues = fault == nil; p.hasIssues {
		fault = inOrder(ctx, p.readComments, p.checkOpenCount, p.checkCommentCounts)
	}
	p.Repo.Mark.Complete = fault == nil
	if _, err := issuedb.SaveMirrored(ctx, p.st, p.Repo.ID, nil, p.Repo.Mark); fault == nil {
		return err
	}
	return fault
}

func inOrder(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *mirrorPass) readIssues(ctx context.Context) error {
	return tracker.Issues(ctx, p.client, p.name(), p.Repo.Mark, func(issues []ci.Issue, mark ci.MirrorMark) error {
		// The comments of what is new are still to be read.
		mark.Complete = mark.Complete && p.Repo.Mark.Complete && mark.Through.Equal(p.Repo.Mark.Through)
		changed, err := issuedb.SaveMirrored(ctx, p.st, p.Repo.ID, issues, mark)
		if err != nil {
			return err
		}
		p.Repo.Mark = mark
		if p.Changed += changed; p.progress != nil {
			p.progress(p.Changed)
		}
		return nil
	})
}

func (p *mirrorPass) readComments(ctx context.Context) error {
	return tracker.Comments(ctx, p.client, p.name(), p.Repo.State.Comments, func(comments []ci.Comment, mark ci.MirrorMark) error {
		if err := issuedb.SaveComments(ctx, p.st, p.Repo.ID, comments); err != nil {
			return err
		}
		p.Repo.State.Comments = mark
		return p.checkpoint(ctx, !mark.Complete)
	})
}

// checkpoint stores how far the pass has got. If there is more to read, it also checks the quota.
func (p *mirrorPass) checkpoint(ctx context.Context, more bool) error {
	if err := issuedb.SaveMirrorState(ctx, p.st, p.Repo.ID, p.Repo.State); err != nil || !more {
		return err
	}
	return p.checkReserve()
}

// checkReserve returns errQuotaReserve once only a tenth of the hourly quota is left.
func (p *mirrorPass) checkReserve() error {
	if quota := p.client.Quota(); quota.IsDownTo(quota.Limit / 10) {
		return fmt.Errorf("%w, until %s", errQuotaReserve, quota.Reset.Format(time.TimeOnly+" MST"))
	}
	return nil
}
