package pipeline_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// causeHit is what a cause says of one test in one job.
type causeHit struct {
	Cluster     int64
	Job, Test   string
	FailedIn    []int64
	RetriedRuns int
	// InWindow counts the runs in which the test failed in any way, and OfCluster those in which the cluster struck any test.
	InWindow, OfCluster int
}

func TestWhatIfsAgreeWithTheStoredFailures(t *testing.T) {
	st, project := storetest.New(t)
	storetest.Load(t, st, project, plantedHistory(1).Builds())
	ctx, reader := t.Context(), storetest.Query(st)
	t.Run("causes", func(t *testing.T) {
		compared := 0
		for days := 0; days < 30; days += 3 {
			scope := storetest.Must(historydb.NewScope(ctx, st, project.ID, "", time.Time{}, botEpoch.AddDate(0, 0, -days)))
			want := storetest.Must(store.All[causeHit](ctx, st, `
				WITH recent AS (SELECT * FROM failures WHERE started BETWEEN $1 AND $2)
				SELECT f.cluster_id, j.name, t.name, array_agg(DISTINCT f.run_id), count(DISTINCT f.run_id) FILTER (WHERE f.flaked),
				       (SELECT count(DISTINCT run_id) FROM failed_attempts WHERE (history_id, test_id) = (h.id, t.id) AND started BETWEEN $1 AND $2),
				       (SELECT count(DISTINCT run_id) FROM recent WHERE cluster_id = f.cluster_id)
				FROM recent f JOIN states s USING (history_id, test_id) LEFT JOIN runs onset ON onset.id = s.first_bad_run
				JOIN tests t ON t.id = f.test_id JOIN histories h ON h.id = f.history_id JOIN jobs j ON j.id = h.job_id
				WHERE s.since <= $2 AND s.until > $2 AND s.state IN ('broken', 'flaky') AND f.counted AND f.started >= coalesce(onset.started, s.since)
				GROUP BY f.cluster_id, j.name, h.id, t.id`, scope.From, scope.To))
			got := []causeHit{}
			for _, cause := range storetest.Must(reader.Causes(ctx, project.ID, scope.To)) {
				for _, test := range cause.Tests {
					got = append(got, causeHit{cause.ClusterID, test.Job, test.Name, test.FailedIn, test.RetriedRuns, test.WindowFailures, cause.Cluster.Runs})
				}
			}
			if diff := cmp.Diff(want, got, cmpopts.SortSlices(func(a, b causeHit) bool { return fmt.Sprint(a) < fmt.Sprint(b) }), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%d days before the end: %s", days, diff)
			}
			compared += len(want)
		}
		if compared < 20 {
			t.Errorf("only %d hits were compared", compared)
		}
	})
	t.Run("previews", func(t *testing.T) {
		scope := storetest.Must(historydb.NewScope(ctx, st, project.ID, "", botEpoch.AddDate(0, 0, -20), time.Time{}))
		ids := storetest.Must(store.Column[int64](ctx, st, `SELECT id FROM failures WHERE started >= $1`, scope.From))
		failures := storetest.Must(historydb.FailuresByID(ctx, st, ids))
		for _, c := range []curation.Condition{{Text: "refused"}, {Text: `(?i)LEASE|\d`, Job: "ci-arm64"}, {Text: "e", Test: "TestPart2*"}} {
			matcher, want := storetest.Must(c.Compile()), 0
			for _, f := range failures {
				if matcher.Matches(curation.Failure{Job: f.Run.Job, Suite: f.Suite, Test: f.Name, Text: f.Text}) {
					want++
				}
			}
			if got := storetest.Must(reader.PreviewRule(ctx, scope, c, 1, 1, true)).Failures; got != want || want == 0 {
				t.Errorf("%+v matches %d, want %d and not 0", c, got, want)
			}
		}
	})
}
