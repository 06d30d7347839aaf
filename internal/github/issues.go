package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakeline/flakeline/internal/ci"
)

// Issues lists the issues and pull requests that were updated at or after since, least recently
// updated first. since may be zero.
func (c *Client) Issues(repo string, since time.Time) List[ci.Issue] {
	query := updatedSince(since)
	query.Set("state", "all")
	return newList(c, "issues", repo, "issues", query, issueOf)
}

// OpenIssues lists the open issues and pull requests, most recently updated first.
func (c *Client) OpenIssues(repo string) List[ci.Issue] {
	return newList(c, "issues", repo, "issues", url.Values{"state": {"open"}, "sort": {"updated"}, "direction": {"desc"}}, issueOf)
}

func updatedSince(since time.Time) url.Values {
	query := url.Values{"sort": {"updated"}, "direction": {"asc"}}
	if !since.IsZero() {
		query.Set("since", since.UTC().Format(time.RFC3339))
	}
	return query
}

// ErrTransferred means that the issue is now in another repository.
var ErrTransferred = errors.New("it was transferred to another repository")

// IsRemoved reports whether an issue is known to have been deleted or transferred. A 404 proves neither.
func IsRemoved(err error) bool {
	// A repository whose issues are switched off answers 410 for each of them.
	return errors.Is(err, ErrTransferred) || statusOf(err) == http.StatusGone && !strings.Contains(err.Error(), "disabled")
}

// Issue reads an issue or a pull request. See IsRemoved and IsMissing for one that is not there.
func (c *Client) Issue(ctx context.Context, repo string, number int) (ci.Issue, error) {
	if err := CheckRepoName(repo); err != nil {
		return ci.Issue{}, err
	}
	var sent gh.Issue
	response, err := c.read(ctx, issuePath(repo, number), "", &sent)
	if redirected := response != nil && response.Request.Response != nil; err == nil && redirected {
		// A renamed repository redirects too, and then has the issue under the name that it gives itself.
		var current ci.Repo
		if current, err = c.Repo(ctx, repo); err == nil && !strings.HasSuffix(strings.ToLower(sent.GetRepositoryURL()), strings.ToLower("/repos/"+current.Name)) {
			err = ErrTransferred
		}
	}
	issue, err := checked(c, &sent, issueOf, err)
	if err != nil {
		return ci.Issue{}, fmt.Errorf("cannot read %s#%d: %w", repo, number, err)
	}
	return issue, nil
}

func issuePath(repo string, number int) string {
	return fmt.Sprintf("repos/%s/issues/%d", repo, number)
}

// checked converts the reply of a request that ended in err.
func checked[Sent, T any](c *Client, sent *Sent, convert func(*Sent) (T, error), err error) (item T, _ error) {
	if err != nil {
		return item, err
	}
	if item, err = convert(sent); err != nil {
		return item, c.notGitHub()
	}
	return item, nil
}

func issueOf(from *gh.Issue) (ci.Issue, error) {
	if from.GetNumber() <= 0 || from.GetUpdatedAt().IsZero() {
		return ci.Issue{}, errMalformed
	}
	issue := ci.Issue{
		ID: from.GetID(), Number: from.GetNumber(), PullRequest: from.IsPullRequest(),
		Title: from.GetTitle(), Body: from.GetBody(),
		State: ci.IssueState(from.GetState()), StateReason: from.GetStateReason(),
		Author: accountOf(from.User), Milestone: from.GetMilestone().GetTitle(),
		Created: from.GetCreatedAt().UTC(), Updated: from.GetUpdatedAt().UTC(), Closed: from.GetClosedAt().UTC(),
		URL: webURL(from.GetHTMLURL()), Association: from.GetAuthorAssociation(), CommentCount: from.GetComments(),
		Labels: labelNames(from.Labels),
	}
	for _, assignee := range from.Assignees {
		issue.Assignees = append(issue.Assignees, assignee.GetLogin())
	}
	return issue, nil
}

func labelNames(labels []*gh.Label) (names []string) {
	for _, label := range labels {
		names = append(names, label.GetName())
	}
	return names
}
