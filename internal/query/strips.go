package query

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Strips returns each test's results in a scope, oldest first.
func (q *Reader) Strips(ctx context.Context, scope historydb.Scope, tests []JobTest) (map[compact.TestRef][]historydb.Cell, error) {
	refs := lists.Map(tests, func(test JobTest) compact.TestRef { return test.TestRef })
	selection, err := q.selectionOf(ctx, scope, refs)
	if err != nil {
		return nil, err
	}
	var setIDs []int64
	for _, p := range selection.Parts {
		setIDs = append(setIDs, p.RanSets()...)
	}
	sets, err := q.testSets(ctx, scope.ProjectID, setIDs)
	if err != nil {
		return nil, err
	}
	strips := make(map[compact.TestRef][]historydb.Cell, len(tests))
	for _, test := range tests {
		p := selection.Part(test.HistoryID)
		if p == nil {
			continue
		}
		strip := make([]historydb.Cell, 0, min(test.Runs, len(p.SelectedRuns())))
		for run, failure := range p.Strip(test.TestID, test.Test, sets) {
			cell := historydb.Cell{RunID: run.ID, Build: ci.Run{Build: run.Build, Try: int(run.Try)}.Key(), Started: run.Started.UTC(), Inferred: run.Inferred && !test.JobLevel, RanSet: run.RanSet}
			if failure != nil {
				cell.Failed, cell.Flaked, cell.Counted = true, failure.Flaked, failure.Finding.Counts()
			}
			strip = append(strip, cell)
		}
		strips[test.TestRef] = strip
	}
	return strips, nil
}

// Durations returns how long a test took in the runs of some of its cells, where their reports say.
func (q *Reader) Durations(ctx context.Context, projectID, testID int32, cells []historydb.Cell) (map[int64]time.Duration, error) {
	sets, err := q.testSets(ctx, projectID, lists.Map(cells, func(c historydb.Cell) int64 { return c.RanSet }))
	if err != nil {
		return nil, err
	}
	var timed, timedSets []int64
	var places []int
	for _, cell := range cells {
		if place, ran := sets[cell.RanSet].Place(testID); ran {
			timed, timedSets, places = append(timed, cell.RunID), append(timedSets, cell.RanSet), append(places, place)
		}
	}
	return historydb.DurationsAt(ctx, q.Store, timed, timedSets, places)
}
