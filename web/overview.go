package web

import (
	"context"
	"net/http"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
)

const overviewRows, maxOverviewRows = 8, 200

type overviewData struct {
	health
	Runs query.RunCounts
	// Queues stand in for the rest in a project that has only issues.
	Queues  []queueRow
	Sources []sourcedb.Source
}

// health is what the overview shows of a project, and an owner's page of its part.
type health struct {
	BrokenCount, FlakyCount int
	Broken                  firstOf[query.Trouble]
	Changed                 firstOf[query.Trouble]
	Failures, States        chart
	Harmful, Unreported     list[clusterRow]
}

func (s *site) overview(r *http.Request, p *page) (_ any, err error) {
	ctx := r.Context()
	p.Title, p.Section = "Overview", "overview"
	var d overviewData
	if d.Sources, err = sourcedb.Sources(ctx, s.store, p.Project.ID); err != nil {
		return nil, err
	}
	if p.Empty() {
		if p.Issues > 0 {
			d.Queues, err = s.queueRows(ctx, p)
		}
		return d, err
	}
	if d.Runs, err = s.query.CountRuns(ctx, p.Scope, historydb.RunFilter{}); err != nil {
		return nil, err
	}
	d.health, err = s.health(ctx, p)
	return d, err
}

func (s *site) health(ctx context.Context, p *page) (h health, err error) {
	shown, err := p.number("rows", overviewRows, 1, maxOverviewRows)
	if err != nil {
		return h, err
	}
	err = query.Together(ctx,
		func(ctx context.Context) (err error) {
			h.Harmful, err = s.clusterRows(ctx, p, query.ClusterFilter{ByHarm: true, Limit: overviewRows})
			return err
		},
		func(ctx context.Context) error {
			broken, others, err := s.query.FirstTroubles(ctx, p.Scope, shown)
			h.Broken, h.Changed = startOf(broken.First, broken.Total), startOf(others.First, others.Total)
			return err
		},
		func(ctx context.Context) (err error) {
			h.BrokenCount, h.FlakyCount, err = s.query.CountStates(ctx, p.Scope)
			return err
		},
		func(ctx context.Context) error {
			days, err := s.query.FailuresByDay(ctx, p.Scope)
			h.Failures = failureChart(p.Scope, days, chartColumns, time.Time{})
			return err
		},
		func(ctx context.Context) error {
			days, err := s.query.StatesByDay(ctx, p.Scope)
			h.States = stateChart(p.Scope, days)
			return err
		},
		func(ctx context.Context) (err error) {
			h.Unreported, err = s.clusterRows(ctx, p, query.ClusterFilter{Unreported: true, Limit: overviewRows})
			return err
		})
	return h, err
}
