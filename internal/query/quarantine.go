package query

import (
	"context"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/verdict/advice"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Quarantine advises on the tests that are flaky at the end of a scope, were lately, or are marked so.
func (q *Reader) Quarantine(ctx context.Context, scope historydb.Scope) (advice.Quarantine, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return advice.Quarantine{}, err
	}
	catalog, err := q.catalog(ctx, scope.ProjectID)
	if err != nil {
		return advice.Quarantine{}, err
	}
	wasFlaky := map[int32][]int32{}
	selection.Spells(compact.At(scope.To.Add(-advice.FlakeMemory)), selection.To, func(p *tally.Part, state *compact.State) {
		if state.Level == compact.Flaky {
			wasFlaky[p.ID] = append(wasFlaky[p.ID], state.Test)
		}
	})
	jobs := make([]advice.JobTests, len(selection.Parts))
	for i := range jobs {
		p := &selection.Parts[i]
		counter, err := q.counter(ctx, scope.ProjectID, p)
		if err != nil {
			return advice.Quarantine{}, err
		}
		jobs[i] = advice.JobTests{Name: p.Name, WasFlaky: wasFlaky[p.ID], NotPassing: p.StatesAt(selection.To), OnlyFails: p.OnlyFails, Standing: counter.Standing,
			State: func(test int32) ci.State { return p.StateAt(test, selection.To).Level.State() },
			Ran: func(wanted []int32) ([]int32, error) {
				if counter.ImpliesUnlisted() {
					return historydb.ListedTests(ctx, q.Store, p.ID, wanted)
				}
				return counter.Tests, nil
			}}
	}
	records, err := advice.Evidence(jobs, scope.OfTests(catalog.filter(func(t *catalogTest) bool { return t.quarantined })).Tests, catalog.test)
	if err != nil {
		return advice.Quarantine{}, err
	}
	finder, err := q.Owners(ctx, scope.ProjectID)
	return advice.NewQuarantine(records, finder), err
}
