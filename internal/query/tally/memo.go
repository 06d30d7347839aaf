package tally

import (
	"slices"
	"sync"
)

// A few kinds of answer, for the week and the fortnight.
const maxMemos = 24

// memos caches what was lately worked out from some runs of a history.
type memos struct {
	mutex   sync.Mutex
	entries []memo
}

type memo struct {
	of    runRange
	value any
}

// runRange is all of a part that its counts depend on, since states change only at runs and at retirement.
type runRange struct {
	first, end int
	retired    bool
}

func (p *Part) runRange() runRange { return runRange{p.FirstRun, p.EndRun, p.retired} }

// take removes an answer from the list. The caller holds the mutex.
func take[T any](m *memos, of runRange) (entry memo, found bool) {
	for at, entry := range slices.Backward(m.entries) {
		if _, isKind := entry.value.(T); isKind && entry.of == of {
			m.entries = slices.Delete(m.entries, at, at+1)
			return entry, true
		}
	}
	return entry, false
}

func recall[T any](m *memos, of runRange) (value T, found bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	entry, found := take[T](m, of)
	if found {
		m.entries, value = append(m.entries, entry), entry.value.(T)
	}
	return value, found
}

func keep[T any](m *memos, of runRange, value T) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if _, replaced := take[T](m, of); !replaced && len(m.entries) == maxMemos {
		m.entries = slices.Delete(m.entries, 0, 1)
	}
	m.entries = append(m.entries, memo{of, value})
}

// Recall returns what was cached for exactly the part's runs. Each kind of answer needs a type of its own.
func Recall[T any](p *Part) (value T, found bool) { return recall[T](&p.memos, p.runRange()) }

// Keep caches an answer for Recall, in the place of the one that was used longest ago.
func Keep[T any](p *Part, value T) { keep(&p.memos, p.runRange(), value) }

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

// counts is where the counts of the part's selected failures are cached. A narrowed part's last only as long as it does.
func (p *Part) counts() *memos {
	if p.narrowed != nil {
		return p.narrowed
	}
	return &p.memos
}

// remembered is Remember for a count of the part's selected failures, which cannot fail.
func remembered[T any](p *Part, work func() T) T {
	value, found := recall[T](p.counts(), p.runRange())
	if !found {
		value = work()
		keep(p.counts(), p.runRange(), value)
	}
	return value
}
