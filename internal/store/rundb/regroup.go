package rundb

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// regroup moves each group to its target. Heirs say where the trends of the histories that have no runs belong.
func (s sorting) regroup(ctx context.Context, targets []historyName, heirs map[int32]historyName) error {
	names, ids := map[int32]historyName{}, map[historyName]int32{}
	for _, h := range s.histories {
		names[h.ID], ids[h.historyName] = h.historyName, h.ID
	}
	// A history that all its runs leave hands its trends to where the oldest went.
	for i, g := range s.groups {
		if _, known := heirs[g.HistoryID]; !known || targets[i] == names[g.HistoryID] {
			heirs[g.HistoryID] = targets[i]
		}
	}
	wanted := map[historyName]bool{}
	for _, name := range slices.AppendSeq(slices.Clone(targets), maps.Values(heirs)) {
		wanted[name] = true
	}
	var touched, vacated []int32
	for _, h := range s.histories {
		heir, hasHeir := heirs[h.ID]
		if wanted[h.historyName] {
			continue
		}
		if !hasHeir || heir.Job != h.Job || ids[heir] != 0 {
			vacated = append(vacated, h.ID)
			continue
		}
		// It keeps its id, and so its address, under its new name.
		_, err := s.tx.Exec(ctx, `
			WITH forgotten AS (DELETE FROM past_states WHERE history_id = $1 AND $4)
			UPDATE histories SET branch = $2, presubmit = $3 WHERE id = $1`, h.ID, heir.Branch, heir.Presubmit, heir.Presubmit && !h.Presubmit)
		if err != nil {
			return err
		}
		ids[heir], touched = h.ID, append(touched, h.ID)
	}
	histories, tests := newHistoryIDs(s.projectID), newTestIDs(s.projectID, store.Names{})
	idOf := func(name historyName) (id int32, err error) {
		if ids[name] == 0 {
			ids[name], err = histories.named(ctx, s.tx, name)
		}
		return ids[name], err
	}
	var renamedJobs []string
	var moves []move
	for i, g := range s.groups {
		to, err := idOf(targets[i])
		if err != nil {
			return err
		}
		if to == g.HistoryID {
			continue
		}
		var standIn int32
		if targets[i].Job != names[g.HistoryID].Job {
			if standIn, err = tests.jobLevel(ctx, s.tx, targets[i].Job); err != nil {
				return err
			}
			renamedJobs = lists.AppendNew(renamedJobs, g.CIJob)
		}
		moves = append(moves, move{g.HistoryID, g.CIJob, g.Origin, g.DefaultBranch, to, standIn})
		touched = append(touched, g.HistoryID, to)
	}
	if err := moveRuns(ctx, s.tx, moves); err != nil {
		return err
	}
	for _, id := range vacated {
		if heir, found := heirs[id]; found {
			to, err := idOf(heir)
			if err == nil {
				err = movePast(ctx, s.tx, id, to, heir.Presubmit && !names[id].Presubmit)
			}
			if err != nil {
				return err
			}
		}
	}
	if len(touched)+len(vacated) == 0 {
		return nil
	}
	return s.tidy(ctx, lists.Without(lists.SortedSet(touched), vacated), vacated, renamedJobs)
}

// move takes a group of runs to another history. Its job-level failures get another stand-in, unless that is 0.
type move struct {
	Source int32
	CIJob  string
	mainline.Origin
	DefaultBranch   string
	Target, StandIn int32
}

// moveRuns is one statement, as thousands of branches may leave one large history.
func moveRuns(ctx context.Context, tx pgx.Tx, moves []move) error {
	if len(moves) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		WITH moved AS (
			UPDATE runs SET history_id = m."Target"
			FROM json_to_recordset($1) m ("Source" int, "CIJob" text, "Repo" text, "Branch" text, "Kind" text, "Empty" bool, "DefaultBranch" text, "Target" int, "StandIn" int)
			WHERE history_id = m."Source" AND (ci_job, repo, branch, kind, `+showsNoTest+`, default_branch) = (m."CIJob", m."Repo", m."Branch", m."Kind", m."Empty", m."DefaultBranch")
			RETURNING id, m."Target" AS target, m."StandIn" AS stand_in)
		UPDATE attempts SET history_id = target, test_id = CASE WHEN report = 0 AND stand_in <> 0 THEN stand_in ELSE test_id END
		FROM moved WHERE run_id = moved.id`, moves)
	return err
}

// tidy has the touched histories judged anew, and deletes the vacated ones and the jobs that leaves empty.
func (s sorting) tidy(ctx context.Context, touched, vacated []int32, renamedJobs []string) error {
	if _, err := s.tx.Exec(ctx, `DELETE FROM states WHERE history_id = ANY($1)`, touched); err != nil {
		return err
	}
	for _, id := range touched {
		if err := relist(ctx, s.tx, id); err != nil {
			return err
		}
	}
	_, err := s.tx.Exec(ctx, `WITH unlisted AS (DELETE FROM history_tests WHERE history_id = ANY($1)) DELETE FROM histories WHERE id = ANY($1)`, vacated)
	if err != nil {
		return err
	}
	_, err = s.tx.Exec(ctx, `DELETE FROM jobs j WHERE project_id = $1 AND NOT EXISTS (SELECT FROM histories WHERE job_id = j.id)`, s.projectID)
	if err != nil {
		return err
	}
	// A name that was a job's until now is free to be the alias of the job that took its runs.
	histories := newHistoryIDs(s.projectID)
	for _, ciJob := range renamedJobs {
		if _, err := histories.job(ctx, s.tx, ciJob); err != nil {
			return err
		}
	}
	if len(renamedJobs) > 0 {
		if err := nameTabs(ctx, s.tx, s.projectID); err != nil {
			return err
		}
	}
	return store.RaiseIdentityVersion(ctx, s.tx, s.projectID)
}

// relist brings a history's directory in line with its runs, and has it judged from its beginning.
func relist(ctx context.Context, tx pgx.Tx, historyID int32) error {
	setIDs, err := store.Column[*int64](ctx, tx, `
		WITH marked AS (UPDATE histories SET judge_from = '0001-01-01' WHERE id = $1)
		SELECT DISTINCT ran_set FROM runs WHERE history_id = $1`, historyID)
	if err != nil {
		return err
	}
	var tests []int32
	err = historydb.ForEachSet(ctx, tx, setIDs, func(_ int64, members []int32) {
		if more := lists.Without(members, tests); len(more) > 0 {
			tests = lists.SortedSet(append(tests, more...))
		}
	})
	if err != nil {
		return err
	}
	// Writers remember what is listed. The version is raised only if that shrinks, as it also empties every server's caches.
	_, err = tx.Exec(ctx, `
		WITH wanted (test_id) AS (SELECT unnest($2::int[]) UNION SELECT test_id FROM attempts WHERE history_id = $1 AND status = 2),
		     listed AS (SELECT test_id FROM history_tests WHERE history_id = $1),
		     added AS (INSERT INTO history_tests SELECT $1, test_id FROM (TABLE wanted EXCEPT TABLE listed) missing),
		     unlisted AS (DELETE FROM history_tests WHERE history_id = $1 AND test_id IN (TABLE listed EXCEPT TABLE wanted) RETURNING 1)
		UPDATE projects SET identity_version = identity_version + 1
		WHERE id = (SELECT project_id FROM histories WHERE id = $1) AND EXISTS (TABLE unlisted)`, historyID, tests)
	return err
}

// movePast hands a history's trends to the one that has taken its runs. States that were judged
// as a mainline's are not true of changes.
func movePast(ctx context.Context, tx pgx.Tx, from, to int32, withoutStates bool) error {
	_, err := tx.Exec(ctx, `
		WITH runs_past AS (UPDATE past_runs SET history_id = $2 WHERE history_id = $1), failures_past AS (UPDATE past_failures SET history_id = $2 WHERE history_id = $1)
		UPDATE past_states SET history_id = $2 WHERE history_id = $1 AND NOT $3`, from, to, withoutStates)
	return err
}

// InvalidateDerived marks all that is derived from a project's runs and issues as out of date, but its clusters.
// Each answer stands until analysis and triage replace it.
func InvalidateDerived(ctx context.Context, s *store.Store, projectID int32) error {
	histories, err := store.Column[int32](ctx, s, `SELECT id FROM histories WHERE project_id = $1`, projectID)
	for i := 0; i < len(histories) && err == nil; i++ {
		err = s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error { return relist(ctx, tx, histories[i]) })
	}
	if err != nil {
		return err
	}
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		// Whatever is read from an issue follows its revision.
		_, err := tx.Exec(ctx, `
			UPDATE issues SET revision = nextval('issue_revisions') WHERE repo_id IN (SELECT id FROM repos WHERE project_id = $1)`, projectID)
		if err != nil {
			return err
		}
		return store.InvalidateCachedIDs(ctx, tx, projectID)
	})
}
