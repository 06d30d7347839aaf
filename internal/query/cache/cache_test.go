package cache

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flakeline/flakeline/internal/util/throttle"
)

// The clock in these tests is synctest's, so nothing really waits.

// database has a version, and a value that equals it and takes some time to load.
type database struct {
	version, loads atomic.Int64
	broken         atomic.Bool
}

func (d *database) loader(takes time.Duration) Loader[int64, int64] {
	return Loader[int64, int64]{
		Version: func(context.Context) (int64, error) { return d.version.Load(), nil },
		Update: func(_ context.Context, _, _, now int64) (int64, error) {
			d.loads.Add(1)
			if time.Sleep(takes); d.broken.Load() {
				panic("made up")
			}
			return now, nil
		},
	}
}

func TestRecentWaitsOnlyForAQuickLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var value Value[int64, int64]
		var d database
		ask := func(version int64, takes time.Duration, want int64, wantErr error, wantWait time.Duration) {
			t.Helper()
			d.version.Store(version)
			began := time.Now()
			if got, err := value.Recent(t.Context(), d.loader(takes)); got != want || !errors.Is(err, wantErr) || time.Since(began) != wantWait {
				t.Errorf("version %v gives %d, %v after %v; want %d, %v after %v", version, got, err, time.Since(began), want, wantErr, wantWait)
			}
		}
		ask(1, firstWait+time.Second, 0, ErrNotReady, firstWait)
		ask(1, 0, 1, nil, time.Second)
		ask(2, time.Second, 1, nil, 0)
		if got, err := value.Current(t.Context(), d.loader(time.Second)); got != 2 || err != nil {
			t.Errorf("Current = %d, %v", got, err)
		}
		ask(3, time.Second, 3, nil, time.Second)
		ask(4, time.Minute, 3, nil, quickLoad)
		time.Sleep(time.Minute)
		ask(4, 0, 4, nil, 0)
	})
}

func TestWithinSettlesForTheValueBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const patience = time.Second / 10
		var value Value[int64, int64]
		var d database
		loader := d.loader(time.Minute)
		loader.Throttle = throttle.New(1)
		// The third load is skipped, as the second was slow.
		for version, want := range []int64{0, 1, 2} {
			d.version.Store(int64(version + 1))
			began := time.Now()
			if got, err := value.Within(t.Context(), loader, patience); got != want || (err != nil) != (want == 0) || time.Since(began) > patience {
				t.Errorf("got %d, %v after %v; want %d", got, err, time.Since(began), want)
			}
			time.Sleep(2 * time.Minute)
		}
	})
}

func TestCurrentSeesAChangeThatTheLoadUnderWayMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var value Value[int64, int64]
		var d database
		var readers sync.WaitGroup
		for _, version := range []int64{1, 2, 2, 2} {
			d.version.Store(version)
			readers.Go(func() {
				if got, err := value.Current(t.Context(), d.loader(time.Second)); got != version || err != nil {
					t.Errorf("got %d, %v; want %d", got, err, version)
				}
			})
			synctest.Wait()
		}
		if readers.Wait(); d.loads.Load() != 2 {
			t.Errorf("four readers of two versions caused %d loads", d.loads.Load())
		}
	})
}

func TestAFailedLoadIsReportedAndTriedAgain(t *testing.T) {
	var value Value[int64, int64]
	var d database
	d.broken.Store(true)
	if _, err := value.Current(t.Context(), d.loader(0)); err == nil || value.Loaded() {
		t.Fatalf("a load that panicked gave %v", err)
	}
	d.broken.Store(false)
	d.version.Store(7)
	if got, err := value.Current(t.Context(), d.loader(0)); got != 7 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestSlowUpdatesAreSpacedUnlessSomeoneWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var value Value[int64, int64]
		var d database
		loader := d.loader(10 * time.Second)
		loader.Throttle = throttle.New(2)
		for range 60 {
			d.version.Add(1)
			if _, err := value.Stale(t.Context(), loader); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Second)
		}
		if got, err := value.Current(t.Context(), loader); got != 60 || err != nil || d.loads.Load() != 3 {
			t.Errorf("got %d, %v after %d loads", got, err, d.loads.Load())
		}
	})
}

func TestAPinnedReaderKeepsItsFirstAnswer(t *testing.T) {
	var value Value[int64, int64]
	var d database
	ctx, release := Pin(t.Context())
	var got []int64
	for _, change := range []func(){func() {}, func() {}, release} {
		d.version.Add(1)
		change()
		answer, _ := value.Current(ctx, d.loader(0))
		got = append(got, answer)
	}
	if !slices.Equal(got, []int64{1, 1, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestLRUKeepsToItsWeight(t *testing.T) {
	lru := NewLRU[string, int](10)
	want := func(keys ...string) {
		t.Helper()
		if !slices.Equal(lru.Keys(), keys) {
			t.Errorf("got %v, want %v", lru.Keys(), keys)
		}
	}
	lru.Put("a", 1, 4)
	lru.Put("b", 2, 4)
	lru.Put("b", 2, 5)
	lru.Get("a")
	want("b", "a")
	lru.Put("c", 3, 4)
	want("a", "c")
	lru.DeleteFunc(func(_ string, value int) bool { return value == 1 })
	lru.Put("d", 4, 6)
	want("c", "d")
	lru.Put("huge", 5, 100)
	want("huge")
}
