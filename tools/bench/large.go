package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/localpg"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/schema"
)

// large builds the large database unless it was kept, and measures it.
func (b *bench) large(ctx context.Context, serve bool) error {
	fleet, data := simulate.LargeFleet(b.seed, b.size), filepath.Join(b.dir, fmt.Sprintf("large-%g-%d", b.size, b.seed))
	postgres, err := localpg.Start(ctx, data)
	if err != nil {
		return err
	}
	defer postgres.Close()
	if _, err := os.Stat(data + ".done"); err != nil {
		url, err := newDatabase(ctx, postgres, "large", "template0")
		if err != nil {
			return err
		}
		if err := fill(ctx, url, fleet); err != nil {
			return err
		}
		if err := os.WriteFile(data+".done", nil, 0o644); err != nil {
			return err
		}
	}
	size, err := measureSize(ctx, databaseURL(postgres, "large"))
	if err != nil {
		return err
	}
	heading(fmt.Sprintf("The large set: %d results (%d executed, %d failed) in %d runs of %d jobs; %d tests, %d signatures, %d clusters",
		size.results, size.executed, size.failed, size.runs, size.jobs, size.tests, size.signatures, size.clusters), "", "MB", "Bytes a result", "Target")
	row("The whole database | %d | %.2f | %s", size.bytes/1e6, size.perResult(size.bytes), b.judge("bytes a result", size.perResult(size.bytes), 10, 4))
	for _, table := range size.tables {
		row("`%s` | %d | %.2f |", table.Name, table.Bytes/1e6, size.perResult(table.Bytes))
	}
	if row("Baseline: a row a result, indexed by test | | %.0f |", size.asRows); !serve {
		return nil
	}
	url, err := newDatabase(ctx, postgres, "served", "large")
	if err != nil {
		return err
	}
	return b.serve(ctx, url, fleet)
}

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
