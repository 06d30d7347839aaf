package tally

import (
	"slices"
	"sync"
)

// A few kinds of answer, for the week and the fortnight.
const maxMemos = 16

// memos caches what was lately worked out from some runs of a history.
type memos struct {
	mutex   sync.Mutex
	entries []memo
}

type memo struct {
	firstRun, endRun int
	retired          bool
	value            any
}

// Recall returns what was cached for exactly the part's runs. Each kind of answer needs a type of its own.
func Recall[T any](p *Part) (value T, found bool) {
	m := &p.memos
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for at, entry := range m.entries {
		if answer, isKind := entry.value.(T); isKind && entry.firstRun == p.FirstRun && entry.endRun == p.EndRun && entry.retired == p.retired {
			m.entries = append(slices.Delete(m.entries, at, at+1), entry)
			return answer, true
		}
	}
	return value, false
}

// Keep caches an answer for Recall, in the place of the one that was used longest ago.
func Keep[T any](p *Part, value T) {
	m := &p.memos
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.entries = append(slices.Delete(m.entries, 0, max(0, len(m.entries)+1-maxMemos)), memo{p.FirstRun, p.EndRun, p.retired, value})
}

// Remember recalls an answer, or else calls work and caches what it gives.
func Remember[T any](p *Part, work func() (T, error)) (T, error) {
	if value, found := Recall[T](p); found {
		return value, nil
	}
	value, err := work()
	if err == nil {
		Keep(p, value)
	}
	return value, err
}

// remembered is Remember for work on the part's selected failures, which cannot fail. A narrowed part's is done each time.
func remembered[T any](p *Part, work func() T) T {
	if p.narrowed {
		return work()
	}
	value, _ := Remember(p, func() (T, error) { return work(), nil })
	return value
}
