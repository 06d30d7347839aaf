// Package notifydb stores a project's routes, what each has been told, and the outbox of their deliveries.
package notifydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// SetRoutes stores some routes. If they are all that the config file has, it removes the others, but for the bot's,
// which another process may have. A route that changes keeps its memory, so an edit loses no news.
func SetRoutes(ctx context.Context, s *store.Store, projectID int32, routes []news.Route, all bool) error {
	var statements pgx.Batch
	for _, route := range routes {
		statements.Queue(`
			INSERT INTO notify_routes AS r (project_id, name, route) VALUES ($1, $2, $3) ON CONFLICT (project_id, name)
			DO UPDATE SET route = $3, inputs = '' WHERE r.route <> $3`, projectID, route.Name, route)
	}
	if all {
		statements.Queue(`
			WITH removed AS (DELETE FROM notify_routes WHERE project_id = $1 AND name <> ALL($2) RETURNING name)
			UPDATE deliveries SET outcome = 'dropped', detail = 'Its route was removed.'
			WHERE project_id = $1 AND outcome IN ('pending', 'sending') AND route IN (TABLE removed)`,
			projectID, append(lists.Map(routes, func(r news.Route) string { return r.Name }), news.BotRoute))
	}
	return s.SendBatch(ctx, &statements).Close()
}

// Route is a stored route.
type Route struct {
	Route news.Route
	// Checked is when a process last looked for its news, or nil.
	Checked *time.Time
}

// Routes lists them by name. The bot's is left out once no process has had it for a week.
func Routes(ctx context.Context, s *store.Store, projectID int32) ([]Route, error) {
	return store.All[Route](ctx, s, `
		SELECT route, checked FROM notify_routes WHERE project_id = $1 AND (name <> $2 OR checked IS NULL OR checked > now() - interval '7 days')
		ORDER BY name`, projectID, news.BotRoute)
}

// Inputs changes with all that is stored and can make news: results, clusters, quarantines and the sources' outages.
func Inputs(ctx context.Context, s *store.Store, projectID int32) (string, error) {
	return store.Value[string](ctx, s, `
		SELECT concat_ws(' ', regroupings, (SELECT max(revision) FROM history_revisions WHERE project_id = $1),
		       (SELECT md5(string_agg(concat(id, standing, extract(epoch FROM until)), ' ' ORDER BY id)) FROM quarantines WHERE project_id = $1 AND ending = ''),
		       (SELECT extract(epoch FROM max(last_failure)) || ' ' || count(last_failure) FROM sources WHERE project_id = $1))
		FROM projects WHERE id = $1`, projectID)
}

// Outdated has the memory of each of some routes whose last decision rested on other inputs.
func Outdated(ctx context.Context, s *store.Store, projectID int32, names []string, inputs string) (map[string]news.Memory, error) {
	return store.Map[string, news.Memory](ctx, s, `
		SELECT name, memory FROM notify_routes WHERE project_id = $1 AND name = ANY($2) AND inputs <> $3`, projectID, names, inputs)
}

// Decision is what a route is to be told, and what it then knows.
type Decision struct {
	Route    news.Route
	Messages []news.Message
	Memory   news.Memory
	Inputs   string
}

// keptFor is how long a delivery is listed.
const keptFor = 90 * 24 * time.Hour

// Save stores a decision in one transaction, so that its news is neither lost nor found again.
func Save(ctx context.Context, s *store.Store, projectID int32, d Decision, now time.Time) error {
	return pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		saved, err := tx.Exec(ctx, `UPDATE notify_routes SET memory = $3, inputs = $4, checked = $5 WHERE project_id = $1 AND name = $2`,
			projectID, d.Route.Name, d.Memory, d.Inputs, now)
		if err != nil || saved.RowsAffected() == 0 {
			return err
		}
		for _, m := range d.Messages {
			if _, err := enqueue(ctx, tx, projectID, d.Route, m, now); err != nil {
				return err
			}
		}
		_, err = tx.Exec(ctx, `DELETE FROM deliveries WHERE project_id = $1 AND created < $2`, projectID, now.Add(-keptFor))
		return err
	})
}

// NewestIDs returns the highest id of the project's histories, and of any run. Either may be 0.
func NewestIDs(ctx context.Context, s *store.Store, projectID int32) (history int32, run int64, err error) {
	err = s.QueryRow(ctx, `SELECT coalesce(max(id), 0), (SELECT coalesce(max(id), 0) FROM runs) FROM histories WHERE project_id = $1`, projectID).Scan(&history, &run)
	return history, run, err
}

// ImportedTo has the start of the newest run in each history's import, if any run has come since. An import has the runs
// up to the given id, and the uploads that followed those without a pause.
func ImportedTo(ctx context.Context, s *store.Store, lastRuns map[int32]int64) (map[int32]time.Time, error) {
	var histories []int32
	var runs []int64
	for history, run := range lastRuns {
		histories, runs = append(histories, history), append(runs, run)
	}
	return store.Map[int32, time.Time](ctx, s, `
		SELECT history, later.newest_before FROM unnest($1::integer[], $2::bigint[]) AS given (history, last_run), LATERAL (
			SELECT newest_before FROM (
				SELECT id, NOT starts_with(fingerprint, $4) OR first_seen - lag(first_seen) OVER arrival >= $3 AS apart, max(started) OVER arrival AS newest_before
				FROM runs WHERE history_id = history WINDOW arrival AS (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) r
			WHERE id > last_run AND apart AND newest_before IS NOT NULL ORDER BY id LIMIT 1) later`, histories, runs, news.ImportPause, upload.Mark)
}

// AfterRestore keeps a restored database from repeating what was sent after its backup was made.
func AfterRestore(ctx context.Context, db store.Querier) error {
	_, err := db.Exec(ctx, `
		WITH restarted AS (UPDATE notify_routes SET memory = memory - 'watched' - 'incidents' || jsonb_build_object('restored', now()), inputs = '')
		UPDATE deliveries SET outcome = 'dropped', detail = 'It came from a backup, and may have been sent since that was made.'
		WHERE outcome IN ('pending', 'sending')`)
	return err
}
