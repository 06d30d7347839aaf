package pipeline

import (
	"cmp"
	"context"
	"fmt"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/util/throttle"
	"github.com/flakeline/flakeline/internal/verdict"
)

// Analyse puts the project's new failures in clusters, then judges the histories that changed.
func (r *Runner) Analyse(ctx context.Context, project store.Project) error {
	return r.analyse(ctx, project, 0, r.Throttle)
}

// AwaitVerdict is Analyse for a request, if the work that waits could change a run's verdict. It judges only the histories
// that bear on that. If many wait, as during a large ingest, it judges only the run's own.
func (r *Runner) AwaitVerdict(ctx context.Context, project store.Project, runID int64) error {
	waiting, err := statedb.Unjudged(ctx, r.Store, runID, fewHistories)
	if err != nil || !waiting {
		return err
	}
	return r.analyse(ctx, project, runID, nil)
}

// This many histories are judged in a moment.
const fewHistories = 4

// analyse is for all runs if runID is 0. It is given no throttle when a request waits for it, or that would queue behind the background work.
func (r *Runner) analyse(ctx context.Context, project store.Project, runID int64, background *throttle.Throttle) error {
	if err := rundb.RedateRuns(ctx, r.Store, project.ID); err != nil {
		return fmt.Errorf("cannot move the runs that are dated in the future: %w", err)
	}
	// After an upgrade this sorts the runs into their histories.
	if _, err := rundb.Mainlines(ctx, r.Store, project.ID); err != nil {
		return fmt.Errorf("cannot sort the runs by branch: %w", err)
	}
	err := background.Do(ctx, throttle.Task{}, func() error { return r.placeAll(ctx, project.ID) })
	if err == nil {
		err = r.curateNew(ctx, project.ID)
	}
	for more := true; more && err == nil; {
		more, err = clusterdb.ApplyRules(ctx, r.Store, project.ID)
	}
	for more := true; more && err == nil; {
		more, err = clusterdb.RefreshTitles(ctx, r.Store, project.ID)
	}
	if err != nil {
		return fmt.Errorf("cannot cluster: %w", err)
	}
	if err := rundb.InferPasses(ctx, r.Store, project.ID); err != nil {
		return err
	}
	histories, err := r.historiesToJudge(ctx, project.ID, runID)
	if err != nil {
		return err
	}
	// A history that cannot be judged must not hold up those after it.
	var first error
	for _, id := range histories {
		if err := background.Do(ctx, throttle.Task{}, func() error { return statedb.JudgeHistory(ctx, r.Store, project.ID, id, verdict.Judge) }); err != nil {
			if first = cmp.Or(first, fmt.Errorf("cannot judge: %w", err)); ctx.Err() != nil || store.Outage(err) != "" {
				break
			}
		}
	}
	return first
}

func (r *Runner) historiesToJudge(ctx context.Context, projectID int32, runID int64) ([]int32, error) {
	waiting, err := statedb.UnjudgedHistories(ctx, r.Store, projectID)
	switch {
	case err != nil || runID == 0 || len(waiting) <= 1:
		return waiting, err
	case len(waiting) <= fewHistories:
		return statedb.BearingOn(ctx, r.Store, runID, waiting)
	}
	own, err := historydb.JobOfRun(ctx, r.Store, runID)
	return []int32{own}, err
}

// AnalyseLatest analyses what has just been stored, such as the run that broke the branch. It does not wait for a large ingest.
func (r *Runner) AnalyseLatest(ctx context.Context, project store.Project) error {
	histories, err := statedb.UnjudgedHistories(ctx, r.Store, project.ID)
	if err != nil || len(histories) == 0 || len(histories) > fewHistories {
		return err
	}
	return r.analyse(ctx, project, 0, nil)
}
