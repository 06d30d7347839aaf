package bot

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// agenda is what a plan makes of the causes and of the links to them. No write changes those, so it serves all plans of one moment.
type agenda struct {
	// causes deserve an issue, the worst first. Failing has every cluster that keeps a test broken or flaky, and is not over.
	causes  []subject
	failing map[int64]bool
	// byCluster and byFirstTest have places in causes.
	byCluster   map[int64][]int
	byFirstTest map[testKey][]int
	// groups has the causes of each group.
	groups [][]subject
	// current has the clusters of all causes by their signatures, those of their streaks too.
	current map[string][]int64
	// unmarked has each cluster's links to issues without a marker. One by anyone else, or one that may be ours, must not silence the bot as a person's issue would.
	unmarked map[int64][]Link
}

func newAgenda(facts Facts, now time.Time) *agenda {
	a := &agenda{failing: map[int64]bool{}, byCluster: map[int64][]int{}, byFirstTest: map[testKey][]int{}, current: map[string][]int64{}}
	for _, cause := range facts.Causes {
		for _, signature := range slices.Concat(cause.Signatures, streakSignatures(cause)) {
			a.current[signature] = append(a.current[signature], cause.ClusterID)
		}
	}
	a.unmarked = map[int64][]Link{}
	for _, link := range facts.Links {
		if _, marked := readMarker(link.Issue.Body); !marked {
			a.unmarked[link.ClusterID] = append(a.unmarked[link.ClusterID], link)
		}
	}
	goingOn := slices.DeleteFunc(slices.Clone(facts.Causes), facts.isOver)
	for _, cause := range goingOn {
		a.failing[cause.ClusterID] = cause.State == ci.Broken || cause.State == ci.Flaky
	}
	a.causes = deserving(goingOn, func(c ci.Cause) bool { return facts.Decisions[c.ClusterID].MutedUntil.After(now) })
	a.addAsked(facts)
	a.groups = slices.DeleteFunc(facts.sortIntoGroups(a.causes, anySubject), func(members []subject) bool { return facts.groupOf(members[0]) == nil })
	for place, s := range a.causes {
		for _, part := range s.parts {
			a.byCluster[part.ClusterID] = append(a.byCluster[part.ClusterID], place)
		}
		a.byFirstTest[keyOf(s.Tests[0])] = append(a.byFirstTest[keyOf(s.Tests[0])], place)
	}
	return a
}

// addAsked takes the cluster that a triager asks about to deserve an issue.
func (a *agenda) addAsked(facts Facts) {
	at := slices.IndexFunc(facts.Causes, func(c ci.Cause) bool { return c.ClusterID == facts.Asked && len(c.Signatures) > 0 && len(c.Tests) > 0 })
	if at >= 0 && !slices.ContainsFunc(a.causes, func(s subject) bool { return s.has(facts.Asked) }) {
		a.causes = append(a.causes, alone(facts.Causes[at]))
	}
}

// causesOf lists the causes that have any of some clusters, in their order.
func (a *agenda) causesOf(clusters []int64) []subject {
	var places []int
	for _, cluster := range clusters {
		places = append(places, a.byCluster[cluster]...)
	}
	return lists.Map(lists.SortedSet(places), func(place int) subject { return a.causes[place] })
}
