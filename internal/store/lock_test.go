package store_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func connect(t *testing.T, address string) *store.Store {
	t.Helper()
	st := storetest.Must(store.Connect(t.Context(), address))
	t.Cleanup(st.Close)
	return st
}

// onEveryRoute runs a test with two stores on one database, which stand for two processes.
func onEveryRoute(t *testing.T, test func(t *testing.T, a, b *store.Store)) {
	for _, mode := range []string{"direct", "session", "transaction"} {
		t.Run(mode, func(t *testing.T) {
			address := storetest.Must(url.Parse(pgtest.URL(t)))
			storetest.Must(connect(t, address.String()).Exec(t.Context(), "ALTER DATABASE "+address.Path[1:]+" SET timezone = 'Asia/Tokyo'"))
			if mode != "direct" {
				address = storetest.Must(url.Parse(pgtest.PgBouncer(t, address.String(), mode, "default_pool_size = 6")))
			}
			address.RawQuery += "&pool_max_conns=2"
			a, b := connect(t, address.String()), connect(t, address.String())
			wantEqual(t, a.Pooled(), mode != "direct")
			test(t, a, b)
		})
	}
}

// lockHolders ends a query about the sessions that hold advisory locks.
const lockHolders = `FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' AND datname = current_database()`

func countOf(t *testing.T, st *store.Store, query string) (count int) {
	t.Helper()
	if err := st.QueryRow(t.Context(), query).Scan(&count); err != nil {
		t.Fatal(err)
	}
	return count
}

func TestALockHasOneHolderAndManyLocksNeedFewConnections(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, a, b *store.Store) {
		const locks = 30
		var holders [locks]atomic.Int32
		var workers sync.WaitGroup
		for i := range 4 * locks {
			st, lock := []*store.Store{a, b}[i%2], i/4
			workers.Go(func() {
				err := st.WithLock(t.Context(), fmt.Sprint("it's № ", lock), func() error {
					defer holders[lock].Add(-1)
					if holders[lock].Add(1) > 1 {
						return errors.New("two hold one lock")
					}
					var zone string
					err := st.QueryRow(t.Context(), `SELECT current_setting($1) FROM pg_sleep(0.005)`, "timezone").Scan(&zone)
					if err == nil && zone != "UTC" {
						err = errors.New("the time zone is " + zone)
					}
					return err
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		workers.Wait()
		wantEqual(t, countOf(t, a, `SELECT count(*) `+lockHolders), 0)
	})
}

func TestALockIsKeptUntilItsConnectionBreaks(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, a, b *store.Store) {
		nothing := func() error { return nil }
		err := a.WithLock(t.Context(), "bot", func() error {
			cancelled, cancel := context.WithCancel(t.Context())
			cancel()
			for _, st := range []*store.Store{a, b} {
				wantEqual(t, errors.Is(st.TryLock(t.Context(), "bot", nothing), store.ErrLocked), true)
				wantEqual(t, errors.Is(st.WithLock(cancelled, "bot", nothing), context.Canceled), true)
			}
			// With a snapshot it would hold up vacuum for hours.
			wantEqual(t, countOf(t, b, `SELECT count(*) `+lockHolders+` AND backend_xmin IS NULL`), 1)
			if err := a.CheckLock("bot"); err != nil {
				return err
			}
			wantEqual(t, countOf(t, b, `SELECT count(pg_terminate_backend(pid, 60000)) `+lockHolders), 1)
			return errors.Join(b.WithLock(t.Context(), "bot", nothing), a.WithLock(t.Context(), "another", func() error {
				if err := a.CheckLock("bot"); err == nil || !strings.Contains(err.Error(), "was lost") {
					t.Errorf("a lost lock gives %v", err)
				}
				return a.CheckLock("another")
			}))
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestALockNeverTakesAPoolersLastConnection(t *testing.T) {
	database := pgtest.URL(t)
	storetest.Must(schema.Open(t.Context(), database)).Close()
	address := storetest.Must(url.Parse(pgtest.PgBouncer(t, database, "transaction", "default_pool_size = 1")))
	address.RawQuery += "&connect_timeout=3"
	st := storetest.Must(store.Connect(t.Context(), address.String()))
	defer st.Close()
	err := st.WithLock(t.Context(), "bot", func() error { return errors.New("the work began") })
	if err == nil || !strings.Contains(err.Error(), "raise its pool_size") {
		t.Errorf("got %v", err)
	}
}
