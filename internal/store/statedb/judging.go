// Package statedb replays a history through the judge, and stores the states and findings that it gives.
package statedb

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// JudgeHistory replays a history through judge, from the part that holds its earliest change on, and replaces its states.
func JudgeHistory(ctx context.Context, s *store.Store, projectID, historyID int32, judge func(verdict.History) verdict.Judgement) error {
	return s.ChangeJobs(ctx, projectID, func(tx pgx.Tx) error {
		presubmit, from, err := lockHistory(ctx, tx, projectID, historyID)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil // Its runs were sorted into another meanwhile.
		} else if err != nil || from == nil {
			return err
		}
		parts, err := partsFrom(ctx, tx, historyID, *from, s.Horizon)
		if err != nil {
			return err
		}
		first, judged := parts[0], timelines{}
		if first.context > 0 {
			*from = first.runs[0].Started
		}
		stored, err := readStates(ctx, tx, historyID, *from)
		if err != nil {
			return err
		}
		if first.context > 0 {
			judged = timelinesBefore(stored, compact.At(first.runs[first.context].Started))
		}
		var onlyFailing []int32
		for _, p := range parts {
			numbers := numberRuns(p.runs)
			h := verdict.History{Presubmit: presubmit, Context: p.context, Earlier: judged.during(numbers)}
			failures, err := judgedFailures(ctx, tx, p.runs)
			if err != nil {
				return err
			}
			if err := fillHistory(ctx, tx, &h, numbers, failures); err != nil {
				return err
			}
			var lookupErr error
			h.Describe = func(ids []int32) (tests map[int32]verdict.Test) {
				if lookupErr == nil {
					tests, lookupErr = historydb.DescribeTests(ctx, tx, ids)
				}
				return tests
			}
			judgement := judge(h)
			if lookupErr != nil {
				return lookupErr
			}
			judged.extend(judgement.Changes, numbers)
			onlyFailing = append(onlyFailing, judgement.OnlyFailing...)
			if err := p.settle(ctx, tx, numbers, failures, judgement); err != nil {
				return err
			}
		}
		var statements pgx.Batch
		added := replaceStates(&statements, historyID, *from, stored, judged)
		statements.Queue(`UPDATE histories SET judge_from = NULL, verdict_version = $2, only_failing = coalesce($3::int[], '{}') WHERE id = $1`,
			historyID, verdict.Version, lists.SortedSet(onlyFailing))
		if err := tx.SendBatch(ctx, &statements).Close(); err != nil {
			return err
		}
		return store.AddRows(ctx, tx, &pgx.Batch{}, added)
	})
}

// lockHistory locks a history's job. It returns the time from which it is to be judged, or nil if there is nothing to do.
func lockHistory(ctx context.Context, tx pgx.Tx, projectID, historyID int32) (presubmit bool, from *time.Time, err error) {
	job, err := store.Value[string](ctx, tx, `SELECT name FROM jobs WHERE id = (SELECT job_id FROM histories WHERE id = $1)`, historyID)
	if err != nil {
		return false, nil, err
	}
	var statements pgx.Batch
	store.LockJobs(&statements, projectID, job)
	statements.Queue(`SELECT presubmit, CASE WHEN verdict_version = $2 THEN judge_from ELSE '0001-01-01' END FROM histories WHERE id = $1`,
		historyID, verdict.Version).QueryRow(func(row pgx.Row) error { return row.Scan(&presubmit, &from) })
	err = tx.SendBatch(ctx, &statements).Close()
	return presubmit, from, err
}

// settle writes the findings and outages that a part decides, where they differ.
func (p part) settle(ctx context.Context, tx pgx.Tx, numbers *runNumbers, failures []judgedFailure, judgement verdict.Judgement) error {
	var changed, turned []int64
	var findings []ci.Finding
	for _, f := range failures {
		place := numbers.of(f.RunID)
		if place < p.settleFrom || place >= p.settleTo {
			continue
		}
		if finding := judgement.Findings[verdict.Result{Run: place, Test: f.Test}]; p.runs[place].revises(f.Finding, finding) {
			changed, findings = append(changed, f.ID), append(findings, finding)
		}
	}
	for i := p.settleFrom; i < p.settleTo; i++ {
		if p.runs[i].Outage != (i < len(judgement.Outages) && judgement.Outages[i]) {
			turned = append(turned, p.runs[i].ID)
		}
	}
	if len(changed)+len(turned) == 0 {
		return nil
	}
	var statements pgx.Batch
	statements.Queue(`UPDATE attempts a SET finding = c.finding FROM unnest($1::bigint[], $2::smallint[]) AS c (id, finding) WHERE a.id = c.id`, changed, findings)
	statements.Queue(`UPDATE runs SET outage = NOT outage WHERE id = ANY($1)`, turned)
	return tx.SendBatch(ctx, &statements).Close()
}

type judgedRun struct {
	ID      int64
	Started time.Time
	verdict.Coverage
	RanSet, SkippedSet *int64
	Code               string
	ci.Change
	Outage bool
	// KeptFor is nil unless the runs around it have expired.
	KeptFor []int32

	Periodic, Inferred, Unreadable, Replayed bool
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
	origin
}

// origin decides a failure's cluster. Its rule is 0 unless one has claimed it.
type origin struct{ signature, rule int64 }

// judgedFailures looks up the cause once for each signature and rule. A join would read all the signatures that the project has ever had.
func judgedFailures(ctx context.Context, db store.Querier, runs []judgedRun) (failures []judgedFailure, err error) {
	ids := lists.Map(runs, func(run judgedRun) int64 { return run.ID })
	rows, _ := db.Query(ctx, `
		SELECT id, run_id, finding, test_id, flaked, cut_off, signature_id, coalesce(rule_id, 0) FROM attempts WHERE run_id = ANY($1) AND status = 2`, ids)
	var f judgedFailure
	oneOf := map[origin]int64{}
	_, err = pgx.ForEachRow(rows, []any{&f.ID, &f.RunID, (*int16)(&f.Finding), &f.Test, &f.Flaked, &f.CutOff, &f.signature, &f.rule}, func() error {
		failures, oneOf[f.origin] = append(failures, f), f.ID
		return nil
	})
	if err != nil || len(failures) == 0 {
		return nil, err
	}
	rows, _ = db.Query(ctx, `
		SELECT f.signature_id, coalesce(f.rule_id, 0), coalesce(f.cluster_id, 0), coalesce((SELECT generic FROM clusters WHERE id = f.cluster_id), true), f.infrastructure
		FROM unnest($1::bigint[]) one (id), LATERAL (SELECT * FROM failed_attempts WHERE id = one.id LIMIT 1) f`, slices.Collect(maps.Values(oneOf)))
	causes := make(map[origin]verdict.Failure, len(oneOf))
	_, err = pgx.ForEachRow(rows, []any{&f.signature, &f.rule, &f.Cluster, &f.Generic, &f.Infrastructure}, func() error {
		causes[f.origin] = f.Failure
		return nil
	})
	for i := range failures {
		own, cause := &failures[i], causes[failures[i].origin]
		own.Cluster, own.Generic, own.Infrastructure = cause.Cluster, cause.Generic, cause.Infrastructure
	}
	slices.SortFunc(failures, func(a, b judgedFailure) int { return cmp.Compare(a.ID, b.ID) })
	return failures, err
}

// fillHistory gives h its runs, and the tests that failed in them or were not passing before.
func fillHistory(ctx context.Context, db store.Querier, h *verdict.History, numbers *runNumbers, failures []judgedFailure) error {
	runs, tests := numbers.runs, h.Troubled()
	if len(failures)+len(tests) == 0 {
		return nil
	}
	h.Runs = make([]verdict.Run, len(runs))
	var setIDs []*int64
	for i, run := range runs {
		h.Runs[i] = verdict.Run{Coverage: run.Coverage, Started: run.Started, Change: run.Change, Code: run.Code, Kept: run.KeptFor != nil, OnsetOf: run.KeptFor,
			Periodic: run.Periodic, Inferred: run.Inferred, Unreadable: run.Unreadable, Replayed: run.Replayed}
		setIDs = append(setIDs, run.RanSet, run.SkippedSet)
	}
	for _, f := range failures {
		run := &h.Runs[numbers.of(f.RunID)]
		run.Failures, tests = append(run.Failures, f.Failure), append(tests, f.Test)
	}
	tests = lists.SortedSet(tests)
	var err error
	if h.Tests, err = historydb.DescribeTests(ctx, db, tests); err != nil {
		return err
	}
	// Few of the whole sets are needed, and those of a randomly sharded suite are all different, so they stay packed.
	sets, sizes, whole := historydb.SetsByID{}, map[int64]int{}, map[int64][]byte{}
	err = historydb.ForEachSet(ctx, db, setIDs, func(id int64, members []int32) {
		sets[id], sizes[id], whole[id] = lists.Shared(tests, members), len(members), packed.Set(members)
	})
	h.AllTestsOf = func(run int) (members []int32) {
		if id := runs[run].RanSet; id != nil {
			members, _ = packed.ReadSet(whole[*id]) // It was packed just above.
		}
		return members
	}
	for i, run := range runs {
		if h.Runs[i].Skipped = sets.Members(run.SkippedSet); run.RanSet != nil {
			h.Runs[i].Ran, h.Runs[i].Size = sets[*run.RanSet], sizes[*run.RanSet]
		}
	}
	return err
}

// JudgeMarks holds the earliest change to each history.
type JudgeMarks map[int32]time.Time

// Mark notes that a history has changed at the start of a run.
func (m *JudgeMarks) Mark(historyID int32, started time.Time) {
	if *m == nil {
		*m = JudgeMarks{}
	}
	if from, marked := (*m)[historyID]; !marked || started.Before(from) {
		(*m)[historyID] = started
	}
}

// Flush stores the marks, so that the next analysis judges those histories again.
func (m *JudgeMarks) Flush(ctx context.Context, db store.Querier) error {
	var statements pgx.Batch
	m.Queue(&statements)
	return db.SendBatch(ctx, &statements).Close()
}

// Queue is Flush for a transaction that sends its statements together.
func (m *JudgeMarks) Queue(statements *pgx.Batch) {
	if len(*m) == 0 {
		return
	}
	histories := slices.Collect(maps.Keys(*m))
	statements.Queue(`
		UPDATE histories h SET judge_from = m.since FROM unnest($1::int[], $2::timestamptz[]) m (id, since)
		WHERE h.id = m.id AND (h.judge_from IS NULL OR h.judge_from > m.since)`, histories, lists.Map(histories, func(id int32) time.Time { return (*m)[id] }))
	clear(*m)
}
