package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// fill stores a fleet with all that is derived from it. Each step goes on where an interrupted one stopped.
func fill(ctx context.Context, url string, fleet simulate.Fleet) error {
	st, err := schema.Open(ctx, url)
	if err != nil {
		return err
	}
	defer st.Close()
	project, err := st.EnsureProject(ctx, "default")
	if err != nil {
		return err
	}
	began := time.Now()
	if err := storeRuns(ctx, st, project.ID, fleet); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Clustering and judging.")
	stored, runner := time.Now(), &pipeline.Runner{Store: st}
	if err := clusterdb.RefreshStatistics(ctx, st); err != nil {
		return err
	}
	if err := runner.Analyse(ctx, project); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Made and stored in %.0f s, clustered and judged in %.0f s.\n", stored.Sub(began).Seconds(), time.Since(stored).Seconds())
	repo, err := issuedb.RepoNamed(ctx, st, project.ID, simulate.FleetRepo)
	if err != nil {
		return err
	}
	pulls := pullsOf(fleet)
	if _, err := issuedb.ImportIssues(ctx, st, repo, slices.Concat(pulls, issuesOf(fleet))); err != nil {
		return err
	}
	if err := releasedb.SaveChangelog(ctx, st, project.ID, repo, "CHANGELOG.md", changelogOf(pulls)); err != nil {
		return err
	}
	// As autovacuum would have done by now.
	if err := execute(ctx, url, "VACUUM ANALYZE"); err != nil {
		return err
	}
	return runner.Triage(ctx, project)
}

// storeRuns goes in the order of time, through the writer that every source uses. As XML the large set would take 13 GB.
func storeRuns(ctx context.Context, st *store.Store, projectID int32, fleet simulate.Fleet) error {
	stored, err := store.Map[string, bool](ctx, st, `SELECT build, true FROM runs`)
	if err != nil {
		return err
	}
	slots := slices.DeleteFunc(fleet.Slots(), func(slot simulate.Slot) bool { return stored[fleet.Run(slot).Build] })
	// One writer gives the same ids every time, and so the same clusters. A long history would take it too long.
	writers := []*rundb.Writer{rundb.NewWriter(st, projectID)}
	for fleet.Earlier > 0 && len(writers) < runtime.NumCPU() {
		writers = append(writers, rundb.NewWriter(st, projectID))
	}
	fmt.Fprintf(os.Stderr, "Storing %d runs; %d were stored before.\n", len(slots), len(stored))
	began, done := time.Now(), 0
	for stretch := range slices.Chunk(slots, 10_000) {
		var group errgroup.Group
		for i, writer := range writers {
			own := slices.DeleteFunc(slices.Clone(stretch), func(slot simulate.Slot) bool { return slot.Job%len(writers) != i })
			group.Go(func() error { return storeSlots(ctx, writer, fleet, own) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		done += len(stretch)
		left := time.Since(began).Minutes() * float64(len(slots)-done) / float64(done)
		fmt.Fprintf(os.Stderr, "%d of %d runs, about %.0f minutes left.\n", done, len(slots), left)
	}
	return nil
}

func storeSlots(ctx context.Context, writer *rundb.Writer, fleet simulate.Fleet, slots []simulate.Slot) error {
	for batch := range slices.Chunk(slots, 50) {
		if _, err := writer.Save(ctx, lists.Map(batch, func(slot simulate.Slot) *ci.Delivery { return fleet.Build(slot).Delivery() })); err != nil {
			return err
		}
	}
	return nil
}
