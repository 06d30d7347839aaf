package historydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// notPushed leaves out a run r of a pushed branch that is no mainline. A set may name a job of pull requests, but those have no say.
const notPushed = `(NOT h.presubmit OR r.kind IN ('presubmit', 'batch'))`

// SignalSettings returns the project's sets and limits, and what is known of its jobs' dashboards.
func SignalSettings(ctx context.Context, s *store.Store, projectID int32) (signal.Settings, []signal.Listing, error) {
	settings, err := store.ReadSetting[signal.Settings](ctx, s, projectID, store.SignalSetting)
	if err != nil {
		return settings, nil, err
	}
	listings, err := listingsOf(ctx, s, projectID)
	return settings, listings, err
}

// Collapsed lists the histories whose newest finished run was an outage, or failed every test. One failure alone may be a flake, so that takes two such runs.
func Collapsed(ctx context.Context, s *store.Store, week Scope) ([]int32, error) {
	return store.Column[int32](ctx, s, `
		SELECT h.id FROM unnest($1::int[]) h (id) WHERE (
			SELECT bool_or(place = 1 AND (outage OR all_failed AND (SELECT count(DISTINCT test_id) FROM failures WHERE run_id = r.id) > 1)) OR count(*) FILTER (WHERE all_failed) = 2
			FROM (SELECT id, outage, passed = 0 AND failed > 0 AND NOT passes_unlisted AS all_failed, row_number() OVER (ORDER BY started DESC, id DESC) AS place
			      FROM (SELECT * FROM runs WHERE history_id = h.id AND result IN ('success', 'failure') AND started <= $2 ORDER BY started DESC, id DESC LIMIT 2) r) r)`,
		week.Histories, week.To)
}

// NewestRun is the start of the project's newest run, or now. Live means that it was stored within a day of that.
func NewestRun(ctx context.Context, s *store.Store, projectID int32, now time.Time) (to time.Time, live bool, err error) {
	err = s.QueryRow(ctx, `
			SELECT coalesce(max(started), $2), coalesce(bool_or(first_seen < started + interval '1 day'), true)
			FROM (SELECT started, first_seen FROM runs WHERE project_id = $1 ORDER BY started DESC LIMIT 1) newest`, projectID, now).Scan(&to, &live)
	return to, live, err
}

// SignalHistories lists the histories that have run by a time.
func SignalHistories(ctx context.Context, s *store.Store, projectID int32, to time.Time) ([]signal.History, error) {
	return store.All[signal.History](ctx, s, `
		SELECT h.id, j.name, h.branch, h.presubmit, names, last.started
		FROM histories h JOIN jobs j ON j.id = h.job_id
		JOIN (SELECT job_id, array_agg(name) AS names FROM job_names WHERE project_id = $1 GROUP BY 1) n ON n.job_id = j.id
		CROSS JOIN LATERAL (SELECT started FROM runs r WHERE history_id = h.id AND started <= $2 AND `+notPushed+` ORDER BY started DESC LIMIT 1) last
		WHERE h.project_id = $1 ORDER BY h.id`, projectID, to)

}

// EachRecentRun visits enough of each history's last finished runs to show its cadence, oldest first.
func EachRecentRun(ctx context.Context, s *store.Store, histories []int32, to time.Time, visit func(historyID int32, run signal.Run)) error {
	const finished = `r.history_id = h.id AND r.result IN ('success', 'failure') AND r.started <= $2 AND ` + notPushed
	rows, _ := s.Query(ctx, `
		SELECT h.id, r.started, greatest(r.finished, r.started), r.result = 'success', r.kind = 'periodic'
		FROM unnest($1::int[]) sparse (id) JOIN histories h USING (id)
		CROSS JOIN LATERAL (SELECT min(started) AS started FROM (SELECT started FROM runs r WHERE `+finished+` ORDER BY started DESC LIMIT $3) r) recent
		JOIN runs r ON `+finished+` AND r.started >= recent.started
		ORDER BY r.started, r.id`, histories, to, signal.RunsForCadence)
	var historyID int32
	var run signal.Run
	var ended time.Time
	_, err := pgx.ForEachRow(rows, []any{&historyID, &run.Started, &ended, &run.Passed, &run.Periodic}, func() error {
		run.Took = ended.Sub(run.Started)
		visit(historyID, run)
		return nil
	})
	return err
}

// DatedFailure has a cluster only if it counts.
type DatedFailure struct {
	Started   compact.Time
	ClusterID int64
}

// FailuresBefore returns each test's latest failures before a time, the newest first.
func FailuresBefore(ctx context.Context, s *store.Store, tests []compact.TestRef, before time.Time, limit int) ([][]DatedFailure, error) {
	histories, ids := refColumns(tests)
	rows, _ := s.Query(ctx, `
		SELECT t.place - 1, f.started, CASE WHEN f.counted THEN coalesce(f.cluster_id, 0) ELSE 0 END
		FROM unnest($1::int[], $2::int[]) WITH ORDINALITY t (history_id, test_id, place) CROSS JOIN LATERAL (
			SELECT started, cluster_id, counted FROM failed_attempts f
			WHERE (f.history_id, f.test_id) = (t.history_id, t.test_id) AND f.started < $3 ORDER BY f.started DESC LIMIT $4) f
		ORDER BY f.started DESC`, histories, ids, before, limit)
	failures := make([][]DatedFailure, len(tests))
	var place int
	var f DatedFailure
	_, err := pgx.ForEachRow(rows, []any{&place, Microseconds{&f.Started}, &f.ClusterID}, func() error {
		failures[place] = append(failures[place], f)
		return nil
	})
	return failures, err
}

// EffectiveBoards has each job's one row of job_boards that counts, for the project $1.
const EffectiveBoards = `(SELECT DISTINCT ON (ci_job) * FROM job_boards WHERE project_id = $1 ORDER BY ci_job, declared DESC)`

func listingsOf(ctx context.Context, s *store.Store, projectID int32) ([]signal.Listing, error) {
	return store.All[signal.Listing](ctx, s, `SELECT ci_job, dashboards, tab, stale_hours, declared FROM `+EffectiveBoards+` b`, projectID)
}
