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
	// Restored is when it came from a backup, if it did. It may have been told of anything before.
	Restored time.Time `json:"restored,omitzero"`
}

// What was told is forgotten once it has not been seen for this long.
const rememberedFor = 30 * day

// renewed is a copy that knows the newest jobs, and has forgotten what no longer matters.
func (m Memory) renewed(facts Facts, now time.Time) Memory {
	m.Watched = watching(m.Watched, facts, now)
	m.Recent = slices.DeleteFunc(slices.Clone(m.Recent), func(at time.Time) bool { return now.Sub(at) >= time.Hour })
	m.Incidents, m.Told, m.Outages, m.Sets = slices.Clone(m.Incidents), copyOf(m.Told), copyOf(m.Outages), copyOf(m.Sets)
	maps.DeleteFunc(m.Told, func(_ string, seen time.Time) bool { return now.Sub(seen) > rememberedFor })
	return m
}

// copyOf is never nil.
func copyOf[K comparable, V any](m map[K]V) map[K]V { return maps.Collect(maps.All(m)) }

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
