package rundb

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/notifydb"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// DeleteRun removes a run for good: its source will not bring it back. Analysis must follow.
func DeleteRun(ctx context.Context, s *store.Store, projectID int32, runID int64) error {
	return DeleteResults(ctx, s, projectID, func(tx pgx.Tx) ([]int64, error) {
		run, err := store.One[struct{ Job, Build string }](ctx, tx, `
			SELECT j.name, r.build FROM runs r JOIN histories h ON h.id = r.history_id JOIN jobs j ON j.id = h.job_id WHERE r.project_id = $1 AND r.id = $2`, projectID, runID)
		if err != nil {
			return nil, err
		}
		return []int64{runID}, store.Audit(ctx, tx, projectID, store.Change{Action: "delete_run", Target: runName(run.Job, run.Build), Detail: fmt.Sprint("run ", runID)})
	})
}

// runName is a run as the audit log names it.
func runName(job, build string) string { return "build " + build + " of " + job }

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
		if runs = len(ids); err != nil {
			return nil, err
		}
		return ids, store.Audit(ctx, tx, projectID, store.Change{Action: "delete_job", Target: "job " + s.StoredName(projectID, name), Detail: "with " + words.Count(runs, "run")})
	})
	return runs, err
}

// DeleteSource forgets a source that is no longer read, and keeps what it brought. It returns ErrNotFound if there is none.
func DeleteSource(ctx context.Context, s *store.Store, projectID int32, locations ...string) error {
	return pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		deleted, err := store.Column[string](ctx, tx, `DELETE FROM sources WHERE project_id = $1 AND location = ANY($2) RETURNING location`,
			projectID, append(s.NamesOf(projectID).List(locations), store.StorableList(locations)...))
		if err != nil {
			return err
		} else if len(deleted) == 0 {
			return store.ErrNotFound
		}
		return store.Audit(ctx, tx, projectID, store.Change{Action: "forget_source", Target: "source " + slices.Min(deleted)})
	})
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
			if err := notifydb.EraseTexts(ctx, tx, projectID, ids); err != nil {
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
		SELECT id FROM clusters WHERE project_id = $1 AND NOT curated AND name IS NULL AND successor_id IS NULL AND muted_until IS NULL AND review = ''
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

// eraseTestNames deletes the names and files that only deleted reports gave, and describes their tests by those that are left.
// It must come before dropUnusedSets, as the sets of those reports tell their names. signatures are those of their failures.
func eraseTestNames(ctx context.Context, tx pgx.Tx, projectID int32, signatures []int64) error {
	var unused, used []*int64
	err := tx.QueryRow(ctx, `
		SELECT array_agg(id) FILTER (WHERE NOT used), array_agg(id) FILTER (WHERE used)
		FROM (SELECT id, EXISTS (SELECT FROM reports WHERE name_set = s.id) AS used FROM name_sets s WHERE project_id = $1) s`, projectID).Scan(&unused, &used)
	if err != nil || len(unused) == 0 {
		return err
	}
	gone := map[int32]bool{}
	err = historydb.ForEachSetIn(ctx, tx, historydb.NameSetTable, unused, func(_ int64, members []int32) {
		for _, id := range members {
			gone[id] = true
		}
	})
	names := slices.Sorted(maps.Keys(gone))
	if err == nil {
		err = historydb.ForEachSetIn(ctx, tx, historydb.NameSetTable, used, func(_ int64, members []int32) { names = lists.Without(names, members) })
	}
	if err != nil || len(names) == 0 {
		return err
	}
	// A name with no first_seen may be that of an older report, which has no set. A test's last names go with the test.
	tests, err := store.Column[int32](ctx, tx, `
		WITH gone AS (SELECT id, test_id FROM test_names WHERE id = ANY($1) AND first_seen IS NOT NULL),
		     staying AS (SELECT test_id FROM test_names n WHERE test_id IN (SELECT test_id FROM gone) AND NOT EXISTS (SELECT FROM gone WHERE id = n.id)),
		     deleted AS (DELETE FROM test_names WHERE id IN (SELECT id FROM gone) AND test_id IN (TABLE staying) RETURNING test_id)
		SELECT DISTINCT test_id FROM deleted`, names)
	if err != nil {
		return err
	}
	return redescribe(ctx, tx, projectID, tests, signatures)
}

// redescribe also takes former names out of drafts and the bot's log: those of the tests, and of whatever had the signatures.
func redescribe(ctx context.Context, tx pgx.Tx, projectID int32, tests []int32, signatures []int64) error {
	before, err := historydb.DescribeTests(ctx, tx, tests)
	if err != nil {
		return err
	}
	if err := describeFamilies(ctx, tx, tests); err != nil {
		return err
	}
	after, err := historydb.DescribeTests(ctx, tx, tests)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(tests, func(id int32) bool { return before[id] == after[id] })
	// A title may have only a part of a name, so the cluster's takes its place.
	_, err = tx.Exec(ctx, `
		WITH undrafted AS (DELETE FROM drafts WHERE project_id = $1 AND cardinality($2::int[]) > 0),
		     causes AS (SELECT cluster_id FROM signatures WHERE id IN (
				SELECT signature_id FROM attempts WHERE project_id = $1 AND status = 2 AND test_id = ANY($2) UNION SELECT unnest($3::bigint[])))
		UPDATE bot_log l SET title = c.title FROM signatures s JOIN clusters c ON c.id = s.cluster_id
		WHERE l.project_id = $1 AND l.action <> 'notify' AND l.title <> '' AND s.hash = ANY(l.signatures) AND c.id IN (TABLE causes)`, projectID, changed, signatures)
	return err
}

// deleteRuns leaves a note of each run for its source, and has their histories judged anew.
func deleteRuns(ctx context.Context, tx pgx.Tx, ids []int64) error {
	histories, err := store.Column[int32](ctx, tx, `
		WITH deleted AS (DELETE FROM runs WHERE id = ANY($1) RETURNING *),
		     noted AS (
				INSERT INTO deleted_runs (project_id, ci_job, build, try, fingerprint, started, reports, contents, hashes)
				SELECT project_id, ci_job, build, try, fingerprint, started,
				       (SELECT jsonb_object_agg(path, version) FROM reports WHERE run_id = r.id AND r.build = $2),
				       CASE WHEN fingerprint ~ $3 THEN (SELECT jsonb_agg(report - 'failed') FROM jsonb_array_elements(`+StoredReports+`) report) END,
				       (SELECT array_agg(hash) FROM reports WHERE run_id = r.id AND r.fingerprint ~ $3)
				FROM deleted r ON CONFLICT DO NOTHING)
		SELECT DISTINCT history_id FROM deleted`, ids, sourcestate.ShardsID, sourcestate.FolderFingerprint.String())
	for i := 0; i < len(histories) && err == nil; i++ {
		err = relist(ctx, tx, histories[i])
	}
	return err
}

// wasDeleted is false of a later run under the same name, as when a folder's files are written anew.
// It also notes what the source has now seen of a deleted one, so that it need not read that again.
func (b *batch) wasDeleted(ctx context.Context, run ci.Run, fingerprint string) (bool, error) {
	noted, err := b.tx.Exec(ctx, `
		WITH outdated AS (DELETE FROM deleted_runs WHERE (project_id, ci_job, build, try) = ($1, $2, $3, $4) AND started < $6)
		UPDATE deleted_runs SET fingerprint = $5 WHERE (project_id, ci_job, build, try) = ($1, $2, $3, $4) AND started >= $6`,
		b.projectID, run.Job, run.Build, run.Try, fingerprint, run.Started)
	return noted.RowsAffected() > 0, err
}

// ErrExpired refuses a run that the trends have already counted.
var ErrExpired = errors.New("that run has expired under the project's retention")

// undelete has the next flush make way for an upload, whose sender means to have a deleted run back.
func (b *batch) undelete(run ci.Run) {
	if !b.anyDeleted {
		return
	}
	b.anyDeleted = false
	b.statements.Queue(`
		DELETE FROM deleted_runs WHERE (project_id, ci_job, build, try) = ($1, $2, $3, $4)
		RETURNING started >= $6 AND started < (SELECT (value #>> '{}')::timestamptz FROM project_settings WHERE project_id = $1 AND name = $5)`,
		b.projectID, run.Job, run.Build, run.Try, store.ExpirySetting, store.OrNull(run.Started)).Query(func(rows pgx.Rows) error {
		expired, err := pgx.CollectRows(rows, pgx.RowTo[pgtype.Bool])
		if len(expired) > 0 && expired[0].Bool {
			return ErrExpired // The rollback keeps its note.
		}
		return err
	})
}

// StoredReports is the JSON of the sourcestate.StoredReport list of the run r.
const StoredReports = `(
	SELECT coalesce(jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
		'number', p.number, 'path', p.path, 'version', p.version, 'hash', encode(p.hash, 'base64'), 'stated', p.stated,
		'damaged', nullif(p.problem <> '', false), 'cut_off', nullif(p.unfinished <> '', false), 'from_log', nullif(p.from_log, false),
		'failed', f.names)) ORDER BY p.number), '[]')
	FROM reports p LEFT JOIN (
		SELECT a.report, array_agg(DISTINCT t.name) AS names FROM attempts a JOIN tests t ON t.id = a.test_id
		WHERE a.run_id = r.id AND a.status = 2 AND NOT a.cut_off GROUP BY 1) f ON f.report = p.number
	WHERE p.run_id = r.id)`
