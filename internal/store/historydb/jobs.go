package historydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Job is a job on a branch, with pull requests apart.
type Job struct {
	ID           int32
	Name, Branch string
	Presubmit    bool
}

// GetJob returns one job, or ErrNotFound.
func GetJob(ctx context.Context, s *store.Store, projectID, id int32) (Job, error) {
	return store.One[Job](ctx, s, `
		SELECT h.id, j.name, h.branch, h.presubmit FROM histories h JOIN jobs j ON j.id = h.job_id WHERE h.project_id = $1 AND h.id = $2`, projectID, id)
}

// LatestResults returns the last runs in a scope of each of some jobs, oldest first.
func LatestResults(ctx context.Context, s *store.Store, scope Scope, jobIDs []int32, limit int) (map[int32][]Cell, error) {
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
func RunsByDay(ctx context.Context, s *store.Store, scope Scope) ([]RunDay, error) {
	return store.All[RunDay](ctx, s, `
		SELECT day, sum(passed)::int, sum(failed)::int, (array_agg(median ORDER BY passed + failed DESC, expired))[1] FROM (
			SELECT `+CountRunDays+`, false FROM runs r WHERE `+inScope("r")+` AND result IN ('success', 'failure') GROUP BY 1
			UNION ALL SELECT day, passed, failed, median_seconds, true FROM past_runs p WHERE `+pastInScope+`) d (day, passed, failed, median, expired)
		GROUP BY 1 ORDER BY 1`, scope.args(nil))
}

// CountRunDays are the columns of a RunDay, for runs that are grouped by day.
const CountRunDays = `date_trunc('day', started), count(*) FILTER (WHERE result = 'success'), count(*) FILTER (WHERE result = 'failure'),
	coalesce(percentile_cont(0.5) WITHIN GROUP (ORDER BY date_part('epoch', finished - started)) FILTER (WHERE finished > started), 0)`

// JobOfRun returns the id of a run's job.
func JobOfRun(ctx context.Context, s *store.Store, runID int64) (int32, error) {
	return store.Value[int32](ctx, s, `SELECT history_id FROM runs WHERE id = $1`, runID)
}

// StableJobName returns the name of the job that goes by a name, or else that name.
func StableJobName(ctx context.Context, s *store.Store, projectID int32, job string) (_ string, err error) {
	err = s.QueryRow(ctx, `SELECT coalesce((SELECT j.name FROM job_names n JOIN jobs j ON j.id = n.job_id WHERE n.project_id = $1 AND n.name = $2), $2)`,
		projectID, store.Storable(job)).Scan(&job)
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
func LastStarted(ctx context.Context, s *store.Store, historyID int32, to time.Time) (last compact.Time, err error) {
	err = s.QueryRow(ctx, `SELECT max(started) FROM runs WHERE history_id = $1 AND started <= $2`, historyID, to).Scan(Microseconds{&last})
	return last, err
}

// JobsIn lists the jobs that a scope covers, whether or not they ran in it.
func JobsIn(ctx context.Context, s *store.Store, scope Scope) ([]Job, error) {
	return store.All[Job](ctx, s, `
			SELECT h.id, j.name, h.branch, h.presubmit FROM histories h JOIN jobs j ON j.id = h.job_id
			WHERE h.project_id = @project AND (@histories::int[] IS NULL OR h.id = ANY(@histories))`, scope.args(nil))

}

// JobsNamed lists the jobs with a name or a TestGrid tab that holds part.
func JobsNamed(ctx context.Context, s *store.Store, projectID int32, part string, limit int) ([]Job, error) {
	return store.All[Job](ctx, s, `
		SELECT h.id, j.name, h.branch, h.presubmit FROM jobs j JOIN histories h ON h.job_id = j.id
		WHERE j.id IN (SELECT job_id FROM job_names WHERE project_id = $1 AND name ILIKE ANY($2)) ORDER BY length(j.name), j.name, h.id LIMIT $3`,
		projectID, store.Mapped(s.NamesOf(projectID).Forms(part), store.Containing), limit)
}
