package offline

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/group"
)

// grouper gathers a window's failures for grouping, a history at a time.
type grouper struct {
	window group.Window
	from   time.Time
	// runs and tests are parallel to the window's runs and clusters.
	runs   []*run
	tests  [][]int32
	places map[int64]int
	// all has every run. One's id is its place there, from 1.
	all []*run
}

func newGrouper(from time.Time) *grouper { return &grouper{from: from, places: map[int64]int{}} }

func (g *grouper) add(runs []*run, judgement verdict.Judgement) {
	before, first := len(g.all), len(g.runs)
	g.all = append(g.all, runs...)
	for i, r := range runs {
		if r.Started.Before(g.from) {
			continue
		}
		place := len(g.runs)
		g.runs, g.window.Jobs = append(g.runs, r), append(g.window.Jobs, int32(before))
		for _, f := range r.judged.Failures {
			if judgement.Findings[verdict.Result{Run: i, Test: f.Test}] == ci.Folded {
				continue
			}
			cluster := g.placeOf(f.Cluster)
			g.tests[cluster] = lists.AppendNew(g.tests[cluster], f.Test)
			g.window.Fail(cluster, int32(place), func() group.Onset {
				if change, found := lastingAt(judgement.Changes[f.Test], i); found && (place == first || runs[change.FirstBad].Started.Before(g.from)) {
					return group.Onset{RunID: int64(before + change.FirstBad + 1), Started: runs[change.FirstBad].Started, Seen: change.LastGood != verdict.NoRun}
				}
				return group.Onset{RunID: int64(before + i + 1), Started: r.Started, Seen: place > first}
			})
		}
	}
}

// lastingAt finds the breakage that a run is part of.
func lastingAt(changes []verdict.Change, run int) (verdict.Change, bool) {
	for i, change := range changes {
		if change.State == ci.Broken && change.FirstBad != verdict.NoRun && change.FirstBad <= run && (i == len(changes)-1 || changes[i+1].At > run) {
			return change, true
		}
	}
	return verdict.Change{}, false
}

func (g *grouper) placeOf(cluster int64) int {
	if _, known := g.places[cluster]; !known {
		g.places[cluster], g.window.Clusters, g.tests = len(g.tests), append(g.window.Clusters, group.Cluster{ID: cluster}), append(g.tests, nil)
	}
	return g.places[cluster]
}

// find has each member's group.
func (g *grouper) find(p *Project) map[int64]*group.Group {
	tests := p.tests
	for i, c := range g.window.Clusters {
		if founder := p.founders[c.ID]; founder.Generic {
			test := tests[g.tests[i][0]]
			g.window.Clusters[i].SetGeneric(founder.Title, test.Suite, test.Name)
		}
	}
	g.window.Ran = func(cluster int, place int32) bool {
		r := &g.runs[place].judged
		return slices.ContainsFunc(g.tests[cluster], func(id int32) bool { return lists.Has(r.Ran, id) || r.Implies(tests[id]) })
	}
	groups := group.Find(g.window)
	for i := range groups {
		if began := &groups[i].Began; began.RunID != 0 {
			began.Job, began.Build = g.all[began.RunID-1].Job, g.all[began.RunID-1].Build
		}
	}
	return group.ByCluster(groups)
}
