package query

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Enough to see that a failure is no one-off, few enough to open them all.
const exampleBuilds = 5

// Causes lists the clusters that kept a test broken or flaky at a time, from their failures in the 14 days
// up to it. A zero time is that of the newest run. Broken ones come first, then by runs hit.
func (q *Reader) Causes(ctx context.Context, projectID int32, at time.Time) ([]ci.Cause, error) {
	scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, at)
	if err != nil {
		return nil, err
	}
	return q.causesOf(ctx, scope, tally.Selection.TestsWithCauses)
}

// minorCause describes a cluster that keeps no test broken or flaky, with the state Unknown. The list is empty if it has not failed in the scope.
func (q *Reader) minorCause(ctx context.Context, scope historydb.Scope, clusterID int64) ([]ci.Cause, error) {
	causes, err := q.causesOf(ctx, scope, func(s tally.Selection) []tally.HitTest { return s.TestsHitBy(clusterID) })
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

// causesOf describes the clusters that hit some of a scope's tests.
func (q *Reader) causesOf(ctx context.Context, scope historydb.Scope, choose func(tally.Selection) []tally.HitTest) ([]ci.Cause, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	hit := choose(selection)
	if len(hit) == 0 {
		return nil, nil
	}
	tests, err := q.struckTests(ctx, scope, selection, hit)
	if err != nil {
		return nil, err
	}
	byCluster := map[int64][]causeHit{}
	for i := range tests {
		for j := range hit[i].Hits {
			h := &hit[i].Hits[j]
			byCluster[h.ClusterID] = append(byCluster[h.ClusterID], causeHit{h, &tests[i]})
		}
	}
	causes, err := q.namedCauses(ctx, byCluster)
	if err != nil {
		return nil, err
	}
	runs := make([][]partRun, len(causes))
	for i := range causes {
		runs[i] = describeCause(&causes[i], byCluster[causes[i].ClusterID])
	}
	weighCauses(causes, selection)
	err = errors.Join(q.addCauseOwners(ctx, scope.ProjectID, causes), q.addNewestCode(ctx, scope, causes, runs), q.addWitnesses(ctx, causes, runs))
	slices.SortFunc(causes, func(a, b ci.Cause) int {
		return cmp.Or(ci.WorseFirst(a.State, b.State), cmp.Compare(b.Runs, a.Runs), cmp.Compare(a.ClusterID, b.ClusterID))
	})
	return causes, err
}

// causeHit is a cause's failures of one test.
type causeHit struct {
	*tally.Hit
	test *struckTest
}

// partRun is a run with the part that holds it.
type partRun struct {
	*compact.Run
	part *tally.Part
}

// struckTest is a test whose Runs are those from its onset on.
type struckTest struct {
	ci.AffectedTest
	part *tally.Part
	// starts are those of the runs, and are kept only for a broken test.
	starts []compact.Time
}

// affected is the test as one cause affects it. A test that is broken by something else is only flaky by this.
func (h causeHit) affected() ci.AffectedTest {
	test := h.test.AffectedTest
	test.RetriedRuns, test.FailedIn, test.FailedRuns = h.RetriedRuns, sortedIDs(h.Runs), len(h.Runs)
	if test.State != ci.Broken {
		return test
	}
	test.Streak = ci.Streak{LastGood: test.LastGood, FirstBad: test.FirstBad}
	before := max(0, slices.IndexFunc(h.test.starts, func(start compact.Time) bool { return start >= h.Runs[0].Started }))
	if 2*test.FailedRuns < test.Runs-before {
		test.State, test.LastGood, test.FirstBad = ci.Flaky, ci.BuildLink{}, ci.BuildLink{}
	}
	return test
}

func sortedIDs(runs []*compact.Run) []int64 {
	return lists.SortedSet(lists.Map(runs, func(run *compact.Run) int64 { return run.ID }))
}

// struckTests describes each test that was hit.
func (q *Reader) struckTests(ctx context.Context, scope historydb.Scope, selection tally.Selection, hit []tally.HitTest) ([]struckTest, error) {
	histories := lists.SortedSet(lists.Map(hit, func(t tally.HitTest) int32 { return t.Part.ID }))
	selection.Parts = slices.DeleteFunc(slices.Clone(selection.Parts), func(p tally.Part) bool { return !lists.Has(histories, p.ID) })
	sets, setsErr := q.ranSets(ctx, scope.ProjectID, selection)
	describe, testsErr := q.testDescriber(ctx, scope.ProjectID, lists.Map(hit, func(t tally.HitTest) int32 { return t.ID }))
	locate, reposErr := q.repoLocator(ctx, scope.ProjectID)
	paces, err := historydb.Paces(ctx, q.Store, scope, histories)
	if err := cmp.Or(setsErr, testsErr, reposErr, err); err != nil {
		return nil, err
	}
	tests, unloaded := make([]struckTest, len(hit)), map[*ci.BuildLink]int64{}
	for i, h := range hit {
		p, t := h.Part, describe(h.ID)
		tests[i] = struckTest{part: p, AffectedTest: ci.AffectedTest{Suite: t.Suite, Name: t.Name, File: t.File, Origin: t.Origin, JobLevel: t.JobLevel,
			Job: p.Name, Branch: p.Branch, Presubmit: p.Presubmit, State: h.State.Level.State(), Pace: paces[p.ID], WindowFailures: h.FailedRuns}}
		linkOnset(p, h.State, &tests[i].LastGood, &tests[i].FirstBad, unloaded)
	}
	if err := q.fillLinks(ctx, unloaded); err != nil {
		return nil, err
	}
	for i, h := range hit {
		t := &tests[i]
		if locate(&t.FirstBad); !t.FirstBad.Started.Before(scope.From) {
			t.CountedFrom = t.FirstBad.Started
		}
		onset := compact.At(t.FirstBad.Started)
		for run := range h.Part.Strip(h.ID, describe(h.ID), sets) {
			if t.WindowRuns++; run.Started < onset {
				continue
			}
			if t.Runs++; t.State == ci.Broken {
				t.starts = append(t.starts, run.Started)
			}
		}
	}
	return tests, nil
}

// namedCauses returns a cause for each cluster, with its title, signatures and latest text.
func (q *Reader) namedCauses(ctx context.Context, byCluster map[int64][]causeHit) ([]ci.Cause, error) {
	clusterOf, examples := map[int64]int64{}, map[int64]string{}
	for id, hits := range byCluster {
		clusterOf[slices.MaxFunc(hits, func(a, b causeHit) int { return cmp.Compare(a.LastSeen(), b.LastSeen()) }).LatestFailure] = id
	}
	err := clusterdb.EachFailureText(ctx, q.Store, slices.Sorted(maps.Keys(clusterOf)), func(id int64, text []byte) { examples[clusterOf[id]] = string(text) })
	if err != nil {
		return nil, err
	}
	causes, err := historydb.CauseNames(ctx, q.Store, slices.Collect(maps.Keys(byCluster)))
	for i := range causes {
		causes[i].Example = examples[causes[i].ClusterID]
	}
	return causes, err
}

// describeCause returns the cause's runs, newest first.
func describeCause(cause *ci.Cause, hits []causeHit) (runs []partRun) {
	cause.Tests = lists.Map(hits, causeHit.affected)
	slices.SortStableFunc(cause.Tests, func(a, b ci.AffectedTest) int {
		return cmp.Or(ci.WorseFirst(a.State, b.State), cmp.Compare(b.FailedRuns, a.FailedRuns))
	})
	for _, hit := range hits {
		cause.Failures += hit.Failures
	}
	runs = make([]partRun, 0, cause.Failures)
	for _, hit := range hits {
		for _, run := range hit.Runs {
			runs = append(runs, partRun{run, hit.test.part})
		}
	}
	slices.SortFunc(runs, func(a, b partRun) int { return cmp.Or(cmp.Compare(b.Started, a.Started), cmp.Compare(b.ID, a.ID)) })
	runs = slices.Compact(runs)
	cause.State, cause.Runs = cause.Tests[0].State, len(runs)
	cause.FirstSeen, cause.LastSeen = runs[len(runs)-1].Started.UTC(), runs[0].Started.UTC()
	cause.Builds = lists.Map(runs[:min(len(runs), exampleBuilds)], func(run partRun) ci.BuildLink { return linkOf(run.part, run.Run) })
	return runs
}

// weighCauses gives them their clusters' runs and harm.
func weighCauses(causes []ci.Cause, selection tally.Selection) {
	harms, seenIn := selection.WithoutCachingThePast().Harms().All(), selection.ClusterRuns(lists.Map(causes, func(c ci.Cause) int64 { return c.ClusterID }))
	byStart := func(a, b *compact.Run) int { return cmp.Compare(a.Started, b.Started) }
	for i := range causes {
		cause := &causes[i]
		runs, harm := seenIn[cause.ClusterID], harms[cause.ClusterID]
		cause.Cluster = ci.Seen{Runs: len(runs), First: slices.MinFunc(runs, byStart).Started.UTC(), Last: slices.MaxFunc(runs, byStart).Started.UTC()}
		cause.RunIDs, cause.PullsBlocked, cause.Reruns, cause.Hours = sortedIDs(runs), harm.PullsBlocked, harm.Reruns, harm.Hours
	}
}

func (q *Reader) addCauseOwners(ctx context.Context, projectID int32, causes []ci.Cause) error {
	finder, err := q.Owners(ctx, projectID)
	for i := 0; i < len(causes) && err == nil; i++ {
		for _, test := range causes[i].Tests {
			causes[i].Owners = lists.AppendNew(causes[i].Owners, finder.Of(test.Suite, test.Name, test.File).Owners...)
		}
	}
	return err
}

// addNewestCode takes each cause's runs, newest first.
func (q *Reader) addNewestCode(ctx context.Context, scope historydb.Scope, causes []ci.Cause, runs [][]partRun) error {
	commits := map[string]bool{}
	for _, own := range runs {
		for i, run := range own {
			if i == 0 || run.Commit != own[i-1].Commit {
				commits[run.Commit] = true
			}
		}
	}
	firstRan, err := historydb.FirstRuns(ctx, q.Store, scope, slices.Collect(maps.Keys(commits)))
	for i, own := range runs {
		// No code is newer than a run of it.
		for newest := &causes[i].NewestCode; len(own) > 0 && own[0].Started.UTC().After(*newest); own = own[1:] {
			if code := cmp.Or(firstRan[own[0].Commit], own[0].Started.UTC()); code.After(*newest) {
				*newest = code
			}
		}
	}
	return err
}

// addWitnesses takes each cause's runs. It reads what they tested only where the mainlines are not enough.
func (q *Reader) addWitnesses(ctx context.Context, causes []ci.Cause, runs [][]partRun) error {
	ofChanges := make([][]int64, len(causes))
	for i, own := range runs {
		for _, run := range own {
			if run.part.Presubmit {
				ofChanges[i] = append(ofChanges[i], run.ID)
			} else {
				causes[i].Witnesses++
			}
		}
		if causes[i].Witnesses >= ci.EnoughWitnesses {
			ofChanges[i] = nil
		}
	}
	stored, err := historydb.RunsByID(ctx, q.Store, lists.SortedSet(slices.Concat(ofChanges...)))
	for i, ids := range ofChanges {
		causes[i].Witnesses += ci.Unrelated(lists.Map(ids, func(id int64) ci.Change { return stored[id].Change() }))
	}
	return err
}
