package pipeline

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/contain"
)

const (
	// A request waits for the first build this long, and for a later one until it is quickBuild old.
	firstPatience, quickBuild = 20 * time.Second, 2 * time.Second
	// After a slow build, requests leave the value as it is for this many times as long.
	restsAfterBuild = 5
)

// ErrNotReady means that a large repository's issues are still being read into memory.
var ErrNotReady = errors.New("the repository's issues are still being read; try again in a few seconds")

// kept is a value in memory that is derived from the database, and built in the background when that has changed.
type kept[T any] struct {
	mutex   sync.Mutex
	value   T
	version any
	// running is the build under way, and last the newest that succeeded. Either may be nil.
	running, last *build
}

type build struct {
	began, ended time.Time
	done         chan struct{}
	err          error
}

func (b *build) took() time.Duration { return b.ended.Sub(b.began) }

// recipe makes the value of a version from the one before, which at first is zero.
type recipe[T any] struct {
	version any
	make    func(ctx context.Context, old T) (T, error)
}

// keptIn shares a value among the API, the pages and the background work.
func keptIn[T any](st *store.Store, repoID int32) *kept[T] {
	return st.Shared([2]any{reflect.TypeFor[T](), repoID}, func() any { return new(kept[T]) }).(*kept[T])
}

// refresh returns what there is, and the build that is on its way to something newer, if any.
func (k *kept[T]) refresh(ctx context.Context, r recipe[T], urgent bool) (value T, last, running *build) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	resting := !urgent && k.last != nil && k.last.took() > quickBuild && time.Since(k.last.ended) < restsAfterBuild*k.last.took()
	if k.running == nil && k.version != r.version && !resting {
		k.running = &build{began: time.Now(), done: make(chan struct{})}
		go k.run(context.WithoutCancel(ctx), r, k.value, k.running)
	}
	if k.version == r.version {
		return k.value, k.last, nil
	}
	return k.value, k.last, k.running
}

func (k *kept[T]) run(ctx context.Context, r recipe[T], value T, b *build) {
	b.err = contain.Panic(func() (err error) {
		value, err = r.make(ctx, value)
		return err
	})
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if b.ended, k.running = time.Now(), nil; b.err == nil {
		k.value, k.version, k.last = value, r.version, b
	}
	close(b.done)
}

// recent is the value for a request: the current one if that is quick to get, and else the one before.
func (k *kept[T]) recent(ctx context.Context, r recipe[T]) (T, error) {
	value, last, running := k.refresh(ctx, r, false)
	if running == nil || last != nil && last.took() > quickBuild {
		return value, nil
	}
	patience := firstPatience
	if last != nil {
		patience = quickBuild - time.Since(running.began)
	}
	select {
	case <-running.done:
		k.mutex.Lock()
		defer k.mutex.Unlock()
		return k.value, running.err
	case <-ctx.Done():
		return value, ctx.Err()
	case <-time.After(patience):
		if last == nil {
			return value, ErrNotReady
		}
		return value, nil
	}
}

// current waits for the value of the recipe's version, however long that takes.
func (k *kept[T]) current(ctx context.Context, r recipe[T]) (T, error) {
	for {
		value, _, running := k.refresh(ctx, r, true)
		if running == nil {
			return value, nil
		}
		select {
		case <-running.done:
			if running.err != nil {
				return value, running.err
			}
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
}

// warm begins the first build, unless there has been one.
func (k *kept[T]) warm(ctx context.Context, r recipe[T]) {
	k.mutex.Lock()
	built := k.last != nil
	k.mutex.Unlock()
	if !built {
		k.refresh(ctx, r, false)
	}
}
