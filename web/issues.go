package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/search"
	"github.com/flakeline/flakeline/internal/triage/suggest"
	"github.com/flakeline/flakeline/internal/triage/terms"
	"github.com/flakeline/flakeline/internal/util/lists"
)

type queueRow struct {
	issuedb.QueueSummary
	Trend chart
	// Change is in its size since the first day of Trend.
	Change int
}

func (s *site) queueRows(ctx context.Context, p *page) ([]queueRow, error) {
	queues, err := s.query.QueuesIn(ctx, p.Scope, p.Query.Get("owner"), time.Now())
	return lists.Map(queues, func(q issuedb.QueueSummary) queueRow {
		row := queueRow{QueueSummary: q}
		if len(q.Days) > 1 {
			row.Trend, row.Change = queueChart(q.Days), q.Size-q.Days[0].Size
		}
		return row
	}), err
}

type issuesData struct {
	query.IssueList
	// Stored counts the project's issues, whatever the filters.
	Stored int
	Queues []queueRow
	// Queue is the one shown, if any. Unreported stands in for the rows of the one that holds clusters.
	Queue      *queueRow
	Unreported *list[clusterRow]
	InForce    []issueFilter
	// Refused means that Hint is why nothing was searched or found.
	Refused  bool
	NextPage string
}

// issueFilter is a filter in force, with the address of the list without it.
type issueFilter struct{ Label, Without string }

// Noun is what the list holds.
func (d issuesData) Noun() string {
	if len(d.Issues) > 0 && d.Issues[0].PullRequest {
		return "pull request"
	}
	return "issue"
}

// AsWords are the page's issues that match in full, and InsideWords the rest.
func (d issuesData) AsWords() []query.DescribedIssue { return d.Issues[:len(d.Issues)-d.InWords] }
func (d issuesData) InsideWords() []query.DescribedIssue {
	return d.Issues[len(d.Issues)-d.InWords:]
}

func (s *site) issues(r *http.Request, p *page) (_ any, err error) {
	ctx := r.Context()
	p.Title, p.Section = "Issues", "issues"
	wanted := query.IssueSearch{Query: p.Query.Get("q"), Owner: p.Query.Get("owner"), Repo: p.Query.Get("repo"), Queue: p.Query.Get("queue"), Limit: pageSize}
	if wanted.After, err = p.after(); err != nil {
		return nil, err
	}
	var d issuesData
	if d.Stored, err = issuedb.CountIssues(ctx, s.store, p.Project.ID); err != nil {
		return nil, err
	}
	if d.Queues, err = s.queueRows(ctx, p); err != nil {
		return nil, err
	}
	if wanted.Queue != "" {
		at := slices.IndexFunc(d.Queues, func(q queueRow) bool { return q.Name == wanted.Queue })
		if at < 0 {
			return nil, badRequest(fmt.Sprintf("queue=%s is none of the project's queues.", wanted.Queue))
		}
		d.Queue = &d.Queues[at]
		d.InForce = p.inForce("queue", "Queue: "+d.Queue.Title)
	}
	if wanted.Queue == triage.Unreported {
		skip, err := p.skip()
		if err != nil {
			return nil, err
		}
		clusters, err := s.clusterRows(ctx, p, query.ClusterFilter{Unreported: true, Offset: skip, Limit: pageSize})
		d.Unreported, d.Total = &clusters, clusters.Total
		return d, err
	}
	d.InForce = slices.Concat(d.InForce, p.inForce("owner", "Owner: "+wanted.Owner), p.inForce("repo", "Repository: "+wanted.Repo), p.inForce("q", "Search: "+terms.Clip(wanted.Query, 200)))
	d.IssueList, err = s.query.SearchIssues(ctx, p.Project.ID, wanted, time.Now())
	if bad, is := errors.AsType[*search.Error](err); is {
		d.Hint, d.Refused, err = bad.Hint, true, nil
	}
	if d.Next != 0 {
		d.NextPage = p.With("after", d.Next)
	}
	if err == nil && d.Queue != nil {
		p.Offers, err = s.queueOffers(ctx, p, d.Issues)
	}
	return d, err
}

// inForce is the filter of a parameter, if the address has it.
func (p *page) inForce(name, label string) []issueFilter {
	if p.Query.Get(name) == "" {
		return nil
	}
	return []issueFilter{{label, p.Without(name)}}
}

type flowData struct {
	issuedb.IssueFlow
	Chart chart
	Repos []issuedb.Repo
	// Labels are those of Repo, unless it is still Learning.
	Repo     string
	Labels   firstOf[suggest.Accuracy]
	Learning bool
}

func (s *site) flow(r *http.Request, p *page) (_ any, err error) {
	const weeks = 12
	p.Title, p.Section = "Issue flow", "issues"
	var d flowData
	if d.IssueFlow, err = issuedb.Flow(r.Context(), s.store, p.Project.ID, p.Query.Get("owner"), weeks); err != nil {
		return nil, err
	}
	d.Chart, d.Owners = flowChart(d.Weeks), first(d.Owners, 2*pageSize).Rows
	if d.Repos, err = issuedb.Repos(r.Context(), s.store, p.Project.ID); err != nil || len(d.Repos) == 0 {
		return d, err
	}
	// A repository may have brought only a changelog.
	d.Repo = p.Query.Get("repo")
	for i := 0; i < len(d.Repos) && d.Repo == ""; i++ {
		issues, err := issuedb.CountRepoIssues(r.Context(), s.store, d.Repos[i].ID)
		if err != nil {
			return nil, err
		}
		if issues > 0 || i == len(d.Repos)-1 {
			d.Repo = d.Repos[i].GitHub.Name
		}
	}
	model, err := s.query.LabelModel(r.Context(), p.Project, d.Repo)
	if err == nil {
		d.Labels = mostUsed(model.Accuracies())
	}
	err = unlessNotReady(err, &d.Learning)
	return d, err
}

// mostUsed keeps the first few labels of each group, as a large tracker has hundreds of areas.
func mostUsed(labels []suggest.Accuracy) firstOf[suggest.Accuracy] {
	const perGroup = 15
	var rows []suggest.Accuracy
	seen := map[suggest.Group]int{}
	for _, label := range labels {
		if seen[label.Group]++; seen[label.Group] <= perGroup {
			rows = append(rows, label)
		}
	}
	return startOf(rows, len(labels))
}
