package query

import (
	"context"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// TestFilter selects a page of tests.
type TestFilter struct {
	// Query is part of any spelling of the name, in any letter case.
	Query string
	State ci.State
	// After is the last test of the page before.
	After compact.TestRef
	Limit int
}

// narrowTo keeps the tests of a scope that a search for a text finds.
func (q *Reader) narrowTo(ctx context.Context, scope historydb.Scope, name string) (historydb.Scope, error) {
	if name == "" {
		return scope, nil
	}
	catalog, err := q.catalog(ctx, scope.ProjectID)
	if err != nil {
		return scope, err
	}
	m, err := q.matchTests(ctx, scope.ProjectID, catalog, name)
	return scope.OfTests(m.ids()), err
}

// Tests lists the tests that ran in a scope or are broken at its end, in an order that new data does not disturb.
func (q *Reader) Tests(ctx context.Context, scope historydb.Scope, filter TestFilter) ([]JobTest, error) {
	scope, err := q.narrowTo(ctx, scope, filter.Query)
	if err != nil {
		return nil, err
	}
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	// The directory lists what ever ran, and only the sets know what ran in the window. So pages of the directory
	// are read, each larger than the last, until enough are left.
	var found []JobTest
	for wanted := filter.Limit; len(found) < wanted; filter.Limit *= 2 {
		refs, err := q.directoryPage(ctx, selection, scope.Tests, filter)
		if err != nil {
			return nil, err
		}
		page, err := q.describeJobTests(ctx, scope, refs)
		if err != nil {
			return nil, err
		}
		for _, test := range page {
			if (test.Runs > 0 || test.State == ci.Broken) && len(found) < wanted && (filter.State == "" || test.State == filter.State) {
				found = append(found, test)
			}
		}
		if len(refs) < filter.Limit {
			break
		}
		filter.After = refs[len(refs)-1]
	}
	return found, nil
}

func (q *Reader) directoryPage(ctx context.Context, selection tally.Selection, tests []int32, filter TestFilter) (refs []compact.TestRef, err error) {
	if filter.State != "" && filter.State != ci.Passing {
		selection.Spells(selection.To, selection.To, func(p *tally.Part, state *compact.State) {
			if ref := (compact.TestRef{HistoryID: p.ID, TestID: state.Test}); len(refs) < filter.Limit && state.Level.State() == filter.State && ref.Compare(filter.After) > 0 {
				refs = append(refs, ref)
			}
		})
		return refs, nil
	}
	histories := []int32{}
	for _, p := range selection.Parts {
		if p.ID >= filter.After.HistoryID && (len(p.SelectedRuns()) > 0 || p.HasBroken(selection.To)) {
			histories = append(histories, p.ID)
		}
	}
	return historydb.Directory(ctx, q.Store, histories, tests, filter.After, filter.Limit)
}

// More jobs than any project runs one test in.
const maxJobsOfATest = 2000

// TestJobs lists how a test did in each job in a scope.
func (q *Reader) TestJobs(ctx context.Context, scope historydb.Scope, id int32) ([]JobTest, error) {
	return q.Tests(ctx, scope.OfTest(id), TestFilter{Limit: maxJobsOfATest})
}
