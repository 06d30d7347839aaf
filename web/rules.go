package web

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
)

type rulesData struct {
	Rules   []clusterdb.Rule
	Pending bool
	// Problem is why the conditions in the address have no Preview, or why the rule was not saved.
	Problem string
	Preview *query.Preview
}

// conditionOf reads a rule's job from the field jobs, as job is the filter of other pages.
func conditionOf(r *http.Request) curation.Condition {
	return curation.Condition{Text: r.FormValue("text"), Test: r.FormValue("test"), Job: r.FormValue("jobs")}
}

// RuleForm is the address of the form with a rule in it. One that has a name is being edited.
func (p *page) RuleForm(rule curation.Rule) string {
	var cluster, infrastructure string
	if rule.Cluster != 0 {
		cluster = fmt.Sprint(rule.Cluster)
	}
	if rule.Infrastructure {
		infrastructure = "on"
	}
	return p.Link("/rules", "edit", rule.Name, "text", rule.Text, "test", rule.Test, "jobs", rule.Job, "cluster", cluster,
		"title", rule.Title, "issue", rule.Issue, "infrastructure", infrastructure) + "#rule"
}

func (s *site) rules(r *http.Request, p *page) (_ any, err error) {
	from, err := p.number("from", 0, 1, math.MaxInt)
	if err != nil {
		return nil, err
	} else if from == 0 {
		return s.rulesData(r, p)
	}
	rule, err := s.query.SuggestRule(r.Context(), p.Project.ID, int64(from))
	if errors.Is(err, query.ErrNoFailures) {
		d, err := s.rulesData(r, p)
		d.Problem = sentence(query.ErrNoFailures.Error())
		return d, err
	} else if err != nil {
		return nil, err
	}
	// The preview must have some of the cluster's failures in its window.
	if rule.LastSeen.Before(p.Scope.From) {
		p.Query.Set("to", rule.LastSeen.UTC().Format(time.DateOnly))
	}
	return nil, moved(p.RuleForm(rule.Rule))
}

func (s *site) rulesData(r *http.Request, p *page) (d rulesData, err error) {
	ctx := r.Context()
	p.Title, p.Section = "Rules", "clusters"
	if d.Rules, d.Pending, err = s.query.Rules(ctx, p.Project.ID); err != nil || !slices.ContainsFunc([]string{"text", "test", "jobs"}, p.Query.Has) {
		return d, err
	}
	preview, err := s.query.PreviewRule(ctx, p.Scope, conditionOf(r), shownFailures, shownFailures, p.Query.Has("all"))
	if err == nil && preview.Failures == 0 && preview.Unread > 0 && p.Query.Get("cluster") != "" {
		// Or a rule from a cluster that has not failed lately would seem to match nothing.
		preview, err = s.query.PreviewRule(ctx, p.Scope, conditionOf(r), shownFailures, shownFailures, true)
	}
	if errors.As(err, new(*curation.FieldError)) {
		d.Problem = err.Error()
		return d, nil
	}
	d.Preview = &preview
	return d, err
}

// putRule replaces a rule only from the form that was opened to edit it. A mistake brings the form back with all that was typed.
func (s *site) putRule(r *http.Request, p *page) (string, error) {
	// The Enter key saves a new rule once it has a name, and until then previews it.
	if form := r.PostForm; form.Has("enter") && form.Get("name") == "" {
		form.Del("enter")
		return p.path + "?" + form.Encode() + "#rule", nil
	}
	err := s.saveRule(r, p)
	if !errors.As(err, new(refusal)) && !errors.As(err, new(*curation.FieldError)) {
		return p.Link("/rules", "done", "ruled"), err
	}
	p.Query = r.Form
	d, loadErr := s.rulesData(r, p)
	if loadErr != nil {
		return "", loadErr
	}
	d.Problem = "Nothing was changed. " + sentence(err.Error())
	p.Data = d
	return "", formAnswer{"rules", http.StatusUnprocessableEntity}
}

func (s *site) saveRule(r *http.Request, p *page) error {
	ids, err := clusterIDs(r, p, r.PostFormValue("cluster"))
	if err != nil {
		return err
	} else if len(ids) > 1 {
		return refusal("A rule claims failures for one cluster")
	}
	rule := curation.Rule{Name: strings.TrimSpace(r.PostFormValue("name")), Condition: conditionOf(r), Cluster: append(ids, 0)[0],
		Title: strings.TrimSpace(r.PostFormValue("title")), Issue: strings.TrimSpace(r.PostFormValue("issue")), Infrastructure: r.PostFormValue("infrastructure") != ""}
	if edited := r.PostFormValue("edit"); edited != "" {
		rule.Name = edited
		return clusterdb.PutRule(r.Context(), s.store, p.Project.ID, rule, consentOf(r))
	}
	if err = clusterdb.AddRule(r.Context(), s.store, p.Project.ID, rule, consentOf(r)); errors.Is(err, clusterdb.ErrRuleExists) {
		return refusal(fmt.Sprintf("There is already a rule named %s. Choose another name, or edit that rule in the list", rule.Name))
	}
	return err
}

func (s *site) deleteRule(r *http.Request, p *page) (string, error) {
	err := clusterdb.DeleteRule(r.Context(), s.store, p.Project.ID, r.PostFormValue("name"), consentOf(r))
	if errors.Is(err, store.ErrNotFound) {
		err = refusal("That rule is gone already")
	}
	return p.Link("/rules", "done", "unruled"), err
}
