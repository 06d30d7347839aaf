package web

import (
	"context"
	"net/http"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
)

const overviewRows, maxOverviewRows = 8, 200

type overviewData struct {
	health
	Runs    query.RunCounts
	Sources []sourcedb.Source
}

// health is what the overview shows of a project, and an owner's page of its part.
type health struct {
	BrokenCount, FlakyCount int
	Broken                  firstOf[query.Trouble]
	Changed                 firstOf[query.Trouble]
	Failures, States        chart
	Harmful                 []clusterRow
	Unreported              firstOf[query.Unreported]
}

func (s *site) overview(r *http.Request, p *page) (_ any, err error) {
	ctx := r.Context()
	p.Title, p.Section = "Overview", "overview"
	var d overviewData
	if d.Sources, err = sourcedb.Sources(ctx, s.store, p.Project.ID); err != nil || p.Empty() {
		return d, err
	}
	if d.Runs, err = s.query.CountRuns(ctx, p.Scope); err != nil {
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
		func(ctx context.Context) error {
			states, err := s.query.CountStates(ctx, p.Scope)
			h.BrokenCount, h.FlakyCount = states[ci.Broken], states[ci.Flaky]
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
		func(ctx context.Context) error {
			unreported, total, err := s.query.UnreportedClusters(ctx, p.Scope, 0, overviewRows)
			h.Unreported = startOf(unreported, total)
			return err
		})
	return h, err
}

func (s *site) owners(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Owners", "owners"
	skip, err := p.skip()
	if err != nil {
		return nil, err
	}
	loads, err := s.query.OwnerLoads(r.Context(), p.Scope)
	return skipping(p, loads[min(skip, len(loads)):], skip), err
}

type ownerData struct {
	health
	Tests  []testRow
	Queues []queueRow
}

func (s *site) owner(r *http.Request, p *page) (_ any, err error) {
	if p.Title, p.Section = p.Query.Get("owner"), "owners"; p.Title == "" {
		return nil, moved(p.Link("/owners"))
	}
	if p.Title == issuedb.Unowned {
		p.Title = "No owner"
	}
	var d ownerData
	if d.Queues, err = s.queueRows(r.Context(), p); err != nil || p.Empty() {
		return d, err
	}
	if err := s.narrow(r, p); err != nil {
		return nil, err
	}
	if d.health, err = s.health(r.Context(), p); err != nil {
		return nil, err
	}
	d.Tests, err = s.worstTestRows(r.Context(), p, query.TestFilter{Limit: overviewRows}, 0)
	return d, err
}

func (s *site) unreported(ctx context.Context, p *page) (list[query.Unreported], error) {
	skip, err := p.skip()
	if err != nil {
		return list[query.Unreported]{}, err
	}
	clusters, _, err := s.query.UnreportedClusters(ctx, p.Scope, skip, pageSize+1)
	return skipping(p, clusters, skip), err
}
