package query_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

func openStore(t *testing.T, url string) *store.Store {
	st := storetest.Must(schema.Open(t.Context(), url))
	t.Cleanup(st.Close)
	return st
}

// answers asks what is counted in memory.
func answers(t *testing.T, st *store.Store, project store.Project, from, to time.Time) map[string]any {
	return answersOf(t, storetest.Query(st), project, storetest.Must(historydb.NewScope(t.Context(), st, project.ID, "", from, to)))
}

func answersOf(t *testing.T, q *query.Reader, project store.Project, scope historydb.Scope) map[string]any {
	ctx := t.Context()
	groups, _, err := q.WorstTests(ctx, scope, "", nil, query.TestPage{Limit: 1 << 20, Jobs: 1 << 20})
	var worst []query.JobTest
	for _, group := range storetest.Must(groups, err) {
		worst = append(worst, group.Jobs...)
	}
	return map[string]any{
		"clusters": storetest.Must(q.Clusters(ctx, scope, query.ClusterFilter{ByHarm: true, Limit: 1000})), "worst": worst, "strips": storetest.Must(q.Strips(ctx, scope, worst)),
		"named": storetest.Must(q.Tests(ctx, scope, query.TestFilter{Query: "QUOTA", Limit: 1000})), "jobs": storetest.Must(q.Jobs(ctx, scope)),
		"holding": storetest.Must(q.Find(ctx, project, "connection refused", 100)).Clusters, "troubles": storetest.Must(q.Troubles(ctx, scope)),
		"states": storetest.Must(q.StatesByDay(ctx, scope)), "quarantine": storetest.Must(q.Quarantine(ctx, scope)), "stopped": storetest.Must(q.StoppedTests(ctx, scope)),
		"signal": storetest.Must(q.Signal(ctx, project, "", scope.To, firstStart)), "owners": storetest.Must(q.OwnerLoads(ctx, scope)),
	}
}

// wantCountsOfPostgres compares the clusters' counts with those of plain SQL.
func wantCountsOfPostgres(t *testing.T, st *store.Store, project store.Project) {
	scope := storetest.Must(historydb.NewScope(t.Context(), st, project.ID, "", time.Time{}, time.Time{}))
	var want, got [][]int
	err := st.QueryRow(t.Context(), `
		SELECT coalesce(array_agg(counts ORDER BY counts[2] DESC, counts[1]), '{}') FROM (
			SELECT ARRAY[cluster_id, count(*), count(*) FILTER (WHERE counted), count(DISTINCT run_id), count(DISTINCT test_id), count(DISTINCT job_id)] AS counts
			FROM failures f JOIN histories h ON h.id = f.history_id WHERE started BETWEEN $1 AND $2 GROUP BY cluster_id) c`, scope.From, scope.To).Scan(&want)
	if err != nil || len(want) == 0 {
		t.Fatal(len(want), err)
	}
	for _, c := range storetest.Must(storetest.Query(st).Clusters(t.Context(), scope, query.ClusterFilter{Limit: 1000})) {
		got = append(got, []int{int(c.ID), c.Failures, c.Counted, c.Runs, c.Tests, c.Jobs})
	}
	wantEqual(t, got, want)
}

func TestMemoryFollowsEveryChangeOfAnotherProcess(t *testing.T) {
	ctx, url := t.Context(), pgtest.URL(t)
	writer, reader := openStore(t, url), openStore(t, url)
	project, scenario := storetest.Must(writer.EnsureProject(ctx, "default")), simulate.Demo(firstStart)
	builds := scenario.Builds()
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(builds), func(i, j int) { builds[i], builds[j] = builds[j], builds[i] })
	cluster := func(place int) int64 {
		return storetest.Must(storetest.Query(writer).Clusters(ctx, storetest.Must(historydb.NewScope(ctx, writer, project.ID, "", time.Time{}, time.Time{})), query.ClusterFilter{Limit: 10}))[place].ID
	}
	load := func(builds []simulate.Build) func() error {
		return func() error { storetest.Load(t, writer, project, builds); return nil }
	}
	newest := slices.MaxFunc(builds, func(a, b simulate.Build) int { return a.Run.Started.Compare(b.Run.Started) })
	later := newest
	later.Run.Build, later.Run.Started = "later", newest.Run.Started.Add(time.Hour)
	later.Attempts = []ci.Attempt{{Suite: "pkg", Test: "TestQuotaIsNew", Status: ci.Failed, Text: "the ledger refused a new entry"}}
	for _, step := range []struct {
		name   string
		change func() error
	}{
		{"half of the runs", load(builds[:len(builds)/2])},
		{"late runs", load(builds[len(builds)/2:])},
		{"a new test", load([]simulate.Build{later})},
		{"a merge", func() error {
			return clusterdb.MergeClusters(ctx, writer, project.ID, cluster(0), []int64{cluster(1)}, curation.NoConflict)
		}},
		{"a rule", func() error {
			return clusterdb.PutRule(ctx, writer, project.ID, curation.Rule{Name: "down", Condition: curation.Condition{Text: "refused"}, Infrastructure: true}, curation.NoConflict)
		}},
		{"no rule", func() error { return clusterdb.DeleteRule(ctx, writer, project.ID, "down", curation.NoConflict) }},
		{"a deleted run", func() error {
			return sourcedb.Memory(writer, sourcedb.Source{ProjectID: project.ID}).ChangeBuilds(ctx, later.Run.Job, sourcestate.Changes{Withdrawn: []string{"later"}})
		}},
		{"joined jobs", func() error {
			return rundb.SetJobRules(ctx, writer, project.ID, []identity.JobRule{{Match: ".*e2e.*", Name: "e2e"}})
		}},
	} {
		if err := step.change(); err != nil {
			t.Fatal(step.name, err)
		}
		storetest.Deliver(t, writer, project)
		if err := storetest.Query(reader).Warm(ctx, project); err != nil {
			t.Fatal(err)
		}
		wantCountsOfPostgres(t, reader, project)
		whole, brief := storetest.Must(storetest.Query(reader).Signal(ctx, project, "", time.Time{}, firstStart)), storetest.Must(storetest.Query(reader).SignalVerdict(ctx, project, "", firstStart))
		wantEqual(t, brief.Go, whole.Go)
		fresh := openStore(t, url)
		for _, window := range [][2]time.Time{{firstStart.AddDate(0, 0, -19), firstStart.AddDate(0, 0, -17)}, {firstStart.AddDate(0, 0, -1)}, {}} {
			if diff := cmp.Diff(answers(t, fresh, project, window[0], window[1]), answers(t, reader, project, window[0], window[1])); diff != "" {
				t.Fatalf("after %s, in %v (-loaded now +kept up to date):\n%s", step.name, window, diff)
			}
		}
		fresh.Close()
	}
}

var firstStart = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReadersDuringAnIngestEndWithWhatANewOneReads(t *testing.T) {
	st, project := storetest.New(t)
	var readers sync.WaitGroup
	var stored atomic.Bool
	for range 3 {
		readers.Go(func() {
			for q := storetest.Query(st); !stored.Load(); {
				if err := errors.Join(q.Warm(t.Context(), project), q.KeepWarm(t.Context())); err != nil {
					t.Error(err)
				}
				answers(t, st, project, time.Time{}, time.Time{})
			}
		})
	}
	for builds := range slices.Chunk(simulate.Demo(firstStart).Builds()[:200], 20) {
		storetest.Load(t, st, project, builds)
	}
	stored.Store(true)
	readers.Wait()
	wantCountsOfPostgres(t, st, project)
	fresh := openStore(t, st.Config().ConnString())
	wantEqual(t, answers(t, st, project, time.Time{}, time.Time{}), answers(t, fresh, project, time.Time{}, time.Time{}))
}

func TestADeletedProjectLeavesNothingInMemory(t *testing.T) {
	st, project := storetest.New(t)
	other := storetest.Must(st.EnsureProject(t.Context(), "other"))
	q := storetest.Query(st)
	for _, p := range []store.Project{project, other} {
		storetest.Load(t, st, p, simulate.Demo(firstStart).Builds()[:100])
		answers(t, st, p, time.Time{}, time.Time{})
	}
	before := q.CachedEntries(other.ID)
	if err := errors.Join(st.DeleteProject(t.Context(), project), q.KeepWarm(t.Context())); err != nil || before < 3 {
		t.Fatal(before, err)
	}
	wantEqual(t, []int{q.CachedEntries(project.ID), q.CachedEntries(other.ID)}, []int{0, before})
}
