package store

import (
	"context"
	"sync"
	"time"
)

// pins are the values in memory that one reader has been given, by what each was asked for with.
type pins struct {
	mutex sync.Mutex
	// held is nil once the reader has released them.
	held map[any]any
}

type pinsKey struct{}

// Pin makes all reads under a context see runs, failures and tests as the first one found them, until release.
// The parts of a page then agree, and during an ingest it catches up once and not for each.
func Pin(ctx context.Context) (_ context.Context, release func()) {
	p := &pins{held: map[any]any{}}
	return context.WithValue(ctx, pinsKey{}, p), func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.held = nil
	}
}

// pinned calls read only the first time for each key, unless ctx has no pins.
func pinned[T any](ctx context.Context, key any, read func() (T, error)) (T, error) {
	if p, has := ctx.Value(pinsKey{}).(*pins); has {
		p.mutex.Lock()
		if earlier, known := p.held[key]; known {
			read = earlier.(func() (T, error))
		} else if p.held != nil {
			read = sync.OnceValues(read)
			p.held[key] = read
		}
		p.mutex.Unlock()
	}
	return read()
}

// scopeKey tells scopes apart. Their lists never change, so each goes by where it lies.
type scopeKey struct {
	projectID        int32
	from, to         time.Time
	through          int64
	histories, tests listKey
}

type listKey struct {
	first  *int32
	length int
	all    bool
}

func keyOfList(ids []int32) listKey {
	if len(ids) == 0 {
		return listKey{all: ids == nil}
	}
	return listKey{first: &ids[0], length: len(ids)}
}
