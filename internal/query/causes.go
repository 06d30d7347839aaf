package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Enough to see that a failure is no one-off, few enough to open them all.
const exampleBuilds = 5

// The strips of all of a large project's flaky tests would take hundreds of megabytes.
const stripsAtOnce = 500

// Causes lists the clusters that kept a test broken or flaky at a time, from their failures in the 14 days
// up to it. A zero time is that of the newest run. Broken ones come first, then by runs hit.
func (q *Reader) Causes(ctx context.Context, projectID int32, at time.Time) ([]ci.Cause, error) {
	scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, at)
	if err != nil {
		return nil, err
	}
	hits, err := historydb.CauseHits(ctx, q.Store, scope)
	if err != nil {
		return nil, err
	}
	return q.causesOf(ctx, scope, hits)
}

// minorCause describes a cluster that keeps no test broken or flaky, with the state Unknown. The list is empty if it has not failed in the scope.
func (q *Reader) minorCause(ctx context.Context, scope historydb.Scope, clusterID int64) ([]ci.Cause, error) {
	hits, err := historydb.ClusterHits(ctx, q.Store, scope, clusterID)
	if err != nil {
		return nil, err
	}
	causes, err := q.causesOf(ctx, scope, hits)
	for i := range causes {
		causes[i].State = ci.Unknown
		for j := range causes[i].Tests {
			// Where its test has a state, that is another cause's doing.
			t := &causes[i].Tests[j]
			t.State, t.Runs, t.CountedFrom, t.LastGood, t.FirstBad, t.Streak = ci.Unknown, t.WindowRuns, time.Time{}, ci.BuildLink{}, ci.BuildLink{}, ci.Streak{}
		}
	}
	return causes, err
}

func (q *Reader) causesOf(ctx context.Context, scope historydb.Scope, hits []historydb.CauseHit) ([]ci.Cause, error) {
	if len(hits) == 0 {
		return nil, nil
	}
	tests, err := q.affectedTests(ctx, scope, hits)
	if err != nil {
		return nil, err
	}
	byCluster := map[int64][]historydb.CauseHit{}
	var runIDs []int64
	for _, hit := range hits {
		byCluster[hit.ClusterID] = append(byCluster[hit.ClusterID], hit)
		runIDs = append(runIDs, hit.Runs...)
	}
	runs, err := historydb.RunsByID(ctx, q.Store, lists.SortedSet(runIDs))
	if err != nil {
		return nil, err
	}
	causes, err := q.namedCauses(ctx, byCluster)
	if err != nil {
		return nil, err
	}
	weigh, err := q.weigher(ctx, scope, slices.Collect(maps.Keys(byCluster)), runs)
	if err != nil {
		return nil, err
	}
	for i := range causes {
		weigh(&causes[i], describeCause(&causes[i], byCluster[causes[i].ClusterID], tests, runs))
	}
	slices.SortFunc(causes, func(a, b ci.Cause) int {
		return cmp.Or(ci.WorseFirst(a.State, b.State), cmp.Compare(b.Runs, a.Runs), cmp.Compare(a.ClusterID, b.ClusterID))
	})
	return causes, err
}

// struckTest is a test with its runs from its onset on.
type struckTest struct {
	ci.AffectedTest
	runs int
	// starts are those of the runs, and are kept only for a broken test.
	starts []time.Time
}

// under is the test as one cause affects it. A test that is broken by something else is only flaky by this.
func (t struckTest) under(hit historydb.CauseHit) ci.AffectedTest {
	test := t.AffectedTest
	test.RetriedRuns, test.FailedIn = hit.RetriedRuns, hit.Runs
	if test.Runs, test.FailedRuns = t.runs, len(hit.Runs); test.State != ci.Broken {
		return test
	}
	test.Streak = ci.Streak{LastGood: test.LastGood, FirstBad: test.FirstBad}
	before := max(0, slices.IndexFunc(t.starts, func(start time.Time) bool { return !start.Before(hit.FirstSeen) }))
	if 2*test.FailedRuns < test.Runs-before {
		test.State, test.LastGood, test.FirstBad = ci.Flaky, ci.BuildLink{}, ci.BuildLink{}
	}
	return test
}

// affectedTests describes each test that was hit.
func (q *Reader) affectedTests(ctx context.Context, scope historydb.Scope, hits []historydb.CauseHit) (map[compact.TestRef]struckTest, error) {
	histories, refs := make([]int32, len(hits)), make([]compact.TestRef, len(hits))
	for i, hit := range hits {
		histories[i], refs[i] = hit.HistoryID, hit.TestRef
	}
	slices.SortFunc(refs, compact.TestRef.Compare)
	tests, err := q.describeJobTests(ctx, scope, slices.Compact(refs))
	if err != nil {
		return nil, err
	}
	paces, err := historydb.Paces(ctx, q.Store, scope, histories)
	if err != nil {
		return nil, err
	}
	affected := make(map[compact.TestRef]struckTest, len(tests))
	for some := range slices.Chunk(tests, stripsAtOnce) {
		strips, err := q.Strips(ctx, scope, some)
		if err != nil {
			return nil, err
		}
		for _, t := range some {
			sinceOnset := slices.DeleteFunc(strips[t.TestRef], func(cell historydb.Cell) bool { return cell.Started.Before(t.FirstBad.Started) })
			struck := struckTest{runs: len(sinceOnset), AffectedTest: ci.AffectedTest{Suite: t.Suite, Name: t.Name, Job: t.Job, Branch: t.Branch,
				JobLevel: t.JobLevel, Presubmit: t.Presubmit, State: t.State, LastGood: t.LastGood, FirstBad: t.FirstBad, Pace: paces[t.HistoryID],
				File: t.File, Origin: t.Origin, WindowRuns: t.Runs, WindowFailures: t.Failures}}
			if !t.FirstBad.Started.Before(scope.From) {
				struck.CountedFrom = t.FirstBad.Started
			}
			for i := 0; i < len(sinceOnset) && t.State == ci.Broken; i++ {
				struck.starts = append(struck.starts, sinceOnset[i].Started)
			}
			affected[t.TestRef] = struck
		}
	}
	return affected, nil
}

// namedCauses returns a cause for each cluster, with its title, signatures and latest text.
func (q *Reader) namedCauses(ctx context.Context, byCluster map[int64][]historydb.CauseHit) ([]ci.Cause, error) {
	var latest []int64
	for _, hits := range byCluster {
		latest = append(latest, slices.MaxFunc(hits, func(a, b historydb.CauseHit) int { return a.LastSeen.Compare(b.LastSeen) }).LatestFailure)
	}
	failures, err := historydb.FailuresByID(ctx, q.Store, latest)
	if err != nil {
		return nil, err
	}
	examples := map[int64]string{}
	for _, failure := range failures {
		examples[failure.ClusterID] = failure.Text
	}
	causes, err := historydb.CauseNames(ctx, q.Store, slices.Collect(maps.Keys(byCluster)))
	for i := range causes {
		causes[i].Example = examples[causes[i].ClusterID]
	}
	return causes, err
}

// describeCause returns the cause's runs, newest first.
func describeCause(cause *ci.Cause, hits []historydb.CauseHit, tests map[compact.TestRef]struckTest, runs map[int64]historydb.Run) (runIDs []int64) {
	for _, hit := range hits {
		cause.Tests = append(cause.Tests, tests[hit.TestRef].under(hit))
		cause.Failures += hit.Failures
		runIDs = append(runIDs, hit.Runs...)
	}
	slices.SortStableFunc(cause.Tests, func(a, b ci.AffectedTest) int {
		return cmp.Or(ci.WorseFirst(a.State, b.State), cmp.Compare(b.FailedRuns, a.FailedRuns))
	})
	slices.SortFunc(runIDs, func(a, b int64) int { return cmp.Or(runs[b].Started.Compare(runs[a].Started), cmp.Compare(b, a)) })
	runIDs = slices.Compact(runIDs)
	cause.State, cause.Runs = cause.Tests[0].State, len(runIDs)
	cause.FirstSeen, cause.LastSeen = runs[runIDs[len(runIDs)-1]].Started, runs[runIDs[0]].Started
	for _, id := range runIDs[:min(len(runIDs), exampleBuilds)] {
		cause.Builds = append(cause.Builds, runs[id].Link())
	}
	return runIDs
}

// weigher returns a function that gives a cause its sightings, harm, owners, witnesses and newest code, from the ids of its runs.
func (q *Reader) weigher(ctx context.Context, scope historydb.Scope, clusters []int64, runs map[int64]historydb.Run) (func(*ci.Cause, []int64), error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	finder, err := q.Owners(ctx, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	harms := selection.Harms().All()
	counts, _ := selection.CountClusters(tally.ClusterQuery{Among: clusters, Limit: len(clusters)})
	seen := lists.ByKey(counts, func(c tally.ClusterCounts) int64 { return c.ID })
	seenIn := map[int64][]int64{}
	selection.Each(func(_ *tally.Part, run *compact.Run, f *compact.Failure) {
		id := selection.Clusters[f.Cluster]
		if _, wanted := seen[id]; !wanted {
			return
		}
		if ids := seenIn[id]; len(ids) == 0 || ids[len(ids)-1] != run.ID {
			seenIn[id] = append(ids, run.ID)
		}
	})
	firstRan, err := historydb.FirstRuns(ctx, q.Store, scope, runs)
	return func(cause *ci.Cause, runIDs []int64) {
		if all, found := seen[cause.ClusterID]; found {
			cause.Cluster = ci.Seen{Runs: all.Runs, First: all.FirstSeen.UTC(), Last: all.LastSeen.UTC()}
			cause.RunIDs = lists.SortedSet(seenIn[cause.ClusterID])
		}
		harm := harms[cause.ClusterID]
		cause.PullsBlocked, cause.Reruns, cause.Hours = harm.PullsBlocked, harm.Reruns, harm.Hours
		for _, test := range cause.Tests {
			cause.Owners = lists.AppendNew(cause.Owners, finder.Of(test.Suite, test.Name, test.File).Owners...)
		}
		var changes []ci.Change
		for _, id := range runIDs {
			run := runs[id]
			code, known := firstRan[run.Commit]
			if !known {
				code = run.Started
			}
			if code.After(cause.NewestCode) {
				cause.NewestCode = code
			}
			if run.Presubmit {
				changes = append(changes, run.Change())
			} else {
				cause.Witnesses++
			}
		}
		cause.Witnesses += ci.Unrelated(changes)
	}, err
}
