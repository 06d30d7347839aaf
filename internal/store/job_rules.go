package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/identity"
)

// runGroup is the runs that any job rule treats alike.
type runGroup struct {
	HistoryID     int32
	CIJob, Branch string
	Kind          ci.Kind
	First         time.Time
}

// SetJobRules replaces the project's job rules, and moves the stored runs to where the new ones put
// them. A run keeps its CI's own job and branch, so any change can be undone. Analysis must follow.
func (s *Store) SetJobRules(ctx context.Context, projectID int32, rules []identity.JobRule) error {
	after, err := identity.CompileJobs(rules)
	if err != nil {
		return err
	}
	return s.changeResults(ctx, projectID, func(tx pgx.Tx) error {
		stored, err := readSetting[[]identity.JobRule](ctx, tx, projectID, jobRulesSetting)
		if err != nil || slices.Equal(stored, rules) {
			return err
		}
		before, err := identity.CompileJobs(stored)
		if err != nil {
			return err
		}
		if err := writeSetting(ctx, tx, projectID, jobRulesSetting, rules); err != nil {
			return err
		}
		// Runs without a branch come last, as they join a history that is there.
		groups, err := queryAll[runGroup](ctx, tx, `
			SELECT history_id, ci_job, branch, kind, min(started) FROM runs WHERE project_id = $1
			GROUP BY 1, 2, 3, 4 ORDER BY branch = '', 5, 2, 3, 4`, projectID)
		if err != nil {
			return err
		}
		var moving []runGroup
		var staying []int32
		for _, g := range groups {
			oldJob, oldBranch := before.Apply(g.CIJob, g.Branch)
			if job, branch := after.Apply(g.CIJob, g.Branch); job != oldJob || branch != oldBranch {
				moving = append(moving, g)
			} else {
				staying = append(staying, g.HistoryID)
			}
		}
		if err := regroup(ctx, tx, projectID, moving, sortedSet(staying)); err != nil {
			return err
		}
		return voidRememberedIDs(ctx, tx, projectID)
	})
}

func regroup(ctx context.Context, tx pgx.Tx, projectID int32, moving []runGroup, staying []int32) error {
	var touched []int32
	for _, g := range moving {
		touched = append(touched, g.HistoryID)
	}
	histories, tests := newHistoryIDs(projectID), newTestIDs(projectID)
	// A history that all its runs leave must not attract any, nor hold on to its branch.
	histories.vacated = without(sortedSet(slices.Clone(touched)), staying)
	if _, err := tx.Exec(ctx, `UPDATE histories SET branch = E'\n' || id WHERE id = ANY($1)`, histories.vacated); err != nil {
		return err
	}
	for _, g := range moving {
		h, err := histories.of(ctx, tx, ci.Run{Job: g.CIJob, Branch: g.Branch, Kind: g.Kind})
		if err != nil {
			return err
		}
		standIn, err := tests.jobLevel(ctx, tx, h.JobName, g.First)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `
			WITH moved AS (UPDATE runs SET history_id = $5 WHERE (history_id, ci_job, branch, kind) = ($1, $2, $3, $4) RETURNING id)
			UPDATE attempts SET history_id = $5, test_id = CASE WHEN report = 0 THEN $6 ELSE test_id END WHERE run_id IN (SELECT id FROM moved)`,
			g.HistoryID, g.CIJob, g.Branch, g.Kind, h.ID, standIn)
		if err != nil {
			return err
		}
		if slices.Contains(histories.vacated, g.HistoryID) {
			if err := movePast(ctx, tx, g.HistoryID, h.ID); err != nil {
				return err
			}
		}
		touched = append(touched, h.ID)
	}
	if _, err := tx.Exec(ctx, `DELETE FROM states WHERE history_id = ANY($1)`, touched); err != nil {
		return err
	}
	for _, id := range sortedSet(touched) {
		if err := relist(ctx, tx, id); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(ctx, `DELETE FROM histories WHERE id = ANY($1)`, histories.vacated); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `DELETE FROM jobs j WHERE project_id = $1 AND NOT EXISTS (SELECT FROM histories WHERE job_id = j.id)`, projectID)
	if err != nil {
		return err
	}
	// A name that was a job's until now is free to be the alias of the job that took its runs.
	for _, g := range moving {
		if _, err := histories.job(ctx, tx, g.CIJob); err != nil {
			return err
		}
	}
	return nameTabs(ctx, tx, projectID)
}

// relist rebuilds a history's directory from its runs, and has it judged from its beginning.
func relist(ctx context.Context, tx pgx.Tx, historyID int32) error {
	setIDs, err := queryColumn[*int64](ctx, tx, `
		WITH unlisted AS (DELETE FROM history_tests WHERE history_id = $1),
		     marked AS (UPDATE histories SET judge_from = '0001-01-01' WHERE id = $1)
		SELECT DISTINCT ran_set FROM runs WHERE history_id = $1`, historyID)
	if err != nil {
		return err
	}
	var tests []int32
	err = forEachSet(ctx, tx, setIDs, func(_ int64, members []int32) {
		if more := without(members, tests); len(more) > 0 {
			tests = sortedSet(append(tests, more...))
		}
	})
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO history_tests SELECT $1::int, unnest($2::int[])
		UNION SELECT history_id, test_id FROM attempts WHERE history_id = $1 AND status = 2`, historyID, tests)
	return err
}

// TestedBranch is the branch that the project's rules say a run really tests.
func (s *Store) TestedBranch(ctx context.Context, projectID int32, run ci.Run) (string, error) {
	rules, err := jobRulesOf(ctx, s.pool, projectID)
	_, branch := rules.Apply(run.Job, run.Branch)
	return branch, err
}

func jobRulesOf(ctx context.Context, db querier, projectID int32) (identity.Jobs, error) {
	stored, err := readSetting[[]identity.JobRule](ctx, db, projectID, jobRulesSetting)
	if err != nil {
		return identity.Jobs{}, err
	}
	return identity.CompileJobs(stored)
}
