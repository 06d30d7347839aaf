package tally

import (
	"cmp"
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Window selects the runs that began between From and To, both inclusive.
type Window struct {
	From, To compact.Time
	// Histories and Tests are nil for all. Tests are sorted. They narrow only failures and states, and so does
	// Through, which unless 0 is the id of the last failure to hold.
	Histories, Tests []int32
	Through          int64
}

// Selection is what a window holds of a view.
type Selection struct {
	*View
	From, To compact.Time
	Parts    []Part
}

// Part is what a window holds of a history.
type Part struct {
	*History
	// FirstRun and EndRun, which is exclusive, are places in the history's runs.
	FirstRun, EndRun int
	selected         []compact.Failure
	// wanted is by slot, and nil for all.
	wanted []bool
	// narrowed is nil unless it lacks some of the tests or failures of its runs.
	narrowed *memos
	// retired means that the window ends after the history retires.
	retired bool
}

// Select applies a window, which the view must cover.
func (v *View) Select(w Window) Selection {
	s, histories := Selection{View: v, From: w.From, To: w.To}, slices.Sorted(slices.Values(w.Histories))
	s.Parts = make([]Part, 0, cmp.Or(len(histories), len(v.Histories)))
	tests := compact.NewSet(w.Tests)
	for _, h := range v.Histories {
		if _, named := slices.BinarySearch(histories, h.ID); !named && w.Histories != nil {
			continue
		}
		p := Part{History: h, FirstRun: h.runFrom(w.From), retired: h.retires != 0 && w.To >= h.retires}
		p.EndRun = max(p.FirstRun, h.runFrom(w.To+1))
		p.selected = h.Failures[h.failureFrom(p.FirstRun):h.failureFrom(p.EndRun)]
		if w.Tests != nil {
			p.narrow(tests)
		}
		if w.Through != 0 && h.lastFailure > w.Through {
			p.selected, p.narrowed = slices.DeleteFunc(slices.Clone(p.selected), func(f compact.Failure) bool { return f.ID > w.Through }), &memos{}
		}
		s.Parts = append(s.Parts, p)
	}
	return s
}

func (p *Part) narrow(tests compact.Set) {
	p.wanted, p.narrowed = make([]bool, len(p.tests)), &memos{}
	var count int32
	for slot, test := range p.tests {
		if tests.Has(test) {
			p.wanted[slot], count = true, count+p.failuresFrom[slot+1]-p.failuresFrom[slot]
		}
	}
	all := p.selected
	p.selected = make([]compact.Failure, 0, min(int(count), len(all)))
	for i := 0; i < len(all) && count > 0; i++ {
		if p.wanted[all[i].Slot] {
			p.selected = append(p.selected, all[i])
		}
	}
}

func (p *Part) wants(slot int32) bool { return p.wanted == nil || p.wanted[slot] }

// HasBroken reports whether a selected test is broken at a time. That does not depend on where the window begins.
func (p *Part) HasBroken(t compact.Time) bool {
	return slices.ContainsFunc(p.states, func(s compact.State) bool { return s.Level == compact.Broken && s.HoldsAt(t) && p.wants(s.Slot) })
}

// SelectedRuns are oldest first.
func (p *Part) SelectedRuns() []compact.Run { return p.Runs[p.FirstRun:p.EndRun] }

// Part returns nil for a history that the selection lacks.
func (s Selection) Part(historyID int32) *Part {
	at, found := slices.BinarySearchFunc(s.Parts, historyID, func(p Part, id int32) int { return cmp.Compare(p.ID, id) })
	if !found {
		return nil
	}
	return &s.Parts[at]
}

// cleared returns a slice of zeros, in the memory of an earlier one.
func cleared[T any](earlier []T, length int) []T {
	earlier = slices.Grow(earlier[:0], length)[:length]
	clear(earlier)
	return earlier
}

// failing marks the slots of the tests with a selected failure.
type failing []bool

func (p *Part) failedSlots() failing {
	return remembered(p, func() failing {
		failed := make(failing, len(p.tests))
		for i := range p.selected {
			failed[p.selected[i].Slot] = true
		}
		return failed
	})
}

// topN keeps the first few of many values without sorting them all.
type topN[T any] struct {
	limit   int
	compare func(a, b T) int
	kept    []T
	// full means that kept begins with the first limit values, in order.
	full bool
}

func (l *topN[T]) add(value T) {
	if l.limit <= 0 || l.full && l.compare(value, l.kept[l.limit-1]) >= 0 {
		return
	}
	if l.kept = append(l.kept, value); len(l.kept)/2 >= l.limit {
		l.kept, l.full = l.sorted(), true
	}
}

func (l *topN[T]) sorted() []T {
	slices.SortFunc(l.kept, l.compare)
	return l.kept[:min(len(l.kept), max(0, l.limit))]
}

// page is what is left after an offset.
func (l *topN[T]) page(offset int) []T {
	all := l.sorted()
	return all[min(offset, len(all)):]
}
