package query_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// changer makes random changes to a project whose runs reach back far beyond the default window.
type changer struct {
	t       *testing.T
	st      *store.Store
	project store.Project
	random  *rand.Rand
	now     time.Time
	builds  int
}

var causeTexts = []string{"connection refused by the ledger", "index out of range in the basket", "the coupon was applied twice",
	"no space left on device", "deadlock found between two carts", "the invoice lacks a currency"}

// run fails each test for one of two causes, the first tests often. Now and then it fails all of them for one.
func (c *changer) run(started time.Time) upload.Upload {
	c.builds++
	run := ci.Run{Job: []string{"unit", "e2e", "pull-unit", "pull-e2e"}[c.random.IntN(4)], Build: fmt.Sprint(c.builds), Kind: ci.Postsubmit, Repo: "o/code", Branch: "main",
		Commit: fmt.Sprintf("%040x", started.Unix()/86400), Started: started, Finished: started.Add(time.Duration(1+c.random.IntN(60)) * time.Minute)}
	if pull := 1 + c.random.IntN(5); run.Job[0] == 'p' {
		run.Kind, run.Pulls = ci.Presubmit, []ci.Pull{{Number: pull, Head: fmt.Sprintf("%040x", pull)}}
	}
	outage := c.random.IntN(12) == 0
	attempts := make([]ci.Attempt, 30)
	for test := range attempts {
		attempts[test] = ci.Attempt{Suite: "shop", Test: fmt.Sprint("TestCase", test), Status: ci.Passed}
		if cause := (test + c.random.IntN(2)) % len(causeTexts); outage {
			attempts[test].Status, attempts[test].Text = ci.Failed, "dial tcp: lookup "+run.Job[:1]+"-registry: no such host"
		} else if c.random.IntN(1+test*test) == 0 {
			attempts[test].Status, attempts[test].Text = ci.Failed, causeTexts[cause]
		}
	}
	return upload.Upload{Run: run, Reports: []ci.Report{{Path: "junit.xml", Attempts: attempts}}}
}

func (c *changer) upload(started time.Time) error {
	_, _, err := rundb.NewWriter(c.st, c.project.ID).SaveUpload(c.t.Context(), c.run(started), c.now)
	return err
}

func (c *changer) pick(sql string) []int64 {
	ids := storetest.Must(store.Column[int64](c.t.Context(), c.st, sql+" ORDER BY 1"))
	c.random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return ids
}

func (c *changer) change() (what string, err error) {
	ctx := c.t.Context()
	switch clusters := c.pick(`SELECT DISTINCT cluster_id FROM failures`); c.random.IntN(8) {
	case 0, 1:
		return "a late run", c.upload(c.now.Add(-time.Duration(c.random.IntN(30*24*60)) * time.Minute))
	case 2:
		if len(clusters) > 3 {
			return "a merge", clusterdb.MergeClusters(ctx, c.st, c.project.ID, clusters[0], clusters[1:2], curation.NoConflict)
		}
	case 3:
		return "a deleted run", rundb.DeleteRun(ctx, c.st, c.project.ID, c.pick(`SELECT id FROM runs`)[0])
	case 4:
		return "the oldest run deleted", rundb.DeleteRun(ctx, c.st, c.project.ID, c.pick(`SELECT id FROM runs WHERE started = (SELECT min(started) FROM runs)`)[0])
	}
	c.now = c.now.Add(time.Duration(1+c.random.IntN(12*60)) * time.Minute)
	return "an upload", c.upload(c.now)
}

// countedCluster is what the lists show of a cluster.
type countedCluster struct {
	ID                                   int64
	Failures, Counted, Runs, Tests, Jobs int
	First, Last                          time.Time
	Blocked, Reruns, FailedRuns          int
	Hours                                float64
}

// countClustersInSQL shares no code with the counts in memory.
const countClustersInSQL = `
	WITH f AS (
		SELECT f.*, h.job_id, h.presubmit, r.pulls[1] AS pull, NOT f.flaked AND f.finding <> 4 AS stands
		FROM failures f JOIN histories h ON h.id = f.history_id JOIN runs r ON r.id = f.run_id WHERE f.started BETWEEN $1 AND $2),
	reach AS (
		SELECT cluster_id, bool_or(NOT presubmit) AS on_branch, count(DISTINCT pull) FILTER (WHERE presubmit AND finding IN (2, 7)) > 1 AS many_down
		FROM f WHERE stands GROUP BY 1),
	harmed AS (
		SELECT cluster_id, r.pulls[1] AS pull, extract(epoch FROM r.finished - r.started) / 3600 / count(*) OVER (PARTITION BY r.id) AS hours,
		       EXISTS (SELECT FROM runs n WHERE (n.history_id, n.code) = (r.history_id, r.code) AND (n.started, n.id) > (r.started, r.id) AND n.started <= $2) AS rerun
		FROM (SELECT DISTINCT cluster_id, run_id FROM f JOIN reach USING (cluster_id)
		      WHERE stands AND (on_branch OR finding NOT IN (2, 3) OR finding = 2 AND many_down)) c
		JOIN runs r ON r.id = c.run_id AND r.result = 'failure')
	SELECT c.*, h.* FROM (
		SELECT cluster_id, count(*) AS failures, count(*) FILTER (WHERE counted), count(DISTINCT run_id), count(DISTINCT test_id), count(DISTINCT job_id), min(started), max(started)
		FROM f GROUP BY 1) c,
	LATERAL (SELECT count(DISTINCT pull), count(*) FILTER (WHERE rerun), count(*), coalesce(sum(hours), 0)::float8 FROM harmed WHERE cluster_id = c.cluster_id) h
	ORDER BY c.failures DESC, c.cluster_id`

// differenceFromSQL compares a reader's counts with those that Postgres makes from the stored rows.
func (c *changer) differenceFromSQL(q *query.Reader, scope historydb.Scope) string {
	ctx := c.t.Context()
	type counts struct {
		Clusters []countedCluster
		Since    map[int64]time.Time
		Days     map[string]int
	}
	want := counts{Clusters: storetest.Must(store.All[countedCluster](ctx, c.st, countClustersInSQL, scope.From, scope.To)), Since: map[int64]time.Time{},
		Days: storetest.Must(store.Map[string, int](ctx, c.st, `SELECT started::date::text, count(*) FROM failures WHERE started BETWEEN $1 AND $2 GROUP BY 1`, scope.From, scope.To))}
	got := counts{Since: map[int64]time.Time{}, Days: map[string]int{}}
	got.Clusters = lists.Map(storetest.Must(q.Clusters(ctx, scope, query.ClusterFilter{Limit: 1000})), func(n query.ClusterCounts) countedCluster {
		return countedCluster{n.ID, n.Failures, n.Counted, n.Runs, n.Tests, n.Jobs, n.FirstSeen, n.LastSeen, n.Harm.PullsBlocked, n.Harm.Reruns, n.Harm.FailedRuns, n.Harm.Hours}
	})
	for _, unreported := range storetest.Must(q.UnreportedClusters(ctx, scope)) {
		got.Since[unreported.ID] = unreported.Since
		want.Since[unreported.ID] = storetest.Must(store.Value[time.Time](ctx, c.st, `SELECT min(started) FROM failures WHERE cluster_id = $1`, unreported.ID))
	}
	for _, day := range storetest.Must(q.FailuresByDay(ctx, scope)) {
		got.Days[day.Day.Format(time.DateOnly)] = day.Failures
	}
	if len(want.Clusters) == 0 || len(want.Since) == 0 {
		c.t.Fatal("the window has nothing to compare")
	}
	return cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-6))
}

func TestCountsKeptUpToDateEqualACountFromScratch(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			st, project := storetest.New(t)
			c := &changer{t: t, st: st, project: project, random: rand.New(rand.NewPCG(seed, 2)), now: firstStart}
			var past []*ci.Delivery
			for hours := 30 * 24; hours > 0; hours -= 9 {
				past = append(past, upload.Merge(upload.Stored{}, c.run(c.now.Add(-time.Duration(hours)*time.Hour)), c.now))
				past[len(past)-1].Run.Result = ci.Failure
			}
			storetest.Deliver(t, st, project, past...)
			other := openStore(t, st.Config().ConnString())
			for step := range 25 {
				what, err := c.change()
				if err != nil {
					t.Fatal(what, err)
				}
				storetest.Deliver(t, st, project)
				if err := storetest.Query(other).Warm(t.Context(), project); err != nil {
					t.Fatal(err)
				}
				scope := storetest.Must(historydb.NewScope(t.Context(), st, project.ID, "", time.Time{}, time.Time{}))
				if diff := c.differenceFromSQL(storetest.Query(other), scope); diff != "" {
					t.Fatalf("after step %d, %s (-SQL +kept up to date):\n%s", step, what, diff)
				}
				// A reader of all history has nothing from before its view, and nothing that it kept.
				fresh := query.New(st, nil)
				storetest.Must(fresh.FailuresByDay(t.Context(), scope.LookingBack(100*24*time.Hour)))
				if diff := cmp.Diff(answersOf(t, fresh, project, scope), answersOf(t, storetest.Query(other), project, scope)); diff != "" {
					t.Fatalf("after step %d, %s (-loaded now +kept up to date):\n%s", step, what, diff)
				}
			}
		})
	}
}
