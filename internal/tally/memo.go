package tally

import (
	"slices"
	"sync"
)

// A few kinds of answer, for the week and the fortnight.
const mostMemos = 10

// memos keeps what was lately worked out from some runs of a history.
type memos struct {
	mutex sync.Mutex
	kept  []memo
}

type memo struct {
	firstRun, endRun int
	value            any
}

// Remember returns what work gave for the part's very runs, or else calls it. Each kind of answer needs a type of its own.
func Remember[T any](p *Part, work func() (T, error)) (T, error) {
	m := &p.memos
	m.mutex.Lock()
	at := slices.IndexFunc(m.kept, func(kept memo) bool {
		_, isKind := kept.value.(T)
		return isKind && kept.firstRun == p.FirstRun && kept.endRun == p.EndRun
	})
	if at >= 0 {
		defer m.mutex.Unlock()
		found := m.kept[at]
		m.kept = append(slices.Delete(m.kept, at, at+1), found)
		return found.value.(T), nil
	}
	m.mutex.Unlock()
	value, err := work()
	if err == nil {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.kept = append(slices.Delete(m.kept, 0, max(0, len(m.kept)+1-mostMemos)), memo{p.FirstRun, p.EndRun, value})
	}
	return value, err
}

// remembered is Remember for work that cannot fail.
func remembered[T any](p *Part, work func() T) T {
	value, _ := Remember(p, func() (T, error) { return work(), nil })
	return value
}
