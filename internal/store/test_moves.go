package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// moveResults rewrites the runs that used a name which has changed its test.
func (b *batch) moveResults(ctx context.Context, moves map[int32]testMove) error {
	if err := b.flush(ctx); err != nil {
		return err
	}
	moved := slices.Sorted(maps.Keys(moves))
	setIDs, err := queryColumn[*int64](ctx, b.tx, `SELECT id FROM name_sets WHERE project_id = $1 AND newest >= $2`, b.projectID, moved[0])
	if err != nil {
		return err
	}
	// A report has one name of each test, so its names tell which of its tests change.
	changes := map[int64]map[int32]int32{}
	err = forEachSetIn(ctx, b.tx, nameSetTable, setIDs, func(set int64, members []int32) {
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
	runIDs, err := queryColumn[int64](ctx, b.tx, `SELECT DISTINCT run_id FROM reports WHERE name_set = ANY($1) ORDER BY 1`, slices.Collect(maps.Keys(changes)))
	for i := 0; i < len(runIDs) && err == nil; i++ {
		err = b.rewriteRun(ctx, runIDs[i], func(report *resolvedReport) {
			if report.NameSet != nil {
				report.replaceTests(changes[*report.NameSet])
			}
		})
	}
	if err != nil {
		return err
	}
	return b.flush(ctx)
}

func (r *resolvedReport) replaceTests(by map[int32]int32) {
	for i, e := range r.entries {
		r.entries[i].test = cmp.Or(by[e.test], e.test)
	}
	if skips, err := packed.ReadSet(r.EarlySkips); err == nil && len(skips) > 0 {
		for i, test := range skips {
			skips[i] = cmp.Or(by[test], test)
		}
		r.EarlySkips = packed.Set(lists.SortedSet(skips))
	}
}

// rewriteRun lays out a stored run again after a change to its reports' entries.
func (b *batch) rewriteRun(ctx context.Context, runID int64, change func(*resolvedReport)) error {
	var run storedRun
	var result ci.Result
	jobLevel, test := entry{status: ci.Failed, millis: -1, text: &packing{}}, new(int32)
	err := b.tx.QueryRow(ctx, `
		SELECT r.id, r.history_id, r.started, r.ran_set, r.result, a.test_id, coalesce(a.signature_id, 0), a.text
		FROM runs r LEFT JOIN attempts a ON a.run_id = r.id AND a.report = 0 WHERE r.id = $1`, runID).
		Scan(&run.ID, &run.HistoryID, &run.Started, &run.RanSet, &result, &test, &jobLevel.signature, &jobLevel.text.packed)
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
	l := layOut(reports)
	l.judgeRetries(reports, result == ci.Success)
	// A failure that seemed to have flaked may now explain the red build.
	if l.jobFailure = test != nil && l.failedOutsideTests(result, true); l.jobFailure {
		jobLevel.test = *test
		l.rows = append(l.rows, attemptRow{entry: jobLevel})
	}
	ran, skipped, err := b.sets.pair(ctx, b.tx, l.testSets)
	if err != nil {
		return err
	}
	if _, err := b.tx.Exec(ctx, `UPDATE runs SET (ran_set, skipped_set, job_failure) = ($2, $3, $4) WHERE id = $1`, runID, ran, skipped, l.jobFailure); err != nil {
		return err
	}
	if err := b.histories.list(ctx, b.tx, run.HistoryID, l.ran); err != nil {
		return err
	}
	return b.writeResults(ctx, run, reports, &l)
}
