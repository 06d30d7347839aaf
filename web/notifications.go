package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/notifydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

type notificationsData struct {
	list[notifydb.Delivery]
	Routes []notifydb.Route
	// Digests are those of the route that is Previewed, if one is.
	Previewed string
	Digests   []news.Message
	sets      []signal.Set
}

// LacksSet reports whether a route names a set in vain.
func (d notificationsData) LacksSet(name string) bool {
	return !slices.ContainsFunc(d.sets, func(set signal.Set) bool { return set.Name == name })
}

func (s *site) notifications(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Notifications", "settings"
	before, err := p.after()
	if err != nil {
		return nil, err
	}
	d := notificationsData{Previewed: p.Query.Get("digest")}
	if d.Routes, err = notifydb.Routes(r.Context(), s.store, p.Project.ID); err != nil {
		return nil, err
	}
	if d.sets, err = s.query.Sets(r.Context(), p.Project.ID); err != nil {
		return nil, err
	}
	if d.Previewed != "" {
		if d.Digests, err = s.previewDigests(r, p, d); err != nil {
			return nil, err
		}
	}
	deliveries, err := notifydb.Deliveries(r.Context(), s.store, p.Project.ID, before, pageSize+1)
	d.list = following(p, deliveries, func(row notifydb.Delivery) int64 { return row.ID })
	return d, err
}

// previewDigests words a route's digests of the week up to the newest run.
func (s *site) previewDigests(r *http.Request, p *page, d notificationsData) ([]news.Message, error) {
	at := slices.IndexFunc(d.Routes, func(stored notifydb.Route) bool { return stored.Route.Name == d.Previewed })
	if at < 0 {
		return nil, store.ErrNotFound
	}
	_, newest, err := historydb.RunSpan(r.Context(), s.store, p.Project.ID)
	if err != nil || newest.IsZero() {
		return nil, err
	}
	digests, err := s.query.Digests(r.Context(), p.Project.ID, d.Routes[at].Route, newest)
	return lists.Map(digests, func(digest news.Digest) news.Message { return digest.Message(news.Site{Project: p.Project.Name}) }), err
}

func (s *site) sendTestMessage(r *http.Request, p *page) (next string, err error) {
	_, err = notifydb.EnqueueTest(r.Context(), s.store, p.Project, r.PostForm.Get("route"), time.Now())
	return p.Link("/notifications", "done", "tested"), err
}
