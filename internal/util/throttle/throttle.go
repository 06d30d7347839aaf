// Package throttle keeps a server's background work from slowing its requests.
//
// All such work goes through Do. While requests are coming, it shares all cores but one. A task may
// also pause between its runs, in proportion to how long the last one took.
package throttle

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flakeline/flakeline/internal/util/pause"
)

const (
	// The server counts as busy for this long after a request, since more usually follow.
	busyAfterRequest = time.Second
	// Work waits no longer than this for a core, so that a task that hangs cannot stop the others.
	maxCoreWait = 5 * time.Second
	// Work that must be done waits no longer than this for its pause to end.
	maxPauseWait = time.Second
	// An optional task that is quicker than this is never skipped, so a small project is always up to date.
	slowRun = 200 * time.Millisecond
)

// Task describes a piece of work. The zero value needs a core and never pauses.
type Task struct {
	// Name identifies the runs of one task, such as "triage 7". Pause and Optional need it.
	Name string
	// Pause is the time between two runs, as a multiple of the first one's duration.
	// With 3, the task takes a quarter of the time at most.
	Pause int
	// Optional means that a later run makes up for this one. Do then skips it rather than wait for the pause to end.
	Optional bool
	// Blocks means that it mostly waits, for the network or a lock, and so needs no core.
	Blocks bool
}

// ErrSkipped means that an optional task did not run.
var ErrSkipped = errors.New("skipped, because it ran a moment ago")

// Throttle is shared by all of a server's background work. A nil one runs everything at once.
type Throttle struct {
	cores       chan struct{}
	requests    atomic.Int32
	lastRequest atomic.Pointer[time.Time]

	mutex sync.Mutex
	tasks map[string]history
}

// history is what Do remembers of a named task.
type history struct {
	// running has the start time of each run that is under way, the oldest first.
	running []time.Time
	// resume is when its pause ends.
	resume time.Time
}

// New returns the throttle of a process that has that many cores.
func New(cores int) *Throttle {
	return &Throttle{cores: make(chan struct{}, max(1, cores-1)), tasks: map[string]history{}}
}

// Watch counts a handler's requests as ones that background work gives way to.
func (t *Throttle) Watch(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.requests.Add(1)
		defer func() {
			t.lastRequest.Store(new(time.Now()))
			t.requests.Add(-1)
		}()
		next.ServeHTTP(w, r)
	})
}

func (t *Throttle) busy() bool {
	last := t.lastRequest.Load()
	return t.requests.Load() > 0 || last != nil && time.Since(*last) < busyAfterRequest
}

// Do runs work when the task's turn comes. The caller should hold no lock that a request needs.
func (t *Throttle) Do(ctx context.Context, task Task, work func() error) error {
	if t == nil {
		return work()
	}
	if task.Pause > 0 {
		if err := t.awaitPause(ctx, task); err != nil {
			return err
		}
		// Deferred, so that a task that panics does not count as running for ever.
		defer t.begin(task)()
	}
	if !task.Blocks && t.busy() {
		select {
		case t.cores <- struct{}{}:
			defer func() { <-t.cores }()
		case <-time.After(maxCoreWait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return work()
}

func (t *Throttle) awaitPause(ctx context.Context, task Task) error {
	t.mutex.Lock()
	h := t.tasks[task.Name]
	left, runningSlowly := time.Until(h.resume), len(h.running) > 0 && time.Since(h.running[0]) >= slowRun
	t.mutex.Unlock()
	switch {
	case task.Optional && (left > 0 || runningSlowly):
		return ErrSkipped
	case left > 0:
		return pause.For(ctx, min(left, maxPauseWait))
	}
	return nil
}

// begin notes the start of a run. End notes its end, which starts the pause.
func (t *Throttle) begin(task Task) (end func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	h, began := t.tasks[task.Name], time.Now()
	t.tasks[task.Name] = history{append(h.running, began), h.resume}
	return func() {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		h := t.tasks[task.Name]
		at := slices.Index(h.running, began)
		h.running = slices.Delete(h.running, at, at+1)
		if took := time.Since(began); took >= slowRun || !task.Optional {
			h.resume = time.Now().Add(time.Duration(task.Pause) * took)
		}
		t.tasks[task.Name] = h
	}
}
