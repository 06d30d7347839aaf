package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage"
)

// ChangeIssue makes a triager's change on GitHub and in the mirror, unless the issue is like that already. Its error can be a *RequestError.
// It waits only for other triagers' changes to the same issue, and a closing for the other closings.
func (r *Runner) ChangeIssue(ctx context.Context, project store.Project, issue issuedb.Issue, request bot.Request) (changed bool, err error) {
	repo, err := r.writableRepo(ctx, project, issue.Repo)
	if err != nil {
		return false, err
	}
	if request, err = request.Checked(issue.Issue); err != nil {
		return false, invalidRequest("%v", err)
	}
	w := &issueWriter{Runner: r, project: project, repo: repo, number: issue.Number, issue: issue}
	err = r.serveRequest(ctx, w.lock(), func(ctx context.Context) error {
		change := func() (err error) {
			changed, err = w.change(ctx, request)
			return err
		}
		if request.Action != bot.Close {
			return change()
		}
		// Otherwise two issues could be closed at once, each in favour of the other.
		return r.Store.WithLock(ctx, fmt.Sprint("duplicates ", repo.GitHub.ID), change)
	})
	return changed, err
}

// settleRequests finds out what became of triagers' changes that got no answer, or whose server was killed.
func (p *botPass) settleRequests(ctx context.Context) error {
	entries, err := botdb.UnsettledRequests(ctx, p.Store, p.repo.ID, 0)
	for _, entry := range entries {
		if err != nil || entry.MayStillArrive(p.Now()) {
			continue
		}
		w := &issueWriter{Runner: p.Runner, project: p.project, repo: p.repo, number: entry.Issue}
		// A triager who holds the lock settles it, and a fault of GitHub's leaves it to the next pass.
		if err = p.Store.TryLock(ctx, w.lock(), func() error { return w.refresh(ctx) }); errors.Is(err, store.ErrLocked) || errors.As(err, new(*RequestError)) {
			err = nil
		}
	}
	return err
}

// issueWriter changes one issue, under its lock.
type issueWriter struct {
	*Runner
	project store.Project
	repo    issuedb.Repo
	number  int
	// issue is as it was last mirrored.
	issue issuedb.Issue
}

func (w *issueWriter) lock() string { return fmt.Sprintf("issue %d %d", w.repo.GitHub.ID, w.number) }

func (w *issueWriter) change(ctx context.Context, request bot.Request) (changed bool, err error) {
	if err := w.refresh(ctx); err != nil {
		return false, err
	}
	request, original, err := w.resolve(ctx, request)
	entry := request.Entry(w.issue.Issue, auth.ActorOf(ctx), rand.Text(), w.Now())
	if err != nil || entry.IsShownBy(w.issue.Issue) {
		return false, err
	}
	if err := w.Store.CheckLock(w.lock()); err != nil {
		return false, err
	}
	action := map[bot.Action]string{bot.Label: "label", bot.Assign: "assign", bot.Close: "close_duplicate"}[request.Action]
	change := store.Change{Action: action, Target: w.issue.AuditTarget(), Detail: entry.Reason, RepoID: w.repo.ID, Issue: w.number}
	if err := botdb.BeginRequest(ctx, w.Store, w.project.ID, w.repo.ID, entry, change); err != nil {
		return false, err
	}
	var shown *ci.Issue
	if answer, fault := w.send(ctx, request, original); fault == nil {
		entry, shown = entry.Answered(answer), &answer
	} else if entry.Outcome, entry.Detail = outcomeOf(entry.Action, fault), fault.Error(); entry.Outcome == bot.Sending {
		if later, err := w.GitHub.Issue(ctx, w.repo.GitHub.Name, w.number); err == nil && entry.IsShownBy(later) {
			entry, shown = entry.Unanswered(later), &later
		}
	}
	if entry.Outcome == bot.Done && request.Action == bot.Close {
		shown.DuplicateOf = original.Number // GitHub's answer does not name it.
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	if err := botdb.SettleWrite(ctx, w.Store, w.project.ID, w.repo.ID, entry, ci.TrackerChange{Issue: shown}); err != nil {
		return false, err
	}
	return entry.Outcome == bot.Done, cmp.Or(errorOf(entry), w.readFacts(ctx))
}

// refresh mirrors the issue, and settles by it the earlier requests, whose senders no longer hold the lock.
func (w *issueWriter) refresh(ctx context.Context) error {
	issue, fault := w.fetch(ctx, w.number)
	if refusal, is := errors.AsType[*RequestError](fault); fault != nil && (!is || refusal.Status != statusInvalid) {
		return fault
	}
	unsettled, err := botdb.UnsettledRequests(ctx, w.Store, w.repo.ID, w.number)
	for i := 0; i < len(unsettled) && err == nil; i++ {
		err = botdb.SettleWrite(ctx, w.Store, w.project.ID, w.repo.ID, unsettled[i].Unanswered(issue.Issue), ci.TrackerChange{})
	}
	if w.issue = issue; err != nil || fault != nil {
		return cmp.Or(err, fault)
	}
	return w.readFacts(ctx)
}

// fetch mirrors an issue, and returns it as it is then stored. One that is not there gives a RequestError with statusInvalid.
func (w *issueWriter) fetch(ctx context.Context, number int) (issuedb.Issue, error) {
	name := w.repo.GitHub.Name
	fresh, err := w.GitHub.Issue(ctx, name, number)
	if github.IsRemoved(err) || github.IsMissing(err) {
		return issuedb.Issue{}, invalidRequest("GitHub shows no issue #%d in %s", number, name)
	} else if err != nil {
		return issuedb.Issue{}, failedRequest(err)
	}
	// The repository's name may have passed to another since the last pass.
	if number == w.issue.Number && w.issue.ID != 0 && fresh.ID != w.issue.ID {
		return issuedb.Issue{}, invalidRequest("on GitHub, #%d of %s is another issue than the one shown here", number, name)
	}
	if _, err := issuedb.SaveIssues(ctx, w.Store, w.repo.ID, []ci.Issue{fresh}); err != nil {
		return issuedb.Issue{}, err
	}
	// Somebody may have closed it since the last pass, and only GraphQL says in favour of which issue.
	if fresh.State == ci.IssueClosed && fresh.StateReason == "duplicate" {
		targets, err := w.GitHub.DuplicateTargets(ctx, w.repo.GitHub, []int{number})
		if err != nil {
			return issuedb.Issue{}, failedRequest(err)
		}
		if err := issuedb.SaveDuplicateTargets(ctx, w.Store, w.repo.ID, []int{number}, targets); err != nil {
			return issuedb.Issue{}, err
		}
	}
	stored, err := issuedb.IssueByNumber(ctx, w.Store, w.project.ID, name, number)
	if errors.Is(err, store.ErrNotFound) {
		err = invalidRequest("#%d was deleted or transferred", number)
	}
	return stored, err
}

// resolve asks GitHub about the label or the original that a request names.
func (w *issueWriter) resolve(ctx context.Context, request bot.Request) (_ bot.Request, original issuedb.Issue, err error) {
	switch request.Action {
	case bot.Label:
		name, err := w.GitHub.LabelName(ctx, w.repo.GitHub.Name, request.Name)
		if err == nil && name == "" {
			return request, original, invalidRequest("the repository has no label %q", request.Name)
		}
		request.Name = name
		return request, original, failedRequest(err)
	case bot.Close:
		if original, err = w.fetch(ctx, request.Original); err != nil {
			return request, original, err
		}
		further, err := issuedb.DuplicateChain(ctx, w.Store, w.repo.ID, original.Number)
		if err != nil {
			return request, original, err
		}
		if err := bot.CheckOriginal(w.issue.Issue, original.Issue, further); err != nil {
			return request, original, invalidRequest("%v", err)
		}
	}
	return request, original, nil
}

// send returns the issue as GitHub's answer has it.
func (w *issueWriter) send(ctx context.Context, request bot.Request, original issuedb.Issue) (issue ci.Issue, err error) {
	switch repo := w.repo.GitHub.Name; request.Action {
	case bot.Label:
		issue = w.issue.Issue
		issue.Labels, err = w.GitHub.AddLabels(ctx, repo, w.number, request.Name)
		return issue, err
	case bot.Assign:
		return w.GitHub.AddAssignee(ctx, repo, w.number, request.Name)
	default:
		return w.GitHub.EditIssue(ctx, repo, w.number, github.IssueEdit{State: ci.IssueClosed, StateReason: "duplicate", DuplicateOfID: original.ID})
	}
}

// readFacts puts the issue into the right queues now, since Triage can be busy for minutes.
func (w *issueWriter) readFacts(ctx context.Context) error {
	settings, settingsErr := issuedb.TriageSettings(ctx, w.Store, w.project.ID)
	threads, err := issuedb.UnreadThread(ctx, w.Store, w.issue)
	if err := cmp.Or(settingsErr, err); err != nil || len(threads) == 0 {
		return err
	}
	return issuedb.SaveFacts(ctx, w.Store, threads, []triage.Facts{triage.NewReader(settings).Read(threads[0].Thread)})
}
