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
	sets, err := s.testSets(ctx, selection.RanSets())
	if err != nil {
		return advice.Quarantine{}, err
	}
	wasFlaky, ids := map[TestRef]bool{}, scope.among(book.filter(func(t *bookedTest) bool { return t.quarantined })).tests
	var last TestRef
	selection.Spells(tally.At(scope.To.Add(-advice.FlakeMemory)), selection.To, func(p *tally.Part, state *tally.State) {
		if ref := (TestRef{HistoryID: p.ID, TestID: state.Test}); state.Level == tally.Flaky && ref != last {
			wasFlaky[ref], ids, last = true, append(ids, state.Test), ref
		}
	})
	ids = slices.DeleteFunc(sortedSet(ids), func(id int32) bool { return book.test(id).JobLevel || book.test(id).Setup })
	var records []advice.Record
	for _, p := range selection.Parts {
		counter := p.Counter(sets)
		ran, unlisted := counter.Named(ids)
		if unlisted {
			if ran, err = queryColumn[int32](ctx, s.pool, `SELECT test_id FROM history_tests WHERE history_id = $1 AND test_id = ANY($2)`, p.ID, ids); err != nil {
				return advice.Quarantine{}, err
			}
		}
		for _, id := range ran {
			test := book.test(id)
			n := counter.Standing(id, test)
			records = append(records, advice.Record{TestID: id, Suite: test.Suite, Name: test.Name, Job: p.Name, State: p.StateAt(id, selection.To).Level.State(),
				WasFlaky: wasFlaky[TestRef{HistoryID: p.ID, TestID: id}], Runs: n.Runs - n.Excused, Failures: n.Failures - n.Excused})
		}
	}
	finder, err := s.Owners(ctx, scope.ProjectID)
	return advice.NewQuarantine(records, finder), err
}
