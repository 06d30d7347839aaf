package query

import (
	"context"
	"runtime"
	"slices"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Preview is what a condition matches.
type Preview struct {
	// Scanned counts all failures in the scope, and Failures those that match.
	Scanned, Failures int
	Runs, Tests, Jobs int
	// Unread are the older failures whose text was not tried.
	Unread int
	// Clusters are those that hold the most matches now.
	Clusters []MatchedCluster
	// Examples are the latest matches.
	Examples []historydb.Failure
}

// MatchedCluster is a cluster that a rule would take failures from.
type MatchedCluster struct {
	ID       int64
	Title    string
	Failures int
}

// QuickPreview is how many texts can be unpacked while one waits for a page.
const QuickPreview = 2000

// PreviewRule tries a condition on the failures in a scope, and changes nothing. Without all, it reads only the newest QuickPreview texts.
// A bad condition gives a *curation.FieldError.
func (q *Reader) PreviewRule(ctx context.Context, scope historydb.Scope, condition curation.Condition, clusters, examples int, all bool) (Preview, error) {
	matcher, err := q.Store.NamesOf(scope.ProjectID).Condition(condition).Compile()
	if err != nil {
		return Preview{}, err
	}
	scope.Tests, scope.Through = nil, 0
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return Preview{}, err
	}
	catalog, err := q.catalog(ctx, scope.ProjectID)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{Scanned: selection.CountFailures()}
	selection.Parts = slices.DeleteFunc(selection.Parts, func(p tally.Part) bool { return !matcher.MatchesJob(p.Name) })
	failed := selection.FailedTests()
	if kept := slices.DeleteFunc(failed, func(id int32) bool { return !matcher.MatchesTest(catalog.test(id).Suite, catalog.test(id).Name) }); len(kept) < len(failed) {
		tests := compact.NewSet(kept)
		selection = selection.Where(func(f *compact.Failure) bool { return tests.Has(f.Test) })
	}
	if matcher.ReadsText() {
		var ids []int64
		if all {
			selection.Each(func(_ *tally.Part, _ *compact.Run, f *compact.Failure) { ids = append(ids, f.ID) })
		} else {
			ids = selection.NewestFailures(QuickPreview)
			preview.Unread = selection.CountFailures() - len(ids)
		}
		matched, err := q.whereText(ctx, ids, matcher.MatchesBytes)
		if err != nil {
			return preview, err
		}
		selection = selection.Where(func(f *compact.Failure) bool {
			return len(matched) > 0 && f.ID >= matched[0] && lists.Has(matched, f.ID)
		})
	} else {
		selection = selection.Where(func(*compact.Failure) bool { return true })
	}
	runs, jobs := map[int64]bool{}, map[int32]bool{}
	selection.Each(func(p *tally.Part, run *compact.Run, _ *compact.Failure) {
		runs[run.ID], jobs[p.JobID] = true, true
		preview.Failures++
	})
	preview.Runs, preview.Tests, preview.Jobs = len(runs), len(selection.FailedTests()), len(jobs)
	counts, _ := selection.CountClusters(tally.ClusterQuery{Limit: clusters})
	described, err := clusterdb.ClustersByID(ctx, q.Store, clusterIDs(counts))
	if err != nil {
		return preview, err
	}
	for _, c := range counts {
		preview.Clusters = append(preview.Clusters, MatchedCluster{c.ID, described[c.ID].Title, c.Failures})
	}
	preview.Examples, err = historydb.FailuresByID(ctx, q.Store, selection.NewestFailures(examples))
	return preview, err
}

// whereText keeps the failures whose text matches, and sorts them. It has to unpack each, and so uses every core.
func (q *Reader) whereText(ctx context.Context, ids []int64, matches func([]byte) bool) ([]int64, error) {
	// A batch brings each example once, and an example is ten times the size of a packed text.
	const smallestBatch, largestBatch = 500, 20_000
	// One request must not take all connections.
	workers := min(runtime.GOMAXPROCS(0), 4)
	slices.Sort(ids)
	batches := slices.Collect(slices.Chunk(ids, min(max((len(ids)+workers-1)/workers, smallestBatch), largestBatch)))
	matched := make([][]int64, len(batches))
	group, ctx := contain.NewGroup(ctx, workers)
	for i, batch := range batches {
		group.Go(func() error {
			return clusterdb.EachFailureText(ctx, q.Store, batch, func(id int64, text []byte) {
				if matches(text) {
					matched[i] = append(matched[i], id)
				}
			})
		})
	}
	err := group.Wait()
	return lists.SortedSet(slices.Concat(matched...)), err
}

// Rules lists the project's rules in the order in which they are tried. Pending means that some failure has yet to be seen by them.
func (q *Reader) Rules(ctx context.Context, projectID int32) (rules []clusterdb.Rule, pending bool, err error) {
	if rules, err = clusterdb.Rules(ctx, q.Store, projectID); err == nil {
		pending, err = clusterdb.RulesPending(ctx, q.Store, projectID)
	}
	return rules, pending, err
}
