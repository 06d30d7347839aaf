package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/schema"
)

// fill stores a fleet in the order of time, through the writer that every source uses. As XML it would take 13 GB.
func fill(ctx context.Context, url string, fleet simulate.Fleet) error {
	const batch = 50
	st, err := schema.Open(ctx, url)
	if err != nil {
		return err
	}
	defer st.Close()
	project, err := st.EnsureProject(ctx, "default")
	if err != nil {
		return err
	}
	began, writer := time.Now(), rundb.NewWriter(st, project.ID)
	fmt.Fprintln(os.Stderr, "Storing the large set. At the full size that takes some minutes.")
	for slots := range slices.Chunk(fleet.Slots(), batch) {
		var deliveries []*ci.Delivery
		for _, slot := range slots {
			deliveries = append(deliveries, fleet.Build(slot).Delivery())
		}
		if _, err := writer.Save(ctx, deliveries); err != nil {
			return err
		}
	}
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
