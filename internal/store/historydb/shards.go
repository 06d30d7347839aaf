package historydb

import (
	"context"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
)

// PlacedReport says where a report's tests ran. With the Number 0 it is about the whole run.
type PlacedReport struct {
	RunID  int64
	Number int32
	// Shard is as stored.
	Shard, Leg string
	ci.Machine
	RanSet int64
}

// PlacedReports lists, by run and number, those of some runs and their reports that name a shard or a machine.
func PlacedReports(ctx context.Context, s *store.Store, runIDs []int64) ([]PlacedReport, error) {
	return store.All[PlacedReport](ctx, s, `
		SELECT id, 0, '', '', runner, platform, 0 FROM runs WHERE id = ANY($1) AND runner || platform <> ''
		UNION ALL
		SELECT run_id, number, shard, leg, runner, platform, coalesce(ran_set, 0) FROM reports
		WHERE run_id = ANY($1) AND (runner || platform <> '' OR shard !~ '^(~[^~]*)?$') ORDER BY 1, 2`, runIDs)
}

// TimedFailure is a failed attempt with its report's number. Millis is negative where unknown.
type TimedFailure struct {
	RunID                  int64
	Report, TestID, Millis int32
}

// TimedFailures describes failed attempts by their ids.
func TimedFailures(ctx context.Context, s *store.Store, ids []int64) ([]TimedFailure, error) {
	return store.All[TimedFailure](ctx, s, `SELECT run_id, report, test_id, coalesce(duration_ms, -1) FROM attempts WHERE id = ANY($1)`, ids)
}
