package statedb

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// UnjudgedHistories lists the histories whose runs changed, or that another algorithm judged.
func UnjudgedHistories(ctx context.Context, s *store.Store, projectID int32) ([]int32, error) {
	return store.Column[int32](ctx, s, `
		SELECT id FROM histories WHERE project_id = $1 AND (judge_from IS NOT NULL OR verdict_version <> $2) ORDER BY id`,
		projectID, verdict.Version)
}

// BearingOn keeps those of some histories that the blame of a run reads: its job's, those that have one of its failed tests,
// and those in which one of its clusters struck at about its time.
func BearingOn(ctx context.Context, s *store.Store, runID int64, histories []int32) ([]int32, error) {
	return store.Column[int32](ctx, s, `
		WITH failed AS (SELECT ARRAY(SELECT DISTINCT test_id FROM attempts WHERE run_id = $1 AND status = 2) AS tests,
		                       ARRAY(SELECT DISTINCT cluster_id FROM failed_attempts WHERE run_id = $1) AS clusters)
		SELECT h.id FROM histories h, runs r WHERE h.id = ANY($2) AND r.id = $1 AND (
			h.job_id = (SELECT job_id FROM histories WHERE id = r.history_id)
			OR (SELECT true FROM history_tests WHERE history_id = h.id AND test_id = ANY((SELECT tests FROM failed)::int[]) LIMIT 1)
			OR (SELECT true FROM attempts WHERE history_id = h.id AND status = 2 AND started BETWEEN r.started - $3::interval AND r.started + $4::interval
			    AND (signature_id IN (SELECT id FROM signatures WHERE cluster_id = ANY((SELECT clusters FROM failed)::bigint[]))
			         OR rule_id IN (SELECT id FROM rules WHERE cluster_id = ANY((SELECT clusters FROM failed)::bigint[]))) LIMIT 1))
		ORDER BY h.id`, runID, histories, verdict.BlameLookBack, verdict.BlameLookAhead)
}

// Unjudged reports whether a run's verdict should be waited for: its history has changed since it was last judged. While more
// than a few histories wait, as in a large ingest, only a change to the run, before it, or to a later run of its code counts.
// A run with a failure that is not clustered yet is always waited for, since an analysis under way may have judged it already.
func Unjudged(ctx context.Context, s *store.Store, runID int64, few int) (bool, error) {
	return store.Value[bool](ctx, s, `
		SELECT h.judge_from IS NOT NULL AND (h.judge_from <= r.started
			OR r.code <> '' AND EXISTS (SELECT FROM runs WHERE history_id = h.id AND started >= h.judge_from AND code = r.code)
			OR (SELECT count(*) FROM histories WHERE project_id = h.project_id AND judge_from IS NOT NULL) <= $2)
			OR EXISTS (SELECT FROM attempts a JOIN signatures g ON g.id = a.signature_id
			           WHERE a.run_id = r.id AND a.status = 2 AND g.placed IS NULL AND NOT g.retired)
		FROM runs r JOIN histories h ON h.id = r.history_id WHERE r.id = $1`, runID, few)
}

// Lag is how far a project's analysis is behind its runs.
type Lag struct {
	NewestRun *time.Time
	// Unjudged counts the histories, and Unplaced the signatures, that wait.
	Unjudged, Unplaced int
}

// AnalysisLag is cheap enough to ask for every few seconds.
func AnalysisLag(ctx context.Context, s *store.Store, projectID int32) (Lag, error) {
	return store.One[Lag](ctx, s, `
		SELECT (SELECT max(started) FROM runs WHERE project_id = $1),
		       (SELECT count(*) FROM histories WHERE project_id = $1 AND (judge_from IS NOT NULL OR verdict_version <> $4 OR NOT EXISTS (
					SELECT FROM project_settings WHERE project_id = $1 AND name = $2 AND (value -> 'version')::int = $3))),
		       (SELECT count(*) FROM signatures WHERE project_id = $1 AND placed IS NULL AND NOT retired)`, projectID, store.MainlinesSetting, mainline.Version, verdict.Version)
}
