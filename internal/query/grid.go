package query

import (
	"cmp"
	"context"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
)

// Outcome is a test's result in one run, as a letter.
type Outcome byte

const (
	Absent  Outcome = '-'
	Passed  Outcome = '.'
	Skipped Outcome = 's'
	Failed  Outcome = 'F'
	// Flaked also passed in that run, and NotCounted does not count against the test.
	Flaked     Outcome = 'R'
	NotCounted Outcome = 'x'
)

// Grid is a window on a job's tests by its runs, newest first.
type Grid struct {
	Runs []historydb.Run
	Rows []GridRow
	// Tests counts the rows of all windows over these runs.
	Tests     int
	OlderRuns bool
}

// GridRow is a test with its state at the end of a grid, and an outcome for each of the grid's runs.
type GridRow struct {
	TestID int32
	verdict.Test
	State    ci.State
	Outcomes []Outcome
}

// Grid puts the tests that failed in the window's runs first: the broken, the flaky, then by their latest failure.
func (q *Reader) Grid(ctx context.Context, scope historydb.Scope, job historydb.Job, w historydb.GridWindow) (grid Grid, err error) {
	runs, err := historydb.GridRuns(ctx, q.Store, scope, job, w)
	if err != nil || len(runs) == 0 {
		return grid, err
	}
	grid.OlderRuns, runs = len(runs) > w.Runs, runs[:min(len(runs), w.Runs)]
	var runIDs, setIDs []int64
	for _, run := range runs {
		runIDs, setIDs = append(runIDs, run.ID), append(setIDs, run.RanSet, run.SkippedSet)
	}
	g := gridData{runs: runs}
	var errs [5]error
	g.sets, errs[0] = q.testSets(ctx, scope.ProjectID, setIDs)
	g.failures, errs[1] = q.gridFailures(ctx, runIDs)
	// These are read last, so that they know all that the runs have.
	var end tally.Selection
	end, errs[2] = q.selection(ctx, historydb.Scope{ProjectID: scope.ProjectID, From: scope.To, To: scope.To, Histories: []int32{job.ID}})
	g.catalog, errs[3] = q.catalog(ctx, scope.ProjectID)
	var described map[int64]historydb.Run
	described, errs[4] = historydb.RunsByID(ctx, q.Store, runIDs)
	if err := cmp.Or(errs[:]...); err != nil {
		return grid, err
	}
	if g.history, g.to = end.History(job.ID), end.To; g.history == nil {
		return grid, store.ErrNotFound
	}
	tests := g.tests(lists.Map(q.Store.NamesOf(scope.ProjectID).Forms(w.Query), strings.ToLower))
	grid.Tests, grid.Runs = len(tests), lists.Map(runIDs, func(id int64) historydb.Run { return described[id] })
	grid.Rows = lists.Map(tests[min(len(tests), w.Skip):min(len(tests), w.Skip+w.Rows)], g.row)
	return grid, nil
}

// gridFailure is a failed attempt in the run of a column.
type gridFailure struct {
	column          int32
	flaked, counted bool
}

// gridFailures are by test.
func (q *Reader) gridFailures(ctx context.Context, runIDs []int64) (map[int32][]gridFailure, error) {
	columns, failures := map[int64]int32{}, map[int32][]gridFailure{}
	for column, id := range runIDs {
		columns[id] = int32(column)
	}
	return failures, historydb.EachGridFailure(ctx, q.Store, runIDs, func(runID int64, testID int32, flaked, counted bool) {
		failures[testID] = append(failures[testID], gridFailure{columns[runID], flaked, counted})
	})
}
