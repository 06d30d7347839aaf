package pipeline

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/source/tracker"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// Filed is the open issue of a cause.
type Filed struct {
	Repo   string
	Number int
	// New is false if the cause had it already.
	New bool
}

// FileNow files a cluster's issue for a triager, unless its cause has an open one. Its error can be a *RequestError.
// It runs beside a pass of the bot, and waits only while another issue is being opened.
func (r *Runner) FileNow(ctx context.Context, project store.Project, clusterID int64) (filed Filed, err error) {
	repo, err := r.writableRepo(ctx, project, "")
	if err != nil {
		return filed, err
	}
	setup, err := r.botSetup(ctx, project)
	if err != nil {
		return filed, err
	}
	f := &filer{botPass: &botPass{Runner: r, client: r.GitHub, project: project, repo: repo, facts: bot.Facts{Asked: clusterID},
		settings: BotSettings{Repo: setup.Repo, Policy: setup.Policy, PublicURL: setup.PublicURL}}}
	err = r.serveRequest(ctx, f.filingLock(), func(ctx context.Context) (err error) {
		filed, err = f.file(ctx)
		return err
	})
	return filed, err
}

// filer is the bot.Executor of one new issue. It holds the filing lock throughout.
type filer struct {
	*botPass
	// filing is the latest plan, and draft the one that was sent.
	filing bot.Filing
	draft  bot.Draft
}

func (f *filer) file(ctx context.Context) (Filed, error) {
	if err := inOrder(ctx, f.Mirror, f.readCauses); err != nil {
		return Filed{}, err
	}
	err := bot.Apply(ctx, f)
	switch open := f.filing.Open; {
	case len(f.result.Filed) > 0:
		return Filed{f.repo.GitHub.Name, f.result.Filed[0].Issue, true}, f.adopt(ctx)
	case f.answered.Outcome != "" && err != nil:
		return Filed{}, errorOf(f.answered)
	case err != nil || f.selfFault != nil:
		return Filed{}, cmp.Or(err, failedRequest(f.selfFault))
	case f.filing.Refusal != "":
		return Filed{}, &RequestError{statusBarred, f.filing.Refusal}
	default:
		return Filed{Repo: open.Repo, Number: open.Issue.Number}, nil
	}
}

// adopt shows the new issue in the queues, and ends a dismissal that would keep the bot from tending it.
func (f *filer) adopt(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	if f.draft.Review == bot.Dismissed {
		if _, err := botdb.ReviewDraft(ctx, f.Store, f.project.ID, f.draft.ClusterID, bot.Withdrawn, f.Now()); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	if err := botdb.DropDraft(ctx, f.Store, f.project.ID, f.draft.Clusters); err != nil {
		return err
	}
	// The issue is filed all the same if this takes too long, and the next triage links it.
	if _, err := f.readAndLink(ctx, f.project); ctx.Err() == nil {
		return err
	}
	return nil
}

func (f *filer) Next(ctx context.Context) (bot.Decision, error) {
	if outcome := f.answered.Outcome; outcome == bot.Done || outcome == bot.Invalid {
		return bot.Decision{}, nil
	}
	return f.plan(ctx, func(facts bot.Facts, policy bot.Policy, now time.Time) bot.Decision {
		f.filing = bot.FileNow(facts, policy, now)
		return f.filing.Decision
	})
}

// Mirror reads and links the issues that have changed. It takes neither the mirror's lock nor its marks, as a pass can hold those for long.
func (f *filer) Mirror(ctx context.Context) error {
	const maxPages = 10
	pages := 0
	var storeErr error
	fault := tracker.Issues(ctx, f.client, f.repo.GitHub.Name, f.repo.Mark, func(issues []ci.Issue, mark ci.MirrorMark) error {
		if pages++; pages > maxPages {
			storeErr = &RequestError{statusBarred, "The issues of " + f.repo.GitHub.Name + " are still being read, so it may have an issue already."}
		} else if _, storeErr = issuedb.SaveIssues(ctx, f.Store, f.repo.ID, issues); storeErr == nil {
			f.repo.Mark = mark
		}
		return storeErr
	})
	if fault != nil {
		return cmp.Or(storeErr, failedRequest(fault))
	}
	f.repo.Mark.Complete = true
	_, err := f.readAndLink(ctx, f.project)
	return err
}

func (f *filer) Pause(ctx context.Context, d time.Duration) error { return f.client.Pause(ctx, d) }

func (f *filer) Exclusively(_ context.Context, _ bot.Draft, write func() error) error { return write() }

// Begin audits only the first try.
func (f *filer) Begin(ctx context.Context, entry bot.Entry) error {
	if err := f.Store.CheckLock(f.filingLock()); err != nil {
		return err
	}
	f.draft, f.sent, entry.AskedBy = f.filing.Drafts[0], append(f.sent, entry.Key), auth.ActorOf(ctx)
	if len(f.sent) > 1 {
		return botdb.BeginWrite(ctx, f.Store, f.project.ID, f.repo.ID, entry)
	}
	return botdb.BeginRequest(ctx, f.Store, f.project.ID, f.repo.ID, entry,
		store.ClusterChange("file_issue", f.facts.Asked, "in "+f.repo.GitHub.Name, f.draft.Clusters...))
}
