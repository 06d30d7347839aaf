package lane_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flakeline/flakeline/internal/pipeline/lane"
)

func request(l *lane.Lane, lasting time.Duration) {
	l.Watch(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(lasting) })).ServeHTTP(httptest.NewRecorder(), nil)
}

// start begins five steps of a minute, and returns the count of those that have begun.
func start(t *testing.T, l *lane.Lane) *atomic.Int32 {
	var begun atomic.Int32
	for range 5 {
		go func() {
			_ = l.Do(t.Context(), func() error {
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
		before func(*lane.Lane)
		want   int32
	}{
		"with no request":      {3, func(*lane.Lane) {}, 5},
		"just after a request": {3, func(l *lane.Lane) { request(l, 0) }, 2},
		"on a single core":     {1, func(l *lane.Lane) { request(l, 0) }, 1},
		"during a long one":    {3, func(l *lane.Lane) { go request(l, 3*time.Second); time.Sleep(2 * time.Second) }, 2},
		"long after a request": {3, func(l *lane.Lane) { request(l, 0); time.Sleep(2 * time.Second) }, 5},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := lane.New(c.cores)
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
		l := lane.New(2)
		request(l, 0)
		start(t, l)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := l.Do(ctx, func() error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the context's error", err)
		}
	})
}

func TestWorkRestsOnlyWhileRequestsComeToASmallMachine(t *testing.T) {
	const step = 40 * time.Millisecond
	for _, c := range []struct {
		name                       string
		cores                      int
		sinceRequest, worked, want time.Duration
	}{
		{"two cores", 2, 0, step, step},
		{"one core", 1, 0, step, step},
		{"a step that hung", 2, 0, time.Hour, time.Second},
		{"a core to spare", 3, 0, step, 0},
		{"no request of late", 2, time.Minute, step, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := lane.New(c.cores)
			request(l, 0)
			time.Sleep(c.sinceRequest)
			began := time.Now()
			if err := l.Rest(t.Context(), c.worked); err != nil || time.Since(began) != c.want {
				t.Errorf("%s: it rested %v (%v), want %v", c.name, time.Since(began), err, c.want)
			}
		})
	}
}
