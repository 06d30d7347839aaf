package query

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// gridData is all that a grid's rows are made from.
type gridData struct {
	// runs are newest first.
	runs     []historydb.GridRun
	sets     compact.Sets
	failures map[int32][]gridFailure
	catalog  testCatalog
	history  *tally.History
	to       compact.Time
}

// rankedTest sorts by its fields, in their order.
type rankedTest struct {
	// rank is the level of a test that failed, and past all levels for one that did not.
	rank       compact.Level
	notCounted bool
	last       compact.Time
	*catalogTest
}

func (a rankedTest) compare(b rankedTest) int {
	if order := cmp.Or(cmp.Compare(a.rank, b.rank), lists.CompareBools(a.notCounted, b.notCounted), cmp.Compare(b.last, a.last)); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.Suite, b.Suite), strings.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
}

// tests lists those that the runs executed and that hold one of some texts in lower case, in the order of the rows.
func (g gridData) tests(parts []string) (tests []rankedTest) {
	var executed []compact.Set
	for _, id := range lists.SortedSet(lists.Map(g.runs, func(run historydb.GridRun) int64 { return run.RanSet })) {
		executed = append(executed, g.sets[id])
	}
	for _, id := range compact.Union(append(executed, compact.NewSet(slices.Sorted(maps.Keys(g.failures))))) {
		block, at, found := g.catalog.find(id)
		if found && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(block.tests[at].lower, part) }) {
			tests = append(tests, g.ranked(&block.tests[at]))
		}
	}
	slices.SortFunc(tests, rankedTest.compare)
	return tests
}

func (g gridData) ranked(test *catalogTest) rankedTest {
	r := rankedTest{compact.Passing, true, -compact.Forever, test}
	for _, f := range g.failures[test.ID] {
		r.notCounted, r.last = r.notCounted && !f.counted, max(r.last, compact.At(g.runs[f.column].Started))
	}
	if g.failures[test.ID] != nil {
		r.rank = min(g.history.StateAt(test.ID, g.to).Level, compact.Unknown)
	}
	return r
}

func (g gridData) row(test rankedTest) GridRow {
	row := GridRow{test.ID, test.Test, g.history.StateAt(test.ID, g.to).Level.State(), make([]Outcome, len(g.runs))}
	for i := range g.runs {
		switch run := &g.runs[i]; {
		case g.sets[run.RanSet].Has(test.ID):
			row.Outcomes[i] = Passed
		case g.sets[run.SkippedSet].Has(test.ID):
			row.Outcomes[i] = Skipped
		case run.Implies(test.Test) || g.history.OnlyFails(test.ID) && run.IsClean():
			row.Outcomes[i] = Passed
		default:
			row.Outcomes[i] = Absent
		}
	}
	// Of several failures in one run, all must have flaked, and any may count.
	inRun := map[int32]gridFailure{}
	for _, f := range g.failures[test.ID] {
		if other, found := inRun[f.column]; found {
			f.flaked, f.counted = f.flaked && other.flaked, f.counted || other.counted
		}
		inRun[f.column], row.Outcomes[f.column] = f, f.outcome()
	}
	g.dropUnprovenPasses(row)
	return row
}

func (f gridFailure) outcome() Outcome {
	switch {
	case f.flaked:
		return Flaked
	case !f.counted:
		return NotCounted
	}
	return Failed
}

func (g gridData) dropUnprovenPasses(row GridRow) {
	var failed []int
	last := len(g.runs) - 1
	for i := range g.runs {
		if outcome := row.Outcomes[last-i]; outcome == Failed || outcome == Flaked || outcome == NotCounted {
			failed = append(failed, i)
		}
	}
	for _, i := range verdict.UnprovenPasses(row.Test, failed, len(g.runs), func(i int) (verdict.Coverage, bool) {
		return g.runs[last-i].Coverage, g.sets[g.runs[last-i].RanSet].Has(row.TestID)
	}) {
		if row.Outcomes[last-i] == Passed {
			row.Outcomes[last-i] = Absent
		}
	}
}
