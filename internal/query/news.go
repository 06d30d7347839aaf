package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/notifydb"
	"github.com/flakeline/flakeline/internal/store/quarantinedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// ReadNews adds to the facts what some routes need of a project's results. Remembered are the tests of their memories.
func (q *Reader) ReadNews(ctx context.Context, project store.Project, routes []news.Route, remembered []news.Ref, facts *news.Facts, now time.Time) error {
	ctx, release := cache.Pin(ctx)
	defer release()
	scope, err := historydb.NewScope(ctx, q.Store, project.ID, "", time.Time{}, time.Time{})
	if err != nil || scope.To.IsZero() {
		return err
	}
	if facts.NewestRun = scope.To; slices.ContainsFunc(routes, func(r news.Route) bool { return r.Takes(news.KindSet) }) {
		if facts.Sets, err = q.SetStates(ctx, project, now); err != nil {
			return err
		}
	}
	if facts.SetJobs, err = q.setJobs(ctx, scope, routes...); err != nil {
		return err
	}
	if err := q.readNewsCauses(ctx, scope, remembered, facts, now); err != nil {
		return err
	}
	// They are read last, so that they cover all that the facts name.
	facts.NewestHistory, facts.LastRun, err = notifydb.NewestIDs(ctx, q.Store, project.ID)
	return err
}

// setJobs has the histories of each set that the routes name and the project has.
func (q *Reader) setJobs(ctx context.Context, scope historydb.Scope, routes ...news.Route) (map[string][]int32, error) {
	var names []string
	for _, route := range routes {
		names = lists.AppendNew(names, route.Sets...)
	}
	if len(names) == 0 {
		return nil, nil
	}
	settings, listings, settingsErr := historydb.SignalSettings(ctx, q.Store, scope.ProjectID)
	histories, err := historydb.SignalHistories(ctx, q.Store, scope.ProjectID, scope.To)
	jobs := map[string][]int32{}
	for _, name := range names {
		if set, found := settings.Choose(name, listings); found {
			for _, member := range set.Members(histories, listings, scope.To) {
				jobs[name] = append(jobs[name], member.ID)
			}
		}
	}
	return jobs, cmp.Or(settingsErr, err)
}

// testsByCluster has some tests of each of some clusters.
type testsByCluster map[int64][]compact.TestRef

// sighting is when a cluster first failed, and for each history whether that has run since its last failure there.
type sighting struct {
	first    compact.Time
	ranSince map[int32]bool
}

func (q *Reader) readNewsCauses(ctx context.Context, scope historydb.Scope, remembered []news.Ref, facts *news.Facts, now time.Time) error {
	selection, selectionErr := q.selection(ctx, scope)
	quarantines, err := quarantinedb.InForce(ctx, q.Store, scope.ProjectID, now)
	if err := cmp.Or(selectionErr, err); err != nil {
		return err
	}
	changes := slices.DeleteFunc(selection.Changes(), func(c tally.Change) bool { return c.Turn > tally.StillBroken })
	if err := q.findOldCauses(ctx, changes, scope.To); err != nil {
		return err
	}
	broken, flaky, quarantined := testsByCluster{}, testsByCluster{}, testsByCluster{}
	for _, change := range changes {
		broken[change.ClusterID] = append(broken[change.ClusterID], change.TestRef)
	}
	for _, one := range quarantines {
		quarantined[one.ClusterID] = nil
	}
	harms, seen := selection.Harms().All(), map[int64]*sighting{}
	selection.Each(func(p *tally.Part, run *compact.Run, f *compact.Failure) {
		id, ref := selection.Clusters[f.Cluster], compact.TestRef{HistoryID: p.ID, TestID: f.Test}
		if _, is := quarantined[id]; is {
			quarantined[id] = append(quarantined[id], ref)
		}
		if broken[id] != nil || !news.Harm(harms[id]).Harmful() {
			return
		}
		if seen[id] == nil {
			seen[id] = &sighting{run.Started, map[int32]bool{}}
		}
		seen[id].first = min(seen[id].first, run.Started)
		if f.Finding.Counts() && p.StateAt(f.Test, selection.To).Level == compact.Flaky {
			flaky[id], seen[id].ranSince[p.ID] = append(flaky[id], ref), int(f.Run) < p.EndRun-1
		}
	})
	refs := lists.Map(remembered, func(ref news.Ref) compact.TestRef { return compact.TestRef{HistoryID: ref.History, TestID: ref.Test} })
	var ids []int64
	for _, some := range []testsByCluster{broken, flaky, quarantined} {
		for id, tests := range some {
			some[id] = sortedRefs(tests)
			ids, refs = append(ids, id), append(refs, some[id]...)
		}
	}
	if facts.Remembered, err = q.newsTests(ctx, scope.ProjectID, selection, sortedRefs(refs), now); err != nil || len(ids) == 0 {
		return err
	}
	clusters, clustersErr := clusterdb.ClustersByID(ctx, q.Store, ids)
	issues, issuesErr := issuedb.ClusterIssues(ctx, q.Store, scope.ProjectID, ids)
	// The groups of pages may lag, and a group that is found late would be told of as many causes.
	groups, _, err := q.findGroups(ctx, scope)
	quarantineOf := lists.ByKey(quarantines, func(one ci.Quarantine) int64 { return one.ClusterID })
	describe := func(some testsByCluster) []news.Cause {
		return lists.Map(slices.Sorted(maps.Keys(some)), func(id int64) news.Cause {
			cause := news.Cause{ID: id, Group: id, Title: clusters[id].Title, Muted: clusters[id].MutedUntil != nil, Harm: news.Harm(harms[id]),
				Tests: lists.Map(some[id], func(ref compact.TestRef) news.Test { return facts.Remembered[newsRef(ref)] })}
			if s := seen[id]; s != nil {
				cause.FirstSeen, cause.Intermittent = s.first.UTC(), slices.Contains(slices.Collect(maps.Values(s.ranSince)), true)
			}
			if g := groups.Of[id]; g != nil {
				cause.Group = g.ID()
			}
			if one, found := quarantineOf[id]; found {
				cause.Quarantine = &one
			}
			if covering := issues[id]; len(covering) > 0 && covering[0].State != ci.IssueClosed {
				cause.Issue = covering[0].URL
			}
			return cause
		})
	}
	facts.Broken, facts.Flaky, facts.Quarantined = describe(broken), describe(flaky), describe(quarantined)
	return cmp.Or(clustersErr, issuesErr, err)
}

func sortedRefs(refs []compact.TestRef) []compact.TestRef {
	slices.SortFunc(refs, compact.TestRef.Compare)
	return slices.Compact(refs)
}

func newsRef(ref compact.TestRef) news.Ref { return news.Ref{History: ref.HistoryID, Test: ref.TestID} }

// newsTests describes tests. It finds suspects only for those that broke lately, and once for each suite and first bad build.
func (q *Reader) newsTests(ctx context.Context, projectID int32, selection tally.Selection, refs []compact.TestRef, now time.Time) (map[news.Ref]news.Test, error) {
	described, describeErr := q.describeSelected(ctx, projectID, selection, refs)
	finder, err := q.Owners(ctx, projectID)
	if err := cmp.Or(describeErr, err); err != nil {
		return nil, err
	}
	tests := make(map[news.Ref]news.Test, len(described))
	for _, t := range described {
		test := news.Test{Ref: newsRef(t.TestRef), Suite: t.Suite, Name: t.Label(), Job: t.Job, Branch: t.Branch, JobLevel: t.JobLevel, Presubmit: t.Presubmit,
			Owners: finder.Of(t.Suite, t.Name, t.File).Owners, State: t.State, LastGood: t.LastGood, FirstBad: t.FirstBad,
			Since: selection.Part(t.HistoryID).StateAt(t.TestID, selection.To).Since.UTC()}
		tests[test.Ref] = test
	}
	lately := slices.DeleteFunc(described, func(t JobTest) bool {
		return t.State != ci.Broken || now.Sub(tests[newsRef(t.TestRef)].Since) > news.Lasts
	})
	// A mass breakage has thousands of tests. Those of a suite are taken to name the same files.
	type onset struct {
		run   int64
		suite string
	}
	alike := lists.GroupBy(lately, func(t JobTest) onset { return onset{t.FirstBad.RunID, t.Suite} })
	firsts := lists.Map(alike, func(same []JobTest) JobTest { return same[0] })
	err = q.AddOwners(ctx, projectID, firsts)
	for i, first := range firsts {
		for k := 0; k < len(alike[i]) && first.Suspects != nil; k++ {
			test := tests[newsRef(alike[i][k].TestRef)]
			test.Suspects = first.Suspects.Pulls
			tests[test.Ref] = test
		}
	}
	return tests, err
}
