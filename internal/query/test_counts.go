package query

import (
	"context"
	"iter"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// census is a scope's selection, with the tests that count as broken or flaky in it. Every such figure and list comes from here.
func (q *Reader) census(ctx context.Context, scope historydb.Scope) (tally.Census, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return tally.Census{}, err
	}
	catalog, err := q.catalog(ctx, scope.ProjectID)
	if err != nil {
		return tally.Census{}, err
	}
	return selection.Census(func(p *tally.Part) (*tally.Counter, error) { return q.counter(ctx, scope.ProjectID, p) }, catalog.test)
}

// CountStates counts the broken and the flaky tests at the end of a scope. A test counts once, in however many jobs it has that state.
func (q *Reader) CountStates(ctx context.Context, scope historydb.Scope) (broken, flaky int, err error) {
	census, err := q.census(ctx, scope)
	if err != nil {
		return 0, 0, err
	}
	broken, flaky = census.CountTests()
	return broken, flaky, nil
}

// TestGroup is one test in the first of its jobs. MoreJobs counts the others.
type TestGroup struct {
	Jobs     []JobTest
	MoreJobs int
}

// TestPage selects a page of tests, with up to Jobs jobs for each.
type TestPage struct{ Offset, Limit, Jobs int }

// WorstTests lists the tests that are broken or flaky in a scope or failed in it, the worst first, and counts those on all pages.
// Name is part of any spelling of theirs. States, unless nil, keeps each test's jobs in which it has one of them.
func (q *Reader) WorstTests(ctx context.Context, scope historydb.Scope, name string, states []ci.State, page TestPage) ([]TestGroup, int, error) {
	scope, err := q.narrowTo(ctx, scope, name)
	if err != nil {
		return nil, 0, err
	}
	census, err := q.census(ctx, scope)
	if err != nil {
		return nil, 0, err
	}
	return q.groupTests(ctx, scope, page, func(yield func(tally.Standing) bool) {
		for s := range census.Standings() {
			if (states == nil || slices.Contains(states, s.Level.State())) && !yield(s) {
				return
			}
		}
	})
}

// UntroubledTests lists the first tests with a text in their names that ran in a scope, and that WorstTests leaves out.
func (q *Reader) UntroubledTests(ctx context.Context, scope historydb.Scope, name string, page TestPage) ([]TestGroup, error) {
	scope, err := q.narrowTo(ctx, scope, name)
	if err != nil {
		return nil, err
	}
	census, err := q.census(ctx, scope)
	if err != nil {
		return nil, err
	}
	var troubled []int32
	for id := range census.Tests() {
		troubled = append(troubled, id)
	}
	tests := lists.Without(scope.Tests, troubled)
	// Some of those that match no longer run.
	ran, err := q.Tests(ctx, scope.OfTests(tests[:min(len(tests), 5*page.Limit)]), TestFilter{Limit: maxJobsOfATest})
	if err != nil {
		return nil, err
	}
	groups, _, err := q.groupTests(ctx, scope, page, slices.Values(lists.Map(ran, func(t JobTest) tally.Standing { return tally.Standing{TestRef: t.TestRef} })))
	return groups, err
}

func (q *Reader) groupTests(ctx context.Context, scope historydb.Scope, page TestPage, standings iter.Seq[tally.Standing]) ([]TestGroup, int, error) {
	byTest, total := tally.ByTest(standings, page.Offset, page.Limit)
	var shown []compact.TestRef
	for _, refs := range byTest {
		shown = append(shown, refs[:min(len(refs), page.Jobs)]...)
	}
	described, err := q.describeJobTests(ctx, scope, shown)
	var groups []TestGroup
	for _, refs := range byTest {
		// A job may have been deleted meanwhile.
		n := 0
		for n < len(described) && described[n].TestID == refs[0].TestID {
			n++
		}
		if n > 0 {
			groups, described = append(groups, TestGroup{described[:n], max(0, len(refs)-page.Jobs)}), described[n:]
		}
	}
	return groups, total, err
}
