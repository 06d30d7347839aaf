// Package lane keeps a core free for requests. While they come, background work shares the others; else it takes all.
package lane

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/flakeline/flakeline/internal/util/pause"
)

const (
	// One request is mostly followed by others: a page's styles, a list's next page.
	linger = time.Second
	// A step waits no longer than this, so one that hangs in the lane cannot stop the rest.
	patience = 5 * time.Second
	// A step that took longer has mostly waited.
	longestRest = time.Second
)

// Lane is where background work queues. A nil one never makes it wait.
type Lane struct {
	places      chan struct{}
	underWay    atomic.Int32
	lastRequest atomic.Pointer[time.Time]
}

// New returns the lane of a process that has so many cores.
func New(cores int) *Lane { return &Lane{places: make(chan struct{}, max(1, cores-1))} }

// Watch tells the lane of a handler's requests.
func (l *Lane) Watch(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l.underWay.Add(1)
		defer func() {
			l.lastRequest.Store(new(time.Now()))
			l.underWay.Add(-1)
		}()
		next.ServeHTTP(w, r)
	})
}

func (l *Lane) inDemand() bool {
	last := l.lastRequest.Load()
	return l.underWay.Load() > 0 || last != nil && time.Since(*last) < linger
}

// Do runs a step that keeps a core busy, ours or Postgres's. The caller should hold no lock that a request needs.
func (l *Lane) Do(ctx context.Context, step func() error) error {
	if l == nil || !l.inDemand() {
		return step()
	}
	select {
	case l.places <- struct{}{}:
		defer func() { <-l.places }()
	case <-time.After(patience):
	case <-ctx.Done():
		return ctx.Err()
	}
	return step()
}

// Crowded reports whether requests are coming to a process with one or two cores.
// A step there also takes from the requests' core, for Postgres and the collector, so it should be short and be followed by Rest.
func (l *Lane) Crowded() bool { return l != nil && cap(l.places) == 1 && l.inDemand() }

// Rest waits as long as a step has worked, if the lane is crowded.
func (l *Lane) Rest(ctx context.Context, worked time.Duration) error {
	if !l.Crowded() {
		return nil
	}
	return pause.For(ctx, min(worked, longestRest))
}
