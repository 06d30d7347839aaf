package store_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/migrations"
)

func TestRunsKeptAsEvidenceDoNotBiasJudging(t *testing.T) {
	r, ctx := newResults(t), t.Context()
	// Open is a flake that was cured at hour 12, and has an open issue. Close breaks at hour 50. Sync flakes throughout.
	var builds []*ci.Delivery
	for n := range 130 {
		attempts := []string{"Open", "Close", "Sync", "Read", "Write", "Seek", "Stat"}
		if n%2 == 1 && n < 12 {
			if attempts[0] += ": " + checksum; n == 11 {
				attempts = append(attempts, "Open")
			}
		}
		if n >= 50 {
			attempts[1] += ": the lock file is stale"
		}
		if n%5 == 1 && n > 20 {
			attempts[2] += ": the follower lagged behind the leader"
		}
		builds = append(builds, build(n, reportOf("a", attempts...)))
	}
	r.deliver(builds...)
	repo := storetest.Must(issuedb.RepoNamed(ctx, r.st, r.project.ID, "example/journal"))
	storetest.Must(issuedb.ImportIssues(ctx, r.st, repo, []ci.IssueRecord{{Repo: "example/journal",
		Issue: ci.Issue{Number: 1, State: "open", Created: firstStart, Title: "Open flakes", Body: "```\n--- FAIL: Open\n    " + checksum + "\n```"}}}))
	runner := &pipeline.Runner{Store: r.st, Now: time.Now}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(runner.Refresh(ctx, r.project))
	hour := func(n int) time.Time { return firstStart.Add(time.Duration(n) * time.Hour) }
	states := func(at time.Time) map[string]string {
		byTest := map[string]string{}
		for _, test := range storetest.Must(storetest.Query(r.st).Tests(ctx, r.scope(at), query.TestFilter{Limit: 10})) {
			byTest[test.Name] = strings.TrimSpace(fmt.Sprint(test.State, " ", test.LastGood.Build, " ", test.FirstBad.Build))
		}
		return byTest
	}
	whole := states(time.Time{})
	wantEqual(t, []string{whole["Open"], whole["Close"], whole["Sync"]}, []string{"passing", "broken 49 50", "flaky 20 21"})
	storetest.Must(rundb.Expire(ctx, r.st, r.project.ID, hour(120)))
	// Runs that were kept before the schema could say so are marked by its migration.
	migrate := func(ctx context.Context, project store.Project) error {
		migration := string(storetest.Must(migrations.Files.ReadFile("00016_marks.sql")))
		storetest.Must(r.st.Exec(ctx, "UPDATE runs SET kept_for = NULL; "+migration[strings.Index(migration, "WITH kept"):]))
		wantEqual(t, len(storetest.Must(statedb.UnjudgedHistories(ctx, r.st, project.ID))), 1)
		return runner.Refresh(ctx, project)
	}
	for _, derive := range []func(context.Context, store.Project) error{runner.Refresh, runner.Rebuild, migrate} {
		must(derive(ctx, r.project))
		wantEqual(t, states(time.Time{}), whole)
		wantEqual(t, states(hour(9))["Open"], "unknown")
		wantEqual(t, r.tests(time.Time{}, query.TestFilter{Query: "Open"}), []string{"unit Open: passing, 1/6/20"})
	}
}

func TestExpiryKeepsTheDirectoriesRightAndTheCachesOfOtherJobs(t *testing.T) {
	r, ctx := newResults(t), t.Context()
	writer := rundb.NewWriter(r.st, r.project.ID)
	save := func(job string, n int, tests ...string) {
		d := build(n, reportOf("a", tests...))
		d.Run.Job = job
		storetest.Must(writer.Save(ctx, []*ci.Delivery{d}))
	}
	listed := func() []string {
		return storetest.Must(store.Column[string](ctx, r.st, `
			SELECT j.name || ' ' || t.name FROM history_tests JOIN histories h ON h.id = history_id JOIN jobs j ON j.id = h.job_id JOIN tests t ON t.id = test_id ORDER BY 1`))
	}
	for _, job := range []string{"a", "b", "c"} {
		save(job, 0, "Open")
		save(job, 100, "Open")
	}
	save("b", 1, "Open", "Close")
	r.deliver()
	before := storetest.Must(r.st.IdentityVersion(ctx, r.project.ID))
	wantEqual(t, storetest.Must(rundb.Expire(ctx, r.st, r.project.ID, firstStart.Add(48*time.Hour))), 4)
	wantEqual(t, listed(), []string{"a Open", "b Open", "c Open"})
	// Once for the job that lost a test, and once for the sets that are dropped at the end.
	wantEqual(t, storetest.Must(r.st.IdentityVersion(ctx, r.project.ID))-before, 2)
	save("b", 101, "Open", "Close")
	wantEqual(t, listed(), []string{"a Open", "b Close", "b Open", "c Open"})
}
