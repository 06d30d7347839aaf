package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakeline/flakeline/internal/ci"
)

// Every write waits its turn and is never repeated. Unless HadNoEffect says otherwise, one that
// ends in an error may have happened.

// CreateIssue files an issue. Labels that the token may not set are missing from the result.
func (c *Client) CreateIssue(ctx context.Context, repo, title, body string, labels []string) (ci.Issue, error) {
	request := gh.CreateIssueRequest{Title: title, Body: &body, Labels: labels}
	return writeOne(ctx, c, repo, "file an issue", http.MethodPost, "repos/"+repo+"/issues", request, issueOf)
}

// IssueEdit is a change to an issue. Zero fields stay as they are. It has no labels, as GitHub
// would replace the whole set, and with it a person's change.
type IssueEdit struct {
	Title *string       `json:"title,omitempty"`
	Body  *string       `json:"body,omitempty"`
	State ci.IssueState `json:"state,omitempty"`
	// StateReason counts only where State changes.
	StateReason string `json:"state_reason,omitempty"`
	// DuplicateOfID goes with the reason duplicate. It is an issue's ID, not its number.
	DuplicateOfID int64 `json:"duplicate_issue_id,omitempty"`
}

// EditIssue returns the issue as it then is.
func (c *Client) EditIssue(ctx context.Context, repo string, number int, edit IssueEdit) (ci.Issue, error) {
	return writeOne(ctx, c, repo, fmt.Sprintf("edit #%d", number), http.MethodPatch, issuePath(repo, number), edit, issueOf)
}

// CreateComment comments on an issue or a pull request.
func (c *Client) CreateComment(ctx context.Context, repo string, number int, body string) (ci.Comment, error) {
	return writeOne(ctx, c, repo, fmt.Sprintf("comment on #%d", number), http.MethodPost, issuePath(repo, number)+"/comments", map[string]string{"body": body}, commentOf)
}

// EditComment replaces a comment's text.
func (c *Client) EditComment(ctx context.Context, repo string, id int64, body string) (ci.Comment, error) {
	return writeOne(ctx, c, repo, "edit a comment", http.MethodPatch, commentPath(repo, id), map[string]string{"body": body}, commentOf)
}

// AddLabels returns all the labels that the issue then has.
func (c *Client) AddLabels(ctx context.Context, repo string, number int, labels ...string) ([]string, error) {
	return writeOne(ctx, c, repo, fmt.Sprintf("label #%d", number), http.MethodPost, issuePath(repo, number)+"/labels", map[string][]string{"labels": labels}, allLabelNames)
}

// RemoveLabel succeeds too if the issue lacks the label.
func (c *Client) RemoveLabel(ctx context.Context, repo string, number int, label string) error {
	if !isLabelName(label) {
		return unsentError{fmt.Errorf("cannot remove a label named %q", label)}
	}
	address := issuePath(repo, number) + "/labels/" + escapedLabel(label)
	_, err := writeOne(ctx, c, repo, fmt.Sprintf("remove a label from #%d", number), http.MethodDelete, address, nil, allLabelNames)
	if statusOf(err) == http.StatusNotFound {
		return nil
	}
	return err
}

func allLabelNames(labels *[]*gh.Label) ([]string, error) { return labelNames(*labels), nil }

func writeOne[Sent, T any](ctx context.Context, c *Client, repo, what, method, address string, body any, convert func(*Sent) (T, error)) (item T, err error) {
	if err := CheckRepoName(repo); err != nil {
		return item, unsentError{err}
	}
	var sent Sent
	err = c.write(ctx, method, address, body, &sent)
	if item, err = checked(c, &sent, convert, err); err != nil {
		return item, fmt.Errorf("cannot %s in %s: %w", what, repo, err)
	}
	return item, nil
}

// AddAssignee returns the issue as it then is. GitHub leaves out, without a word, someone who may not be assigned.
func (c *Client) AddAssignee(ctx context.Context, repo string, number int, login string) (ci.Issue, error) {
	return writeOne(ctx, c, repo, fmt.Sprintf("assign #%d", number), http.MethodPost, issuePath(repo, number)+"/assignees", map[string][]string{"assignees": {login}}, issueOf)
}

// LabelName returns a label as the repository spells it, or nothing if it has no such label. AddLabels would create it.
func (c *Client) LabelName(ctx context.Context, repo, label string) (string, error) {
	if err := CheckRepoName(repo); err != nil || !isLabelName(label) {
		return "", err
	}
	var sent gh.Label
	if _, err := c.read(ctx, "repos/"+repo+"/labels/"+escapedLabel(label), "", &sent); err != nil && statusOf(err) != http.StatusNotFound {
		return "", fmt.Errorf("cannot look for a label in %s: %w", repo, err)
	}
	return sent.GetName(), nil
}

// isLabelName is false where a path would stand for all labels, or lead elsewhere.
func isLabelName(label string) bool {
	return strings.Trim(label, ".") != "" && !strings.Contains("/"+label+"/", "/../")
}

func escapedLabel(label string) string { return strings.ReplaceAll(url.PathEscape(label), ".", "%2E") }
