package web

import (
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// Link is the address of another page of the project, with the same window and those of the filters in force that it obeys.
// After the path come further parameters, as pairs of name and value.
func (p *page) Link(path string, pairs ...any) string {
	query := url.Values{"days": p.Query["days"], "to": p.Query["to"]}
	for _, f := range p.filtersIn() {
		if slices.ContainsFunc(filtersOf(path), func(obeyed filter) bool { return obeyed.Name == f.Name }) {
			query.Set(f.Name, f.Value)
		}
	}
	return withQuery(p.Root()+path, query, pairs)
}

// SectionLink is Link for the navigation, which keeps to the chosen jobs but not to one owner's tests.
func (p *page) SectionLink(path string) string {
	var pairs []any
	for _, f := range testFilters {
		pairs = append(pairs, f.Name, "")
	}
	return p.Link(path, pairs...)
}

// JobLink is Link for one job on one branch.
func (p *page) JobLink(path string, id int32, pairs ...any) string {
	return p.Link(path, append(pairs, "job", "", "job_id", id)...)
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

// FailureLink is the address of a run's page, opened on a test's failure. With no test it is RunLink.
func (p *page) FailureLink(runID int64, testID int32) string {
	if testID == 0 {
		return p.RunLink(runID)
	}
	return p.Link(fmt.Sprint("/runs/", runID), "test", testID) + "#failures"
}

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

// Root is the address of the project, without a filter or window.
func (p *page) Root() string { return projectPath(p.Project.Name) }
