package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// A digest names this many causes, and this many owners.
const digestCauses, digestOwners = 3, 5

// Digests has a route's digests of the week up to a time: one for each owner that it names, or else one for all.
// Those with nothing to say are left out.
func (q *Reader) Digests(ctx context.Context, projectID int32, route news.Route, end time.Time) (digests []news.Digest, err error) {
	both, err := q.routeScope(ctx, historydb.Scope{ProjectID: projectID, From: end.Add(-2 * news.Week), To: end}, route)
	if err != nil {
		return nil, err
	}
	if len(route.Owners) > 0 {
		return q.digestsOf(ctx, both, route.Owners)
	}
	if digests, err = q.digestsOf(ctx, both, []string{""}); err != nil || len(digests) == 0 {
		return nil, err
	}
	loads, err := q.OwnerLoads(ctx, lastWeek(both))
	if err != nil {
		return nil, err
	}
	loads = slices.DeleteFunc(loads, func(l OwnerLoad) bool { return l.Owner == issuedb.Unowned || l.Broken+l.Flaky == 0 })
	digests[0].ByOwner, err = q.digestsOf(ctx, both, lists.Map(loads[:min(len(loads), digestOwners)], func(l OwnerLoad) string { return l.Owner }))
	return digests, err
}

// routeScope narrows a scope to a route's jobs.
func (q *Reader) routeScope(ctx context.Context, scope historydb.Scope, route news.Route) (historydb.Scope, error) {
	if len(route.Jobs)+len(route.Sets) == 0 {
		return scope, nil
	}
	setJobs, setsErr := q.setJobs(ctx, scope, route)
	jobs, err := historydb.JobsIn(ctx, q.Store, scope)
	choice := route.Choice(setJobs)
	scope.Histories = []int32{}
	for _, job := range jobs {
		if choice.HasJob(job.ID, job.Name) {
			scope.Histories = append(scope.Histories, job.ID)
		}
	}
	return scope, cmp.Or(setsErr, err)
}

func lastWeek(scope historydb.Scope) historydb.Scope {
	scope.From = scope.To.Add(-news.Week)
	return scope
}

// digestsOf takes a scope of two weeks. It narrows that as the pages' filter by owner does, so that the figures are theirs.
func (q *Reader) digestsOf(ctx context.Context, both historydb.Scope, owners []string) (digests []news.Digest, err error) {
	for _, owner := range owners {
		own, err := q.Narrow(ctx, both, Narrowing{Owners: Choice{With: owner}})
		if err != nil {
			return nil, err
		}
		digest, err := q.digest(ctx, own)
		if digest.Owner = owner; err != nil {
			return nil, err
		} else if !digest.IsEmpty() {
			digests = append(digests, digest)
		}
	}
	return digests, nil
}

func (q *Reader) digest(ctx context.Context, both historydb.Scope) (d news.Digest, err error) {
	week, earlier := lastWeek(both), both
	earlier.To = week.From
	now, nowErr := q.census(ctx, week)
	before, beforeErr := q.census(ctx, earlier)
	catalog, err := q.catalog(ctx, both.ProjectID)
	if err := cmp.Or(nowErr, beforeErr, err); err != nil {
		return d, err
	}
	harms := now.Harms()
	d = news.Digest{End: both.To, Now: totalsOf(now, harms), Before: totalsOf(before, before.Harms())}
	was, is := worstLevels(before, now, compact.At(week.From)), worstLevels(before, now, now.To)
	for _, id := range slices.Sorted(maps.Keys(is)) {
		switch name := catalog.test(id).Label(); {
		case is[id] == compact.Broken && was[id] != compact.Broken:
			d.Broke = append(d.Broke, name)
		case is[id] == compact.Flaky && was[id] > compact.Flaky:
			d.TurnedFlaky = append(d.TurnedFlaky, name)
		case was[id] <= compact.Flaky && is[id] > was[id] && is[id] != compact.Unknown:
			d.Mended = append(d.Mended, name)
		}
	}
	costliest, _ := now.CountClusters(tally.ClusterQuery{Harms: harms, Limit: digestCauses})
	clusters, err := clusterdb.ClustersByID(ctx, q.Store, clusterIDs(costliest))
	for _, c := range costliest {
		if harm := harms.Of(c.ID); harm.FailedRuns > 0 {
			d.Costliest = append(d.Costliest, news.Cause{ID: c.ID, Title: clusters[c.ID].Title, Harm: news.Harm(harm)})
		}
	}
	return d, err
}

func totalsOf(census tally.Census, harms *tally.Harms) (t news.Totals) {
	t.Broken, t.Flaky = census.CountTests()
	for _, p := range census.Parts {
		t.Runs += len(p.SelectedRuns())
	}
	for _, harm := range harms.All() {
		t.Hours += harm.Hours
	}
	return t
}

// worstLevels has, for each test that is broken or flaky in either census, its worst state in those jobs at a time within the later.
// A job that ran in only one of them has nothing to compare with.
func worstLevels(before, now tally.Census, at compact.Time) map[int32]compact.Level {
	hasRun := func(p *tally.Part) bool { return p != nil && len(p.SelectedRuns()) > 0 }
	worst := map[int32]compact.Level{}
	for _, standing := range slices.AppendSeq(slices.Collect(before.Standings()), now.Standings()) {
		if p := now.Part(standing.HistoryID); standing.Level <= compact.Flaky && hasRun(p) && hasRun(before.Part(standing.HistoryID)) {
			level := p.StateAt(standing.TestID, at).Level
			if other, found := worst[standing.TestID]; !found || level < other {
				worst[standing.TestID] = level
			}
		}
	}
	return worst
}
