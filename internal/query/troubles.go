package query

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/group"
)

// The kinds of Trouble.
const (
	Broke       = "broke"
	Worsened    = "worsened"
	Recovered   = "recovered"
	StillBroken = "still_broken"
)

// Trouble is a cause that keeps tests broken, or whose tests changed state in the last day of a scope.
type Trouble struct {
	Kind        string
	ClusterID   int64
	Title       string
	Tests, Jobs int
	// TestID, Suite, Name, Job and Origin are those of its earliest onset, which lies between LastGood and FirstBad.
	// If its tests went bad for other causes, FirstBad is where this one took over, and there is no LastGood.
	TestID             int32
	Suite, Name, Job   string
	Origin             string
	LastGood, FirstBad ci.BuildLink
	Owners             []string
	Issues             []issuedb.Issue
	// In FirstTroubles, one stands for all of its Kind in its Group. Members are the first of those, and Size counts them.
	Group   *group.Group
	Members []Trouble
	Size    int
}

// Troubles says what is broken at the end of a scope and what changed in its last day, grouped by each
// test's latest failure. What broke comes first, then what is still broken, what worsened and what recovered.
func (q *Reader) Troubles(ctx context.Context, scope historydb.Scope) ([]Trouble, error) {
	selection, groups, err := q.changeGroups(ctx, scope)
	if err != nil {
		return nil, err
	}
	return q.describeTroubles(ctx, scope, selection, groups)
}

// SomeTroubles is the start of a list of troubles.
type SomeTroubles struct {
	First []Trouble
	Total int
}

// FirstTroubles returns up to limit of the Troubles that are broken, and as many of the others.
func (q *Reader) FirstTroubles(ctx context.Context, scope historydb.Scope, limit int) (broken, others SomeTroubles, err error) {
	selection, groups, err := q.changeGroups(ctx, scope)
	if err != nil {
		return broken, others, err
	}
	grouping, err := q.Groups(ctx, scope)
	if err != nil {
		return broken, others, err
	}
	entries := foldChanges(groups, grouping)
	broken.Total = sort.Search(len(entries), func(i int) bool { return entries[i][0].Turn > tally.StillBroken })
	others.Total = len(entries) - broken.Total
	shown := min(limit, broken.Total)
	entries, groups = slices.Concat(entries[:shown], entries[broken.Total:][:min(limit, others.Total)]), nil
	for _, members := range entries {
		groups = append(groups, members[:min(len(members), ShownMembers)]...)
	}
	described, err := q.describeTroubles(ctx, scope, selection, groups)
	if err != nil {
		return broken, others, err
	}
	troubles := lists.Map(entries, func(members []tally.ChangeGroup) Trouble {
		t, n := described[0], min(len(members), ShownMembers)
		t.Group, t.Members, t.Size, described = grouping.Of[t.ClusterID], described[:n], len(members), described[n:]
		for _, other := range t.Members[1:] {
			t.Issues = withIssues(t.Issues, other.Issues)
		}
		return t
	})
	broken.First, others.First = troubles[:shown], troubles[shown:]
	return broken, others, nil
}

// foldChanges gathers the clusters of a group that took the same turn, in the place of the first.
func foldChanges(changes []tally.ChangeGroup, grouping Grouping) (entries [][]tally.ChangeGroup) {
	type key struct {
		turn  tally.Turn
		group *group.Group
	}
	places := map[key]int{}
	for _, c := range changes {
		k := key{c.Turn, grouping.Of[c.ClusterID]}
		if at, known := places[k]; known && k.group != nil {
			entries[at] = append(entries[at], c)
		} else {
			places[k], entries = len(entries), append(entries, []tally.ChangeGroup{c})
		}
	}
	return entries
}

func (q *Reader) changeGroups(ctx context.Context, scope historydb.Scope) (tally.Selection, []tally.ChangeGroup, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return selection, nil, err
	}
	changes := selection.Changes()
	err = q.findOldCauses(ctx, changes, scope.To)
	return selection, selection.GroupChanges(changes), err
}

func (q *Reader) describeTroubles(ctx context.Context, scope historydb.Scope, selection tally.Selection, groups []tally.ChangeGroup) ([]Trouble, error) {
	onsets, err := q.onsetsOf(ctx, selection, groups)
	if err != nil {
		return nil, err
	}
	clusters := lists.Map(onsets, func(c tally.Change) int64 { return c.ClusterID })
	testIDs := lists.Map(onsets, func(c tally.Change) int32 { return c.TestID })
	titles, titlesErr := clusterdb.ClustersByID(ctx, q.Store, clusters)
	describe, testsErr := q.testDescriber(ctx, scope.ProjectID, testIDs)
	locate, reposErr := q.repoLocator(ctx, scope.ProjectID)
	issues, issuesErr := issuedb.ClusterIssues(ctx, q.Store, scope.ProjectID, clusters)
	finder, err := q.Owners(ctx, scope.ProjectID)
	if err := cmp.Or(titlesErr, testsErr, reposErr, issuesErr, err); err != nil {
		return nil, err
	}
	troubles, links := make([]Trouble, len(groups)), map[*ci.BuildLink]int64{}
	for i, g := range groups {
		onset := onsets[i]
		p, test, t := selection.Part(onset.HistoryID), describe(onset.TestID), &troubles[i]
		*t = Trouble{Kind: troubleKinds[g.Turn], ClusterID: g.ClusterID, Title: titles[g.ClusterID].Title, Tests: g.Tests, Jobs: g.Jobs,
			TestID: onset.TestID, Suite: test.Suite, Name: test.Name, Origin: test.Origin, Job: p.Name, Owners: finder.Of(test.Suite, test.Name, test.File).Owners, Issues: issues[g.ClusterID]}
		linkOnset(p, &compact.State{Onset: onset.Onset, LastGood: onset.LastGood, FirstBad: onset.FirstBad}, &t.LastGood, &t.FirstBad, links)
	}
	err = q.fillLinks(ctx, links)
	for i := range troubles {
		locate(&troubles[i].FirstBad)
	}
	return troubles, err
}

// onsetsOf picks for each group the first change that began with the group's own cause. Failing that, it is where that cause took over.
func (q *Reader) onsetsOf(ctx context.Context, selection tally.Selection, groups []tally.ChangeGroup) ([]tally.Change, error) {
	tried := func(g tally.ChangeGroup) []tally.Change { return g.Changes[:min(len(g.Changes), maxOnsetsTried)] }
	var spells []historydb.Spell
	for _, g := range groups {
		for _, c := range tried(g) {
			spells = append(spells, historydb.Spell{TestRef: c.TestRef, FirstBad: c.FirstBad, Onset: c.Onset, ClusterID: c.ClusterID})
		}
	}
	hits, err := q.firstHits(ctx, selection, spells)
	if err != nil {
		return nil, err
	}
	onsets := make([]tally.Change, len(groups))
	for i, g := range groups {
		onsets[i] = g.Changes[0]
		onsets[i].LastGood, onsets[i].FirstBad = 0, hits[0]
		for k, c := range slices.Backward(tried(g)) {
			if hits[k] == c.FirstBad {
				onsets[i] = c
			}
		}
		hits = hits[len(tried(g)):]
	}
	return onsets, nil
}

var troubleKinds = [...]string{tally.Broke: Broke, tally.StillBroken: StillBroken, tally.Worsened: Worsened, tally.Recovered: Recovered}

// findOldCauses gives a cluster to the tests that last failed before the view begins.
func (q *Reader) findOldCauses(ctx context.Context, changes []tally.Change, to time.Time) error {
	var places []int
	var tests []compact.TestRef
	for i, c := range changes {
		if !c.InView {
			places, tests = append(places, i), append(tests, compact.TestRef{HistoryID: c.HistoryID, TestID: c.TestID})
		}
	}
	if len(places) == 0 {
		return nil
	}
	clusters, err := historydb.LatestClusters(ctx, q.Store, tests, to)
	for i, id := range clusters {
		changes[places[i]].ClusterID = id
	}
	return err
}
