package web

import (
	"cmp"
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
	"github.com/flakeline/flakeline/internal/util/lists"
)

type queueRow struct {
	issuedb.QueueSummary
	Trend chart
	// Change is in its size since the first day of Trend.
	Change int
}

func (s *site) queueRows(ctx context.Context, p *page) ([]queueRow, error) {
	queues, err := s.query.Queues(ctx, p.Project.ID, p.Query.Get("owner"), time.Now())
	return lists.Map(queues, func(q issuedb.QueueSummary) queueRow {
		row := queueRow{QueueSummary: q}
		if len(q.Days) > 1 {
			row.Trend, row.Change = queueChart(q.Days), q.Size-q.Days[0].Size
		}
		return row
	}), err
}

type issuesData struct {
	list[query.DescribedIssue]
	Total  int
	Queues []queueRow
	// Queue is the one shown, if any. Unreported stands in for the rows of the one that holds clusters.
	Queue      *queueRow
	Unreported list[query.Unreported]
	// Problem is what is wrong with the search.
	Problem string
}

func (s *site) issues(r *http.Request, p *page) (any, error) {
	ctx := r.Context()
	p.Title, p.Section = "Issues", "issues"
	after, err := p.after()
	if err != nil {
		return nil, err
	}
	var d issuesData
	if d.Total, err = issuedb.CountIssues(ctx, s.store, p.Project.ID); err != nil {
		return nil, err
	}
	if d.Queues, err = s.queueRows(ctx, p); err != nil {
		return nil, err
	}
	var issues []query.DescribedIssue
	filter, name := issuedb.IssueFilter{Query: p.Query.Get("q"), After: after, Limit: pageSize + 1}, p.Query.Get("queue")
	switch at := slices.IndexFunc(d.Queues, func(q queueRow) bool { return q.Name == name }); {
	case name == "":
		if issues, err = s.query.Issues(ctx, p.Project.ID, filter); errors.As(err, new(*search.Error)) {
			d.Problem, err = err.Error(), nil
		}
	case at < 0:
		return nil, badRequest(fmt.Sprintf("queue=%s is none of the project's queues.", name))
	case name == triage.Unreported:
		d.Queue = &d.Queues[at]
		d.Unreported, err = s.unreported(ctx, p)
	default:
		d.Queue = &d.Queues[at]
		issues, err = s.query.QueueIssues(ctx, p.Project.ID, name, p.Query.Get("owner"), after, filter.Limit, time.Now())
	}
	if err != nil {
		return nil, err
	}
	issues, more := trim(issues)
	if more {
		d.Next = p.With("after", issues[pageSize-1].Cursor)
	}
	d.Rows = issues
	return d, nil
}

type flowData struct {
	issuedb.IssueFlow
	Chart chart
	Repos []issuedb.Repo
	// Labels are those of Repo, unless it is still Learning.
	Repo     string
	Labels   []suggest.Accuracy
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
	d.Repo = cmp.Or(p.Query.Get("repo"), d.Repos[0].GitHub.Name)
	model, err := s.query.LabelModel(r.Context(), p.Project, d.Repo)
	if err == nil {
		d.Labels = model.Accuracies()
	}
	err = unlessNotReady(err, &d.Learning)
	return d, err
}
