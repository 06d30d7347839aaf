package cache

import (
	"context"
	"sync"
)

// pins are the answers that one request has been given, by key.
type pins struct {
	mutex sync.Mutex
	// values is nil once the reader has released them.
	values map[any]any
}

type pinsKey struct{}

// Pin makes all reads under a context see runs, failures and tests as the first one found them, until release.
// The parts of a page then agree, and during an ingest it catches up once and not for each.
func Pin(ctx context.Context) (_ context.Context, release func()) {
	p := &pins{values: map[any]any{}}
	return context.WithValue(ctx, pinsKey{}, p), func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.values = nil
	}
}

// Pinned calls read only the first time for each key, unless ctx has no pins.
func Pinned[T any](ctx context.Context, key any, read func() (T, error)) (T, error) {
	if p, has := ctx.Value(pinsKey{}).(*pins); has {
		p.mutex.Lock()
		if earlier, known := p.values[key]; known {
			read = earlier.(func() (T, error))
		} else if p.values != nil {
			read = sync.OnceValues(read)
			p.values[key] = read
		}
		p.mutex.Unlock()
	}
	return read()
}
