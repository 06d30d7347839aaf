package web

import (
	"errors"
	"net/http"
	"strings"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

type sourcesData struct {
	Sources []query.SourceStatus
	// Elsewhere are the unreadable reports of uploads, and of sources that were forgotten.
	Elsewhere query.Refusals
	Summary   historydb.Summary
	SetAside  []sourcedb.SetAside
	Mainlines mainline.Set
}

func (s *site) sources(r *http.Request, p *page) (_ any, err error) {
	p.Title, p.Section = "Sources", "sources"
	var d sourcesData
	if d.Sources, d.Elsewhere, err = s.query.Sources(r.Context(), p.Project.ID); err != nil {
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

func (s *site) forgetSource(r *http.Request, p *page) (next string, err error) {
	err = sourcedb.Forget(r.Context(), s.store, p.Project.ID, r.PostForm.Get("location"))
	if errors.Is(err, sourcedb.ErrInUse) {
		return "", refusal(strings.TrimSuffix(sentence(err.Error()), "."))
	}
	return p.Link("/sources", "done", "forgotten"), err
}
