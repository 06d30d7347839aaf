package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// TestedPull is a pull request, with the newest run of each job that tested it.
type TestedPull struct {
	Repo   string
	Number int
	// Title and Author are empty unless it is mirrored.
	Title, Author string
	Jobs, Failing int
	Runs          int
	LastStarted   time.Time
}

// TestedPulls lists the pull requests that ran in a scope, the latest first. With failing, only those with a red job.
func (s *Store) TestedPulls(ctx context.Context, scope Scope, failing bool, offset, limit int) ([]TestedPull, error) {
	return queryAll[TestedPull](ctx, s.pool, `
		SELECT p.repo, p.number, coalesce(i.title, ''), coalesce(i.author, ''), p.jobs, p.failing, p.runs, p.last
		FROM (SELECT repo, number, count(*) AS jobs, count(*) FILTER (WHERE result = 'failure') AS failing, sum(runs) AS runs, max(last) AS last
		      FROM (SELECT repo, pulls[1] AS number, (array_agg(result ORDER BY started DESC, try DESC))[1] AS result, count(*) AS runs, max(started) AS last
		            FROM runs r WHERE `+inScope("r")+` AND kind = 'presubmit' AND pulls <> '{}' GROUP BY 1, 2, history_id) newest
		      GROUP BY 1, 2 HAVING NOT @failing OR bool_or(result = 'failure') ORDER BY last DESC, number LIMIT @limit OFFSET @offset) p
		LEFT JOIN repos r ON r.project_id = @project AND lower(r.name) = lower(p.repo) AND NOT r.superseded
		LEFT JOIN issues i ON (i.repo_id, i.number) = (r.id, p.number) ORDER BY p.last DESC, p.number`,
		scope.args(pgx.NamedArgs{"failing": failing, "limit": limit, "offset": offset}))
}

// PullRuns lists the latest runs that tested a pull request, newest first. An empty repo stands for any.
func (s *Store) PullRuns(ctx context.Context, projectID int32, repo string, number, limit int) ([]Run, error) {
	return queryAll[Run](ctx, s.pool, selectRuns+`
		WHERE r.project_id = $1 AND r.pulls <> '{}' AND r.pulls @> ARRAY[$3::int] AND ($2 = '' OR r.repo = '' OR lower(r.repo) = lower($2))
		ORDER BY r.started DESC, r.try DESC, r.id DESC LIMIT $4`, projectID, storable(repo), number, limit)
}

// NewestOfEachJob splits runs, newest first, into each job's newest and the earlier ones.
func NewestOfEachJob(runs []Run) (newest, earlier []Run) {
	seen := map[[2]string]bool{}
	for _, run := range runs {
		if job := [2]string{run.Job, string(run.Kind)}; seen[job] {
			earlier = append(earlier, run)
		} else {
			seen[job], newest = true, append(newest, run)
		}
	}
	return newest, earlier
}
