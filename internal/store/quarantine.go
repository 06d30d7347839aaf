package store

import (
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/verdict/advice"
)

// Quarantine advises on the tests that are flaky at the end of a scope, were lately, or are marked so.
func (s *Store) Quarantine(ctx context.Context, scope Scope) (advice.Quarantine, error) {
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return advice.Quarantine{}, err
	}
	book, err := s.testBook(ctx, scope.ProjectID)
	if err != nil {
		return advice.Quarantine{}, err
	}
	var wasFlaky []TestRef
	tagged := scope.among(book.filter(func(t *bookedTest) bool { return t.quarantined })).tests
	ids := slices.Clone(tagged)
	selection.Spells(tally.At(scope.To.Add(-advice.FlakeMemory)), selection.To, func(p *tally.Part, state *tally.State) {
		if ref := (TestRef{HistoryID: p.ID, TestID: state.Test}); state.Level == tally.Flaky && (wasFlaky == nil || ref != wasFlaky[len(wasFlaky)-1]) {
			wasFlaky, ids = append(wasFlaky, ref), append(ids, state.Test)
		}
	})
	ids = slices.DeleteFunc(sortedSet(ids), func(id int32) bool {
		test := book.test(id)
		return test.JobLevel || test.Setup || test.IsStep()
	})
	wanted, records := tally.NewSet(slices.Clone(ids)), make([]advice.Record, 0, len(wasFlaky))
	counters := make([]*tally.Counter, len(selection.Parts))
	record := func(part int, id int32, level tally.Level) advice.Record {
		p, test := &selection.Parts[part], book.test(id)
		n := counters[part].Standing(id, test)
		return advice.Record{TestID: id, Suite: test.Suite, Name: test.Name, File: test.File, Origin: test.Origin, Job: p.Name,
			State: level.State(), Runs: n.Runs - n.Excused, Failures: n.Failures - n.Excused}
	}
	unwell := map[int32]bool{}
	for i := range selection.Parts {
		if counters[i], err = s.counter(ctx, &selection.Parts[i]); err != nil {
			return advice.Quarantine{}, err
		}
		for state := range selection.Parts[i].StatesAt(selection.To) {
			if !wanted.Has(state.Test) || selection.Parts[i].OnlyFails(state.Test) {
				continue
			}
			if r := record(i, state.Test, state.Level); r.Runs > 0 || r.State == ci.Broken {
				records, unwell[r.TestID] = append(records, r), true
			}
		}
	}
	// Where a test passes matters only if it passes everywhere.
	ids = slices.DeleteFunc(ids, func(id int32) bool { return unwell[id] })
	wanted = tally.NewSet(ids)
	for i, p := range selection.Parts {
		ran := counters[i].Tests
		if counters[i].ImpliesUnlisted() {
			if ran, err = queryColumn[int32](ctx, s.pool, `SELECT test_id FROM history_tests WHERE history_id = $1 AND test_id = ANY($2) ORDER BY 1`, p.ID, ids); err != nil {
				return advice.Quarantine{}, err
			}
		}
		for _, id := range ran {
			if !wanted.Has(id) {
				continue
			}
			ref := TestRef{HistoryID: p.ID, TestID: id}
			for len(wasFlaky) > 0 && wasFlaky[0].Compare(ref) < 0 {
				wasFlaky = wasFlaky[1:]
			}
			// Its passes in other jobs speak for it only if its name is all that says it is flaky.
			if was := len(wasFlaky) > 0 && wasFlaky[0] == ref; was || has(tagged, id) {
				records = append(records, record(i, id, p.StateAt(id, selection.To).Level))
				records[len(records)-1].WasFlaky = was
			}
		}
	}
	finder, err := s.Owners(ctx, scope.ProjectID)
	return advice.NewQuarantine(records, finder), err
}
