// Package storetest gives tests a migrated database of their own.
package storetest

import (
	"sync"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
)

// New returns a store on a fresh database, and an empty project named "default" in it.
func New(t testing.TB) (*store.Store, store.Project) {
	t.Helper()
	st, err := schema.Open(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(st.Close)
	t.Cleanup(func() { runners.Delete(st) })
	project, err := st.EnsureProject(t.Context(), "default")
	if err != nil {
		t.Fatal(err)
	}
	return st, project
}

// Deliver stores deliveries and analyses them.
func Deliver(t testing.TB, st *store.Store, project store.Project, deliveries ...*ci.Delivery) {
	t.Helper()
	if _, err := rundb.NewWriter(st, project.ID).Save(t.Context(), deliveries); err != nil {
		t.Fatal(err)
	}
	if err := Runner(st).Analyse(t.Context(), project); err != nil {
		t.Fatal(err)
	}
}

// Load is Deliver for simulated builds.
func Load(t testing.TB, st *store.Store, project store.Project, builds []simulate.Build) {
	t.Helper()
	deliveries := make([]*ci.Delivery, len(builds))
	for i, build := range builds {
		deliveries[i] = build.Delivery()
	}
	Deliver(t, st, project, deliveries...)
}

// Must unwraps the result of a call that a test expects to succeed.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var runners sync.Map

// Runner returns the same one for each call with a store, so that its caches last as a process's do.
func Runner(st *store.Store) *pipeline.Runner {
	runner, _ := runners.LoadOrStore(st, &pipeline.Runner{Store: st, Now: time.Now})
	return runner.(*pipeline.Runner)
}

// Query is the Reader of a store's Runner.
func Query(st *store.Store) *query.Reader { return Runner(st).Query() }

// WorstTests lists all that the page Tests would, with a row for each job.
func WorstTests(t testing.TB, st *store.Store, scope historydb.Scope) (tests []query.JobTest) {
	t.Helper()
	groups, _, err := Query(st).WorstTests(t.Context(), scope, "", nil, query.TestPage{Limit: 1 << 20, Jobs: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range groups {
		tests = append(tests, group.Jobs...)
	}
	return tests
}
