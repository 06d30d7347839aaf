package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/factor"
)

// A cluster's factors are looked for in this many runs of this many of its tests.
const maxFactorRuns, maxFactorTests = 2000, 20

// comparedRun is a run that executed a cluster's tests.
type comparedRun struct {
	*compact.Run
	part *tally.Part
	// hits are its failures that are in the cluster.
	hits []compact.Failure
}

// factors says what the runs with a cluster have in common, beside the other runs of its tests in a scope.
func (q *Reader) factors(ctx context.Context, scope historydb.Scope, clusterID int64) ([]factor.Factor, error) {
	selection, selectionErr := q.selection(ctx, scope)
	catalog, err := q.catalog(ctx, scope.ProjectID)
	if err := cmp.Or(selectionErr, err); err != nil {
		return nil, err
	}
	allTests, failures := selection.TestsOfCluster(clusterID)
	if failures < factor.LeastFailures {
		return nil, nil
	}
	var tests []int32
	for hit := range tally.WorstFirst(selection.ClusterTests(clusterID)) {
		if tests = lists.AppendNew(tests, hit.TestID); len(tests) == maxFactorTests {
			break
		}
	}
	runs, sets, err := q.comparedRuns(ctx, scope.ProjectID, selection, catalog, clusterID, tests)
	if err != nil {
		return nil, err
	}
	h := factor.History{Runs: make([]factor.Run, len(runs)), Name: func(id int32) string { return catalog.test(id).Label() },
		Ran: func(id int32, i int) bool { return runs[i].part.Executed(runs[i].Run, id, catalog.test(id), sets) }}
	isOwn := compact.NewSet(allTests)
	var failureIDs []int64
	for i, run := range runs {
		h.Runs[i] = factor.Run{History: run.part.ID, Job: run.part.Name, Started: run.Started.UTC(), Failed: run.hits != nil, Own: run.hits != nil}
		for _, f := range run.hits {
			if h.Runs[i].Own = h.Runs[i].Own && f.Finding == ci.Unexplained; slices.Contains(tests, f.Test) {
				failureIDs = append(failureIDs, f.ID)
			}
		}
		for _, f := range run.part.FailuresOf(run.Run) {
			if !f.Folded() && !isOwn.Has(f.Test) {
				h.Runs[i].Others = append(h.Runs[i].Others, f.Test)
			}
		}
		h.Runs[i].Others = lists.SortedSet(h.Runs[i].Others)
	}
	timed, err := historydb.TimedFailures(ctx, q.Store, failureIDs)
	if err == nil {
		err = q.addParts(ctx, scope.ProjectID, &h, runs, tests, timed)
	}
	if err == nil {
		err = q.addDurations(ctx, scope.ProjectID, &h, runs, tests[0], catalog.test(tests[0]).JobLevel, timed)
	}
	if err != nil {
		return nil, err
	}
	return factor.Find(h), nil
}

// comparedRuns lists, oldest first, the runs that executed some of a cluster's tests. Of too many it takes those up to its last failure.
func (q *Reader) comparedRuns(ctx context.Context, projectID int32, selection tally.Selection, catalog testCatalog, clusterID int64, tests []int32) (runs []comparedRun, _ compact.Sets, _ error) {
	_, testsIn, err := q.testsInJobs(ctx, tests)
	if err != nil {
		return nil, nil, err
	}
	selection.Parts = slices.DeleteFunc(selection.Parts, func(p tally.Part) bool { return testsIn[p.ID] == nil })
	sets, err := q.ranSets(ctx, projectID, selection)
	for i := range selection.Parts {
		p := &selection.Parts[i]
		for place := p.FirstRun; place < p.EndRun; place++ {
			run := comparedRun{Run: &p.Runs[place], part: p}
			for _, f := range p.FailuresIn(place) {
				if selection.Clusters[f.Cluster] == clusterID && !f.Folded() {
					run.hits = append(run.hits, f)
				}
			}
			if slices.ContainsFunc(testsIn[p.ID], func(id int32) bool { return p.Executed(run.Run, id, catalog.test(id), sets) }) {
				runs = append(runs, run)
			}
		}
	}
	slices.SortFunc(runs, func(a, b comparedRun) int { return cmp.Or(cmp.Compare(a.Started, b.Started), cmp.Compare(a.ID, b.ID)) })
	for len(runs) > maxFactorRuns && runs[len(runs)-1].hits == nil {
		runs = runs[:len(runs)-1]
	}
	return runs[max(0, len(runs)-maxFactorRuns):], sets, err
}

// addParts gives each run its shards that executed the tests. If none is known to have, the whole run is one.
func (q *Reader) addParts(ctx context.Context, projectID int32, h *factor.History, runs []comparedRun, tests []int32, failures []historydb.TimedFailure) error {
	reports, err := historydb.PlacedReports(ctx, q.Store, lists.Map(runs, func(run comparedRun) int64 { return run.ID }))
	if err != nil {
		return err
	}
	sets, err := q.testSets(ctx, projectID, lists.Map(reports, func(r historydb.PlacedReport) int64 { return r.RanSet }))
	type partKey struct {
		shard, leg string
		machine    ci.Machine
	}
	failedIn, machines, parts := map[[2]int64]bool{}, map[int64]ci.Machine{}, map[int64]map[partKey]bool{}
	for _, f := range failures {
		failedIn[[2]int64{f.RunID, int64(f.Report)}] = true
	}
	for _, r := range reports {
		if r.Number == 0 {
			machines[r.RunID] = r.Machine
		} else if slices.ContainsFunc(tests, sets[r.RanSet].Has) {
			if parts[r.RunID] == nil {
				parts[r.RunID] = map[partKey]bool{}
			}
			key := partKey{upload.ShardOf(r.Shard), r.Leg, cmp.Or(r.Machine, machines[r.RunID])}
			parts[r.RunID][key] = parts[r.RunID][key] || failedIn[[2]int64{r.RunID, int64(r.Number)}]
		}
	}
	for i, run := range runs {
		own := parts[run.ID]
		h.Runs[i].Parts = lists.Map(slices.SortedFunc(maps.Keys(own), func(a, b partKey) int {
			return cmp.Or(cmp.Compare(a.shard, b.shard), cmp.Compare(a.leg, b.leg), cmp.Compare(a.machine.Runner, b.machine.Runner))
		}), func(key partKey) factor.Part {
			return factor.Part{Shard: key.shard, Machine: key.machine, Failed: own[key]}
		})
		if own == nil {
			h.Runs[i].Parts = []factor.Part{{Machine: machines[run.ID], Failed: run.hits != nil}}
		}
	}
	return err
}

// addDurations takes the cluster's failures of all its tests, and the passes of the one that it hits most. For a job, those are the lengths of its runs.
func (q *Reader) addDurations(ctx context.Context, projectID int32, h *factor.History, runs []comparedRun, test int32, jobLevel bool, failures []historydb.TimedFailure) error {
	var passes []historydb.Cell
	for _, run := range runs {
		switch length := time.Duration(run.Length) * time.Microsecond; {
		case !jobLevel && !slices.ContainsFunc(run.part.FailuresOf(run.Run), func(f compact.Failure) bool { return f.Test == test }):
			passes = append(passes, historydb.Cell{RunID: run.ID, RanSet: run.RanSet})
		case !jobLevel || length == 0:
		case run.hits != nil:
			h.FailedAfter = append(h.FailedAfter, length)
		case run.Result == ci.Success:
			h.PassedAfter = append(h.PassedAfter, length)
		}
	}
	for _, f := range failures {
		if f.Millis >= 0 {
			h.FailedAfter = append(h.FailedAfter, time.Duration(f.Millis)*time.Millisecond)
		}
	}
	if !factor.MayHaveTimeLimit(h.FailedAfter) {
		return nil
	}
	took, err := q.Durations(ctx, projectID, test, passes)
	h.PassedAfter = slices.AppendSeq(h.PassedAfter, maps.Values(took))
	return err
}
