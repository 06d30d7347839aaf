// Package historydb reads runs, tests, failures and states, for query to answer with.
package historydb

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// DefaultWindow is how far back lists look unless told otherwise.
const DefaultWindow = 14 * 24 * time.Hour

// Scope is the part of a project that a list covers: runs that began between From and To, both
// inclusive, of one job or all.
type Scope struct {
	ProjectID int32
	From, To  time.Time
	// Histories and Tests are nil for all. The tests are sorted.
	Histories, Tests []int32
	// Through is the last attempt that it holds; 0 for all.
	Through int64
}

// NewScope fills in what is zero. To is then the start of the newest run, so that an archive looks as
// it did on its last day; it stays zero if there is no run.
func NewScope(ctx context.Context, s *store.Store, projectID int32, job string, from, to time.Time) (Scope, error) {
	scope := Scope{ProjectID: projectID, From: from, To: to}
	if job != "" {
		err := s.QueryRow(ctx, `
			SELECT coalesce(array_agg(h.id), '{}') FROM job_names n JOIN histories h ON h.job_id = n.job_id
			WHERE n.project_id = $1 AND n.name = $2`, projectID, s.StoredName(projectID, job)).Scan(&scope.Histories)
		if err != nil {
			return scope, err
		}
	}
	return filled(ctx, s, scope)
}

// JobScope is NewScope for a job on one branch.
func JobScope(ctx context.Context, s *store.Store, projectID int32, job Job, from, to time.Time) (Scope, error) {
	return filled(ctx, s, Scope{ProjectID: projectID, From: from, To: to}.OfJob(job.ID))
}

// filled gives a scope the default for each end that is zero.
func filled(ctx context.Context, s *store.Store, scope Scope) (_ Scope, err error) {
	scope.From, scope.To = store.StorableTime(scope.From), store.StorableTime(scope.To)
	var newest, retired *time.Time
	if scope.Histories == nil {
		err = s.QueryRow(ctx, `SELECT max(started) FROM runs WHERE project_id = $1`, scope.ProjectID).Scan(&newest)
	} else {
		// States are read at the window's end. So it goes on to where broken tests have lapsed for want of runs, as it does with no filter.
		err = s.QueryRow(ctx, `
			SELECT max(last), max(last + $3::interval) FILTER (WHERE last + $3::interval <= (SELECT max(started) FROM runs WHERE project_id = $1)
			           AND EXISTS (SELECT FROM states WHERE history_id = h.id AND state = 'broken' AND until = 'infinity'))
			FROM unnest($2::int[]) h (id), LATERAL (SELECT max(started) AS last FROM runs WHERE history_id = h.id) r`,
			scope.ProjectID, scope.Histories, ci.RetiredAfter).Scan(&newest, &retired)
	}
	open := scope.To.IsZero() && newest != nil
	if open {
		scope.To = *newest
	}
	if scope.From.IsZero() && !scope.To.IsZero() {
		scope.From = scope.To.Add(-DefaultWindow)
	}
	if open && retired != nil && retired.After(scope.To) {
		scope.To = *retired
	}
	scope.From, scope.To = scope.From.UTC(), scope.To.UTC()
	return scope, err
}

// LookingBack gives a scope with the default start another length.
func (s Scope) LookingBack(length time.Duration) Scope {
	if !s.To.IsZero() {
		s.From = s.From.Add(DefaultWindow - length)
	}
	return s
}

// inScope is the condition on a row of runs, attempts or failures that goes by the given alias.
func inScope(alias string) string {
	return alias + `.project_id = @project AND ` + alias + `.started BETWEEN @from AND @to
		AND (@histories::int[] IS NULL OR ` + alias + `.history_id = ANY(@histories))`
}

// args adds those of inScope to a query's own.
func (s Scope) args(own pgx.NamedArgs) pgx.NamedArgs {
	args := pgx.NamedArgs{"project": s.ProjectID, "from": s.From, "to": s.To, "histories": s.Histories, "scope_tests": s.Tests}
	maps.Copy(args, own)
	return args
}

// JobNames lists the project's jobs.
func JobNames(ctx context.Context, s *store.Store, projectID int32) ([]string, error) {
	return store.Column[string](ctx, s, `SELECT name FROM jobs WHERE project_id = $1 ORDER BY name`, projectID)
}

// Unfolded is the condition on a failed attempt that it is not folded into another.
func Unfolded(alias string) string { return fmt.Sprintf("%s.finding <> %d", alias, ci.Folded) }

// RunSpan has the starts of the project's oldest and newest run, which are zero if it has none.
func RunSpan(ctx context.Context, s *store.Store, projectID int32) (first, last time.Time, err error) {
	err = s.QueryRow(ctx, `SELECT min(started), max(started) FROM runs WHERE project_id = $1`, projectID).Scan(store.UTC(&first), store.UTC(&last))
	return first, last, err
}

// OfTest returns the part of a scope that holds one test's failures.
func (s Scope) OfTest(id int32) Scope {
	s.Tests = []int32{id}
	return s
}

// OfTests keeps those of a scope's tests that are among some sorted ones.
func (s Scope) OfTests(tests []int32) Scope {
	if s.Tests != nil {
		tests = lists.Shared(s.Tests, tests)
	}
	s.Tests = append([]int32{}, tests...)
	return s
}

// Freeze keeps the failures that are stored later out of a scope, so that ranks hold from page to page.
// With a through of 0 it freezes the scope as it is now, and returns the value to pass for the next page.
func Freeze(ctx context.Context, s *store.Store, scope Scope, through int64) (Scope, int64, error) {
	var err error
	if through == 0 {
		through, err = store.NewestAttempt(ctx, s, scope.ProjectID)
	}
	scope.Through = through
	return scope, through, err
}

// OfJob returns the part of a scope that holds one job's runs.
func (s Scope) OfJob(id int32) Scope {
	s.Histories = []int32{id}
	return s
}

// NewestRuns has the starts of the newest run of a scope's jobs up to its end, and of their newest of all. Each is zero if there is none.
func NewestRuns(ctx context.Context, s *store.Store, scope Scope) (untilEnd, ever time.Time, err error) {
	err = s.QueryRow(ctx, `
		SELECT max((SELECT max(started) FROM runs WHERE history_id = h.id AND started <= @to)), max((SELECT max(started) FROM runs WHERE history_id = h.id))
		FROM histories h WHERE h.project_id = @project AND (@histories::int[] IS NULL OR h.id = ANY(@histories))`, scope.args(nil)).Scan(store.UTC(&untilEnd), store.UTC(&ever))
	return untilEnd, ever, err
}
