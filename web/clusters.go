package web

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/auditdb"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/group"
)

// Enough texts to see what varies between the failures of a cluster or a test.
const shownFailures, shownRows = 10, 20

// clusterRow is a cluster, or a group with the state, failures and issues of its members.
type clusterRow struct {
	query.ClusterCounts
	Trend chart
	// Size counts the clusters that it stands for, and Members are the first of them.
	Size    int
	Members []query.ClusterCounts
}

func (s *site) clusterRows(ctx context.Context, p *page, filter query.ClusterFilter) (l list[clusterRow], err error) {
	found, err := s.query.FoldedClusters(ctx, p.Scope, filter)
	if err != nil {
		return l, err
	}
	if l.Total = found.TotalClusters; filter.Offset+filter.Limit < found.TotalEntries {
		l.Next = p.With("skip", filter.Offset+filter.Limit)
	}
	days, err := s.query.SummedDays(ctx, p.Scope, lists.Map(found.Entries, func(e query.ClusterEntry) []int64 { return e.IDs }))
	for i := 0; i < len(found.Entries) && err == nil; i++ {
		entry := found.Entries[i]
		l.Rows = append(l.Rows, clusterRow{entry.ClusterCounts, failureChart(p.Scope, days[i], sparkColumns, time.Time{}), len(entry.IDs), entry.Members})
	}
	return l, err
}

type clustersData struct {
	list[clusterRow]
	// Group is the one that the list is of, or nil.
	Group *group.Group
}

func (s *site) clusters(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Clusters", "clusters"
	skip, skipErr := p.skip()
	member, err := p.number("group", 0, 1, math.MaxInt)
	if err := cmp.Or(skipErr, err); err != nil {
		return nil, err
	}
	var d clustersData
	d.list, err = s.clusterRows(r.Context(), p, query.ClusterFilter{Query: p.Query.Get("q"), NotQuery: p.Query.Get("not_q"), GroupOf: int64(member),
		ByHarm: p.Query.Get("sort") == "harm", Unreported: p.Query.Get("unreported") != "", Offset: skip, Limit: pageSize})
	if member != 0 && len(d.Rows) > 0 {
		d.Group = d.Rows[0].Group
	}
	return d, err
}

type clusterData struct {
	query.ClusterDetail
	Chart chart
	Links []issuedb.Link
	Fixes []query.Fix
	Draft *bot.Draft
	File  fileOffer
	Tests list[testGroup]
	clusterEdits
	clusterProof
	Spread firstOf[verdict.Spread]
	// Confinement says to which jobs it keeps.
	Confinement string
	// Mates are the first of the others in its group.
	Mates clusterRow

	Quarantine clusterQuarantine
	Audit      list[auditdb.Entry]
}

// LacksIssue is false if an open issue is about this cluster, unless the bot has a draft all the same, as beside an umbrella.
func (d clusterData) LacksIssue() bool {
	return d.Draft != nil || !slices.ContainsFunc(d.Issues, func(issue issuedb.Issue) bool { return issue.State != ci.IssueClosed })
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
		func(ctx context.Context) error { return s.loadProof(ctx, p, id, &d.clusterProof) },
		s.loadQuarantine(p, id, &d.Quarantine),
		s.loadAudit(p, auditdb.Filter{Cluster: id}, &d.Audit),
		s.loadFileOffer(p, stored.Title, &d.File),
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
	if d.Group != nil {
		mates, err := s.query.Clusters(ctx, p.Scope, query.ClusterFilter{GroupOf: d.ID, Limit: query.ShownMembers})
		if err != nil {
			return err
		}
		d.Mates.Members = slices.DeleteFunc(mates, func(c query.ClusterCounts) bool { return c.ID == d.ID })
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
