package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Link ties an issue to a cluster.
type Link struct {
	Issue        IssueLink `json:"issue"`
	Cluster      int64     `json:"cluster"`
	ClusterTitle string    `json:"cluster_title"`
	Strength     string    `json:"strength" enum:"confirmed,strong,likely,related,rejected" doc:"The first three mean that the failure is the issue's own."`
	Reason       string    `json:"reason"`
	Umbrella     bool      `json:"umbrella"`
	Assignees    []string  `json:"assignees" nullable:"false" doc:"Who is on it."`
}

// NamedTest is a test that an issue names.
type NamedTest struct {
	ID     int32   `json:"id"`
	Suite  string  `json:"suite"`
	Name   string  `json:"name"`
	Origin *string `json:"origin" doc:"What tells it from its namesakes."`
}

// Comment is a comment on an issue.
type Comment struct {
	Author  *string    `json:"author"`
	Body    string     `json:"body"`
	Created *time.Time `json:"created"`
	URL     *string    `json:"url"`
}

// IssueDetail is an issue with all that it is tied to.
type IssueDetail struct {
	Issue
	Links       []Link      `json:"links" nullable:"false"`
	Tests       []NamedTest `json:"tests" nullable:"false" doc:"Those that it names and that have failed."`
	Jobs        []string    `json:"jobs" nullable:"false" doc:"The known jobs that it names."`
	Comments    []Comment   `json:"comments" nullable:"false"`
	DuplicateOf *int        `json:"duplicate_of" doc:"The number of the issue that the tracker marks it as a duplicate of."`
}

// Decision is a person's word on a link.
type Decision struct {
	Decision string `json:"decision" enum:"confirm,reject,withdraw"`
}

// OneIssue is the part of a request that names an issue.
type OneIssue struct {
	InProject
	Owner  string `path:"owner"`
	Repo   string `path:"repo"`
	Number int    `path:"number"`
}

type decisionRequest struct {
	OneIssue
	Cluster int64 `path:"cluster"`
	Body    Decision
}

type ofTestRequest struct {
	InProject
	ID int32 `path:"id"`
}

func (s *server) addLinks() {
	handle(s, get("issues/{owner}/{repo}/{number}", "get-issue", "Describe an issue, and the failures that it is about"), s.issue)
	handle(s, route{http.MethodPut, "issues/{owner}/{repo}/{number}/links/{cluster}", "decide-link", "Confirm or reject that a cluster is an issue's failure"}, s.decideLink)
	handle(s, get("clusters/{id}/links", "list-cluster-links", "List the issues that are about a cluster, or near to it"),
		func(ctx context.Context, project store.Project, in OfCluster) (List[Link], error) {
			links, err := s.query.ClusterLinks(ctx, project.ID, in.ID, 0)
			return List[Link]{Items: lists.Map(links, linkOf)}, err
		})
	handle(s, get("tests/{id}/issues", "list-test-issues", "List the issues that name a test"),
		func(ctx context.Context, project store.Project, in ofTestRequest) (List[IssueLink], error) {
			if _, err := historydb.GetTest(ctx, s.store, project.ID, in.ID); err != nil {
				return List[IssueLink]{}, err
			}
			issues, err := issuedb.TestIssues(ctx, s.store, project.ID, in.ID, 1000)
			return List[IssueLink]{Items: lists.Map(issues, issueLinkOf)}, err
		})
}

func linkOf(l issuedb.Link) Link {
	return Link{issueLinkOf(l.Issue), l.ClusterID, l.ClusterTitle, l.Strength, l.Reason, l.Umbrella, listOrEmpty(l.Assignees)}
}

func (s *server) findIssue(ctx context.Context, project store.Project, in OneIssue) (issuedb.Issue, error) {
	issue, err := issuedb.IssueByNumber(ctx, s.store, project.ID, in.Owner+"/"+in.Repo, in.Number)
	return issue, notFoundAs(err, fmt.Sprintf("the project has no issue %s/%s#%d", in.Owner, in.Repo, in.Number))
}

func (s *server) issue(ctx context.Context, project store.Project, in OneIssue) (IssueDetail, error) {
	stored, err := s.findIssue(ctx, project, in)
	if err != nil {
		return IssueDetail{}, err
	}
	d, err := s.query.IssueDetail(ctx, project.ID, stored)
	var original *int
	if d.Original != nil {
		original = &d.Original.Number
	}
	return IssueDetail{issueOf(d.DescribedIssue), lists.Map(d.Links, linkOf),
		lists.Map(d.Tests, func(t triage.Test) NamedTest { return NamedTest{t.ID, t.Suite, t.Name, orNull(t.Origin)} }), listOrEmpty(d.Facts.Jobs),
		lists.Map(d.Comments, func(c ci.Comment) Comment {
			return Comment{orNull(c.Author.Login), c.Body, orNull(c.Created), orNull(c.URL)}
		}), original,
	}, err
}

func (s *server) decideLink(ctx context.Context, project store.Project, in decisionRequest) (IssueDetail, error) {
	issue, err := s.findIssue(ctx, project, in.OneIssue)
	if err != nil {
		return IssueDetail{}, err
	}
	confirmed := map[string]*bool{"confirm": new(true), "reject": new(false)}[in.Body.Decision]
	if err := issuedb.DecideLink(ctx, s.store, project.ID, issue, in.Cluster, confirmed); err != nil {
		return IssueDetail{}, notFoundAs(err, fmt.Sprintf("the project has no cluster %d", in.Cluster))
	}
	s.options.Changed(ctx, project)
	return s.issue(ctx, project, in.OneIssue)
}
