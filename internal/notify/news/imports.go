package news

import (
	"slices"
	"time"
)

// Watch says that the histories with ids up to Through were there at a time. Runs that began later can be news.
// Earlier ones are an import, unless they arrive after that is over, and are newer than all of it.
type Watch struct {
	Through int32     `json:"through"`
	Since   time.Time `json:"since"`
	// LastRun is the highest id of a run once the sources had been read. It is 0 until then.
	LastRun int64 `json:"last_run,omitempty"`
}

const (
	// ImportPause ends an import by uploads, since nothing else says which is the last.
	ImportPause = 5 * time.Second
	// A run that began this long before a Watch is old history however late it arrives, as an import may only have stalled.
	latecomersWithin = day
)

// watching returns a copy that has the newest jobs.
func watching(watches []Watch, facts Facts, now time.Time) []Watch {
	watches = slices.Clone(watches)
	if n := len(watches); n == 0 || watches[n-1].Through < facts.NewestHistory {
		watches = append(watches, Watch{Through: facts.NewestHistory, Since: now})
	}
	for i := range watches {
		if watches[i].LastRun == 0 && !facts.Behind {
			watches[i].LastRun = facts.LastRun
		}
	}
	for len(watches) > 1 && now.Sub(watches[1].Since) > rememberedFor {
		watches = watches[1:]
	}
	return watches
}

// began is when the route's first decision was made, or a time that is long enough ago.
func (m Memory) began() time.Time { return m.Watched[0].Since }

// watchOf is zero for a job that the route has yet to see.
func (m Memory) watchOf(history int32) Watch {
	if at := slices.IndexFunc(m.Watched, func(w Watch) bool { return history <= w.Through }); at >= 0 {
		return m.Watched[at]
	}
	return Watch{}
}

// isJustBefore reports whether a run of that time is news only if it came after the import.
func (w Watch) isJustBefore(at time.Time) bool {
	return !at.After(w.Since) && w.Since.Sub(at) < latecomersWithin
}

// Imports has the jobs for which a decision needs Facts.ImportedTo, each with a run's id that its import lasted to at least.
func (m Memory) Imports(facts Facts, now time.Time) map[int32]int64 {
	imports := map[int32]int64{}
	for _, cause := range slices.Concat(facts.Broken, facts.Flaky) {
		for _, t := range cause.Tests {
			w := m.watchOf(t.History)
			if w.LastRun != 0 && now.Sub(w.Since) <= flakeIsNewFor && (w.isJustBefore(t.Since) || w.isJustBefore(cause.FirstSeen)) {
				imports[t.History] = w.LastRun
			}
		}
	}
	return imports
}

// isNews reports whether an event in a job's history came after its import, and within a span before now.
func (d *decision) isNews(history int32, at time.Time, within time.Duration) bool {
	w := d.memory.watchOf(history)
	newest, isOver := d.ImportedTo[history]
	return d.now.Sub(at) <= within && (at.After(w.Since) || isOver && at.After(newest) && w.isJustBefore(at))
}

// hasNewRuns reports whether anything has run since the route's first import.
func (d *decision) hasNewRuns() bool {
	return d.NewestRun.After(d.memory.began()) || slices.ContainsFunc(testsOf(d.Broken), func(t Test) bool { return d.isNews(t.History, t.Since, Lasts) })
}
