package api

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/store"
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
	issues, err := s.store.Issues(ctx, project.ID, store.IssueFilter{Repo: in.Repo, Query: in.Query, After: c.ID, Limit: in.Limit + 1})
	return s.issuePage(ctx, project, issues, in.Paged, err)
}

func issueLinkOf(i store.Issue) IssueLink {
	return IssueLink{i.Repo, i.Number, i.Title, orNull(string(i.State)), orNull(i.URL)}
}

func issueOf(i store.Issue) Issue {
	return Issue{issueLinkOf(i), i.Body, orNull(i.Author.Login), append([]string{}, i.Labels...), orNull(i.Created), orNull(i.Updated), orNull(i.Closed), IssueFacts{}}
}
