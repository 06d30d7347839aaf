package web

import (
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// Link is the address of another page of the project, with the same job and window.
// After the path come further parameters, as pairs of name and value.
func (p *page) Link(path string, pairs ...any) string {
	query := url.Values{"job": p.Query["job"], "days": p.Query["days"], "to": p.Query["to"]}
	return withQuery(projectPath(p.Project.Name)+path, query, pairs)
}

// With is this page's address with some parameters changed.
func (p *page) With(pairs ...any) string {
	query, _ := url.ParseQuery(p.Query.Encode())
	return withQuery(p.path, query, pairs)
}

func withQuery(path string, query url.Values, pairs []any) string {
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(fmt.Sprint(pair[0]), fmt.Sprint(pair[1]))
	}
	for name := range query {
		if query.Get(name) == "" {
			delete(query, name)
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// LinkAt is Link with a window that holds the given time.
func (p *page) LinkAt(path string, t time.Time) string {
	if t.Before(p.Scope.From) || t.After(p.Scope.To) {
		return p.Link(path, "to", t.UTC().Format(time.DateOnly))
	}
	return p.Link(path)
}

// RunLink is the address of a run's page.
func (p *page) RunLink(id int64) string { return p.Link(fmt.Sprint("/runs/", id)) }

// CompareLink is the address of the commits between two builds, or empty. The demo's do not exist.
func (p *page) CompareLink(good, bad ci.BuildLink) string {
	if p.Project.Simulated {
		return ""
	}
	return ci.CompareURL(good, bad)
}

// IssueLink is the address of the page of an issue or a pull request.
func (p *page) IssueLink(issue issuedb.Issue) string {
	if issue.PullRequest {
		return p.PullLink(issue.Repo, issue.Number)
	}
	return p.Link(fmt.Sprintf("/issues/%s/%d", issue.Repo, issue.Number))
}

// PullLink is the address of a pull request's page.
func (p *page) PullLink(repo string, number int) string {
	return p.Link(fmt.Sprint("/pulls/", number), "repo", repo)
}

// Outside is an address on another site, or empty in the demo, whose other sites do not exist.
func (p *page) Outside(address string) string {
	if p.Project.Simulated {
		return ""
	}
	return address
}

// Root is the address of the project, without a job or window.
func (p *page) Root() string { return projectPath(p.Project.Name) }
