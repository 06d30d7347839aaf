package store

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// Vitals is how far a project's analysis is behind its runs.
type Vitals struct {
	NewestRun *time.Time
	// Unjudged counts the histories, and Unplaced the signatures, that wait.
	Unjudged, Unplaced int
}

// Vitals is cheap enough to ask for every few seconds.
func (s *Store) Vitals(ctx context.Context, projectID int32) (Vitals, error) {
	return queryOne[Vitals](ctx, s, `
		SELECT (SELECT max(started) FROM runs WHERE project_id = $1),
		       (SELECT count(*) FROM histories WHERE project_id = $1 AND (judge_from IS NOT NULL OR verdict_version <> $4 OR NOT EXISTS (
					SELECT FROM project_settings WHERE project_id = $1 AND name = $2 AND (value -> 'version')::int = $3))),
		       (SELECT count(*) FROM signatures WHERE project_id = $1 AND placed IS NULL AND NOT retired)`, projectID, mainlinesSetting, mainline.Version, verdict.Version)
}

// Tally counts what has a kind and a state.
type Tally struct {
	Kind, State string
	Count       int
}

// QueueDepth counts a project's background jobs that wait or run.
func (s *Store) QueueDepth(ctx context.Context, project Project) ([]Tally, error) {
	return queryAll[Tally](ctx, s, `
		SELECT kind, state::text, count(*) FROM river_job
		WHERE state IN ('available', 'running', 'retryable', 'scheduled') AND args ->> 'project' = $1 GROUP BY 1, 2`, project.Name)
}

// BotTallies counts the bot's log by action and outcome. A write that is still in doubt is left out, as its outcome will change.
func (s *Store) BotTallies(ctx context.Context, projectID int32) ([]Tally, error) {
	return queryAll[Tally](ctx, s, `SELECT action, outcome, count(*) FROM bot_log WHERE project_id = $1 AND outcome <> 'sending' GROUP BY 1, 2`, projectID)
}
