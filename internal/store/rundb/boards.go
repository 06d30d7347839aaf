package rundb

import (
	"context"
	"reflect"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// SetSignal replaces the project's sets and limits, and what job YAML says of its jobs.
func SetSignal(ctx context.Context, s *store.Store, projectID int32, settings signal.Settings, listings []signal.Listing) error {
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		if err := store.WriteSetting(ctx, tx, projectID, store.SignalSetting, settings); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM job_boards WHERE project_id = $1 AND declared`, projectID); err != nil {
			return err
		}
		_, err := tx.CopyFrom(ctx, pgx.Identifier{"job_boards"}, []string{"project_id", "ci_job", "declared", "dashboards", "tab", "stale_hours"},
			pgx.CopyFromSlice(len(listings), func(i int) ([]any, error) {
				l := listings[i]
				return []any{projectID, s.StoredName(projectID, l.Job), true, s.NamesOf(projectID).List(store.StorableList(l.Dashboards)), s.StoredName(projectID, l.Tab), l.StaleHours}, nil
			}))
		if err != nil {
			return err
		}
		return nameTabs(ctx, tx, projectID)
	})
}

// nameTabs makes TAB and DASHBOARD#TAB names of their jobs. A tab that several jobs share names none.
func nameTabs(ctx context.Context, db store.Querier, projectID int32) error {
	var statements pgx.Batch
	queueTabs(&statements, projectID)
	return db.SendBatch(ctx, &statements).Close()
}

func queueTabs(statements *pgx.Batch, projectID int32) {
	store.LockDictionary(statements, projectID)
	statements.Queue(`
		WITH tabs AS (
			SELECT alias AS name, min(n.job_id) AS job_id
			FROM `+historydb.EffectiveBoards+` b
			JOIN job_names n ON n.project_id = $1 AND n.name = b.ci_job AND NOT n.tab
			CROSS JOIN LATERAL (
				SELECT b.tab WHERE b.tab <> ''
				UNION SELECT d || '#' || coalesce(nullif(b.tab, ''), b.ci_job) FROM unnest(b.dashboards) d) aliases (alias)
			WHERE octet_length(alias) < 2000 -- An index takes no more.
			GROUP BY 1 HAVING min(n.job_id) = max(n.job_id)
		), dropped AS (
			DELETE FROM job_names WHERE project_id = $1 AND tab AND name NOT IN (SELECT name FROM tabs)
		)
		INSERT INTO job_names (project_id, name, job_id, tab)
		SELECT $1, name, job_id, true FROM tabs
		WHERE (name, job_id) NOT IN (SELECT name, job_id FROM job_names WHERE project_id = $1)
		ON CONFLICT (project_id, name) DO UPDATE SET job_id = excluded.job_id WHERE job_names.tab`, projectID)
}

type seenBoards struct {
	boards ci.Boards
	at     time.Time
}

// noteBoards keeps the annotations of a job's newest build.
func (c *historyIDs) noteBoards(statements *pgx.Batch, run ci.Run) {
	if run.Boards == nil {
		return
	}
	last, known := c.boards[run.Job]
	if known && !run.Started.After(last.at) {
		return
	}
	c.boards[run.Job] = seenBoards{*run.Boards, run.Started}
	c.tabsChanged = c.tabsChanged || !reflect.DeepEqual(last.boards, *run.Boards) || !known
	statements.Queue(`
		INSERT INTO job_boards (project_id, ci_job, declared, seen, dashboards, tab, stale_hours) VALUES ($1, $2, false, $3, $4, $5, $6)
		ON CONFLICT (project_id, ci_job, declared) DO UPDATE SET (seen, dashboards, tab, stale_hours) = ($3, $4, $5, $6) WHERE job_boards.seen < $3`,
		c.projectID, run.Job, run.Started, store.StorableList(run.Boards.Dashboards), store.Storable(run.Boards.Tab), run.Boards.StaleHours)
}

// flushTabs names the tabs again, once for a whole batch.
func (c *historyIDs) flushTabs(statements *pgx.Batch) {
	if c.tabsChanged {
		queueTabs(statements, c.projectID)
	}
	c.tabsChanged = false
}
