package historydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Run is a stored run.
type Run struct {
	ID         int64
	Job, Build string
	Try        int
	Kind       ci.Kind
	// Branch is its history's: for a change under test, the one that it is judged against.
	Repo, Branch, Commit string
	// Presubmit means that it tests a change: a pull request, a batch, or a pushed branch that is no mainline.
	Presubmit bool
	// Pulls, HeadBranch and Heads are those of its Change.
	Pulls                   []int
	HeadBranch              string
	Heads                   []string
	Started                 time.Time
	Finished                *time.Time
	Result                  ci.Result
	URL, Location           string
	Passed, Failed, Skipped int
	// Unreadable counts its files that could not be read.
	Unreadable int
	// Inferred means that it succeeded unread.
	Inferred bool
}

// Change is what it tested. That of a mainline's run is not Known.
func (r Run) Change() ci.Change {
	return ci.Change{Pulls: r.Pulls, Branch: r.HeadBranch, Heads: r.Heads}
}

// Pushed reports whether it tests a pushed branch that is no mainline. Its Commit is then the change's own, and not the base's.
func (r Run) Pushed() bool { return r.Presubmit && !r.Kind.TestsUnmergedCode() }

// Outcome is the result to show. A run with an unreadable file is never a success.
func (r Run) Outcome() string {
	if r.Result == ci.Success && r.Unreadable > 0 {
		return "incomplete"
	}
	return string(r.Result)
}

// Link names the run for a reader.
func (r Run) Link() ci.BuildLink {
	return ci.BuildLink{RunID: r.ID, Job: r.Job, Build: r.Build, Repo: r.Repo, Commit: r.Commit, Started: r.Started, URL: r.URL}
}

const selectRuns = `
	SELECT r.id, j.name, r.build, r.try, r.kind, r.repo, h.branch, r.commit, h.presubmit, ` + ChangeColumns + `, r.started, r.finished, r.result,
	       r.url, r.location, r.passed, r.failed, r.skipped, r.unreadable, r.inferred
	FROM runs r JOIN histories h ON h.id = r.history_id JOIN jobs j ON j.id = h.job_id `

// RunFilter selects a page of runs.
type RunFilter struct {
	// Incomplete keeps only the runs with an unreadable file.
	Incomplete bool
	// Branch keeps the runs of a mainline itself, or of a change by its own branch.
	Branch string
	// Results, unless nil, keeps only the runs that ended so.
	Results []ci.Result
	// AfterStarted and AfterID are the last run of the page before, if AfterID is not 0.
	AfterStarted time.Time
	AfterID      int64
	Limit        int
}

// Runs lists runs, newest first.
func Runs(ctx context.Context, s *store.Store, scope Scope, filter RunFilter) ([]Run, error) {
	return store.All[Run](ctx, s, selectRuns+`
		WHERE `+inScope("r")+` AND (NOT @incomplete OR r.unreadable > 0)
		  AND (@branch = '' OR `+ofBranch+`)
		  AND (@results::text[] IS NULL OR r.result = ANY(@results))
		  AND (@after_id::bigint = 0 OR (r.started, r.id) < (@after_started, @after_id))
		ORDER BY r.started DESC, r.id DESC LIMIT @limit`,
		scope.args(pgx.NamedArgs{"incomplete": filter.Incomplete, "results": filter.Results, "branch": s.StoredName(scope.ProjectID, filter.Branch),
			"after_started": filter.AfterStarted, "after_id": filter.AfterID, "limit": filter.Limit}))
}

// ofBranch is RunFilter's condition on the run r in the history h.
const ofBranch = `@branch = CASE WHEN h.presubmit THEN ` + ownBranch + ` ELSE h.branch END`

// RunsOfBranch lists the ids of a scope's runs that a RunFilter's Branch keeps, sorted.
func RunsOfBranch(ctx context.Context, s *store.Store, scope Scope, branch string) ([]int64, error) {
	return store.Column[int64](ctx, s, `SELECT r.id FROM runs r JOIN histories h ON h.id = r.history_id WHERE `+inScope("r")+` AND `+ofBranch+` ORDER BY 1`,
		scope.args(pgx.NamedArgs{"branch": s.StoredName(scope.ProjectID, branch)}))
}

// GetRun returns one run, or ErrNotFound.
func GetRun(ctx context.Context, s *store.Store, projectID int32, id int64) (Run, error) {
	return store.One[Run](ctx, s, selectRuns+`WHERE r.project_id = $1 AND r.id = $2`, projectID, id)
}

// RunsByID returns those of the runs that exist.
func RunsByID(ctx context.Context, s *store.Store, ids []int64) (map[int64]Run, error) {
	runs, err := store.All[Run](ctx, s, selectRuns+`WHERE r.id = ANY($1)`, ids)
	return lists.ByKey(runs, func(run Run) int64 { return run.ID }), err
}

// ReportFile is one file of a run.
type ReportFile struct {
	Path string
	// Problem is why it could not be read, or empty.
	Problem, Format string
	Warnings        []string
	// Unfinished is as in ci.Report.
	Unfinished string
}

// ReportFiles lists a run's files, the unreadable ones first.
func ReportFiles(ctx context.Context, s *store.Store, runID int64) ([]ReportFile, error) {
	return store.All[ReportFile](ctx, s, `SELECT path, problem, format, warnings, unfinished FROM reports WHERE run_id = $1 ORDER BY problem = '', number`, runID)
}

// SameCode lists the job's other runs of the same code, such as a build's other tries, oldest first.
func SameCode(ctx context.Context, s *store.Store, runID int64) ([]Run, error) {
	return store.All[Run](ctx, s, selectRuns+`
		JOIN runs own ON own.id = $1 AND r.history_id = own.history_id AND r.id <> own.id AND (r.code = own.code OR (r.ci_job, r.build) = (own.ci_job, own.build))
		ORDER BY r.started, r.id LIMIT 50`, runID)
}

// PullRuns lists the latest runs that tested a pull request, newest first. An empty repo stands for any.
func PullRuns(ctx context.Context, s *store.Store, projectID int32, repo string, number, limit int) ([]Run, error) {
	return store.All[Run](ctx, s, selectRuns+`
		WHERE r.project_id = $1 AND r.pulls <> '{}' AND r.pulls @> ARRAY[$3::int] AND ($2 = '' OR r.repo = '' OR lower(r.repo) = lower($2))
		ORDER BY r.started DESC, r.try DESC, r.id DESC LIMIT $4`, projectID, store.Storable(repo), number, limit)
}

// RedPulls has those of some pull requests whose newest run of a job is red, each with a text that changes whenever a newest run does.
func RedPulls(ctx context.Context, s *store.Store, projectID int32, numbers []int) (map[int]string, error) {
	return store.Map[int, string](ctx, s, `
		SELECT number, string_agg(concat_ws(' ', id, result, failed, unreadable), ',' ORDER BY id) FROM (
			SELECT DISTINCT ON (pulls[1], history_id) pulls[1] AS number, id, result, failed, unreadable FROM runs
			WHERE project_id = $1 AND kind = 'presubmit' AND pulls <> '{}' AND pulls && $2 ORDER BY pulls[1], history_id, started DESC, try DESC) newest
		GROUP BY 1 HAVING bool_or(result IN ('failure', 'aborted'))`, projectID, numbers)

}

// RepoAddress is where a run says that a repository is, or where it is mirrored from.
type RepoAddress struct {
	Name, URL string
	Mirrored  bool
}

// RepoAddresses lists the mirrored ones last.
func RepoAddresses(ctx context.Context, s *store.Store, projectID int32) ([]RepoAddress, error) {
	return store.All[RepoAddress](ctx, s, `
		SELECT repo, url, false FROM repo_urls WHERE project_id = $1
		UNION ALL SELECT name, url, true FROM repos WHERE project_id = $1 AND url <> '' AND NOT superseded ORDER BY 3, 1`, projectID)

}

// ownBranch is that of the change that the run r tests.
const ownBranch = `CASE WHEN r.kind IN ('presubmit', 'batch') THEN r.head_branch ELSE r.branch END`

// ChangeColumns are the ci.Change of the run r in the history h. They are empty for a run of a mainline.
const ChangeColumns = `r.pulls,
	CASE WHEN h.presubmit THEN ` + ownBranch + ` ELSE '' END,
	CASE WHEN NOT h.presubmit THEN '{}' WHEN r.kind IN ('presubmit', 'batch') THEN r.pull_heads ELSE ARRAY[r.commit] END`

// RunOrder sorts runs oldest first. Among those of one instant, build 9 comes before build 10.
const RunOrder = `started, length(build), build COLLATE "C", try`

// FindRun returns the id of a build's latest try, or ErrNotFound.
func FindRun(ctx context.Context, s *store.Store, projectID int32, job, build string) (int64, error) {
	found, err := store.One[struct{ ID int64 }](ctx, s, `
		SELECT r.id FROM job_names n JOIN histories h ON h.job_id = n.job_id JOIN runs r ON r.history_id = h.id
		WHERE n.project_id = $1 AND n.name = $2 AND r.build = $3 ORDER BY r.try DESC LIMIT 1`, projectID, s.StoredName(projectID, job), s.StoredName(projectID, build))
	return found.ID, err
}

// RunsOfBuild lists the runs that have a build's id or, if it is not empty, that address.
func RunsOfBuild(ctx context.Context, s *store.Store, projectID int32, build triage.Build, address string, limit int) ([]Run, error) {
	runs, err := store.All[Run](ctx, s, selectRuns+`
		WHERE r.project_id = $1 AND r.build = $2 AND $3 IN ('', r.ci_job) AND ($4 = '' OR r.url LIKE '%/' || $4)
		ORDER BY r.result = 'success', r.started DESC, r.id LIMIT $5`, projectID, s.StoredName(projectID, build.ID), s.StoredName(projectID, build.Job), build.ActionsJob, limit)
	if err != nil || len(runs) > 0 || address == "" {
		return runs, err
	}
	return store.All[Run](ctx, s, selectRuns+`
		WHERE r.project_id = $1 AND rtrim($2, '/') IN (rtrim(r.url, '/'), rtrim(r.location, '/')) ORDER BY r.id LIMIT $3`, projectID, s.StoredName(projectID, address), limit)
}

// NewestRunBefore is the start of the project's newest run before a time, or zero.
func NewestRunBefore(ctx context.Context, s *store.Store, projectID int32, before time.Time) (started time.Time, err error) {
	err = s.QueryRow(ctx, `SELECT max(started) FROM runs WHERE project_id = $1 AND started < $2`, projectID, before).Scan(store.UTC(&started))
	return started, err
}
