package pipeline

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/source/tracker"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// GitHub's lists do not say what was deleted or transferred. When our count differs from GitHub's, we
// ask about each item that is missing from the list, and delete it only if that answer says it is gone.

// A full comparison takes a request for every hundred issues.
const sweepInterval = 24 * time.Hour

// checkOpenCount finds the open issues that are gone, if we hold more than GitHub counts.
func (p *mirrorPass) checkOpenCount(ctx context.Context) error {
	state := &p.Repo.State
	stored, err := issuedb.OpenNumbers(ctx, p.st, p.Repo.ID)
	if err != nil || p.open == nil {
		return err
	}
	if surplus := len(stored) - *p.open; surplus <= state.OpenSurplus {
		state.OpenSurplus = max(surplus, 0)
		return p.checkpoint(ctx, false)
	}
	// The count is from before the issues were read, which can take long.
	found, err := p.client.RepoStatus(ctx, p.name())
	if err != nil || found.Open == nil || len(stored)-*found.Open <= state.OpenSurplus {
		return err
	}
	// This reading cannot resume, so it waits for a quota that it fits in.
	if p.client.Quota().IsDownTo(len(stored) / github.PageSize * 2) {
		return nil
	}
	listed, err := p.client.OpenIssues(p.name()).All(ctx)
	if github.IsInvalid(err) { // There are more than page numbers reach, so it is left to the full comparison.
		state.OpenSurplus = len(stored) - *found.Open
		return p.checkpoint(ctx, false)
	} else if err != nil {
		return err
	}
	isListed := map[int]bool{}
	for _, issue := range listed {
		isListed[issue.Number] = true
	}
	unlisted := slices.DeleteFunc(slices.Clone(stored), func(number int) bool { return isListed[number] })
	for _, number := range unlisted {
		if err := p.checkIssue(ctx, number, slices.ContainsFunc(listed, isIssue)); err != nil {
			return err
		}
	}
	if len(unlisted) == 0 {
		state.OpenSurplus = len(stored) - *found.Open
	}
	return p.checkpoint(ctx, false)
}

func isIssue(issue ci.Issue) bool { return !issue.PullRequest }

// checkIssue asks about an issue that a list lacks. A 404 may mean that the token has lost sight of
// all issues, so it counts only while others are seen.
func (p *mirrorPass) checkIssue(ctx context.Context, number int, seesIssues bool) error {
	issue, err := p.client.Issue(ctx, p.name(), number)
	switch {
	case github.IsRemoved(err), github.IsMissing(err) && seesIssues:
		p.Changed++
		return issuedb.RemoveIssue(ctx, p.st, p.Repo.ID, number)
	case github.IsMissing(err), github.IsForbidden(err):
		return nil
	case err != nil:
		return err
	}
	changed, err := issuedb.SaveIssues(ctx, p.st, p.Repo.ID, []ci.Issue{issue})
	p.Changed += changed
	return err
}

// checkCommentCounts finds the comments that were deleted, and those that came along with a transferred issue.
func (p *mirrorPass) checkCommentCounts(ctx context.Context) error {
	// Up to this many are the ordinary work of a pass, and may use the quota's reserve.
	const few = 10
	numbers, err := issuedb.MiscountedIssues(ctx, p.st, p.Repo.ID)
	for i := 0; i < len(numbers) && err == nil; i++ {
		if err = p.rereadComments(ctx, numbers[i]); err == nil && len(numbers)-i > few {
			err = p.checkReserve()
		}
	}
	return err
}

func (p *mirrorPass) rereadComments(ctx context.Context, number int) error {
	listed, err := p.client.IssueComments(p.name(), number).All(ctx)
	elsewhere := slices.ContainsFunc(listed, func(c ci.Comment) bool { return !isUnder(c.URL, p.Repo.GitHub) })
	if github.IsMissing(err) || elsewhere {
		if err := p.checkIssue(ctx, number, false); err != nil {
			return err
		}
		return issuedb.SetCommentsChecked(ctx, p.st, p.Repo.ID, number)
	} else if err != nil {
		return err
	}
	// One can be missing from the pages because another left them, or because it is newer than they are.
	unlisted, err := issuedb.OtherComments(ctx, p.st, p.Repo.ID, number, listed)
	for i := 0; i < len(unlisted) && err == nil; i++ {
		if _, err = p.client.Comment(ctx, p.name(), unlisted[i]); github.IsMissing(err) {
			err = issuedb.RemoveComment(ctx, p.st, p.Repo.ID, unlisted[i])
		}
	}
	if err == nil {
		err = issuedb.SaveComments(ctx, p.st, p.Repo.ID, listed)
	}
	if err != nil {
		return err
	}
	return issuedb.SetCommentsChecked(ctx, p.st, p.Repo.ID, number)
}

// isUnder tells a repository's own page from one that a transferred issue redirects to. An unknown address passes.
func isUnder(address string, repo ci.Repo) bool {
	return address == "" || repo.URL == "" || strings.HasPrefix(address, repo.URL+"/")
}

func (p historyPass) sweepIsDue() bool {
	sweep := p.Repo.State.Sweep
	return !sweep.UnderWay && p.now.Sub(sweep.Began) >= sweepInterval
}

// sweep reads every issue again. That also finds what changes one without updating it, such as a renamed label.
func (p historyPass) sweep(ctx context.Context) error {
	state, sweep := &p.Repo.State, &p.Repo.State.Sweep
	switch {
	case !p.Repo.Mark.Complete: // Comments that are still unread would look miscounted.
		return nil
	case sweep.Began.IsZero(): // The first mirror has just read every issue.
		sweep.Began = p.now
		return p.checkpoint(ctx, false)
	case p.sweepIsDue():
		*sweep = ci.Sweep{Number: sweep.Number + 1, Began: p.now, UnderWay: true}
		if err := issuedb.BeginSweep(ctx, p.st, p.Repo.ID); err != nil {
			return err
		}
	case !sweep.UnderWay:
		return nil
	}
	if err := inOrder(ctx, p.listAll, p.checkUnswept, p.checkCommentCounts, p.readEventsAfterRemovals); err != nil {
		return err
	}
	if sweep.UnderWay = false; state.EventsPaged.Before(sweep.Began) {
		state.EventsPaged = time.Time{}
	}
	return p.checkpoint(ctx, false)
}

func (p historyPass) listAll(ctx context.Context) error {
	sweep := &p.Repo.State.Sweep
	return tracker.Issues(ctx, p.client, p.name(), sweep.Mark, func(issues []ci.Issue, mark ci.MirrorMark) error {
		numbers := lists.Map(issues, func(issue ci.Issue) int { return issue.Number })
		changed, err := issuedb.SaveIssues(ctx, p.st, p.Repo.ID, issues)
		if err == nil {
			err = issuedb.SetSwept(ctx, p.st, p.Repo.ID, sweep.Number, numbers)
		}
		if err != nil {
			return err
		}
		p.Changed += changed
		sweep.Mark, sweep.SawIssue = mark, sweep.SawIssue || slices.ContainsFunc(issues, isIssue)
		return p.checkpoint(ctx, !mark.Complete)
	})
}

func (p historyPass) checkUnswept(ctx context.Context) error {
	sweep := p.Repo.State.Sweep
	numbers, err := issuedb.Unswept(ctx, p.st, p.Repo.ID, sweep.Number)
	for i := 0; i < len(numbers) && err == nil; i++ {
		if err = p.checkIssue(ctx, numbers[i], sweep.SawIssue); err == nil {
			err = cmp.Or(issuedb.SetSwept(ctx, p.st, p.Repo.ID, sweep.Number, numbers[i:i+1]), p.checkReserve())
		}
	}
	return err
}

func (p historyPass) readEventsAfterRemovals(ctx context.Context) error {
	if removals, err := issuedb.Removals(ctx, p.st, p.Repo.ID); err != nil || removals == p.Repo.State.Removals {
		return err
	}
	return p.optional(p.readEvents(ctx))
}
