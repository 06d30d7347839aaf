package issuefile

import (
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// restIssue is what is written: GitHub's REST shape, with its repository, comments and events.
// What is not known is left out.
type restIssue struct {
	Repo         string        `json:"repo"`
	Number       int           `json:"number"`
	ID           int64         `json:"id,omitzero"`
	Title        string        `json:"title"`
	State        ci.IssueState `json:"state,omitzero"`
	StateReason  string        `json:"state_reason,omitzero"`
	DuplicateOf  int           `json:"duplicate_of,omitzero"`
	PullRequest  *struct{}     `json:"pull_request,omitzero"`
	User         restAccount   `json:"user,omitzero"`
	Association  string        `json:"author_association,omitzero"`
	Labels       []restLabel   `json:"labels,omitzero"`
	Assignees    []restAccount `json:"assignees,omitzero"`
	Milestone    restMilestone `json:"milestone,omitzero"`
	Created      time.Time     `json:"created_at,omitzero"`
	Updated      time.Time     `json:"updated_at,omitzero"`
	Closed       time.Time     `json:"closed_at,omitzero"`
	URL          string        `json:"html_url,omitzero"`
	Body         string        `json:"body"`
	CommentCount int           `json:"comment_count,omitzero"`
	Comments     []restComment `json:"comments,omitzero"`
	Events       []restEvent   `json:"events,omitzero"`
}

type restAccount struct {
	ID    int64  `json:"id,omitzero"`
	Login string `json:"login"`
}

type restLabel struct {
	Name string `json:"name"`
}

type restMilestone struct {
	Title string `json:"title"`
}

type restComment struct {
	ID          int64       `json:"id,omitzero"`
	User        restAccount `json:"user,omitzero"`
	Association string      `json:"author_association,omitzero"`
	Created     time.Time   `json:"created_at,omitzero"`
	Updated     time.Time   `json:"updated_at,omitzero"`
	URL         string      `json:"html_url,omitzero"`
	Body        string      `json:"body"`
}

type restEvent struct {
	ID      int64       `json:"id,omitzero"`
	Kind    string      `json:"event"`
	Actor   restAccount `json:"actor,omitzero"`
	Subject string      `json:"subject,omitzero"`
	Commit  string      `json:"commit_id,omitzero"`
	Created time.Time   `json:"created_at"`
}

func restIssueOf(r ci.IssueRecord) restIssue {
	issue := restIssue{Repo: r.Repo, Number: r.Number, ID: r.ID, Title: r.Title, State: r.State, StateReason: r.StateReason, DuplicateOf: r.DuplicateOf,
		User: restAccount(r.Author), Association: r.Association, Milestone: restMilestone{r.Milestone},
		Created: r.Created, Updated: r.Updated, Closed: r.Closed, URL: r.URL, Body: r.Body, CommentCount: r.CommentCount,
		Labels:    each(r.Labels, func(name string) restLabel { return restLabel{name} }),
		Assignees: each(r.Assignees, func(login string) restAccount { return restAccount{Login: login} }),
		// A stand-in id is left out, as reading the file makes it again.
		Comments: each(r.Comments, func(c ci.Comment) restComment {
			return restComment{max(c.ID, 0), restAccount(c.Author), c.Association, c.Created, c.Updated, c.URL, c.Body}
		}),
		Events: each(r.Events, func(e ci.Event) restEvent {
			return restEvent{max(e.ID, 0), e.Kind, restAccount(e.Actor), e.Subject, e.Commit, e.Created}
		}),
	}
	if r.PullRequest {
		issue.PullRequest = &struct{}{}
	}
	return issue
}

// each keeps nil apart from empty.
func each[From, To any](items []From, one func(From) To) []To {
	if items == nil {
		return nil
	}
	return lists.Map(items, one)
}

// column is one of a table's. Its zero value, which gives its type, is written as unknown.
type column struct {
	name  string
	value any
}

// columnsOf is an issue as a row of CSV or Parquet. Comments and events are JSON.
func columnsOf(r ci.IssueRecord) []column {
	rest := restIssueOf(r)
	return []column{
		{"repo", r.Repo}, {"number", int64(r.Number)}, {"title", r.Title}, {"state", string(r.State)}, {"state_reason", r.StateReason},
		{"labels", r.Labels}, {"author", r.Author.Login}, {"assignees", r.Assignees}, {"milestone", r.Milestone},
		{"created_at", r.Created}, {"updated_at", r.Updated}, {"closed_at", r.Closed}, {"html_url", r.URL}, {"pull_request", r.PullRequest},
		{"duplicate_of", int64(r.DuplicateOf)}, {"id", r.ID}, {"author_id", r.Author.ID}, {"author_association", r.Association},
		{"body", r.Body}, {"comments", jsonCell(rest.Comments)}, {"events", jsonCell(rest.Events)}, {"comment_count", int64(r.CommentCount)},
	}
}
