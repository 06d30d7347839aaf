package rundb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
)

// A fixer needs some examples, and not every one.
const runsKeptForAnIssue = 20

// HasExpired reports whether Expire has done its work for a midnight.
func HasExpired(ctx context.Context, s *store.Store, projectID int32, before time.Time) (bool, error) {
	last, err := store.ReadSetting[time.Time](ctx, s, projectID, store.ExpirySetting)
	return last.Equal(before), err
}

// Expire deletes the runs that began before a UTC midnight, and counts them. It keeps their daily
// counts, the onsets of what is still broken or flaky, and the evidence of open issues and quarantines. It works once
// for each midnight, on results that are analysed, and analysis must follow.
func Expire(ctx context.Context, s *store.Store, projectID int32, before time.Time) (expired int, err error) {
	if done, err := HasExpired(ctx, s, projectID, before); err != nil || done {
		return 0, err
	}
	kept, err := evidenceRuns(ctx, s, projectID, before)
	if err != nil {
		return 0, err
	}
	histories, err := store.Column[int32](ctx, s, `
		SELECT DISTINCT history_id FROM runs WHERE project_id = $1 AND started < $2 AND id <> ALL($3) ORDER BY 1`, projectID, before, kept)
	if err != nil {
		return 0, err
	}
	whole := true
	for _, id := range histories {
		// One transaction a history lets new runs in between.
		err := s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
			ids, err := store.Column[int64](ctx, tx, `
				SELECT r.id FROM runs r JOIN histories h ON h.id = r.history_id
				WHERE h.id = $1 AND r.started < $2 AND r.id <> ALL($3) AND (h.judge_from IS NULL OR h.judge_from >= $2)`, id, before, kept)
			if expired, whole = expired+len(ids), whole && len(ids) > 0; err != nil || len(ids) == 0 {
				return err
			}
			if err := keepTrends(ctx, tx, id, ids, before); err != nil {
				return err
			}
			if err := deleteRuns(ctx, tx, ids); err != nil {
				return err
			}
			return markKept(ctx, tx, id, before)
		})
		if err != nil {
			return expired, err
		}
	}
	return expired, s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		if expired > 0 {
			if err := dropUnusedSets(ctx, tx, projectID); err != nil {
				return err
			}
		}
		if !whole {
			return nil
		}
		// Or the log of uploads alone would grow without end.
		if _, err := tx.Exec(ctx, `DELETE FROM audit WHERE project_id = $1 AND action = $2 AND at < $3`, projectID, store.UploadAction, before); err != nil {
			return err
		}
		return store.WriteSetting(ctx, tx, projectID, store.ExpirySetting, before)
	})
}

// stillTroubled is true of a present state s that is broken or flaky, if its test has failed since $2.
const stillTroubled = `s.until = 'infinity' AND s.state IN ('broken', 'flaky') AND EXISTS (
	SELECT FROM attempts a WHERE (a.history_id, a.test_id) = (s.history_id, s.test_id) AND a.status = 2 AND a.started >= $2)`

// markKept tells judging which runs have outlived those around them, and whose onsets they are.
func markKept(ctx context.Context, tx pgx.Tx, historyID int32, before time.Time) error {
	_, err := tx.Exec(ctx, `
		WITH onsets AS (
			SELECT id, array_agg(s.test_id ORDER BY s.test_id) AS tests FROM states s, unnest(ARRAY[s.last_good_run, s.first_bad_run]) id
			WHERE s.history_id = $1 AND `+stillTroubled+` GROUP BY id)
		UPDATE runs r SET kept_for = coalesce((SELECT tests FROM onsets WHERE id = r.id), '{}') WHERE history_id = $1 AND started < $2`, historyID, before)
	return err
}

// evidenceRuns lists the runs that must not expire.
func evidenceRuns(ctx context.Context, s *store.Store, projectID int32, before time.Time) ([]int64, error) {
	ids, err := store.Column[int64](ctx, s, `
		WITH open AS (SELECT i.id FROM issues i JOIN repos r ON r.id = i.repo_id WHERE r.project_id = $1 AND i.state IS DISTINCT FROM 'closed' AND NOT i.pull_request),
		struck AS (
			SELECT run_id, row_number() OVER (PARTITION BY cluster_id ORDER BY started, run_id) AS oldest,
			       row_number() OVER (PARTITION BY cluster_id ORDER BY started DESC, run_id DESC) AS newest
			FROM failures WHERE project_id = $1 AND cluster_id IN (SELECT cluster_id FROM issue_links WHERE covers AND issue_id IN (SELECT id FROM open))
			GROUP BY cluster_id, run_id, started),
		evidence (id) AS (
			SELECT run_id FROM struck WHERE oldest = 1 OR newest <= $3
			UNION SELECT r.id FROM issue_facts f, jsonb_path_query(f.clues, '$.builds[*].id') named JOIN runs r ON r.project_id = $1 AND r.build = named #>> '{}'
			      WHERE f.issue_id IN (SELECT id FROM open)
			UNION SELECT s.run_id FROM quarantines q JOIN quarantine_sightings s ON s.quarantine_id = q.id WHERE q.project_id = $1 AND q.until > now()
			UNION SELECT unnest(ARRAY[s.last_good_run, s.first_bad_run]) FROM histories h JOIN states s ON s.history_id = h.id
			      WHERE h.project_id = $1 AND `+stillTroubled+`)
		SELECT id FROM evidence JOIN runs USING (id) WHERE started < $2`, projectID, before, runsKeptForAnIssue)
	return append(ids, 0), err // To SQL an empty list would be null.
}

const countDays = `date_trunc('day', started), count(*), count(*) FILTER (WHERE flaked), count(*) FILTER (WHERE NOT flaked AND NOT counted)`

func keepTrends(ctx context.Context, tx pgx.Tx, historyID int32, runIDs []int64, before time.Time) error {
	var statements pgx.Batch
	statements.Queue(`
		INSERT INTO past_runs SELECT $1::int, `+historydb.CountRunDays+` FROM runs WHERE id = ANY($2) AND result IN ('success', 'failure') GROUP BY 2`, historyID, runIDs)
	statements.Queue(`
		INSERT INTO past_failures (history_id, cluster_id, day, failures, flaked, excused, runs)
		SELECT $1::int, cluster_id, `+countDays+`, count(DISTINCT run_id) FILTER (WHERE finding <> $3)
		FROM failures WHERE run_id = ANY($2) AND cluster_id IS NOT NULL GROUP BY 2, 3`, historyID, runIDs, ci.Unexplained)
	// Later days too, whose states will soon rest on less history than they did.
	statements.Queue(`
		INSERT INTO past_states
		SELECT $1::int, d.day, count(*) FILTER (WHERE s.state = 'broken'), count(*) FILTER (WHERE s.state = 'flaky'),
		       array_agg(s.test_id) FILTER (WHERE s.state = 'broken'), array_agg(s.test_id) FILTER (WHERE s.state = 'flaky')
		FROM generate_series((SELECT date_trunc('day', min(started)) FROM runs WHERE history_id = $1),
		                     greatest($2::timestamptz, (SELECT date_trunc('day', max(started)) FROM runs WHERE history_id = $1)) - interval '1 day', interval '1 day') d (day)
		LEFT JOIN states s ON s.history_id = $1 AND s.state IN ('broken', 'flaky') AND s.since < d.day + interval '1 day' AND s.until > d.day + interval '1 day'
		     AND EXISTS (SELECT FROM attempts a WHERE (a.history_id, a.test_id) = (s.history_id, s.test_id) AND a.status = 2 AND a.counted
		                 AND a.started BETWEEN d.day - $3::interval AND d.day + $3::interval)
		WHERE NOT EXISTS (SELECT FROM past_states p WHERE (p.history_id, p.day) = ($1, d.day)) GROUP BY d.day`, historyID, before, historydb.DefaultWindow)
	return tx.SendBatch(ctx, &statements).Close()
}

// thawStates lets the days that have not expired follow the deletion of some of their runs.
func thawStates(ctx context.Context, tx pgx.Tx, projectID int32, runIDs []int64) error {
	cutoff, err := store.ReadSetting[time.Time](ctx, tx, projectID, store.ExpirySetting)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		DELETE FROM past_states p USING (SELECT history_id, min(started) AS started FROM runs WHERE id = ANY($1) GROUP BY 1) r
		WHERE p.history_id = r.history_id AND p.day >= greatest(date_trunc('day', r.started), $2)`, runIDs, cutoff)
	return err
}
