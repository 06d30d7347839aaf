package query

import (
	"context"
	"slices"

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

// GridRow has an outcome for each of the grid's runs.
type GridRow struct {
	historydb.GridTest
	Outcomes []Outcome
}

// Grid puts the tests that failed in the window's runs first: the broken, the flaky, then by their latest failure.
func (q *Reader) Grid(ctx context.Context, scope historydb.Scope, job historydb.Job, w historydb.GridWindow) (grid Grid, err error) {
	runs, err := historydb.GridRuns(ctx, q.Store, scope, job, w)
	if err != nil {
		return grid, err
	}
	grid.OlderRuns, runs = len(runs) > w.Runs, runs[:min(len(runs), w.Runs)]
	var runIDs []int64
	var setIDs []*int64
	for _, run := range runs {
		runIDs, setIDs = append(runIDs, run.ID), append(setIDs, &run.RanSet, &run.SkippedSet)
	}
	sets, err := historydb.ReadSets(ctx, q.Store, setIDs)
	if err != nil {
		return grid, err
	}
	executed := []int32{}
	for i, run := range runs {
		if !slices.ContainsFunc(runs[:i], func(r historydb.GridRun) bool { return r.RanSet == run.RanSet }) {
			executed = append(executed, lists.Without(sets[run.RanSet], executed)...)
			slices.Sort(executed)
		}
	}
	tests, total, err := historydb.GridTests(ctx, q.Store, scope, job, w, runIDs, executed)
	if err != nil {
		return grid, err
	}
	grid.Tests, grid.Rows = total, lists.Map(tests, func(test historydb.GridTest) GridRow { return GridRow{GridTest: test} })
	described, err := historydb.RunsByID(ctx, q.Store, runIDs)
	if err != nil {
		return grid, err
	}
	for _, run := range runs {
		grid.Runs = append(grid.Runs, described[run.ID])
	}
	return grid, q.fillGrid(ctx, runs, runIDs, sets, grid.Rows)
}

func (q *Reader) fillGrid(ctx context.Context, runs []historydb.GridRun, runIDs []int64, sets historydb.SetsByID, rows []GridRow) error {
	testIDs := make([]int32, len(rows))
	for i, row := range rows {
		testIDs[i] = row.TestID
		for _, run := range runs {
			outcome := Absent
			switch {
			case lists.Has(sets[run.RanSet], row.TestID):
				outcome = Passed
			case lists.Has(sets[run.SkippedSet], row.TestID):
				outcome = Skipped
			case run.Implies(row.Test) || row.OnlyFails && run.IsClean():
				outcome = Passed
			}
			rows[i].Outcomes = append(rows[i].Outcomes, outcome)
		}
	}
	failures, err := historydb.GridFailures(ctx, q.Store, runIDs, testIDs)
	for _, f := range failures {
		outcome := Failed
		if f.Flaked {
			outcome = Flaked
		} else if !f.Counted {
			outcome = NotCounted
		}
		rows[slices.Index(testIDs, f.TestID)].Outcomes[slices.Index(runIDs, f.RunID)] = outcome
	}
	for _, row := range rows {
		row.dropUnprovenPasses(runs, sets)
	}
	return err
}

// dropUnprovenPasses takes runs that are newest first.
func (row GridRow) dropUnprovenPasses(runs []historydb.GridRun, sets historydb.SetsByID) {
	var failed []int
	last := len(runs) - 1
	for i := range runs {
		if outcome := row.Outcomes[last-i]; outcome == Failed || outcome == Flaked || outcome == NotCounted {
			failed = append(failed, i)
		}
	}
	for _, i := range verdict.UnprovenPasses(row.Test, failed, len(runs), func(i int) (verdict.Coverage, bool) {
		return runs[last-i].Coverage, lists.Has(sets[runs[last-i].RanSet], row.TestID)
	}) {
		if row.Outcomes[last-i] == Passed {
			row.Outcomes[last-i] = Absent
		}
	}
}
