package store

import (
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/advice"
	"github.com/flakeline/flakeline/internal/tally"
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
	ids := scope.among(book.filter(func(t *bookedTest) bool { return t.quarantined })).tests
	selection.Spells(tally.At(scope.To.Add(-advice.FlakeMemory)), selection.To, func(p *tally.Part, state *tally.State) {
		if ref := (TestRef{HistoryID: p.ID, TestID: state.Test}); state.Level == tally.Flaky && (wasFlaky == nil || ref != wasFlaky[len(wasFlaky)-1]) {
			wasFlaky, ids = append(wasFlaky, ref), append(ids, state.Test)
		}
	})
	ids = slices.DeleteFunc(sortedSet(ids), func(id int32) bool { return book.test(id).JobLevel || book.test(id).Setup })
	wanted, records := tally.NewSet(ids), make([]advice.Record, 0, 2*len(wasFlaky))
	for _, p := range selection.Parts {
		counter, err := s.counter(ctx, &p)
		if err != nil {
			return advice.Quarantine{}, err
		}
		ran := counter.Tests
		if counter.ImpliesUnlisted() {
			if ran, err = queryColumn[int32](ctx, s.pool, `SELECT test_id FROM history_tests WHERE history_id = $1 AND test_id = ANY($2) ORDER BY 1`, p.ID, ids); err != nil {
				return advice.Quarantine{}, err
			}
		}
		for _, id := range ran {
			if !wanted.Has(id) {
				continue
			}
			ref, test := TestRef{HistoryID: p.ID, TestID: id}, book.test(id)
			for len(wasFlaky) > 0 && wasFlaky[0].Compare(ref) < 0 {
				wasFlaky = wasFlaky[1:]
			}
			n := counter.Standing(id, test)
			records = append(records, advice.Record{TestID: id, Suite: test.Suite, Name: test.Name, Job: p.Name, State: p.StateAt(id, selection.To).Level.State(),
				WasFlaky: len(wasFlaky) > 0 && wasFlaky[0] == ref, Runs: n.Runs - n.Excused, Failures: n.Failures - n.Excused})
		}
	}
	finder, err := s.Owners(ctx, scope.ProjectID)
	return advice.NewQuarantine(records, finder), err
}
