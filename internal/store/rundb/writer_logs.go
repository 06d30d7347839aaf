package rundb

import (
	"context"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/buildlog"
	"github.com/flakeline/flakeline/internal/store"
)

// explain is the text of a run's job-level failure, in view of what the job's other failures printed.
func (b *batch) explain(ctx context.Context, run ci.Run, delivery *ci.Delivery) (string, error) {
	if delivery.Clues == nil {
		return delivery.LogExcerpt, nil
	}
	if err := b.flush(ctx); err != nil {
		return "", err
	}
	others, err := store.All[buildlog.Trace](ctx, b.tx, `
		SELECT reasons, lines FROM failed_logs
		WHERE project_id = $1 AND job_key = $2 AND run_id NOT IN (SELECT id FROM runs WHERE project_id = $1 AND ci_job = $3 AND build = $4 AND try = $5)
		ORDER BY run_id DESC LIMIT $6`, b.projectID, JobLevelKey(run.Job), run.Job, run.Build, run.Try, buildlog.TracesCompared)
	return buildlog.Explain(*delivery.Clues, others), err
}

// keepTrace stores the shapes of a failed log, for explain.
func (b *batch) keepTrace(runID int64, run ci.Run, clues *ci.Clues) {
	if clues == nil || len(clues.Ending) == 0 {
		return
	}
	trace := buildlog.TraceOf(*clues)
	b.statements.Queue(`
		INSERT INTO failed_logs (run_id, project_id, job_key, reasons, lines) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (run_id) DO UPDATE SET reasons = $4, lines = $5`, runID, b.projectID, JobLevelKey(run.Job), trace.Reasons, trace.Lines)
}
