package rundb

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/layout"
)

// moveResults rewrites the runs that used a name which has changed its test.
func (b *batch) moveResults(ctx context.Context, moves map[int32]testMove) error {
	if err := b.flush(ctx); err != nil {
		return err
	}
	moved := slices.Sorted(maps.Keys(moves))
	setIDs, err := store.Column[*int64](ctx, b.tx, `SELECT id FROM name_sets WHERE project_id = $1 AND newest >= $2`, b.projectID, moved[0])
	if err != nil {
		return err
	}
	// A report has one name of each test, so its names tell which of its tests change.
	changes := map[int64]map[int32]int32{}
	err = historydb.ForEachSetIn(ctx, b.tx, historydb.NameSetTable, setIDs, func(set int64, members []int32) {
		for _, name := range lists.Shared(moved, members) {
			if changes[set] == nil {
				changes[set] = map[int32]int32{}
			}
			changes[set][moves[name].from] = moves[name].to
		}
	})
	if err != nil || len(changes) == 0 {
		return err
	}
	runIDs, err := store.Column[int64](ctx, b.tx, `SELECT DISTINCT run_id FROM reports WHERE name_set = ANY($1) ORDER BY 1`, slices.Collect(maps.Keys(changes)))
	for i := 0; i < len(runIDs) && err == nil; i++ {
		err = b.rewriteRun(ctx, runIDs[i], func(report *layout.Report) {
			if report.NameSet != nil {
				replaceTests(report, changes[*report.NameSet])
			}
		})
	}
	if err != nil {
		return err
	}
	return b.flush(ctx)
}

func replaceTests(r *layout.Report, by map[int32]int32) {
	for i, e := range r.Entries {
		r.Entries[i].Test = cmp.Or(by[e.Test], e.Test)
	}
	if skips, err := packed.ReadSet(r.EarlySkips); err == nil && len(skips) > 0 {
		for i, test := range skips {
			skips[i] = cmp.Or(by[test], test)
		}
		r.EarlySkips = packed.Set(lists.SortedSet(skips))
	}
}

// rewriteRun lays out a stored run again after a change to its reports' entries.
func (b *batch) rewriteRun(ctx context.Context, runID int64, change func(*layout.Report)) error {
	var run storedRun
	var result ci.Result
	text := &clusterdb.PendingText{}
	jobLevel, test := layout.Entry{Status: ci.Failed, Millis: -1, Text: text}, new(int32)
	err := b.tx.QueryRow(ctx, `
		SELECT r.id, r.history_id, r.started, r.ran_set, r.result, a.test_id, coalesce(a.signature_id, 0), a.text
		FROM runs r LEFT JOIN attempts a ON a.run_id = r.id AND a.report = 0 WHERE r.id = $1`, runID).
		Scan(&run.ID, &run.HistoryID, &run.Started, &run.RanSet, &result, &test, &jobLevel.Signature, &text.Packed)
	if err != nil {
		return err
	}
	reports, err := b.takeReports(ctx, run)
	if err != nil {
		return err
	}
	for i := range reports {
		change(&reports[i])
	}
	l := layout.Of(reports)
	l.JudgeRetries(reports, result == ci.Success)
	// A failure that seemed to have flaked may now explain the red build.
	if l.JobFailure = test != nil && l.FailedOutsideTests(result, true); l.JobFailure {
		jobLevel.Test = *test
		l.Rows = append(l.Rows, layout.Row{Entry: jobLevel})
	}
	ran, skipped, err := b.sets.pair(ctx, b.tx, l.Sets)
	if err != nil {
		return err
	}
	if _, err := b.tx.Exec(ctx, `UPDATE runs SET (ran_set, skipped_set, job_failure) = ($2, $3, $4) WHERE id = $1`, runID, ran, skipped, l.JobFailure); err != nil {
		return err
	}
	if err := b.histories.list(ctx, b.tx, run.HistoryID, l.Ran); err != nil {
		return err
	}
	return b.writeResults(ctx, run, reports, &l)
}
