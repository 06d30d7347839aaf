package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// mergeClusters merges the ticked clusters into the first, which the list ranked highest.
func (s *site) mergeClusters(r *http.Request, p *page) (string, error) {
	ids, err := clusterIDs(r, p, r.PostForm["cluster"]...)
	if ids = lists.AppendNew(nil, ids...); err == nil && len(ids) < 2 {
		err = refusal("A merge needs two clusters or more")
	}
	if err != nil {
		return "", err
	}
	// The id may lead to another, and a further redirect would drop the message.
	into, err := clusterdb.CurrentCluster(r.Context(), s.store, p.Project.ID, ids[0])
	if errors.Is(err, store.ErrNotFound) {
		return "", refusal(fmt.Sprint("There is no cluster ", ids[0]))
	} else if err != nil {
		return "", err
	}
	return p.Link(fmt.Sprint("/clusters/", into), "done", "merged"), clusterdb.MergeClusters(r.Context(), s.store, p.Project.ID, into, ids[1:], consentOf(r))
}

func (s *site) editCluster(r *http.Request, p *page) (string, error) {
	ctx := r.Context()
	id, err := idOf(r, 64)
	if err != nil {
		return "", err
	}
	var done string
	switch chi.URLParam(r, "edit") {
	case "rename":
		done, err = "renamed", clusterdb.RenameCluster(ctx, s.store, p.Project.ID, id, r.PostFormValue("title"))
	case "unmute":
		done, err = "unmuted", clusterdb.MuteCluster(ctx, s.store, p.Project.ID, id, time.Time{})
	case "mute":
		until, malformed := time.Parse(time.DateOnly, r.PostFormValue("until"))
		if malformed != nil || until.Before(time.Now()) {
			return "", refusal("Muting needs a date in the future")
		}
		done, err = "muted", clusterdb.MuteCluster(ctx, s.store, p.Project.ID, id, until)
	case "ungroup":
		done, err = "ungrouped", clusterdb.KeepApart(ctx, s.store, p.Project.ID, id, true)
	case "regroup":
		done, err = "withdrawn", clusterdb.KeepApart(ctx, s.store, p.Project.ID, id, false)
	case "unmerge":
		done, err = "unmerged", clusterdb.UnmergeCluster(ctx, s.store, p.Project.ID, id)
	case "unreview":
		done = "withdrawn"
		if _, err = botdb.ReviewDraft(ctx, s.store, p.Project.ID, id, bot.Withdrawn, time.Now()); errors.Is(err, store.ErrNotFound) {
			err = refusal("The cluster has no decision to withdraw")
		}
	case "split":
		if len(r.PostForm["signature"]) == 0 {
			return "", refusal("No variant is ticked")
		}
		done = "split"
		id, err = clusterdb.SplitCluster(ctx, s.store, p.Project.ID, id, r.PostForm["signature"])
	default:
		err = store.ErrNotFound
	}
	return p.Link(fmt.Sprint("/clusters/", id), "done", done), err
}

func (s *site) decideLink(r *http.Request, p *page) (string, error) {
	issue, err := s.namedIssue(r, p)
	if err != nil {
		return "", err
	}
	decision := r.PostFormValue("decision")
	confirmed, known := map[string]*bool{"confirm": new(true), "reject": new(false), "withdraw": nil}[decision]
	ids, err := clusterIDs(r, p, r.PostFormValue("cluster"))
	if err == nil && (len(ids) != 1 || !known) {
		err = refusal("A decision needs one cluster, and is to confirm, reject or withdraw")
	}
	if err != nil {
		return "", err
	}
	if err = issuedb.DecideLink(r.Context(), s.store, p.Project.ID, issue, ids[0], confirmed); errors.Is(err, store.ErrNotFound) {
		err = refusal(fmt.Sprint("There is no cluster ", ids[0]))
	}
	return p.InQueue(issue, "done", decision), err
}

// clusterEdits is what the forms on a cluster's page need.
type clusterEdits struct {
	Claims  []clusterdb.Claim
	Members list[query.Variant]
	// Merged are the clusters whose merge into it can be undone.
	Merged   []clusterdb.Cluster
	NextWeek time.Time
}

func (s *site) loadEdits(ctx context.Context, p *page, stored clusterdb.Cluster, d *clusterEdits) error {
	d.NextWeek = time.Now().AddDate(0, 0, 7)
	after, err := p.after()
	if err != nil {
		return err
	}
	if d.Claims, err = clusterdb.Claims(ctx, s.store, p.Project.ID, stored.ID); err != nil {
		return err
	}
	if d.Merged, err = clusterdb.MergedClusters(ctx, s.store, stored.ID); err != nil {
		return err
	}
	members, err := s.query.Variants(ctx, p.Project.ID, stored.ID, after, shownRows+1)
	if len(members) > shownRows {
		members = members[:shownRows]
		d.Members.Next = p.With("after", members[shownRows-1].ID) + "#variants"
	}
	d.Members.Rows = members
	return err
}
