package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

func (s *site) owners(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Owners", "owners"
	skip, err := p.skip()
	if err != nil {
		return nil, err
	}
	if p.Issues, err = issuedb.CountIssues(r.Context(), s.store, p.Project.ID); err != nil {
		return nil, err
	}
	loads, err := s.query.OwnerLoads(r.Context(), p.Scope)
	return skipping(p, loads[min(skip, len(loads)):], skip), err
}

// OpenIssuesLink is the address of the issues that the Owners page counts for one.
func (p *page) OpenIssuesLink(owner string) string {
	return p.Link("/issues", "q", query.OpenIssuesOf(owner))
}

type ownerData struct {
	health
	Tests  list[testGroup]
	Queues []queueRow
	Issues query.IssueList
}

// Unheard reports whether nothing at all has this owner, as when its name is mistyped.
func (d ownerData) Unheard() bool {
	return d.Tests.Total+d.Issues.Total == 0 && !slices.ContainsFunc(d.Queues, func(q queueRow) bool { return q.Size > 0 })
}

func (s *site) owner(r *http.Request, p *page) (_ any, err error) {
	ctx, owner := r.Context(), p.Query.Get("owner")
	if owner == "" {
		return nil, moved(p.Link("/owners"))
	}
	p.Title, p.Section = cmp.Or(map[string]string{issuedb.Unowned: "No owner", issuedb.OwnerUnknown: "Owner not known"}[owner], owner), "owners"
	var d ownerData
	if p.Issues, err = issuedb.CountIssues(ctx, s.store, p.Project.ID); err != nil {
		return nil, err
	}
	if d.Issues, err = s.query.SearchIssues(ctx, p.Project.ID, query.IssueSearch{Query: "is:open", Owner: owner, Limit: shownRows}, time.Now()); err != nil {
		return nil, err
	}
	if d.Queues, err = s.queueRows(ctx, p); err != nil || p.Empty() {
		return d, err
	}
	if d.health, err = s.health(ctx, p); err != nil {
		return nil, err
	}
	d.Tests, err = s.testList(ctx, p, overviewRows, func(page query.TestPage) ([]query.TestGroup, int, error) {
		return s.query.WorstTests(ctx, p.Scope, "", nil, page)
	})
	return d, err
}
