package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
)

// Enough texts to see what varies between the failures of a cluster or a test.
const shownFailures, shownRows = 10, 20

type clusterRow struct {
	query.ClusterCounts
	Trend chart
}

func (s *site) clusterRows(ctx context.Context, p *page, filter query.ClusterFilter) (l list[clusterRow], err error) {
	clusters, total, err := s.query.ClustersAndTotal(ctx, p.Scope, filter)
	if err != nil {
		return l, err
	}
	if l.Total = total; filter.Offset+filter.Limit < total {
		l.Next = p.With("skip", filter.Offset+filter.Limit)
	}
	days, err := s.query.ClusterDays(ctx, p.Scope, lists.Map(clusters, func(c query.ClusterCounts) int64 { return c.ID }))
	l.Rows = lists.Map(clusters, func(c query.ClusterCounts) clusterRow {
		return clusterRow{c, failureChart(p.Scope, days[c.ID], sparkColumns, time.Time{})}
	})
	return l, err
}

func (s *site) clusters(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Clusters", "clusters"
	skip, err := p.skip()
	if err != nil {
		return nil, err
	}
	return s.clusterRows(r.Context(), p, query.ClusterFilter{Query: p.Query.Get("q"), NotQuery: p.Query.Get("not_q"),
		ByHarm: p.Query.Get("sort") == "harm", Unreported: p.Query.Get("unreported") != "", Offset: skip, Limit: pageSize})
}

type clusterData struct {
	query.ClusterDetail
	Chart chart
	Links []issuedb.Link
	Fixes []query.Fix
	Draft *bot.Draft
	Tests list[testGroup]
	clusterEdits
	Spread firstOf[verdict.Spread]
	// Confinement says to which jobs it keeps.
	Confinement string
}

func (s *site) cluster(r *http.Request, p *page) (any, error) {
	id, err := idOf(r, 64)
	if err != nil {
		return nil, err
	}
	var d clusterData
	if d.Cluster, err = clusterdb.GetCluster(r.Context(), s.store, p.Project.ID, id); err != nil {
		return nil, err
	}
	if d.ID != id {
		return nil, moved(p.Link(fmt.Sprint("/clusters/", d.ID)))
	}
	p.Title, p.Section = d.Title, "clusters"
	stored := d.Cluster
	err = query.Together(r.Context(),
		func(ctx context.Context) error { return s.clusterHits(ctx, p, stored, &d) },
		s.loadFixes(p, releasedb.FixFilter{ClusterID: id}, &d.Fixes),
		func(ctx context.Context) (err error) {
			if d.Links, err = s.query.ClusterLinks(ctx, p.Project.ID, id, shownRows); err == nil {
				d.Draft, err = botdb.DraftOf(ctx, s.store, p.Project.ID, id)
			}
			return err
		},
		func(ctx context.Context) error { return s.loadEdits(ctx, p, stored, &d.clusterEdits) })
	return d, err
}

func (s *site) clusterHits(ctx context.Context, p *page, stored clusterdb.Cluster, d *clusterData) (err error) {
	if d.ClusterDetail, err = s.query.ClusterDetail(ctx, p.Scope, stored, shownFailures); err != nil {
		return err
	}
	spread := d.ClusterDetail.Spread
	d.Confinement = verdict.Confinement(spread)
	slices.SortStableFunc(spread, func(a, b verdict.Spread) int { return b.Struck*a.Runs - a.Struck*b.Runs })
	d.Spread, d.Chart = first(spread, shownFailures), failureChart(p.Scope, d.Days, chartColumns, d.First.Started)
	d.Tests, err = s.testList(ctx, p, shownFailures, func(page query.TestPage) ([]query.TestGroup, int, error) {
		return s.query.ClusterTests(ctx, p.Scope, stored.ID, page)
	})
	if d.Tests.Next != "" {
		d.Tests.Next += "#tests"
	}
	return err
}
