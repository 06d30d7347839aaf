// Package cache keeps in memory what is derived from the database. A value goes stale in one way: it has a
// version, and a read that finds another version in the database has the value updated.
package cache

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/util/throttle"
)

const (
	// A load goes on when the request that began it gives up, or a slow one would never end.
	loadTimeout = 10 * time.Minute
	// Recent waits this long for a first load, and for a later one until it is quickLoad old.
	firstWait, quickLoad = 20 * time.Second, 2 * time.Second
)

// ErrNotReady means that the first load is still under way.
var ErrNotReady = errors.New("the repository's issues are still being read; try again in a few seconds")

// Loader makes a value.
type Loader[V comparable, T any] struct {
	// Version is a cheap query whose answer changes whenever the value should.
	Version func(context.Context) (V, error)
	// Update makes the value of version now from that of version was. At first old and was are zero.
	// Others may still be reading old.
	Update func(ctx context.Context, old T, was, now V) (T, error)
	// Throttle spaces the slow updates that nobody waits for. It may be nil.
	Throttle *throttle.Throttle
}

// Value is a cached value. One load runs at a time, and all readers share it. The zero Value is empty.
type Value[V comparable, T any] struct {
	mutex   sync.Mutex
	value   T
	version V
	// running is the load under way, and last the newest that succeeded. Either may be nil.
	running, last *load
}

type load struct {
	began, ended time.Time
	done         chan struct{}
	err          error
}

func (l *load) slow() bool { return l.ended.Sub(l.began) > quickLoad }

// Current returns a value that has every change committed before the call, or before the first call under a Pin.
func (c *Value[V, T]) Current(ctx context.Context, loader Loader[V, T]) (T, error) {
	return Pinned(ctx, c, func() (value T, err error) {
		asked := time.Now()
		wanted, err := loader.Version(ctx)
		for err == nil {
			value, _, running := c.refresh(ctx, loader, wanted, true)
			if running == nil {
				return value, nil
			}
			// A load that began before the call may have missed a change, so then another follows.
			if value, err = c.await(ctx, running, nil); err == nil && running.began.After(asked) {
				return value, nil
			} else if errors.Is(err, throttle.ErrSkipped) {
				err = nil
			}
		}
		return value, err
	})
}

// Recent is Current if that is quick, and else the value before. Its error can be ErrNotReady.
func (c *Value[V, T]) Recent(ctx context.Context, loader Loader[V, T]) (value T, err error) {
	return c.recent(ctx, loader, firstWait, quickLoad)
}

// Within is Recent that waits no longer than patience, also for a first load.
func (c *Value[V, T]) Within(ctx context.Context, loader Loader[V, T], patience time.Duration) (value T, err error) {
	return c.recent(ctx, loader, patience, patience)
}

func (c *Value[V, T]) recent(ctx context.Context, loader Loader[V, T], first, later time.Duration) (value T, err error) {
	wanted, err := loader.Version(ctx)
	if err != nil {
		return value, err
	}
	value, last, running := c.refresh(ctx, loader, wanted, false)
	switch {
	case running == nil || last != nil && last.slow():
		return value, nil
	case last == nil:
		return c.await(ctx, running, time.After(first))
	}
	return c.await(ctx, running, time.After(later-time.Since(running.began)))
}

// Stale returns what there is at once, which at first is zero, and has it updated in the background.
func (c *Value[V, T]) Stale(ctx context.Context, loader Loader[V, T]) (value T, err error) {
	wanted, err := loader.Version(ctx)
	if err == nil {
		value, _, _ = c.refresh(ctx, loader, wanted, false)
	}
	return value, err
}

// Loaded reports whether there is a value, however old.
func (c *Value[V, T]) Loaded() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.last != nil
}

// refresh returns what there is and, if that is not the wanted version, the load under way. It begins one if need be.
func (c *Value[V, T]) refresh(ctx context.Context, loader Loader[V, T], wanted V, urgent bool) (value T, last, running *load) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.last != nil && c.version == wanted {
		return c.value, c.last, nil
	}
	if c.running == nil {
		if urgent || c.last == nil || !c.last.slow() {
			loader.Throttle = nil
		}
		c.running = &load{began: time.Now(), done: make(chan struct{})}
		go c.load(context.WithoutCancel(ctx), loader, c.value, c.version)
	}
	return c.value, c.last, c.running
}

func (c *Value[V, T]) load(ctx context.Context, loader Loader[V, T], value T, was V) {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, pinsKey{}, nil), loadTimeout)
	defer cancel()
	var now V
	err := loader.Throttle.Do(ctx, throttle.Task{Name: fmt.Sprintf("cache %p", c), Pause: 5, Optional: true, Blocks: true}, func() error {
		return contain.Panic(func() (err error) {
			if now, err = loader.Version(ctx); err == nil {
				value, err = loader.Update(ctx, value, was, now)
			}
			return err
		})
	})
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.running.ended, c.running.err = time.Now(), err; err == nil {
		c.value, c.version, c.last = value, now, c.running
	}
	close(c.running.done)
	c.running = nil
}

// await returns the value after a load, or at a deadline the one before.
func (c *Value[V, T]) await(ctx context.Context, l *load, deadline <-chan time.Time) (value T, err error) {
	select {
	case <-l.done:
		err = l.err
	case <-ctx.Done():
		err = ctx.Err()
	case <-deadline:
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err == nil && c.last == nil {
		err = ErrNotReady
	}
	return c.value, err
}
