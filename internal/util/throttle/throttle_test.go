package throttle_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/util/throttle"
)

func request(l *throttle.Throttle, lasting time.Duration) {
	l.Watch(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(lasting) })).ServeHTTP(httptest.NewRecorder(), nil)
}

// start begins five steps of a minute, and returns the count of those that have begun.
func start(t *testing.T, l *throttle.Throttle) *atomic.Int32 {
	var begun atomic.Int32
	for range 5 {
		go func() {
			_ = l.Do(t.Context(), throttle.Task{}, func() error {
				begun.Add(1)
				select {
				case <-time.After(time.Minute):
				case <-t.Context().Done():
				}
				return nil
			})
		}()
	}
	synctest.Wait()
	return &begun
}

func TestWorkLeavesACoreOnlyWhileRequestsCome(t *testing.T) {
	for name, c := range map[string]struct {
		cores  int
		before func(*throttle.Throttle)
		want   int32
	}{
		"with no request":      {3, func(*throttle.Throttle) {}, 5},
		"just after a request": {3, func(l *throttle.Throttle) { request(l, 0) }, 2},
		"on a single core":     {1, func(l *throttle.Throttle) { request(l, 0) }, 1},
		"during a long one":    {3, func(l *throttle.Throttle) { go request(l, 3*time.Second); time.Sleep(2 * time.Second) }, 2},
		"long after a request": {3, func(l *throttle.Throttle) { request(l, 0); time.Sleep(2 * time.Second) }, 5},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := throttle.New(c.cores)
				c.before(l)
				begun := start(t, l)
				if got := begun.Load(); got != c.want {
					t.Errorf("%d steps began at once, want %d", got, c.want)
				}
				if time.Sleep(10 * time.Second); begun.Load() != 5 {
					t.Errorf("steps that hang held up the others: %d of 5 began", begun.Load())
				}
			})
		})
	}
}

func TestAWaitingStepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := throttle.New(2)
		request(l, 0)
		start(t, l)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := l.Do(ctx, throttle.Task{}, func() error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the context's error", err)
		}
		if err := l.Do(ctx, throttle.Task{Blocks: true}, func() error { return nil }); err != nil {
			t.Errorf("work that needs no core waited for one: %v", err)
		}
	})
}

func lasting(d time.Duration) func() error {
	return func() error {
		time.Sleep(d)
		return nil
	}
}

func TestASecondRunWaitsOrIsSkipped(t *testing.T) {
	const ms = time.Millisecond
	required, optional := throttle.Task{Name: "a", Pause: 2}, throttle.Task{Name: "a", Pause: 10, Optional: true}
	for name, c := range map[string]struct {
		task throttle.Task
		// The second run is asked for this long after the first began.
		first, after, wantWait time.Duration
		want                   error
	}{
		"required":                  {required, 40 * ms, 50 * ms, 70 * ms, nil},
		"required, after a hang":    {required, time.Hour, time.Hour + ms, time.Second, nil},
		"optional and quick":        {optional, 100 * ms, 101 * ms, 0, nil},
		"optional and just begun":   {optional, time.Second, 100 * ms, 0, nil},
		"optional and running long": {optional, time.Second, 500 * ms, 0, throttle.ErrSkipped},
		"optional, in its pause":    {optional, time.Second, 10 * time.Second, 0, throttle.ErrSkipped},
		"optional, after its pause": {optional, time.Second, 12 * time.Second, 0, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := throttle.New(2)
			var first sync.WaitGroup
			defer first.Wait()
			first.Go(func() { _ = l.Do(t.Context(), c.task, lasting(c.first)) })
			time.Sleep(c.after)
			asked, other := time.Now(), c.task
			other.Name = "b"
			if err := l.Do(t.Context(), other, lasting(0)); err != nil || time.Since(asked) > 0 {
				t.Errorf("%s: another task was held up: %v", name, err)
			}
			if err := l.Do(t.Context(), c.task, lasting(0)); !errors.Is(err, c.want) || time.Since(asked) != c.wantWait {
				t.Errorf("%s: got %v after %v", name, err, time.Since(asked))
			}
		})
	}
}

func TestAQuickRunDoesNotHideASlowOneBesideIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, task := throttle.New(2), throttle.Task{Name: "a", Pause: 10, Optional: true}
		var runs sync.WaitGroup
		defer runs.Wait()
		for _, d := range []time.Duration{100 * time.Millisecond, time.Second} {
			runs.Go(func() { _ = l.Do(t.Context(), task, lasting(d)) })
		}
		time.Sleep(500 * time.Millisecond)
		if err := l.Do(t.Context(), task, lasting(0)); !errors.Is(err, throttle.ErrSkipped) {
			t.Errorf("a third run gave %v", err)
		}
	})
}

func TestATaskThatPanicsPausesLikeAnyOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, task := throttle.New(2), throttle.Task{Name: "a", Pause: 10, Optional: true}
		_ = contain.Panic(func() error {
			return l.Do(t.Context(), task, func() error {
				time.Sleep(time.Second)
				panic("made up")
			})
		})
		time.Sleep(9 * time.Second)
		during := l.Do(t.Context(), task, lasting(0))
		time.Sleep(2 * time.Second)
		if after := l.Do(t.Context(), task, lasting(0)); !errors.Is(during, throttle.ErrSkipped) || after != nil {
			t.Errorf("got %v during its pause, and %v after it", during, after)
		}
	})
}
