package web

import (
	"net/http"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/store"
)

type botData struct {
	list[bot.Draft]
	Total int
	Log   []store.BotEntry
}

func (s *site) bot(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Bot", "bot"
	skip, err := p.skip()
	if err != nil {
		return nil, err
	}
	drafts, err := s.store.Drafts(r.Context(), p.Project.ID)
	if err != nil {
		return nil, err
	}
	d := botData{Total: len(drafts)}
	var more bool
	if d.Rows, more = trim(drafts[min(skip, len(drafts)):]); more {
		d.Next = p.With("skip", skip+pageSize)
	}
	d.Log, err = s.store.BotLog(r.Context(), p.Project.ID, pageSize)
	return d, err
}
