package github

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakeline/flakeline/internal/ci"
)

// EventListCap is where GitHub seems to end a repository's list of events.
func (c *Client) EventListCap() int { return cmp.Or(c.options.EventListCap, 30_000) }

// Comments lists a repository's comments as Issues lists its issues. Those on lines of code are not among them.
func (c *Client) Comments(repo string, since time.Time) List[ci.Comment] {
	return newList(c, "comments", repo, "issues/comments", updatedSince(since), commentOf)
}

// IssueComments lists the comments on an issue or a pull request, oldest first.
func (c *Client) IssueComments(repo string, number int) List[ci.Comment] {
	return newList(c, fmt.Sprintf("comments on #%d", number), repo, fmt.Sprintf("issues/%d/comments", number), url.Values{}, commentOf)
}

// Comment reads one comment. IsMissing tells one that is gone.
func (c *Client) Comment(ctx context.Context, repo string, id int64) (ci.Comment, error) {
	if err := CheckRepoName(repo); err != nil {
		return ci.Comment{}, err
	}
	var sent gh.IssueComment
	_, err := c.read(ctx, commentPath(repo, id), "", &sent)
	comment, err := checked(c, &sent, commentOf, err)
	if err != nil {
		return comment, fmt.Errorf("cannot read a comment in %s: %w", repo, err)
	}
	return comment, nil
}

func commentPath(repo string, id int64) string {
	return fmt.Sprintf("repos/%s/issues/comments/%d", repo, id)
}

func commentOf(from *gh.IssueComment) (ci.Comment, error) {
	number, err := strconv.Atoi(path.Base(from.GetIssueURL()))
	if err != nil || from.GetID() == 0 || from.GetUpdatedAt().IsZero() {
		return ci.Comment{}, errMalformed
	}
	return ci.Comment{ID: from.GetID(), Number: number, Author: accountOf(from.User), Association: from.GetAuthorAssociation(), Body: from.GetBody(),
		Created: from.GetCreatedAt().UTC(), Updated: from.GetUpdatedAt().UTC(), URL: webURL(from.GetHTMLURL())}, nil
}

// Events lists the events of a repository's issues and pull requests, newest first, up to EventListCap.
func (c *Client) Events(repo string) List[ci.Event] {
	return newList(c, "events", repo, "issues/events", url.Values{}, func(from *gh.IssueEvent) (ci.Event, error) {
		return eventOf(from, from.GetIssue().GetNumber())
	})
}

// IssueEvents lists the events of an issue or a pull request.
func (c *Client) IssueEvents(repo string, number int) List[ci.Event] {
	return newList(c, fmt.Sprintf("events on #%d", number), repo, fmt.Sprintf("issues/%d/events", number), url.Values{}, func(from *gh.IssueEvent) (ci.Event, error) {
		return eventOf(from, number)
	})
}

func eventOf(from *gh.IssueEvent, number int) (ci.Event, error) {
	if from.GetID() == 0 || from.GetCreatedAt().IsZero() || number <= 0 {
		return ci.Event{}, errLeftOut
	}
	return ci.Event{ID: from.GetID(), Number: number, Kind: from.GetEvent(), Actor: accountOf(from.Actor), Commit: from.GetCommitID(),
		Subject: cmp.Or(from.GetLabel().GetName(), from.GetAssignee().GetLogin(), from.GetMilestone().GetTitle()), Created: from.GetCreatedAt().UTC()}, nil
}

// Pulls lists a repository's pull requests, most recently updated first.
func (c *Client) Pulls(repo string) List[ci.PullRequest] {
	return newList(c, "pull requests", repo, "pulls", url.Values{"state": {"all"}, "sort": {"updated"}, "direction": {"desc"}}, pullOf)
}

// OpenPulls lists the open ones, oldest first.
func (c *Client) OpenPulls(repo string) List[ci.PullRequest] {
	return newList(c, "pull requests", repo, "pulls", url.Values{"state": {"open"}, "direction": {"asc"}}, pullOf)
}

func pullOf(from *gh.PullRequest) (ci.PullRequest, error) {
	if from.GetNumber() <= 0 || from.GetUpdatedAt().IsZero() {
		return ci.PullRequest{}, errMalformed
	}
	pull := ci.PullRequest{Number: from.GetNumber(), Draft: from.GetDraft(), Base: from.GetBase().GetRef(), Head: from.GetHead().GetSHA(), Updated: from.GetUpdatedAt().UTC()}
	for _, person := range from.RequestedReviewers {
		pull.Requested = append(pull.Requested, person.GetLogin())
	}
	for _, team := range from.RequestedTeams {
		pull.Requested = append(pull.Requested, from.GetBase().GetRepo().GetOwner().GetLogin()+"/"+team.GetSlug())
	}
	// Before a merge, the commit is that of a trial one.
	if from.MergedAt != nil {
		pull.Merged, pull.MergeCommit = from.GetMergedAt().UTC(), from.GetMergeCommitSHA()
	}
	return pull, nil
}
