package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/verdict/advice"
	"github.com/flakeline/flakeline/internal/verdict/owners"
)

// How many runs fit in a table's column, and across a page.
const listStripRuns, wideStripRuns = 30, 100

type testRow struct {
	query.JobTest
	Strip strip
	cells []historydb.Cell
}

func (s *site) testRows(ctx context.Context, p *page, tests []query.JobTest, runs int) ([]testRow, error) {
	if len(tests) == 0 {
		return nil, nil
	}
	strips, err := s.query.Strips(ctx, p.Scope, tests)
	rows := make([]testRow, len(tests))
	for i, test := range tests {
		cells := strips[test.TestRef]
		rows[i] = testRow{test, newStrip(cells, min(runs, max(len(cells), listStripRuns))), cells}
	}
	return rows, err
}

func (s *site) worstTestRows(ctx context.Context, p *page, filter query.TestFilter, offset int) ([]testRow, error) {
	tests, err := s.query.WorstTests(ctx, p.Scope, filter, offset)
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
	filter := query.TestFilter{Query: p.Query.Get("q"), State: ci.State(p.Query.Get("state")), Limit: pageSize + 1}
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
	matches, err := s.query.Tests(ctx, p.Scope, filter)
	if err != nil {
		return nil, err
	}
	matches = first(slices.DeleteFunc(matches, func(test query.JobTest) bool { return test.Failures > 0 }), shownRows).Rows
	d.NeverFailed, err = s.testRows(ctx, p, matches, listStripRuns)
	return d, err
}

type testData struct {
	historydb.Test
	Jobs       []testRow
	MoreJobs   int
	Owned      owners.Owned
	Chart      chart
	Durations  *chart
	Clusters   []clusterRow
	Failures   []historydb.Failure
	Issues     []issuedb.Issue
	Quarantine advice.Quarantine
}

func (s *site) test(r *http.Request, p *page) (any, error) {
	id, err := idOf(r, 32)
	if err != nil {
		return nil, err
	}
	var d testData
	if d.Test, err = historydb.GetTest(r.Context(), s.store, p.Project.ID, int32(id)); err != nil {
		return nil, err
	}
	p.Title, p.Section, p.Scope = d.Name, "tests", p.Scope.OfTest(d.ID)
	err = query.Together(r.Context(),
		func(ctx context.Context) error { return s.testInJobs(ctx, p, &d) },
		func(ctx context.Context) (err error) {
			d.Clusters, err = s.clusterRows(ctx, p, query.ClusterFilter{Limit: shownRows})
			return err
		},
		func(ctx context.Context) (err error) {
			d.Quarantine, err = s.query.Quarantine(ctx, p.Scope)
			return err
		},
		func(ctx context.Context) (err error) {
			if d.Failures, err = s.query.Failures(ctx, p.Scope, 0, shownFailures); err == nil {
				d.Issues, err = issuedb.TestIssues(ctx, s.store, p.Project.ID, d.ID, shownFailures)
			}
			return err
		})
	return d, err
}

func (s *site) testInJobs(ctx context.Context, p *page, d *testData) error {
	const shownJobs, timedRuns = 8, 60
	_, jobs, err := s.query.TestJobs(ctx, p.Scope, d.ID)
	if err != nil {
		return err
	}
	slices.SortStableFunc(jobs, func(a, b query.JobTest) int {
		return cmp.Or(ci.WorseFirst(a.State, b.State), b.Failures-a.Failures)
	})
	d.MoreJobs = max(0, len(jobs)-shownJobs)
	jobs = jobs[:len(jobs)-d.MoreJobs]
	if err := s.query.AddOwners(ctx, p.Project.ID, jobs); err != nil {
		return err
	}
	finder, err := s.query.Owners(ctx, p.Project.ID)
	if d.Owned = finder.Of(d.Suite, d.Name, d.File); err != nil || len(jobs) == 0 {
		return err
	}
	if d.Jobs, err = s.testRows(ctx, p, jobs, wideStripRuns); err != nil {
		return err
	}
	days, err := s.query.FailuresByDay(ctx, p.Scope)
	if err != nil {
		return err
	}
	worst := d.Jobs[0]
	d.Chart = failureChart(p.Scope, days, chartColumns, worst.FirstBad.Started)
	cells := worst.cells[max(0, len(worst.cells)-timedRuns):]
	durations, err := s.query.Durations(ctx, p.Project.ID, d.ID, cells)
	d.Durations = durationChart(worst.Job, cells, durations)
	return err
}
