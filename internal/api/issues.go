package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/source/issuefile"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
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
	Query string `query:"q" doc:"Words of the title, body or comments, with filters such as label:bug, is:open and owner:NAME; part of a title; or a number."`
}

// Issues is a page of the issues that a search finds.
type Issues struct {
	List[Issue]
	Total        int     `json:"total" doc:"The issues of all pages."`
	UnknownState int     `json:"unknown_state" doc:"Those of total that are not known to be open or closed. They count as open."`
	Hint         *string `json:"hint" doc:"A likely slip in q, such as a space after a filter's colon."`
}

func (s *server) addIssues() {
	handle(s, get("issues", "list-issues", "List the mirrored issues, newest first"), s.issues)
}

func (s *server) issues(ctx context.Context, project store.Project, in issuesRequest) (Issues, error) {
	c, err := in.cursor()
	if err != nil {
		return Issues{}, err
	}
	if isFile(ctx) { // A file has no place for counts.
		issues, err := s.query.Issues(ctx, project.ID, issuedb.IssueFilter{Repo: in.Repo, Query: in.Query, After: c.ID, Limit: in.Limit + 1})
		return Issues{List: issuePage(issues, in.Paged)}, err
	}
	found, err := s.query.SearchIssues(ctx, project.ID, query.IssueSearch{Repo: in.Repo, Query: in.Query, After: c.ID, Limit: in.Limit}, time.Now())
	page := Issues{List[Issue]{Items: lists.Map(found.Issues, issueOf)}, found.Total, found.UnknownState, orNull(found.Hint.String())}
	if found.Next != 0 {
		page.Next = cursor{ID: found.Next}.encoded()
	}
	return page, err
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
	Assignees   []string     `json:"assignees" nullable:"false"`
	Owners      []string     `json:"owners" nullable:"false" doc:"Its SIGs and teams or, without any, its assignees."`
	WaitingFor  *string      `json:"waiting_for" doc:"maintainer or author."`
	Form        *Form        `json:"form"`
	Umbrella    bool         `json:"umbrella" doc:"It lists many unrelated failures."`
	Failure     *string      `json:"failure" doc:"happening, returned, stopped or unclear; null with no failure linked."`
	LastFailure *time.Time   `json:"last_failure"`
	Unknown     []triage.Gap `json:"unknown" nullable:"false" doc:"What cannot be told from what is stored: comments, answered, waiting_for, triaged or owners."`
}

func issueOf(i query.DescribedIssue) Issue {
	f := i.Facts
	facts := IssueFacts{Assignees: listOrEmpty(f.Assignees), Owners: listOrEmpty(f.Owners), WaitingFor: orNull(f.Waiting),
		Umbrella: f.Umbrella, Failure: orNull(string(f.Course)), LastFailure: utcOrNull(f.LastFailure), Unknown: listOrEmpty(f.Unknown)}
	if form := f.Form; form != nil {
		facts.Form = &Form{Kind: form.Kind, Jobs: listOrEmpty(form.Jobs), Tests: listOrEmpty(form.Tests),
			Since: orNull(form.Since), Reason: orNull(form.Reason), SIGs: listOrEmpty(form.SIGs)}
	}
	return Issue{issueLinkOf(i.Issue), i.Body, orNull(i.Author.Login), listOrEmpty(f.Labels), orNull(i.Created), orNull(i.Updated), orNull(i.Closed), facts}
}

func issuePage(issues []query.DescribedIssue, p Paged) List[Issue] {
	return pageOf(issues, p, issueOf, func(last query.DescribedIssue) cursor { return cursor{ID: last.Cursor} })
}

type exportRequest struct {
	InProject
	Format issuefile.Format `query:"format" enum:"json,jsonl,csv,parquet" default:"json"`
	Repo   string           `query:"repo" doc:"OWNER/REPO."`
	Query  string           `query:"q" doc:"A search, as for the list of issues. is:pr gives pull requests."`
}

func (s *server) addIssueExport() {
	const id = "export-issues"
	content := map[string]*huma.MediaType{}
	for _, mediaType := range issuefile.MediaTypes {
		content[mediaType] = &huma.MediaType{}
	}
	huma.Register(s.api, huma.Operation{
		Method: http.MethodGet, Path: prefix + "/projects/{project}/issues/export", OperationID: id,
		Summary:   "Download issues with their comments and events, as a file that ingest reads",
		Responses: map[string]*huma.Response{"200": {Description: "The file.", Content: content}},
		Errors:    []int{http.StatusNotFound},
	}, func(ctx context.Context, in *exportRequest) (*huma.StreamResponse, error) {
		project, err := s.project(ctx, in.Project, auth.Needs(auth.Read))
		if err != nil {
			return nil, s.problem(ctx, id, err)
		}
		write, err := s.query.ExportIssues(ctx, project, issuedb.IssueFilter{Repo: in.Repo, Query: in.Query}, in.Format)
		if err != nil {
			return nil, s.problem(ctx, id, err)
		}
		return &huma.StreamResponse{Body: func(reply huma.Context) {
			reply.SetHeader("Content-Type", issuefile.MediaTypes[in.Format])
			reply.SetHeader("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-issues.%s"`, project.Name, in.Format))
			if err := write(reply.BodyWriter()); err != nil {
				_ = s.problem(ctx, id, err)
				panic(http.ErrAbortHandler) // A broken connection keeps a part from passing for the whole.
			}
		}}, nil
	})
}
