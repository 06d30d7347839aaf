package rundb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// DeleteRun removes a run for good: its source will not bring it back. Analysis must follow.
func DeleteRun(ctx context.Context, s *store.Store, projectID int32, runID int64) error {
	return DeleteResults(ctx, s, projectID, func(tx pgx.Tx) ([]int64, error) {
		ids, err := store.Column[int64](ctx, tx, `SELECT id FROM runs WHERE project_id = $1 AND id = $2`, projectID, runID)
		if err == nil && len(ids) == 0 {
			err = store.ErrNotFound
		}
		return ids, err
	})
}

// DeleteJob is DeleteRun for all of a job's runs, on every branch, with its trends. It counts them.
func DeleteJob(ctx context.Context, s *store.Store, projectID int32, name string) (runs int, err error) {
	err = DeleteResults(ctx, s, projectID, func(tx pgx.Tx) ([]int64, error) {
		histories, err := store.Column[int32](ctx, tx, `
			SELECT h.id FROM job_names n JOIN histories h ON h.job_id = n.job_id WHERE n.project_id = $1 AND n.name = $2`, projectID, s.StoredName(projectID, name))
		if err != nil {
			return nil, err
		} else if len(histories) == 0 {
			return nil, store.ErrNotFound
		}
		ids, err := store.Column[int64](ctx, tx, `
			WITH runs_past AS (DELETE FROM past_runs WHERE history_id = ANY($1)), failures_past AS (DELETE FROM past_failures WHERE history_id = ANY($1)),
			     states_past AS (DELETE FROM past_states WHERE history_id = ANY($1))
			SELECT id FROM runs WHERE history_id = ANY($1)`, histories)
		runs = len(ids)
		return ids, err
	})
	return runs, err
}

// DeleteSource forgets a source that is no longer read, and keeps what it brought. It returns ErrNotFound if there is none.
func DeleteSource(ctx context.Context, s *store.Store, projectID int32, locations ...string) error {
	deleted, err := s.Exec(ctx, `DELETE FROM sources WHERE project_id = $1 AND location = ANY($2)`, projectID, s.NamesOf(projectID).List(locations))
	if err == nil && deleted.RowsAffected() == 0 {
		err = store.ErrNotFound
	}
	return err
}

// FindRuns returns the ids of a build's runs, which are several if it was run again.
func FindRuns(ctx context.Context, s *store.Store, projectID int32, job, build string) ([]int64, error) {
	return store.Column[int64](ctx, s, `
		SELECT r.id FROM runs r JOIN histories h ON h.id = r.history_id JOIN jobs j ON j.id = h.job_id
		WHERE r.project_id = $1 AND r.build = $3 AND $2 IN (r.ci_job, j.name) ORDER BY r.id`, projectID, s.StoredName(projectID, job), s.StoredName(projectID, build))
}

// DeleteResults deletes the chosen runs, their text, and the jobs, tests and clusters that only they had.
func DeleteResults(ctx context.Context, s *store.Store, projectID int32, choose func(pgx.Tx) ([]int64, error)) error {
	return clusterdb.WhilePlacing(ctx, s, projectID, func() error {
		return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
			ids, err := choose(tx)
			if err != nil {
				return err
			}
			if err := thawStates(ctx, tx, projectID, ids); err != nil {
				return err
			}
			signatures, err := clusterdb.UndraftRuns(ctx, tx, projectID, ids)
			if err != nil {
				return err
			}
			if err := deleteRuns(ctx, tx, ids); err != nil {
				return err
			}
			if err := eraseTestNames(ctx, tx, projectID, signatures); err != nil {
				return err
			}
			if err := clusterdb.EraseTexts(ctx, tx, projectID, signatures); err != nil {
				return err
			}
			if err := dropUnusedSets(ctx, tx, projectID); err != nil {
				return err
			}
			if err := dropUnusedNames(ctx, tx, projectID); err != nil {
				return err
			}
			if _, err := SortProject(ctx, tx, projectID); err != nil {
				return err
			}
			return dropEmptyClusters(ctx, tx, projectID)
		})
	})
}

func dropUnusedSets(ctx context.Context, tx pgx.Tx, projectID int32) error {
	_, err := tx.Exec(ctx, `
		WITH names AS (DELETE FROM name_sets s WHERE project_id = $1 AND NOT EXISTS (SELECT FROM reports WHERE name_set = s.id))
		DELETE FROM test_sets WHERE id IN (
			SELECT id FROM test_sets WHERE project_id = $1
			EXCEPT SELECT unnest(ARRAY[r.ran_set, r.skipped_set, p.ran_set, p.skipped_set]) FROM runs r LEFT JOIN reports p ON p.run_id = r.id WHERE r.project_id = $1)`, projectID)
	if err != nil {
		return err
	}
	return store.RaiseIdentityVersion(ctx, tx, projectID)
}

// dropUnusedNames deletes the jobs that have no runs and no trends left, and the tests that no run names.
func dropUnusedNames(ctx context.Context, tx pgx.Tx, projectID int32) error {
	unused, err := store.Column[int32](ctx, tx, `
		SELECT id FROM tests t WHERE project_id = $1 AND NOT EXISTS (SELECT FROM history_tests WHERE test_id = t.id) ORDER BY id`, projectID)
	if err != nil {
		return err
	}
	// A test that is always skipped is in no directory.
	sets, err := store.Column[*int64](ctx, tx, `SELECT id FROM test_sets WHERE project_id = $1`, projectID)
	if err == nil {
		err = historydb.ForEachSet(ctx, tx, sets, func(_ int64, members []int32) { unused = lists.Without(unused, members) })
	}
	if err != nil {
		return err
	}
	var statements pgx.Batch
	statements.Queue(`DELETE FROM test_names WHERE test_id = ANY($1)`, unused)
	statements.Queue(`DELETE FROM tests WHERE id = ANY($1)`, unused)
	statements.Queue(`
		DELETE FROM histories h WHERE project_id = $1 AND NOT EXISTS (SELECT FROM runs WHERE history_id = h.id)
		AND NOT EXISTS (SELECT FROM past_states WHERE history_id = h.id)`, projectID)
	statements.Queue(`DELETE FROM jobs j WHERE project_id = $1 AND NOT EXISTS (SELECT FROM histories WHERE job_id = j.id)`, projectID)
	return tx.SendBatch(ctx, &statements).Close()
}

// dropEmptyClusters keeps those on which a person or the bot has acted, as their failures may return.
func dropEmptyClusters(ctx context.Context, tx pgx.Tx, projectID int32) error {
	empty, err := store.Column[int64](ctx, tx, `
		SELECT id FROM clusters WHERE project_id = $1 AND NOT curated AND name IS NULL AND successor_id IS NULL AND muted_until IS NULL
		EXCEPT (
			SELECT cluster_id FROM signatures s WHERE project_id = $1 AND (
				EXISTS (SELECT FROM attempts WHERE signature_id = s.id AND status = 2)
				OR hash IN (SELECT unnest(signatures) FROM bot_log WHERE project_id = $1 AND key IS NOT NULL))
			UNION SELECT successor_id FROM clusters WHERE project_id = $1
			UNION SELECT cluster_id FROM rules UNION SELECT cluster_id FROM link_decisions UNION SELECT cluster_id FROM past_failures)`, projectID)
	if err != nil {
		return err
	}
	var statements pgx.Batch
	statements.Queue(`
		DELETE FROM signatures s WHERE project_id = $1 AND (cluster_id = ANY($2)
			OR cluster_id IS NULL AND NOT EXISTS (SELECT FROM attempts WHERE signature_id = s.id AND status = 2))`, projectID, empty)
	statements.Queue(`DELETE FROM clusters WHERE id = ANY($1)`, empty)
	return tx.SendBatch(ctx, &statements).Close()
}
