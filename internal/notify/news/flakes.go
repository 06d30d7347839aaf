package news

import (
	"fmt"
	"slices"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// A flake is new for this long after its first failure, which gives its harm time to show.
const flakeIsNewFor = 7 * day

// Harmful reports whether a flake has cost enough to be news. Failures that a retry cleared cost nothing.
func (h Harm) Harmful() bool { return h.PullsBlocked >= 2 || h.FailedRuns >= 3 }

// flakes tells of each new cause that has made a test flaky. A new error of a test that was flaky anyway is no news,
// and neither is an old one in a further test.
func (d *decision) flakes() (messages []Message) {
	// What is left of a breakage often looks like a flake.
	for _, incident := range d.memory.Incidents {
		d.memory.note(d.now, flakeKeys(incident.Clusters, incident.Tests)...)
	}
	for _, group := range lists.GroupBy(d.chosen(d.Flaky), func(c Cause) int64 { return c.Group }) {
		tests := testsOf(group)
		keys := flakeKeys(clustersOf(group), lists.Map(tests, func(t Test) Ref { return t.Ref }))
		switch {
		case d.memory.knows(keys...), slices.ContainsFunc(group, func(c Cause) bool { return c.Muted || c.Quarantine != nil }):
		case slices.ContainsFunc(group, func(c Cause) bool { return !d.isNewFlake(c) }):
			continue
		default:
			message := d.flakyMessage(group)
			message.Topics = []string{fmt.Sprint("flaky ", group[0].ID, " ", group[0].FirstSeen.Unix())}
			messages = append(messages, message)
		}
		d.memory.note(d.now, keys...)
	}
	return messages
}

// isNewFlake waits while a cause fails in every run, as that may be the start of a breakage.
func (d *decision) isNewFlake(c Cause) bool {
	return c.Intermittent && slices.ContainsFunc(c.Tests, func(t Test) bool {
		return d.isNews(t.History, c.FirstSeen, flakeIsNewFor) && d.isNews(t.History, t.Since, flakeIsNewFor)
	})
}

// flakeKeys name a flake by its tests too, so that it is known after its cluster has become another.
func flakeKeys(clusters []int64, tests []Ref) []string {
	return append(lists.Map(clusters, func(id int64) string { return fmt.Sprint("cluster ", id) }),
		lists.Map(tests, func(ref Ref) string { return fmt.Sprint("test ", ref.Test) })...)
}
