package tally

import (
	"cmp"
	"slices"

	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Strip yields the selected runs that executed a test, oldest first, each with its last failure there or nil.
func (p *Part) Strip(id int32, test verdict.Test, sets compact.Sets) func(func(*compact.Run, *compact.Failure) bool) {
	return func(yield func(*compact.Run, *compact.Failure) bool) {
		places, set, ran, implied := p.placesOf(id), int64(0), false, false
		var coverage verdict.Coverage
		var unproven []int
		if p.leavesOut {
			unproven = p.unproven(id, test, p.EndRun, sets)
		}
		for i := p.FirstRun; i < p.EndRun; i++ {
			var failure *compact.Failure
			for ; len(places) > 0 && int(p.Failures[places[0]].Run) <= i; places = places[1:] {
				if f := &p.Failures[places[0]]; int(f.Run) == i {
					failure = f
				}
			}
			run := &p.Runs[i]
			if run.RanSet != set {
				set, ran = run.RanSet, sets[run.RanSet].Has(id)
			}
			if run.Coverage != coverage {
				coverage, implied = run.Coverage, p.implies(run.Coverage, id, test)
			}
			if _, doubted := slices.BinarySearch(unproven, i); (ran || implied && !doubted) && !yield(run, failure) {
				return
			}
		}
	}
}

// implies reports whether such a run executed a test, even if it does not name it.
func (h *History) implies(run verdict.Coverage, id int32, test verdict.Test) bool {
	return run.Implies(test) || h.OnlyFails(id) && run.IsClean()
}

type rankedTest struct {
	compact.TestRef
	level compact.Level
	// stood counts the failures that no retry cleared.
	stood, runs, lastRun int32
	counted              bool
}

// WorstTests lists the tests that failed or are broken: broken ones first, then by the failures that no retry cleared.
func (s Selection) WorstTests(keep func(compact.Level) bool, offset, limit int) []compact.TestRef {
	worst := topN[rankedTest]{limit: offset + limit, compare: func(a, b rankedTest) int {
		if order := cmp.Or(int(a.level)-int(b.level), int(b.stood-a.stood), int(b.runs-a.runs)); order != 0 {
			return order
		}
		return a.Compare(b.TestRef)
	}}
	s.eachFailedTest(func(p *Part, slot int32, t rankedTest) {
		if t.level = p.stateOfSlot(slot, s.To).Level; keep(t.level) && (t.counted || t.level != compact.Unknown) {
			worst.add(t)
		}
	})
	return refsOf(worst.page(offset))
}

// ClusterTests lists the tests that a cluster hit, the most often hit first.
func (s Selection) ClusterTests(clusterID int64, limit int) []compact.TestRef {
	hit := topN[rankedTest]{limit: limit, compare: func(a, b rankedTest) int { return cmp.Or(int(b.stood-a.stood), a.Compare(b.TestRef)) }}
	var hits []int32
	for _, p := range s.OfCluster(clusterID).Parts {
		hits = cleared(hits, len(p.tests))
		for _, f := range p.selected {
			hits[f.Slot]++
		}
		for slot, count := range hits {
			if count > 0 {
				hit.add(rankedTest{TestRef: compact.TestRef{HistoryID: p.ID, TestID: p.tests[slot]}, stood: count})
			}
		}
	}
	return refsOf(hit.sorted())
}

func (s Selection) eachFailedTest(visit func(*Part, int32, rankedTest)) {
	var bySlot []rankedTest
	for i := range s.Parts {
		p := &s.Parts[i]
		bySlot = cleared(bySlot, len(p.tests))
		for i := range p.selected {
			f := &p.selected[i]
			if f.Folded() {
				continue
			}
			t := &bySlot[f.Slot]
			if t.runs == 0 || t.lastRun != f.Run {
				t.runs, t.lastRun = t.runs+1, f.Run
			}
			if t.counted = t.counted || f.Finding.Counts(); f.Finding.Counts() && !f.Flaked {
				t.stood++
			}
		}
		for state := range p.BrokenAt(s.To) {
			bySlot[state.Slot].counted = true
		}
		for slot, t := range bySlot {
			if t.TestRef = (compact.TestRef{HistoryID: p.ID, TestID: p.tests[slot]}); t.runs > 0 || t.counted {
				visit(p, int32(slot), t)
			}
		}
	}
}

func refsOf(tests []rankedTest) []compact.TestRef {
	return lists.Map(tests, func(t rankedTest) compact.TestRef { return t.TestRef })
}

// unproven returns the places of verdict.UnprovenPasses, up to a run.
func (h *History) unproven(id int32, test verdict.Test, end int, sets compact.Sets) []int {
	var failed []int
	for _, place := range h.placesOf(id) {
		if run := int(h.Failures[place].Run); run < end {
			failed = append(failed, run)
		}
	}
	return verdict.UnprovenPasses(test, failed, end, func(i int) (verdict.Coverage, bool) { return h.Runs[i].Coverage, sets[h.Runs[i].RanSet].Has(id) })
}
