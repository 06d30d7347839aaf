package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/advice"
)

// How many runs fit in a table's column, and across a page.
const listStripRuns, wideStripRuns = 30, 100

type testRow struct {
	store.JobTest
	Strip strip
	cells []store.Cell
}

func (s *site) testRows(ctx context.Context, p *page, tests []store.JobTest, runs int) ([]testRow, error) {
	if len(tests) == 0 {
		return nil, nil
	}
	strips, err := s.store.Strips(ctx, p.Scope, tests)
	rows := make([]testRow, len(tests))
	for i, test := range tests {
		cells := strips[test.TestRef]
		rows[i] = testRow{test, newStrip(cells, min(runs, max(len(cells), listStripRuns))), cells}
	}
	return rows, err
}

func (s *site) worstTestRows(ctx context.Context, p *page, filter store.TestFilter, offset int) ([]testRow, error) {
	tests, err := s.store.WorstTests(ctx, p.Scope, filter, offset)
	if err != nil {
		return nil, err
	}
	return s.testRows(ctx, p, tests, listStripRuns)
}

type testsData struct {
	list[testRow]
	States []ci.State
	// NeverFailed are further matches of a search.
	NeverFailed []testRow
}

func (s *site) tests(r *http.Request, p *page) (any, error) {
	ctx := r.Context()
	p.Title, p.Section = "Tests", "tests"
	d := testsData{States: ci.States()}
	filter := store.TestFilter{Query: p.Query.Get("q"), State: ci.State(p.Query.Get("state")), Limit: pageSize + 1}
	if filter.State != "" && !slices.Contains(d.States, filter.State) {
		return nil, badRequest(fmt.Sprintf("state=%s is none of broken, flaky, unknown and passing.", filter.State))
	}
	skip, err := p.skip()
	if err == nil {
		err = s.narrow(r, p)
	}
	if err != nil {
		return nil, err
	}
	rows, err := s.worstTestRows(ctx, p, filter, skip)
	if err != nil {
		return nil, err
	}
	if d.list = skipping(p, rows, skip); d.Next != "" || filter.Query == "" {
		return d, nil
	}
	filter.Limit = 2 * pageSize
	matches, err := s.store.Tests(ctx, p.Scope, filter)
	if err != nil {
		return nil, err
	}
	matches = first(slices.DeleteFunc(matches, func(test store.JobTest) bool { return test.Failures > 0 }), shownRows).Rows
	d.NeverFailed, err = s.testRows(ctx, p, matches, listStripRuns)
	return d, err
}

type testData struct {
	store.Test
	Jobs     []testRow
	MoreJobs int
	testContext
	Chart      chart
	Durations  *chart
	Clusters   []clusterRow
	Failures   []store.Failure
	Issues     []store.Issue
	Quarantine advice.Quarantine
}

func (s *site) test(r *http.Request, p *page) (any, error) {
	id, err := idOf(r, 32)
	if err != nil {
		return nil, err
	}
	var d testData
	if d.Test, err = s.store.Test(r.Context(), p.Project.ID, int32(id)); err != nil {
		return nil, err
	}
	p.Title, p.Section, p.Scope = d.Name, "tests", p.Scope.OfTest(d.ID)
	err = together(r.Context(),
		func(ctx context.Context) error { return s.testInJobs(ctx, p, &d) },
		func(ctx context.Context) (err error) {
			d.Clusters, err = s.clusterRows(ctx, p, store.ClusterFilter{Limit: shownRows})
			return err
		},
		func(ctx context.Context) (err error) {
			d.Quarantine, err = s.store.Quarantine(ctx, p.Scope)
			return err
		},
		func(ctx context.Context) (err error) {
			if d.Failures, err = s.store.Failures(ctx, p.Scope, store.FailureFilter{Limit: shownFailures}); err == nil {
				d.Issues, err = s.store.TestIssues(ctx, p.Project.ID, d.ID, shownFailures)
			}
			return err
		})
	return d, err
}

func (s *site) testInJobs(ctx context.Context, p *page, d *testData) error {
	// More jobs than any project runs one test in.
	const mostJobs, shownJobs, timedRuns = 2000, 8, 60
	jobs, err := s.store.Tests(ctx, p.Scope, store.TestFilter{TestID: d.ID, Limit: mostJobs})
	if err != nil {
		return err
	}
	slices.SortStableFunc(jobs, func(a, b store.JobTest) int {
		return cmp.Or(ci.WorseFirst(a.State, b.State), b.Failures-a.Failures)
	})
	d.MoreJobs = max(0, len(jobs)-shownJobs)
	if d.Jobs, err = s.testRows(ctx, p, jobs[:len(jobs)-d.MoreJobs], wideStripRuns); err != nil {
		return err
	}
	if d.testContext, err = s.testContext(ctx, p, d.Test, jobs[:len(d.Jobs)]); err != nil || len(jobs) == 0 {
		return err
	}
	days, err := s.store.FailuresByDay(ctx, p.Scope, d.ID)
	if err != nil {
		return err
	}
	worst := d.Jobs[0]
	d.Chart = failureChart(p.Scope, days, chartColumns, worst.FirstBad.Started)
	cells := worst.cells[max(0, len(worst.cells)-timedRuns):]
	durations, err := s.store.Durations(ctx, d.ID, each(cells, func(c store.Cell) int64 { return c.RunID }))
	d.Durations = durationChart(worst.Job, cells, durations)
	return err
}
