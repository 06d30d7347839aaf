package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// RuleTerms are what a rule matches and does. Its conditions must all hold.
type RuleTerms struct {
	Text           string `json:"text,omitempty" doc:"A regular expression (RE2), found anywhere in the failure's text."`
	Test           string `json:"test,omitempty" doc:"A glob over the test's name, in which only * and ? are special."`
	Job            string `json:"job,omitempty" doc:"Such a glob over the job's name."`
	Cluster        int64  `json:"cluster,omitempty" doc:"The cluster to claim failures for. Without it the rule has its own."`
	Title          string `json:"title,omitempty" doc:"The title of its own cluster. The default is its name."`
	Issue          string `json:"issue,omitempty" doc:"OWNER/REPO#NUMBER. The bot files nothing for a cluster that has an issue."`
	Infrastructure bool   `json:"infrastructure,omitempty" doc:"Its failures do not count against their tests."`
}

// Rule claims failures for a cluster.
type Rule struct {
	Name string `json:"name"`
	RuleTerms
	ClaimsFor  int64 `json:"claims_for" doc:"The cluster that holds what it claims."`
	FromConfig bool  `json:"from_config"`
	Pending    bool  `json:"pending" doc:"The rules are still being applied to stored failures."`
}

// Preview is what a rule's conditions match among stored failures.
type Preview struct {
	Scanned  int              `json:"scanned" doc:"The failures in the window."`
	Unread   int              `json:"unread" doc:"The older ones of the right jobs and tests whose text was not tried. With all it is 0."`
	Failures int              `json:"failures" doc:"Those that match, whether or not an earlier rule has claimed them."`
	Runs     int              `json:"runs"`
	Tests    int              `json:"tests"`
	Jobs     int              `json:"jobs"`
	Clusters []PreviewCluster `json:"clusters" nullable:"false" doc:"The 50 clusters that hold the most matches now."`
	Examples []Failure        `json:"examples" nullable:"false" doc:"The 20 latest matches."`
}

// PreviewCluster is a cluster that a rule would take failures from.
type PreviewCluster struct {
	ID       int64  `json:"id"`
	Title    string `json:"title"`
	Failures int    `json:"failures" doc:"The matches in it."`
}

// OfRule is the part of a request that names a rule.
type OfRule struct {
	InProject
	Name string `path:"name"`
}

// RuleEdit is a rule to store under the name in the path.
type RuleEdit struct {
	RuleTerms
	Accepting
}

// NewRule is a rule to store under a name that no other has.
type NewRule struct {
	Name string `json:"name"`
	RuleEdit
}

type putRuleRequest struct {
	OfRule
	Body RuleEdit
}

type addRuleRequest struct {
	InProject
	Body NewRule
}

type deleteRuleRequest struct {
	OfRule
	AcceptConflicts bool `query:"accept_conflicts" doc:"As in a rule that is put."`
}

type previewRequest struct {
	InProject
	Text string    `query:"text" doc:"As in a rule."`
	Test string    `query:"test" doc:"As in a rule."`
	Job  string    `query:"job" doc:"As in a rule."`
	From time.Time `query:"from" doc:"The default is 14 days before to."`
	All  bool      `query:"all" doc:"Try the text on every failure, and not only on the newest 2,000. It can take seconds."`
	To   time.Time `query:"to" doc:"The default is the start of the newest run."`
}

func (s *server) addRules() {
	handle(s, get("rules", "list-rules", "List the rules, in the order in which they are tried"), s.rules)
	handle(s, get("rule-preview", "preview-rule", "Try a rule's conditions on stored failures"), s.previewRule)
	handle(s, get("clusters/{id}/rule-suggestion", "suggest-rule", "Draft a rule that matches a cluster's failures"),
		func(ctx context.Context, project store.Project, in OfCluster) (RuleTerms, error) {
			r, err := s.query.SuggestRule(ctx, project.ID, in.ID)
			return RuleTerms{Text: r.Text, Test: r.Test, Job: r.Job, Cluster: r.Cluster}, err
		})
	handle(s, route{http.MethodPost, "rules", "add-rule", "Add a rule, unless its name is taken"},
		func(ctx context.Context, project store.Project, in addRuleRequest) (Rule, error) {
			return s.savedRule(ctx, project, in.Body.Name, clusterdb.AddRule(ctx, s.store, project.ID, in.Body.named(in.Body.Name), in.Body.consent()))
		})
	handle(s, route{http.MethodPut, "rules/{name}", "put-rule", "Add or replace a rule"},
		func(ctx context.Context, project store.Project, in putRuleRequest) (Rule, error) {
			return s.savedRule(ctx, project, in.Name, clusterdb.PutRule(ctx, s.store, project.ID, in.Body.named(in.Name), in.Body.consent()))
		})
	handle(s, route{http.MethodDelete, "rules/{name}", "delete-rule", "Delete a rule, and list the others"},
		func(ctx context.Context, project store.Project, in deleteRuleRequest) (List[Rule], error) {
			if err := clusterdb.DeleteRule(ctx, s.store, project.ID, in.Name, Accepting{in.AcceptConflicts}.consent()); err != nil {
				return List[Rule]{}, err
			}
			s.options.Changed(ctx, project)
			return s.rules(ctx, project, in.InProject)
		})
}

func (s *server) rules(ctx context.Context, project store.Project, _ InProject) (List[Rule], error) {
	rules, pending, err := s.query.Rules(ctx, project.ID)
	return List[Rule]{Items: lists.Map(rules, func(r clusterdb.Rule) Rule {
		return Rule{r.Name, RuleTerms{r.Text, r.Test, r.Job, r.Cluster, r.Title, r.Issue, r.Infrastructure}, r.ClusterID, r.ConfigPlace != 0, pending}
	})}, err
}

func (t RuleTerms) named(name string) curation.Rule {
	return curation.Rule{Name: name, Condition: curation.Condition{Text: t.Text, Test: t.Test, Job: t.Job},
		Cluster: t.Cluster, Title: t.Title, Issue: t.Issue, Infrastructure: t.Infrastructure}
}

// savedRule describes a rule after it was stored, unless that failed.
func (s *server) savedRule(ctx context.Context, project store.Project, name string, err error) (Rule, error) {
	if err != nil {
		return Rule{}, err
	}
	s.options.Changed(ctx, project)
	rules, err := s.rules(ctx, project, InProject{})
	if at := slices.IndexFunc(rules.Items, func(r Rule) bool { return r.Name == name }); at >= 0 {
		return rules.Items[at], err
	}
	return Rule{}, cmp.Or(err, store.ErrNotFound)
}

func (s *server) previewRule(ctx context.Context, project store.Project, in previewRequest) (Preview, error) {
	scope, err := s.scope(ctx, project, Windowed{From: in.From, To: in.To})
	if err != nil {
		return Preview{}, err
	}
	found, err := s.query.PreviewRule(ctx, scope, curation.Condition{Text: in.Text, Test: in.Test, Job: in.Job}, clusterTests, clusterExamples, in.All)
	if bad, is := errors.AsType[*curation.FieldError](err); is {
		return Preview{}, invalid("query."+bad.Field, nil, bad.Problem)
	}
	return Preview{found.Scanned, found.Unread, found.Failures, found.Runs, found.Tests, found.Jobs,
		lists.Map(found.Clusters, func(c query.MatchedCluster) PreviewCluster { return PreviewCluster(c) }), lists.Map(found.Examples, failureOf)}, err
}
