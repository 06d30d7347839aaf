package news

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Incident is a breakage that a route knows of, from its start to a week after its end.
type Incident struct {
	// Tests are all that it broke, and Unmended those that have not passed since.
	Tests    []Ref `json:"tests"`
	Unmended []Ref `json:"unmended,omitempty"`
	// Clusters are those that its tests failed with when it was last broken.
	Clusters []int64 `json:"clusters"`
	// Topic is that of the last message on it. It is empty if the route was not told, because it was old or muted.
	Topic string    `json:"topic,omitempty"`
	Began time.Time `json:"began"`
	// Well is since when none of its tests has been broken. Over means that it has recovered.
	Well time.Time `json:"well,omitzero"`
	Over bool      `json:"over,omitempty"`
	// Relapse means that it began soon after the end of another with the same cause.
	Relapse bool `json:"relapse,omitempty"`
}

const (
	// A cause that breaks within this long of its recovery has relapsed.
	relapseWithin = 7 * day
	// A relapse must be well this long to have recovered. That keeps a cause which comes and goes to two messages a day.
	relapseProvenAfter = day
	// An incident whose tests have neither failed nor passed for this long is forgotten.
	lapsesAfter = 14 * day
)

// breakages tells of the causes that belong to no open incident, and of the incidents that are over.
func (d *decision) breakages() (messages []Message) {
	d.memory.Incidents = slices.DeleteFunc(d.memory.Incidents, func(i Incident) bool { return i.Over && d.now.Sub(i.Well) > relapseWithin })
	over := slices.DeleteFunc(slices.Clone(d.memory.Incidents), func(i Incident) bool { return !i.Over })
	open := slices.DeleteFunc(d.memory.Incidents, func(i Incident) bool { return i.Over })
	d.memory.Incidents = over
	for _, b := range sortIntoIncidents(d.chosen(d.Broken), open) {
		if len(b.Tests) == 0 {
			messages = append(messages, d.begin(&b, over)...)
		}
		b.follow(d.Remembered, d.now)
		if b.Over = b.hasRecovered(d.Remembered, d.now); b.Over && b.Topic != "" {
			messages = append(messages, d.recoveredMessage(&b.Incident))
		}
		if b.Over && b.Topic != "" || !b.Over && (b.Well.IsZero() || d.now.Sub(b.Well) < lapsesAfter) {
			d.memory.Incidents = append(d.memory.Incidents, b.Incident)
		}
	}
	return messages
}

// breakage is an incident with the causes that keep it up now. A new one has no Tests yet.
type breakage struct {
	Incident
	causes []Cause
}

// sortIntoIncidents gives each broken test to one incident. A test stays with the one that it is in, whatever its error is now.
// Any other goes where its cluster or group is, or where the same test is broken in another job, or else to a new one.
// An incident that was never told takes in no more, as that would keep a new breakage quiet.
func sortIntoIncidents(causes []Cause, open []Incident) []breakage {
	all := lists.Map(open, func(i Incident) breakage { return breakage{Incident: i} })
	byRef, byTest, byCluster := map[Ref]int{}, map[int32]int{}, map[int64]int{}
	for at, incident := range open {
		for _, ref := range incident.Unmended {
			byRef[ref] = at
		}
		if incident.Topic == "" {
			continue
		}
		for _, ref := range incident.Unmended {
			byTest[ref.Test] = at
		}
		for _, id := range incident.Clusters {
			byCluster[id] = at
		}
	}
	groups := lists.GroupBy(causes, func(c Cause) int64 { return c.Group })
	slices.SortStableFunc(groups, func(a, b []Cause) int { return len(testsOf(b)) - len(testsOf(a)) })
	for _, group := range groups {
		home, found := homeOf(group, byTest, byCluster)
		if !found {
			home, all = len(all), append(all, breakage{})
		}
		for _, cause := range group {
			placeOf := func(t Test) int {
				if at, known := byRef[t.Ref]; known {
					return at
				}
				return home
			}
			for _, tests := range lists.GroupBy(cause.Tests, placeOf) {
				part, at := cause, placeOf(tests[0])
				// What is not clustered yet can only keep an incident up.
				if _, known := byRef[tests[0].Ref]; cause.ID == 0 && !known {
					continue
				}
				part.Tests = tests
				all[at].causes = append(all[at].causes, part)
				if at != home {
					continue
				}
				for _, t := range tests {
					byTest[t.Test] = home
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(b breakage) bool { return len(b.Tests)+len(b.causes) == 0 })
}

// homeOf finds the incident that has one of a group's clusters. Failing that, all of its tests must be broken already:
// one old breakage among them must not hide a new one.
func homeOf(group []Cause, byTest map[int32]int, byCluster map[int64]int) (at int, found bool) {
	for _, cause := range group {
		if at, found = byCluster[cause.ID]; found {
			return at, true
		}
	}
	for _, test := range testsOf(group) {
		if at, found = byTest[test.Test]; !found {
			return 0, false
		}
	}
	return at, true
}

// begin tells of a new incident, unless it is old history or muted.
func (d *decision) begin(b *breakage, over []Incident) []Message {
	heard := slices.DeleteFunc(slices.Clone(b.causes), func(c Cause) bool { return c.Muted })
	tests := testsOf(heard)
	if !d.route.Takes(KindBroken) || !slices.ContainsFunc(tests, func(t Test) bool { return d.isNews(t.History, t.Since, Lasts) }) {
		return nil
	}
	// The earliest onset with a last good build has the range that matters.
	first := slices.MinFunc(tests, func(a, b Test) int {
		return cmp.Or(lists.CompareBools(a.LastGood.Build == "", b.LastGood.Build == ""), lists.CompareBools(a.Presubmit, b.Presubmit), a.FirstBad.Started.Compare(b.FirstBad.Started))
	})
	var earlier []string
	for _, was := range over {
		if lists.Overlap(was.Clusters, clustersOf(heard)) || slices.Contains(was.Tests, first.Ref) {
			earlier = append(earlier, was.Topic)
		}
	}
	b.Tests, b.Began, b.Relapse = []Ref{first.Ref}, first.FirstBad.Started, len(earlier) > 0
	b.Topic = fmt.Sprintf("broken %d %d %d", first.History, first.Test, d.now.UnixMicro())
	message := d.brokenMessage(heard, first, b.Relapse)
	message.Topics, message.Follows = []string{b.Topic}, earlier
	return []Message{message}
}

// follow brings the incident up to date with its causes.
func (b *breakage) follow(standing map[Ref]Test, now time.Time) {
	broken := lists.Map(testsOf(b.causes), func(t Test) Ref { return t.Ref })
	// A test that is no longer the route's, because its owner has changed, counts as neither broken nor mended.
	unmended := slices.DeleteFunc(slices.Clone(b.Unmended), func(ref Ref) bool { return isMended(standing[ref]) })
	b.Tests, b.Unmended = distinct(slices.Concat(b.Tests, broken)), distinct(slices.Concat(unmended, broken))
	if clusters := slices.DeleteFunc(clustersOf(b.causes), func(id int64) bool { return id == 0 }); len(clusters) > 0 {
		b.Clusters = clusters
	}
	if len(broken) > 0 {
		b.Well = time.Time{}
	} else if b.Well.IsZero() {
		b.Well = now
	}
}

// hasRecovered needs a test that passes again. One that has merely stopped running proves nothing.
func (b *breakage) hasRecovered(standing map[Ref]Test, now time.Time) bool {
	return !b.Well.IsZero() && (!b.Relapse || now.Sub(b.Well) >= relapseProvenAfter) &&
		slices.ContainsFunc(b.Tests, func(ref Ref) bool { return isMended(standing[ref]) }) &&
		!slices.ContainsFunc(b.Unmended, func(ref Ref) bool { return standing[ref].State == ci.Broken })
}

func isMended(t Test) bool { return t.State == ci.Passing || t.State == ci.Flaky }

func testsOf(causes []Cause) (tests []Test) {
	for _, cause := range causes {
		tests = append(tests, cause.Tests...)
	}
	return tests
}

func clustersOf(causes []Cause) []int64 {
	return distinct(lists.Map(causes, func(c Cause) int64 { return c.ID }))
}

// distinct keeps the first of each value. Unlike lists.AppendNew, it is quick for thousands.
func distinct[T comparable](all []T) []T {
	return lists.Map(lists.GroupBy(all, func(item T) T { return item }), func(same []T) T { return same[0] })
}
