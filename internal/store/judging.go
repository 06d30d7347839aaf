package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict"
)

// UnjudgedHistories lists the histories whose runs changed, or that another algorithm judged.
func (s *Store) UnjudgedHistories(ctx context.Context, projectID int32) ([]int32, error) {
	return queryColumn[int32](ctx, s.pool, `
		SELECT id FROM histories WHERE project_id = $1 AND (judge_from IS NOT NULL OR verdict_version <> $2) ORDER BY id`,
		projectID, verdict.Version)
}

// JudgeHistory replays a history through judge, and replaces its states from the earliest change on.
func (s *Store) JudgeHistory(ctx context.Context, projectID, historyID int32, judge func(verdict.History) verdict.Judgement) error {
	return s.changeResults(ctx, projectID, func(tx pgx.Tx) error {
		var from *time.Time
		var h verdict.History
		err := tx.QueryRow(ctx, `
			SELECT presubmit, CASE WHEN verdict_version = $2 THEN judge_from ELSE '0001-01-01' END FROM histories WHERE id = $1`,
			historyID, verdict.Version).Scan(&h.Presubmit, &from)
		if err != nil || from == nil {
			return err
		}
		runs, err := queryAll[judgedRun](ctx, tx, `
			SELECT id, started, result, job_failure, passes_unlisted, ran_set, code, pulls, outage, kept_for FROM runs
			WHERE history_id = $1 ORDER BY `+runOrder, historyID)
		if err != nil {
			return err
		}
		failures, err := judgedFailures(ctx, tx, historyID)
		if err != nil {
			return err
		}
		places, err := fillHistory(ctx, tx, &h, runs, failures)
		if err != nil {
			return err
		}
		judgement := judge(h)
		if err := replaceStates(ctx, tx, historyID, *from, runs, judgement.Changes); err != nil {
			return err
		}
		var changed []int64
		var findings []ci.Finding
		for _, f := range failures {
			if finding := judgement.Findings[verdict.Result{Run: places[f.RunID], Test: f.Test}]; runs[places[f.RunID]].revises(f.Finding, finding) {
				changed, findings = append(changed, f.ID), append(findings, finding)
			}
		}
		_, err = tx.Exec(ctx, `
			UPDATE attempts a SET finding = c.finding FROM unnest($1::bigint[], $2::smallint[]) AS c (id, finding) WHERE a.id = c.id`, changed, findings)
		if err != nil {
			return err
		}
		var turned []int64
		for i, run := range runs {
			if run.Outage != (i < len(judgement.Outages) && judgement.Outages[i]) {
				turned = append(turned, run.ID)
			}
		}
		_, err = tx.Exec(ctx, `
			WITH turned AS (UPDATE runs SET outage = NOT outage WHERE id = ANY($3))
			UPDATE histories SET judge_from = NULL, verdict_version = $2 WHERE id = $1`, historyID, verdict.Version, turned)
		return err
	})
}

// runOrder sorts runs oldest first. Among those of one instant, build 9 comes before build 10.
const runOrder = `started, length(build), build COLLATE "C", try`

type judgedRun struct {
	ID      int64
	Started time.Time
	verdict.Coverage
	RanSet *int64
	Code   string
	Pulls  []int
	Outage bool
	// KeptFor is nil unless the runs around it have expired.
	KeptFor []int32
}

// revises reports whether a finding replaces the stored one. That of a kept run was made with runs
// that are gone, and gives way only to a rule.
func (r judgedRun) revises(stored, found ci.Finding) bool {
	return found != stored && (r.KeptFor == nil || found == ci.Infrastructure || stored == ci.Infrastructure)
}

type judgedFailure struct {
	ID, RunID int64
	Finding   ci.Finding
	verdict.Failure
}

func judgedFailures(ctx context.Context, db querier, historyID int32) (failures []judgedFailure, err error) {
	rows, _ := db.Query(ctx, `
		SELECT f.id, f.run_id, f.finding, f.test_id, f.flaked, f.cut_off, coalesce(f.cluster_id, 0), coalesce(c.generic, true), f.infrastructure
		FROM failed_attempts f LEFT JOIN clusters c ON c.id = f.cluster_id WHERE f.history_id = $1`, historyID)
	var f judgedFailure
	_, err = pgx.ForEachRow(rows, []any{&f.ID, &f.RunID, (*int16)(&f.Finding), &f.Test, &f.Flaked, &f.CutOff, &f.Cluster, &f.Generic, &f.Infrastructure}, func() error {
		failures = append(failures, f)
		return nil
	})
	slices.SortFunc(failures, func(a, b judgedFailure) int { return cmp.Compare(a.ID, b.ID) })
	return failures, err
}

// describeTests returns what judging needs of some tests.
func describeTests(ctx context.Context, db querier, ids []int32) (map[int32]verdict.Test, error) {
	type described struct {
		ID int32
		verdict.Test
	}
	rows, err := queryAll[described](ctx, db, `SELECT id, suite, name, job_level, setup FROM tests WHERE id = ANY($1)`, ids)
	tests := make(map[int32]verdict.Test, len(rows))
	for _, row := range rows {
		tests[row.ID] = row.Test
	}
	return tests, err
}

// fillHistory gives h its runs, and returns each run's place in it by id.
func fillHistory(ctx context.Context, db querier, h *verdict.History, runs []judgedRun, failures []judgedFailure) (map[int64]int, error) {
	if len(failures) == 0 {
		return nil, nil
	}
	h.Runs = make([]verdict.Run, len(runs))
	places := make(map[int64]int, len(runs))
	setIDs := make([]*int64, len(runs))
	for i, run := range runs {
		h.Runs[i] = verdict.Run{Coverage: run.Coverage, Started: run.Started, Pulls: run.Pulls, Code: run.Code, Kept: run.KeptFor != nil, OnsetOf: run.KeptFor}
		places[run.ID], setIDs[i] = i, run.RanSet
	}
	var failedTests []int32
	for _, f := range failures {
		run := &h.Runs[places[f.RunID]]
		run.Failures, failedTests = append(run.Failures, f.Failure), append(failedTests, f.Test)
	}
	failedTests = sortedSet(failedTests)
	var err error
	if h.Tests, err = describeTests(ctx, db, failedTests); err != nil {
		return nil, err
	}
	sets, sizes := setsByID{}, map[int64]int{}
	err = forEachSet(ctx, db, setIDs, func(id int64, members []int32) {
		sets[id], sizes[id] = among(failedTests, members), len(members)
	})
	for i, run := range runs {
		if run.RanSet != nil {
			h.Runs[i].Ran, h.Runs[i].Size = sets[*run.RanSet], sizes[*run.RanSet]
		}
	}
	return places, err
}

// among returns the members that two sorted sets share.
func among(set, other []int32) []int32 { return without(set, without(set, other)) }
