// Package news decides what is news, which routes hear of it, and in what words. Its functions are pure.
package news

import (
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Kind is a kind of news. The values are stored, and stand in config files.
type Kind string

// The kinds of news.
const (
	KindBroken     Kind = "broken"
	KindRecovered  Kind = "recovered"
	KindFlaky      Kind = "flaky"
	KindQuarantine Kind = "quarantine"
	KindSource     Kind = "source"
	KindSet        Kind = "set"
	KindDigest     Kind = "digest"
	KindTest       Kind = "test"
)

// Kinds are those that a route can ask for.
var Kinds = []Kind{KindBroken, KindRecovered, KindFlaky, KindQuarantine, KindSource, KindSet, KindDigest}

// Message is plain text. Each driver escapes it for its channel.
type Message struct {
	Kind  Kind
	Title string
	Lines []string
	// URL is its page on the dashboard. It is empty without a public address.
	URL      string
	Clusters []int64
	Owners   []string
	// Topics name the events that it tells of. It is sent after the messages with the topics that it Follows.
	Topics, Follows []string
}

// endOf begins the topic of a recovery. The topic of its start follows.
const endOf = "end of "

// IsEnd reports whether it tells only of recoveries.
func (m Message) IsEnd() bool {
	return !slices.ContainsFunc(m.Topics, func(topic string) bool { return !strings.HasPrefix(topic, endOf) })
}

// Body is all of its text but the title.
func (m Message) Body() string {
	return strings.TrimSpace(strings.Join(m.Lines, "\n") + "\n" + m.URL)
}

const (
	day = 24 * time.Hour
	// Lasts is how long an event is news. It spans a weekend.
	Lasts = 3 * day
	// More messages of one kind at once become a list.
	mostSeparate = 3
	// A route that has had this many in an hour hears no more until the hour is over, and then gets lists.
	mostInAnHour = 10
)

// Decide returns what a route is to be told now, and what it then knows.
func Decide(route Route, memory Memory, facts Facts, now time.Time) ([]Message, Memory) {
	d := &decision{Facts: facts, route: route, choice: route.Choice(facts.SetJobs), memory: memory.renewed(facts, now), now: now}
	if len(d.memory.Recent) >= mostInAnHour {
		return nil, d.memory
	}
	var messages []Message
	for _, some := range lists.GroupBy(slices.Concat(d.breakages(), d.flakes(), d.quarantines(), d.sources(), d.sets()), func(m Message) Kind { return m.Kind }) {
		if !route.Takes(some[0].Kind) {
			continue
		}
		if len(some) > mostSeparate {
			some = []Message{d.listOf(some)}
		}
		for _, m := range some {
			messages, d.memory.Recent = append(messages, d.finished(m)), append(d.memory.Recent, now)
		}
	}
	return messages, d.memory
}

// decision is the work of Decide. Its methods return messages, and bring memory up to date.
type decision struct {
	Facts
	route  Route
	choice Choice
	memory Memory
	now    time.Time
}

// chosen leaves each cause the tests that the route is for, and drops those with none.
// The owner of a quarantine hears of all its tests.
func (d *decision) chosen(causes []Cause) (kept []Cause) {
	for _, cause := range causes {
		ownsQuarantine := cause.Quarantine != nil && d.choice.hasOwner(cause.Quarantine.Owner)
		cause.Tests = slices.DeleteFunc(slices.Clone(cause.Tests), func(t Test) bool {
			return !d.choice.HasJob(t.History, t.Job) || !ownsQuarantine && !d.choice.hasOwner(t.Owners...)
		})
		if len(cause.Tests) > 0 {
			kept = append(kept, cause)
		}
	}
	return kept
}
