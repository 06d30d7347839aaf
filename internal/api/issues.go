package api

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// IssueLink names an issue.
type IssueLink struct {
	Repo   string  `json:"repo"`
	Number int     `json:"number"`
	Title  string  `json:"title"`
	State  *string `json:"state" doc:"open or closed."`
	URL    *string `json:"url"`
}

// Issue is a mirrored issue.
type Issue struct {
	IssueLink
	Body    string     `json:"body"`
	Author  *string    `json:"author"`
	Labels  []string   `json:"labels" nullable:"false" doc:"Where an export has none, those that Prow commands ask for."`
	Created *time.Time `json:"created"`
	Updated *time.Time `json:"updated"`
	Closed  *time.Time `json:"closed"`
	IssueFacts
}

type issuesRequest struct {
	InProject
	Paged
	Repo  string `query:"repo" doc:"OWNER/REPO."`
	Query string `query:"q" doc:"Words of the title, body or comments, with filters such as label:bug, is:open and author:LOGIN; part of a title; or a number."`
}

func (s *server) addIssues() {
	handle(s, get("issues", "list-issues", "List the mirrored issues, newest first"), s.issues)
}

func (s *server) issues(ctx context.Context, project store.Project, in issuesRequest) (List[Issue], error) {
	c, err := in.cursor()
	if err != nil {
		return List[Issue]{}, err
	}
	issues, err := s.query.Issues(ctx, project.ID, issuedb.IssueFilter{Repo: in.Repo, Query: in.Query, After: c.ID, Limit: in.Limit + 1})
	return issuePage(issues, in.Paged), err
}

func issueLinkOf(i issuedb.Issue) IssueLink {
	return IssueLink{i.Repo, i.Number, i.Title, orNull(string(i.State)), orNull(i.URL)}
}

// Form is a report of a failing or flaky test, written under a template's headings.
type Form struct {
	_      struct{} `nullable:"true"`
	Kind   string   `json:"kind" enum:"flake,failing"`
	Jobs   []string `json:"jobs" nullable:"false" doc:"Under their stable names, where an alias gives one."`
	Tests  []string `json:"tests" nullable:"false" doc:"As written."`
	Since  *string  `json:"since"`
	Reason *string  `json:"reason"`
	SIGs   []string `json:"sigs" nullable:"false"`
}

// IssueFacts are what was read from an issue and its comments.
type IssueFacts struct {
	Assignees   []string   `json:"assignees" nullable:"false"`
	Owners      []string   `json:"owners" nullable:"false" doc:"Its SIGs and teams or, without any, its assignees."`
	WaitingFor  *string    `json:"waiting_for" doc:"maintainer or author."`
	Form        *Form      `json:"form"`
	Umbrella    bool       `json:"umbrella" doc:"It lists many unrelated failures."`
	Failure     *string    `json:"failure" doc:"happening, returned, stopped or unclear; null with no failure linked."`
	LastFailure *time.Time `json:"last_failure"`
}

func issueOf(i query.DescribedIssue) Issue {
	f := i.Facts
	facts := IssueFacts{Assignees: listOrEmpty(f.Assignees), Owners: listOrEmpty(f.Owners), WaitingFor: orNull(f.Waiting),
		Umbrella: f.Umbrella, Failure: orNull(string(f.Course)), LastFailure: utcOrNull(f.LastFailure)}
	if form := f.Form; form != nil {
		facts.Form = &Form{Kind: form.Kind, Jobs: listOrEmpty(form.Jobs), Tests: listOrEmpty(form.Tests),
			Since: orNull(form.Since), Reason: orNull(form.Reason), SIGs: listOrEmpty(form.SIGs)}
	}
	return Issue{issueLinkOf(i.Issue), i.Body, orNull(i.Author.Login), listOrEmpty(f.Labels), orNull(i.Created), orNull(i.Updated), orNull(i.Closed), facts}
}

func issuePage(issues []query.DescribedIssue, p Paged) List[Issue] {
	return pageOf(issues, p, issueOf, func(last query.DescribedIssue) cursor { return cursor{ID: last.Cursor} })
}
