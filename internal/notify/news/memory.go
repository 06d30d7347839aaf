package news

import (
	"maps"
	"slices"
	"time"
)

// Memory is what a route knows. It is stored as JSON, and has ids and times but no text of a run.
type Memory struct {
	// Watched says since when it has known each job. It is empty until the route's first decision.
	Watched   []Watch    `json:"watched,omitempty"`
	Incidents []Incident `json:"incidents,omitempty"`
	// Told has the flakes and quarantines that it has heard of, and when each was last seen.
	Told map[string]time.Time `json:"told,omitempty"`
	// Outages has the topic of the message on each source that is failing, by id.
	Outages map[int32]string     `json:"outages,omitempty"`
	Sets    map[string]SetMemory `json:"sets,omitempty"`
	// Recent has the times of its messages in the last hour.
	Recent []time.Time `json:"recent,omitempty"`
	// Digested is the end of the last week that it got a digest of.
	Digested time.Time `json:"digested,omitzero"`
}

// Watch says that the histories with ids up to Through were there at a time. Their earlier runs are an import, and no news.
type Watch struct {
	Through int32     `json:"through"`
	Since   time.Time `json:"since"`
}

// What was told is forgotten once it has not been seen for this long.
const rememberedFor = 30 * day

// renewed is a copy that knows the newest jobs, and has forgotten what no longer matters.
func (m Memory) renewed(newestHistory int32, now time.Time) Memory {
	if n := len(m.Watched); n == 0 || m.Watched[n-1].Through < newestHistory {
		m.Watched = append(slices.Clone(m.Watched), Watch{newestHistory, now})
	}
	for len(m.Watched) > 1 && now.Sub(m.Watched[1].Since) > rememberedFor {
		m.Watched = m.Watched[1:]
	}
	m.Recent = slices.DeleteFunc(slices.Clone(m.Recent), func(at time.Time) bool { return now.Sub(at) >= time.Hour })
	m.Incidents, m.Told, m.Outages, m.Sets = slices.Clone(m.Incidents), copyOf(m.Told), copyOf(m.Outages), copyOf(m.Sets)
	maps.DeleteFunc(m.Told, func(_ string, seen time.Time) bool { return now.Sub(seen) > rememberedFor })
	return m
}

// copyOf is never nil.
func copyOf[K comparable, V any](m map[K]V) map[K]V { return maps.Collect(maps.All(m)) }

// began is when the route's first decision was made, or a time that is long enough ago.
func (m Memory) began() time.Time { return m.Watched[0].Since }

func (m Memory) watchedSince(history int32) time.Time {
	at := slices.IndexFunc(m.Watched[:len(m.Watched)-1], func(w Watch) bool { return history <= w.Through })
	if at < 0 {
		at = len(m.Watched) - 1
	}
	return m.Watched[at].Since
}

// Refs lists the tests that Facts.Remembered must have.
func (m Memory) Refs() (refs []Ref) {
	for _, incident := range m.Incidents {
		refs = append(refs, incident.Tests...)
	}
	return refs
}

// knows reports whether the route has heard of any of some keys.
func (m Memory) knows(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { _, told := m.Told[key]; return told })
}

func (m Memory) note(now time.Time, keys ...string) {
	for _, key := range keys {
		m.Told[key] = now
	}
}
