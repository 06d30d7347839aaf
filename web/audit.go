package web

import (
	"cmp"
	"context"
	"math"
	"net/http"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/auditdb"
)

type auditData struct {
	list[auditdb.Entry]
	auditdb.Filter
	Actions []string
}

func (s *site) audit(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Audit log", "audit"
	cluster, clusterErr := p.number("cluster", 0, 1, math.MaxInt)
	issue, issueErr := p.number("issue", 0, 1, math.MaxInt32)
	before, err := p.after()
	if err := cmp.Or(clusterErr, issueErr, err); err != nil {
		return nil, err
	}
	action := p.Query.Get("action")
	d := auditData{Filter: auditdb.Filter{ProjectID: p.Project.ID, Actor: p.Query.Get("actor"), Action: action, WithoutUploads: action != store.UploadAction,
		Cluster: int64(cluster), Repo: p.Query.Get("repo"), Issue: issue, Before: before}}
	entries, err := auditdb.List(r.Context(), s.store, d.Filter, pageSize+1)
	if err != nil {
		return nil, err
	}
	d.list = following(p, entries, func(row auditdb.Entry) int64 { return row.ID })
	d.Actions, err = auditdb.Actions(r.Context(), s.store, p.Project.ID)
	return d, err
}

// A cluster's or an issue's page shows this many of its entries.
const shownEntries = 10

// loadAudit reads the entries of a cluster or an issue, for a reader who may see who made them.
func (s *site) loadAudit(p *page, about auditdb.Filter, entries *list[auditdb.Entry]) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		if !p.IsMember() {
			return nil
		}
		about.ProjectID = p.Project.ID
		if entries.Rows, err = auditdb.List(ctx, s.store, about, shownEntries+1); len(entries.Rows) > shownEntries {
			entries.Rows, entries.Next = entries.Rows[:shownEntries], p.Link("/audit", "cluster", about.Cluster)
			if about.Cluster == 0 {
				entries.Next = p.Link("/audit", "repo", about.Repo, "issue", about.Issue)
			}
		}
		return err
	}
}

// IsMember reports whether the reader has a role or a token of the project, and is not just one of the public.
func (p *page) IsMember() bool { return p.Rights.Holds(p.Project.Name, auth.Read) }
