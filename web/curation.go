package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// mergeClusters merges the ticked clusters into the first, which the list ranked highest.
func (s *site) mergeClusters(r *http.Request, p *page) (string, error) {
	ids, err := clusterIDs(r.PostForm["cluster"]...)
	if err == nil && len(ids) < 2 {
		err = refusal("A merge needs two clusters or more")
	}
	if err != nil {
		return "", err
	}
	return p.Link(fmt.Sprint("/clusters/", ids[0]), "done", "merged"), clusterdb.MergeClusters(r.Context(), s.store, p.Project.ID, ids[0], ids[1:])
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

type rulesData struct {
	Rules   []clusterdb.Rule
	Pending bool
	// Problem is why the conditions in the address have no Preview.
	Problem string
	Preview *query.Preview
}

// conditionOf reads a rule's job from the field jobs, as the field job belongs to the page's window.
func conditionOf(r *http.Request) curation.Condition {
	return curation.Condition{Text: r.FormValue("text"), Test: r.FormValue("test"), Job: r.FormValue("jobs")}
}

func (s *site) rules(r *http.Request, p *page) (_ any, err error) {
	ctx := r.Context()
	p.Title, p.Section = "Rules", "clusters"
	var d rulesData
	if d.Rules, d.Pending, err = s.query.Rules(ctx, p.Project.ID); err != nil || !p.Query.Has("text") {
		return d, err
	}
	preview, err := s.query.PreviewRule(ctx, p.Scope, conditionOf(r), shownFailures, shownFailures, p.Query.Has("all"))
	if errors.As(err, new(*curation.FieldError)) {
		d.Problem = err.Error()
		return d, nil
	}
	d.Preview = &preview
	return d, err
}

func (s *site) putRule(r *http.Request, p *page) (string, error) {
	ids, err := clusterIDs(r.PostFormValue("cluster"))
	if err != nil {
		return "", err
	}
	return p.Link("/rules", "done", "ruled"), clusterdb.PutRule(r.Context(), s.store, p.Project.ID, curation.Rule{Name: r.PostFormValue("name"), Condition: conditionOf(r),
		Cluster: append(ids, 0)[0], Title: r.PostFormValue("title"), Issue: r.PostFormValue("issue"), Infrastructure: r.PostFormValue("infrastructure") != ""})
}

func (s *site) deleteRule(r *http.Request, p *page) (string, error) {
	return p.Link("/rules", "done", "unruled"), clusterdb.DeleteRule(r.Context(), s.store, p.Project.ID, r.PostFormValue("name"))
}

func (s *site) decideLink(r *http.Request, p *page) (string, error) {
	issue, err := s.namedIssue(r, p)
	if err != nil {
		return "", err
	}
	decision := r.PostFormValue("decision")
	confirmed, known := map[string]*bool{"confirm": new(true), "reject": new(false), "withdraw": nil}[decision]
	ids, err := clusterIDs(r.PostFormValue("cluster"))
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
	// Rule is a pattern from which to begin a rule.
	Rule     string
	NextWeek time.Time
}

var placeholder = regexp.MustCompile(`<[a-z-]+>|…$`)

func (s *site) loadEdits(ctx context.Context, p *page, stored clusterdb.Cluster, d *clusterEdits) error {
	d.Rule, d.NextWeek = placeholder.ReplaceAllString(regexp.QuoteMeta(stored.Title), ".*"), time.Now().AddDate(0, 0, 7)
	after, err := p.after()
	if err != nil {
		return err
	}
	if d.Claims, err = clusterdb.Claims(ctx, s.store, p.Project.ID, stored.ID); err != nil {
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
