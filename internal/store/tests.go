package store

import (
	"context"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
)

// TestFilter selects a page of tests.
type TestFilter struct {
	// Query is part of any spelling of the name, in any letter case.
	Query  string
	State  ci.State
	TestID int32
	// After is the last test of the page before.
	After TestRef
	Limit int
}

// narrowTo keeps the tests of a scope that a filter names.
func (s *Store) narrowTo(ctx context.Context, scope Scope, filter TestFilter) (Scope, error) {
	if filter.Query != "" {
		book, err := s.testBook(ctx, scope.ProjectID)
		if err != nil {
			return scope, err
		}
		scope = scope.among(book.namedAny(s.namesOf(scope.ProjectID).forms(filter.Query)))
	}
	return scope.orTest(filter.TestID), nil
}

// Tests lists the tests that ran in a scope or are broken at its end, in an order that new data does not disturb.
func (s *Store) Tests(ctx context.Context, scope Scope, filter TestFilter) ([]JobTest, error) {
	scope, err := s.narrowTo(ctx, scope, filter)
	if err != nil {
		return nil, err
	}
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	// The directory knows what ever ran. Only the sets know what ran in the window, so pages of it
	// are read, each larger than the last, until enough are left.
	var found []JobTest
	for wanted := filter.Limit; len(found) < wanted; filter.Limit *= 2 {
		refs, err := s.directoryPage(ctx, selection, scope.tests, filter)
		if err != nil {
			return nil, err
		}
		page, err := s.describeJobTests(ctx, scope, refs)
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

func (s *Store) directoryPage(ctx context.Context, selection tally.Selection, tests []int32, filter TestFilter) (refs []TestRef, err error) {
	if filter.State != "" && filter.State != ci.Passing {
		selection.Spells(selection.To, selection.To, func(p *tally.Part, state *tally.State) {
			if ref := (TestRef{HistoryID: p.ID, TestID: state.Test}); len(refs) < filter.Limit && state.Level.State() == filter.State && ref.Compare(filter.After) > 0 {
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
	return queryAll[TestRef](ctx, s.pool, `
		SELECT history_id, test_id FROM history_tests
		WHERE history_id = ANY($1) AND (history_id, test_id) > ($2, $3) AND ($4::int[] IS NULL OR test_id = ANY($4))
		ORDER BY history_id, test_id LIMIT $5`, histories, filter.After.HistoryID, filter.After.TestID, tests, filter.Limit)
}

// WorstTests lists the tests that failed in a scope or are broken: broken ones first, then by the failures that
// no retry cleared. It ignores filter.After, and skips the first offset.
func (s *Store) WorstTests(ctx context.Context, scope Scope, filter TestFilter, offset int) ([]JobTest, error) {
	scope, err := s.narrowTo(ctx, scope, filter)
	if err != nil {
		return nil, err
	}
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	keep := func(level tally.Level) bool { return filter.State == "" || level.State() == filter.State }
	return s.describeJobTests(ctx, scope, selection.WorstTests(keep, offset, filter.Limit))
}

// CountStates counts, by state, the tests in each job that are broken at the end of a scope, or failed in it and are not passing.
func (s *Store) CountStates(ctx context.Context, scope Scope) (map[ci.State]int, error) {
	selection, err := s.selection(ctx, scope)
	counts := map[ci.State]int{}
	selection.Standings(func(_ TestRef, level tally.Level) {
		if level != tally.Passing {
			counts[level.State()]++
		}
	})
	return counts, err
}

// Test is a test of the project, in whichever job.
type Test struct {
	ID          int32
	Suite, Name string
	// These are as in verdict.Test.
	File, Origin string
	JobLevel     bool
	// OtherNames are its other spellings.
	OtherNames []string
}

// Test returns one test, or ErrNotFound.
func (s *Store) Test(ctx context.Context, projectID, id int32) (Test, error) {
	return queryOne[Test](ctx, s.pool, `
		SELECT id, suite, name, file, origin, job_level,
		       ARRAY(SELECT DISTINCT n.name FROM test_names n WHERE n.test_id = t.id AND n.name <> t.name ORDER BY 1 LIMIT 10)
		FROM tests t WHERE project_id = $1 AND id = $2`, projectID, id)
}
