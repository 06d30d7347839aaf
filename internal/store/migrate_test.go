package store_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestProcessesThatStartAtOnceMigrateOnce(t *testing.T) {
	url := pgtest.URL(t)
	var starts sync.WaitGroup
	for range 4 {
		starts.Go(func() {
			st, err := schema.Open(t.Context(), url)
			if err != nil {
				t.Error(err)
				return
			}
			defer st.Close()
			if _, err := st.EnsureProject(t.Context(), "default"); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	url := pgtest.URL(t)
	st := storetest.Must(schema.Open(t.Context(), url))
	storetest.Must(st.Exec(t.Context(), `INSERT INTO flakeline_migrations (version_id, is_applied) VALUES (9999, true)`))
	st.Close()
	if _, err := schema.Open(t.Context(), url); err == nil || !strings.Contains(err.Error(), "schema version 9999") {
		t.Errorf("got %v", err)
	}
}

func TestAWrongURLIsOneLineWithoutItsPassword(t *testing.T) {
	for _, url := range []string{"postgres://u:hunter2@host:port/db", "postgres://u:hunter2@/db?host=" + t.TempDir()} {
		if _, err := schema.Open(t.Context(), url); err == nil || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestOnlyASimulatedProjectIsReplaced(t *testing.T) {
	r := newResults(t)
	r.deliver(build(1, reportOf("a", "Open")))
	if _, err := r.st.NewSimulatedProject(t.Context(), r.project.Name); !errors.Is(err, store.ErrRealProject) {
		t.Errorf("got %v", err)
	}
	r.wantTests("unit Open: passing, 0/0/1")
	storetest.Load(t, r.st, storetest.Must(r.st.NewSimulatedProject(t.Context(), "demo")), simulate.Demo(firstStart).Builds()[:60])
	r.project = storetest.Must(r.st.NewSimulatedProject(t.Context(), "demo"))
	wantEqual(t, r.totals(), "0 runs: 0 passed, 0 failed, 0 skipped, 0 unreadable")
}
