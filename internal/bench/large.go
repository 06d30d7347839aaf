package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/localpg"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/simulate"
	"github.com/flakeline/flakeline/internal/store"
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
	st, err := store.Open(ctx, url)
	if err != nil {
		return err
	}
	defer st.Close()
	project, err := st.EnsureProject(ctx, "default")
	if err != nil {
		return err
	}
	began, writer := time.Now(), st.NewWriter(project.ID)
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
	if err := st.RefreshStatistics(ctx); err != nil {
		return err
	}
	if err := runner.Analyse(ctx, project); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Made and stored in %.0f s, clustered and judged in %.0f s.\n", stored.Sub(began).Seconds(), time.Since(stored).Seconds())
	repo, err := st.RepoNamed(ctx, project.ID, simulate.FleetRepo)
	if err != nil {
		return err
	}
	if _, err := st.ImportIssues(ctx, repo, append(pullsOf(fleet), issuesOf(fleet)...)); err != nil {
		return err
	}
	// As autovacuum would have done by now.
	if err := execute(ctx, url, "VACUUM ANALYZE"); err != nil {
		return err
	}
	return runner.Triage(ctx, project)
}

// The numbers before it are those of pull requests.
const firstIssue = 10_000

// pullsOf has each pull request that was tested. Those of the last day are open.
func pullsOf(fleet simulate.Fleet) (pulls []ci.IssueRecord) {
	listed := map[int]bool{}
	for _, slot := range fleet.Slots() {
		if run := fleet.Run(slot); len(run.Pulls) > 0 && !listed[run.Pulls[0].Number] {
			pull := ci.Issue{Number: run.Pulls[0].Number, PullRequest: true, Title: "Change " + run.Pulls[0].Head[:8], State: ci.IssueOpen,
				Author: ci.Account{Login: "author"}, Created: run.Started}
			if closed := run.Started.Add(24 * time.Hour); closed.Before(simulate.FleetEnd) {
				pull.State, pull.Closed = ci.IssueClosed, closed
			}
			listed[pull.Number], pulls = true, append(pulls, ci.IssueRecord{Issue: pull})
		}
	}
	return pulls
}

// issuesOf reports each flaky test once. One issue in five is open.
func issuesOf(fleet simulate.Fleet) (issues []ci.IssueRecord) {
	random, reported := rand.New(rand.NewPCG(fleet.Seed, 0)), map[[2]string]bool{}
	for _, job := range fleet.Jobs {
		for _, test := range job.Tests {
			if name := [2]string{test.Suite, test.Name}; test.FlakeRate > 0 && !reported[name] {
				reported[name] = true
				issue := ci.Issue{Number: firstIssue + len(issues), Title: "[Flaky test] " + test.Name, State: ci.IssueOpen, Author: ci.Account{Login: "reporter"},
					Labels:  []string{"kind/flake", fmt.Sprint("area/a", len(job.Tests))},
					Created: simulate.FleetEnd.Add(time.Duration(len(issues))*time.Minute - fleet.Span),
					Body: fmt.Sprintf("### Which jobs are flaking?\n\n%s\n\n### Which tests are flaking?\n\n%s\n\n### Reason for failure\n\n```\n%s\n```",
						job.Name, test.Name, test.FlakeText(random))}
				if issue.Number%5 != 0 {
					issue.State, issue.Closed = ci.IssueClosed, issue.Created.Add(48*time.Hour)
				}
				issues = append(issues, ci.IssueRecord{Issue: issue})
			}
		}
	}
	return issues
}
