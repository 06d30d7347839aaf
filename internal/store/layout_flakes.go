package store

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

func legOf(reports []resolvedReport, number int32) leg {
	r := &reports[number-1]
	if r.Leg == ci.UnknownLeg {
		return leg{report: number}
	}
	return leg{shard: upload.ShardOf(r.Shard), name: r.Leg}
}

// markFlakes marks the failures of each test that also passed wherever it failed: in the same leg, or in a rerun of that
// leg's failures. One leg that stayed red makes the run a failure for the test.
func (l *layout) markFlakes(reports []resolvedReport) {
	type place struct {
		test int32
		leg  leg
	}
	passed, passedIn, stood := map[int32]bool{}, map[place]bool{}, map[int32]bool{}
	for _, row := range l.rows {
		if row.status == ci.Passed {
			passed[row.test], passedIn[place{row.test, legOf(reports, row.report)}] = true, true
		}
	}
	for _, row := range l.rows {
		rerun := row.retry == ci.Retried && row.ownRetry != ci.Retried
		if row.status == ci.Failed && !rerun && !passedIn[place{row.test, legOf(reports, row.report)}] {
			stood[row.test] = true
		}
	}
	for i, row := range l.rows {
		l.rows[i].flaked = row.status == ci.Failed && passed[row.test] && !stood[row.test]
	}
}
