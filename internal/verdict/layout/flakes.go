package layout

import (
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/upload"
)

// leg is the surroundings in which a report's tests ran.
type leg struct {
	shard, name string
	// report is set where nothing tells which others ran with it.
	report int32
}

func legOf(reports []Report, number int32) leg {
	r := &reports[number-1]
	if r.Leg == ci.UnknownLeg {
		return leg{report: number}
	}
	return leg{shard: upload.ShardOf(r.Shard), name: r.Leg}
}

// markFlakes marks the failures of each test that also passed wherever it failed: in the same leg, or in a rerun of that
// leg's failures. One leg that stayed red makes the run a failure for the test.
func (l *Run) markFlakes(reports []Report) {
	type place struct {
		test int32
		leg  leg
	}
	passed, passedIn, stood := map[int32]bool{}, map[place]bool{}, map[int32]bool{}
	for _, row := range l.Rows {
		if row.Status == ci.Passed {
			passed[row.Test], passedIn[place{row.Test, legOf(reports, row.Report)}] = true, true
		}
	}
	for _, row := range l.Rows {
		rerun := row.Retry == ci.Retried && row.OwnRetry != ci.Retried
		if row.Status == ci.Failed && !rerun && !passedIn[place{row.Test, legOf(reports, row.Report)}] {
			stood[row.Test] = true
		}
	}
	for i, row := range l.Rows {
		l.Rows[i].Flaked = row.Status == ci.Failed && passed[row.Test] && !stood[row.Test]
	}
}
