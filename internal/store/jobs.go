package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Job is a job on a branch, with pull requests apart.
type Job struct {
	ID           int32
	Name, Branch string
	Presubmit    bool
}

// Job returns one job, or ErrNotFound.
func (s *Store) Job(ctx context.Context, projectID, id int32) (Job, error) {
	return queryOne[Job](ctx, s, `
		SELECT h.id, j.name, h.branch, h.presubmit FROM histories h JOIN jobs j ON j.id = h.job_id WHERE h.project_id = $1 AND h.id = $2`, projectID, id)
}

// LatestResults returns the last runs in a scope of each of some jobs, oldest first.
func (s *Store) LatestResults(ctx context.Context, scope Scope, jobIDs []int32, limit int) (map[int32][]Cell, error) {
	rows, _ := s.Query(ctx, `
		SELECT job, r.id, r.build, r.started, r.result = 'failure' FROM unnest(@jobs::int[]) job CROSS JOIN LATERAL (
			SELECT * FROM runs WHERE history_id = job AND started BETWEEN @from AND @to AND result IN ('success', 'failure') ORDER BY started DESC LIMIT @limit) r
		ORDER BY r.started`, scope.args(pgx.NamedArgs{"jobs": jobIDs, "limit": limit}))
	results := map[int32][]Cell{}
	var job int32
	cell := Cell{Counted: true}
	_, err := pgx.ForEachRow(rows, []any{&job, &cell.RunID, &cell.Build, &cell.Started, &cell.Failed}, func() error {
		results[job] = append(results[job], cell)
		return nil
	})
	return results, err
}

// RunDay is how the runs of one UTC day ended.
type RunDay struct {
	Day            time.Time
	Passed, Failed int
	// MedianSeconds is 0 if no run has a length.
	MedianSeconds float64
}

// RunsByDay counts a scope's runs that succeeded or failed, also the expired ones. Days without any are left out.
// A day that has partly expired takes its median from the larger part.
func (s *Store) RunsByDay(ctx context.Context, scope Scope) ([]RunDay, error) {
	return queryAll[RunDay](ctx, s, `
		SELECT day, sum(passed)::int, sum(failed)::int, (array_agg(median ORDER BY passed + failed DESC, expired))[1] FROM (
			SELECT `+countRunDays+`, false FROM runs r WHERE `+inScope("r")+` AND result IN ('success', 'failure') GROUP BY 1
			UNION ALL SELECT day, passed, failed, median_seconds, true FROM past_runs p WHERE `+pastInScope+`) d (day, passed, failed, median, expired)
		GROUP BY 1 ORDER BY 1`, scope.args(nil))
}

const countRunDays = `date_trunc('day', started), count(*) FILTER (WHERE result = 'success'), count(*) FILTER (WHERE result = 'failure'),
	coalesce(percentile_cont(0.5) WITHIN GROUP (ORDER BY date_part('epoch', finished - started)) FILTER (WHERE finished > started), 0)`

// JobOfRun returns the id of a run's job.
func (s *Store) JobOfRun(ctx context.Context, runID int64) (id int32, err error) {
	err = s.QueryRow(ctx, `SELECT history_id FROM runs WHERE id = $1`, runID).Scan(&id)
	return id, err
}

// StableJobName returns the name of the job that goes by a name, or else that name.
func (s *Store) StableJobName(ctx context.Context, projectID int32, job string) (_ string, err error) {
	err = s.QueryRow(ctx, `SELECT coalesce((SELECT j.name FROM job_names n JOIN jobs j ON j.id = n.job_id WHERE n.project_id = $1 AND n.name = $2), $2)`,
		projectID, Storable(job)).Scan(&job)
	return job, err
}

// Cell is a test's result in one run that executed it.
type Cell struct {
	RunID   int64
	Build   string
	Started time.Time
	// Flaked means that it failed and passed. Counted means that its failure counts against it.
	Failed, Flaked, Counted bool
	// Inferred means that its pass was not read, but taken from another run.
	Inferred bool
	// RanSet is 0 for none.
	RanSet int64
}

// LastStarted is the start of a history's last run up to a time.
func (s *Store) LastStarted(ctx context.Context, historyID int32, to time.Time) (last compact.Time, err error) {
	err = s.QueryRow(ctx, `SELECT max(started) FROM runs WHERE history_id = $1 AND started <= $2`, historyID, to).Scan(microseconds{&last})
	return last, err
}

// JobsIn lists the jobs that a scope covers, whether or not they ran in it.
func (s *Store) JobsIn(ctx context.Context, scope Scope) ([]Job, error) {
	return queryAll[Job](ctx, s, `
			SELECT h.id, j.name, h.branch, h.presubmit FROM histories h JOIN jobs j ON j.id = h.job_id
			WHERE h.project_id = @project AND (@histories::int[] IS NULL OR h.id = ANY(@histories))`, scope.args(nil))

}
