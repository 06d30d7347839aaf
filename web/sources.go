package web

import (
	"net/http"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

type sourcesData struct {
	Sources   []query.SourceStatus
	Summary   historydb.Summary
	SetAside  []sourcedb.SetAside
	Mainlines mainline.Set
}

func (s *site) sources(r *http.Request, p *page) (_ any, err error) {
	p.Title, p.Section = "Sources", "sources"
	var d sourcesData
	if d.Sources, err = s.query.Sources(r.Context(), p.Project.ID); err != nil {
		return nil, err
	}
	if d.SetAside, err = sourcedb.SetAsideWork(r.Context(), s.store, p.Project); err != nil {
		return nil, err
	}
	if d.Mainlines, err = rundb.Mainlines(r.Context(), s.store, p.Project.ID); err != nil {
		return nil, err
	}
	d.Summary, err = s.query.Summary(r.Context(), p.Project.ID)
	return d, err
}
