package tally

import (
	"slices"

	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/group"
)

// A run that executed none of this many of a cluster's tests is taken to have executed none at all.
const maxTestsAsked = 32

// GroupWindow is the selection as grouping takes it, without some clusters. Generic has the titles of those whose text names no cause.
func (s Selection) GroupWindow(except []int64, generic map[int64]string, sets compact.Sets, describe func(int32) verdict.Test) group.Window {
	var w group.Window
	type placedRun struct {
		*compact.Run
		history *History
		ran     compact.Set
	}
	var runs []placedRun
	var tests [][]int32
	places, left := make([]int32, len(s.Clusters)), s.mark(except)
	for i := range s.Parts {
		p, first := &s.Parts[i], int32(len(runs))
		for run := p.FirstRun; run < p.EndRun; run++ {
			runs, w.Jobs = append(runs, placedRun{&p.Runs[run], p.History, sets[p.Runs[run].RanSet]}), append(w.Jobs, p.ID)
		}
		for _, f := range p.selected {
			if f.Folded() || s.Clusters[f.Cluster] == 0 || left[f.Cluster] {
				continue
			}
			if places[f.Cluster] == 0 {
				w.Clusters, tests = append(w.Clusters, group.Cluster{ID: s.Clusters[f.Cluster]}), append(tests, nil)
				places[f.Cluster] = int32(len(w.Clusters))
				if title, is := generic[s.Clusters[f.Cluster]]; is {
					test := describe(f.Test)
					w.Clusters[len(w.Clusters)-1].SetGeneric(title, test.Suite, test.Name)
				}
			}
			place := places[f.Cluster] - 1
			w.Fail(int(place), first+f.Run-int32(p.FirstRun), func() group.Onset { return p.onsetOf(f, s.From) })
			if len(tests[place]) < maxTestsAsked && !slices.Contains(tests[place], f.Test) {
				tests[place] = append(tests[place], f.Test)
			}
		}
	}
	described := make([][]verdict.Test, len(tests))
	w.Ran = func(cluster int, place int32) bool {
		run := &runs[place]
		if slices.ContainsFunc(tests[cluster], run.ran.Has) {
			return true
		}
		for i, id := range tests[cluster] {
			if i == len(described[cluster]) {
				described[cluster] = append(described[cluster], describe(id))
			}
			if run.history.implies(run.Coverage, id, described[cluster][i]) {
				return true
			}
		}
		return false
	}
	return w
}

// onsetOf takes a cluster's first failure in a window. The state of its test tells whether that goes on from an earlier time.
func (p *Part) onsetOf(f compact.Failure, from compact.Time) group.Onset {
	run, isFirst := &p.Runs[f.Run], int(f.Run) == p.FirstRun
	for _, state := range p.states[p.statesFrom[f.Slot]:p.statesFrom[f.Slot+1]] {
		if state.Level == compact.Broken && state.Until > run.Started && (state.Onset < from || state.FirstBad == run.ID && isFirst) {
			return group.Onset{RunID: state.FirstBad, Started: state.Onset.UTC(), Seen: state.LastGood != 0}
		}
	}
	return group.Onset{RunID: run.ID, Started: run.Started.UTC(), Seen: !isFirst}
}

// Failing keeps the parts that have a failure.
func (s Selection) Failing() Selection {
	s.Parts = slices.DeleteFunc(slices.Clone(s.Parts), func(p Part) bool { return len(p.selected) == 0 })
	return s
}
