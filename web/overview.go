package web

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
)

const overviewRows, mostOverviewRows = 8, 200

type overviewData struct {
	health
	Runs    store.RunCounts
	Sources []store.Source
}

// health is what the overview shows of a project, and an owner's page of its part.
type health struct {
	BrokenCount, FlakyCount int
	Broken                  firstOf[troubleRow]
	Changed                 firstOf[troubleRow]
	Failures, States        chart
	Harmful                 []clusterRow
	Unreported              firstOf[store.Unreported]
}

type troubleRow struct {
	store.Trouble
	Issues []store.Issue
}

func (s *site) overview(r *http.Request, p *page) (_ any, err error) {
	ctx := r.Context()
	p.Title, p.Section = "Overview", "overview"
	var d overviewData
	if d.Sources, err = s.store.Sources(ctx, p.Project.ID); err != nil || p.Empty() {
		return d, err
	}
	if d.Runs, err = s.store.CountRuns(ctx, p.Scope); err != nil {
		return nil, err
	}
	d.health, err = s.health(ctx, p)
	return d, err
}

func (s *site) health(ctx context.Context, p *page) (h health, err error) {
	shown, err := p.number("rows", overviewRows, 1, mostOverviewRows)
	if err != nil {
		return h, err
	}
	err = together(ctx,
		func(ctx context.Context) (err error) {
			h.Harmful, err = s.clusterRows(ctx, p, store.ClusterFilter{ByHarm: true, Limit: overviewRows})
			return err
		},
		func(ctx context.Context) error {
			broken, others, err := s.store.FirstTroubles(ctx, p.Scope, shown)
			if err != nil {
				return err
			}
			issues, err := s.store.ClusterIssues(ctx, p.Project.ID, each(slices.Concat(broken.First, others.First), func(t store.Trouble) int64 { return t.ClusterID }))
			rows := func(some store.SomeTroubles) firstOf[troubleRow] {
				return startOf(each(some.First, func(t store.Trouble) troubleRow { return troubleRow{t, issues[t.ClusterID]} }), some.Total)
			}
			h.Broken, h.Changed = rows(broken), rows(others)
			return err
		},
		func(ctx context.Context) error {
			states, err := s.store.CountStates(ctx, p.Scope)
			h.BrokenCount, h.FlakyCount = states[ci.Broken], states[ci.Flaky]
			return err
		},
		func(ctx context.Context) error {
			days, err := s.store.FailuresByDay(ctx, p.Scope, 0)
			h.Failures = failureChart(p.Scope, days, chartColumns, time.Time{})
			return err
		},
		func(ctx context.Context) error {
			days, err := s.store.StatesByDay(ctx, p.Scope)
			h.States = stateChart(p.Scope, days)
			return err
		},
		func(ctx context.Context) error {
			unreported, total, err := s.store.SomeUnreportedClusters(ctx, p.Scope, 0, overviewRows)
			h.Unreported = startOf(unreported, total)
			return err
		})
	return h, err
}
