package web

import (
	"net/http"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

func (s *site) owners(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Owners", "owners"
	skip, err := p.skip()
	if err != nil {
		return nil, err
	}
	loads, err := s.query.OwnerLoads(r.Context(), p.Scope)
	return skipping(p, loads[min(skip, len(loads)):], skip), err
}

type ownerData struct {
	health
	Tests  []testRow
	Queues []queueRow
}

func (s *site) owner(r *http.Request, p *page) (_ any, err error) {
	if p.Title, p.Section = p.Query.Get("owner"), "owners"; p.Title == "" {
		return nil, moved(p.Link("/owners"))
	}
	if p.Title == issuedb.Unowned {
		p.Title = "No owner"
	}
	var d ownerData
	if d.Queues, err = s.queueRows(r.Context(), p); err != nil || p.Empty() {
		return d, err
	}
	if err := s.narrow(r, p); err != nil {
		return nil, err
	}
	if d.health, err = s.health(r.Context(), p); err != nil {
		return nil, err
	}
	d.Tests, err = s.worstTestRows(r.Context(), p, query.TestFilter{Limit: overviewRows}, 0)
	return d, err
}
