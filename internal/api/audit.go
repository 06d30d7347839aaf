package api

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/auditdb"
)

// AuditEntry is a change, with who made it.
type AuditEntry struct {
	At       time.Time `json:"at"`
	Actor    string    `json:"actor" doc:"A person, a token, the config file, flakeline-admin, or flakeline itself."`
	Action   string    `json:"action" example:"merge"`
	Target   string    `json:"target" doc:"What it was done to." example:"cluster 12"`
	Detail   *string   `json:"detail"`
	Clusters []int64   `json:"clusters" nullable:"false" doc:"Those that it concerns."`
	Repo     *string   `json:"repo" doc:"This and issue name the issue that it concerns."`
	Issue    *int      `json:"issue"`
}

type auditRequest struct {
	InProject
	Paged
	Actor   string `query:"actor" doc:"Part of an actor."`
	Action  string `query:"action"`
	Uploads bool   `query:"uploads" default:"true" doc:"false leaves them out."`
	Cluster int64  `query:"cluster" doc:"Only those about this cluster, or one that was merged into it."`
	Repo    string `query:"repo" doc:"Only those about this repository's issues."`
	Issue   int32  `query:"issue" doc:"Only those about an issue of this number."`
}

func (s *server) addAudit() {
	handle(s, get("audit", "list-audit", "List every change with who made it, newest first. A public project does not show it to the public"),
		func(ctx context.Context, project store.Project, in auditRequest) (List[AuditEntry], error) {
			c, err := in.cursor()
			if err != nil {
				return List[AuditEntry]{}, err
			}
			entries, err := auditdb.List(ctx, s.store, auditdb.Filter{ProjectID: project.ID, Actor: in.Actor, Action: in.Action, WithoutUploads: !in.Uploads,
				Cluster: in.Cluster, Repo: in.Repo, Issue: int(in.Issue), Before: c.ID}, in.Limit+1)
			return pageOf(entries, in.Paged, func(e auditdb.Entry) AuditEntry {
				return AuditEntry{e.At.UTC(), e.Actor, e.Action, e.Target, orNull(e.Detail), e.Clusters, orNull(e.Repo), orNull(e.Issue)}
			}, func(last auditdb.Entry) cursor { return cursor{ID: last.ID} }), err
		})
}
