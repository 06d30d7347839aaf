package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/store/botdb"
)

// An answer is recorded even while the program is stopping, but not at any cost.
const recordTimeout = 10 * time.Second

// rejection is a refusal of one write, which the others need not share.
type rejection struct{ error }

func (r rejection) Unwrap() error { return r.error }

func (p *botPass) Now() time.Time { return p.Runner.Now() }

// filingLock is held by whoever is opening an issue in the repository: the bot of any project, or a triager.
func (p *botPass) filingLock() string { return fmt.Sprint("filing ", p.repo.GitHub.ID) }

func (p *botPass) Pause(ctx context.Context, d time.Duration) error {
	if err := p.Store.WithLock(ctx, p.filingLock(), func() error { return nil }); err != nil {
		return err
	}
	return p.client.Pause(ctx, d)
}

func (p *botPass) Exclusively(ctx context.Context, draft bot.Draft, write func() error) error {
	if draft.Action != bot.File && draft.Action != bot.Reopen {
		return write()
	}
	return p.Store.WithLock(ctx, p.filingLock(), func() error {
		if asked, err := botdb.AskedFilings(ctx, p.Store, p.repo.GitHub.ID); err != nil || asked != p.askedFilings {
			return cmp.Or(err, bot.ErrOutdated)
		}
		return write()
	})
}

func (p *botPass) Next(ctx context.Context) (bot.Decision, error) { return p.plan(ctx, bot.Next) }

// Mirror also links what it has read, so that an issue that a person has just written comes first.
func (p *botPass) Mirror(ctx context.Context) (err error) {
	if p.askedFilings, err = botdb.AskedFilings(ctx, p.Store, p.repo.GitHub.ID); err != nil {
		return err
	}
	mirrored, err := MirrorIssues(ctx, p.Store, p.client, p.project, p.repo.GitHub.Name)
	if mirrored.Repo.ID != 0 {
		p.repo = mirrored.Repo
	}
	if err == nil && p.readsHistory {
		p.readsHistory, err = false, p.readHistory(ctx)
	}
	if err == nil && (!p.triaged || mirrored.Changed > 0) {
		p.triaged, err = true, p.Triage(ctx, p.project)
	}
	p.repo.Mark.Complete = err == nil
	return err
}

// readHistory reads the rest of the tracker, for its events and duplicates. The bot need not wait for the quota that this takes.
func (p *botPass) readHistory(ctx context.Context) error {
	mirror := &mirrorPass{st: p.Store, client: p.client}
	history := historyPass{mirror, p.Now(), func(sentence string) { p.Observer.Note(IssuesLocation(p.repo.GitHub.Name), sentence) }}
	if err := mirror.withLock(ctx, p.project, p.repo.GitHub, history.read); !isOutOfQuota(err) {
		return err
	}
	return nil
}

// Begin stops a bot whose lock went with a broken connection, as another may be at work by now.
func (p *botPass) Begin(ctx context.Context, entry bot.Entry) error {
	p.sent = append(p.sent, entry.Key)
	if err := p.Store.CheckLock(p.lock()); err != nil {
		return err
	}
	return botdb.BeginWrite(ctx, p.Store, p.project.ID, p.repo.ID, entry)
}

func (p *botPass) Settle(ctx context.Context, entry bot.Entry) error {
	return p.record(ctx, entry, ci.TrackerChange{})
}

func (p *botPass) record(ctx context.Context, entry bot.Entry, answer ci.TrackerChange) error {
	if entry.Outcome == bot.Done && slices.Contains(p.sent, entry.Key) {
		if p.result.Done = append(p.result.Done, entry); entry.Action == bot.File {
			p.result.Filed = append(p.result.Filed, entry)
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	return botdb.SettleWrite(ctx, p.Store, p.project.ID, p.repo.ID, entry, answer)
}

func (p *botPass) Send(ctx context.Context, draft bot.Draft, entry bot.Entry) (bot.Outcome, error) {
	answer, fault := p.request(ctx, draft, &entry)
	if entry.At, entry.Outcome = p.Now(), outcomeOf(draft.Action, fault); fault != nil {
		entry.Detail, answer = fault.Error(), ci.TrackerChange{}
	}
	if p.answered = entry; entry.Outcome == bot.Invalid {
		fault = rejection{fault}
	}
	if err := p.record(ctx, entry, answer); err != nil {
		return "", errors.Join(fault, err)
	}
	return entry.Outcome, fault
}

// outcomeOf is that of a write which ended in fault.
func outcomeOf(action bot.Action, fault error) bot.Outcome {
	switch {
	case fault == nil:
		return bot.Done
	// An issue can be locked or gone, and a token may be allowed issues but not labels or pull requests.
	case github.IsInvalid(fault), action != bot.File && (github.IsForbidden(fault) || github.IsMissing(fault)):
		return bot.Invalid
	case github.HadNoEffect(fault):
		return bot.Refused
	}
	return bot.Sending
}

// request makes a write, and adds to its entry what the answer tells.
func (p *botPass) request(ctx context.Context, d bot.Draft, entry *bot.Entry) (answer ci.TrackerChange, err error) {
	var issue ci.Issue
	var comment ci.Comment
	switch repo := p.repo.GitHub.Name; d.Action {
	case bot.File:
		issue, err = p.client.CreateIssue(ctx, repo, d.Title, d.MarkedBody(entry.Key), d.Labels)
		if answer.Issue, entry.Issue, entry.Author = &issue, issue.Number, issue.Author; len(issue.Labels) < len(d.Labels) {
			entry.Detail = "GitHub dropped its labels, as it does for a token without push access."
		}
	case bot.Update, bot.Close, bot.Reopen:
		edit := github.IssueEdit{State: map[bot.Action]ci.IssueState{bot.Close: ci.IssueClosed, bot.Reopen: ci.IssueOpen}[d.Action],
			StateReason: d.StateReason, DuplicateOfID: d.DuplicateOfID}
		if d.EditsRedactedBody() {
			if issue, err = p.client.Issue(ctx, repo, d.Issue); err != nil {
				return answer, err
			}
			d = d.Onto(issue.Body)
		}
		if d.EditsBody() {
			edit.Body = new(d.MarkedBody(entry.Key))
		}
		issue, err = p.client.EditIssue(ctx, repo, d.Issue, edit)
		answer.Issue = &issue
	case bot.Comment:
		comment, err = p.client.CreateComment(ctx, repo, d.Issue, d.MarkedBody(entry.Key))
		answer.Comment, entry.Author = &comment, comment.Author
	case bot.EditComment:
		comment, err = p.client.EditComment(ctx, repo, d.CommentID, d.MarkedBody(entry.Key))
		answer.Comment = &comment
	case bot.Label:
		_, err = p.client.AddLabels(ctx, repo, d.Issue, d.Labels...)
	case bot.Unlabel:
		err = p.client.RemoveLabel(ctx, repo, d.Issue, d.Labels[0])
	default:
		err = fmt.Errorf("the bot has no write %q", d.Action)
	}
	return answer, err
}
