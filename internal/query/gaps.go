package query

import (
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
)

// Gaps compares a run with the job's usual ones.
func (q *Reader) Gaps(ctx context.Context, projectID int32, run historydb.GapQuery) (gaps verdict.Gaps, err error) {
	if len(run.Skipped)+len(run.EmptySuites)+len(run.StoppedSuites) == 0 {
		return gaps, nil
	}
	run.EmptySuites, run.StoppedSuites = q.Store.NamesOf(projectID).List(run.EmptySuites), lists.Map(run.StoppedSuites, q.Store.NamesOf(projectID).Stop)
	runs, err := historydb.UsualRuns(ctx, q.Store, projectID, run)
	if err != nil {
		return gaps, err
	}
	gaps.EmptySuites, gaps.StoppedSuites = slices.Clone(run.EmptySuites), run.StoppedSuites
	var setIDs []*int64
	var runIDs []int64
	for _, usual := range runs {
		runIDs = append(runIDs, usual.ID)
		setIDs, gaps.LastTests = append(setIDs, usual.RanSet), append(gaps.LastTests, usual.LastTests)
		gaps.EmptySuites = slices.DeleteFunc(gaps.EmptySuites, func(suite string) bool { return slices.Contains(usual.EmptySuites, suite) })
	}
	var ran [][]int32
	if err := historydb.ForEachSet(ctx, q.Store, setIDs, func(_ int64, members []int32) { ran = append(ran, members) }); err != nil {
		return gaps, err
	}
	unrun := lists.Without(verdict.AlwaysRun(ran), run.Ran)
	if gaps.Skipped, err = historydb.TestsApartFrom(ctx, q.Store, lists.Shared(unrun, run.Skipped), nil); err != nil || len(gaps.EmptySuites)+len(gaps.StoppedSuites) == 0 {
		return gaps, err
	}
	missing := lists.Without(unrun, run.Skipped)
	if run.MayBeShard && len(missing) > 0 {
		if missing, err = q.inOwnShards(ctx, missing, run.Ran, runIDs); err != nil {
			return gaps, err
		}
	}
	if gaps.Missing, err = historydb.TestsApartFrom(ctx, q.Store, missing, nil); err != nil || len(missing) == 0 {
		return gaps, err
	}
	gaps.Absent, err = q.absent(ctx, run, missing, runIDs)
	return gaps, err
}

// inOwnShards leaves out of missing what the usual runs gave to other shards than the one that executed ran.
func (q *Reader) inOwnShards(ctx context.Context, missing, ran []int32, usual []int64) ([]int32, error) {
	runs, err := historydb.ShardTests(ctx, q.Store, usual)
	for _, shards := range runs {
		missing = lists.Shared(missing, verdict.OwnShards(shards, ran))
	}
	return missing, err
}

// absent returns the missing tests whose whole suite is missing. A job may run only what a change affects, so the green runs of
// other changes must have had them too. A report that a build cache replayed counts as there.
func (q *Reader) absent(ctx context.Context, run historydb.GapQuery, missing []int32, usual []int64) ([]verdict.Test, error) {
	ofChanges, err := historydb.GreenChangeSets(ctx, q.Store, run, usual)
	if err != nil {
		return nil, err
	}
	if err := historydb.ForEachSet(ctx, q.Store, ofChanges, func(_ int64, ran []int32) { missing = lists.Shared(missing, ran) }); err != nil {
		return nil, err
	}
	replayed, err := historydb.ReplayedSets(ctx, q.Store, run.RunID)
	if err != nil {
		return nil, err
	}
	if err := historydb.ForEachSet(ctx, q.Store, replayed, func(_ int64, ran []int32) { missing = lists.Without(missing, ran) }); err != nil {
		return nil, err
	}
	return historydb.TestsApartFrom(ctx, q.Store, missing, slices.Concat(run.Ran, run.Skipped))
}
