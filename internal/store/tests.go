package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict"
)

// TestRef is a test in a history.
type TestRef struct{ HistoryID, TestID int32 }

// JobTest is a test in a job on a branch, as of the end of a scope.
type JobTest struct {
	TestRef
	Job, Branch string
	Presubmit   bool
	verdict.Test
	verdict.Standing
	lastGoodRun, firstBadRun int64
}

// TestFilter selects a page of tests.
type TestFilter struct {
	// Query is part of any spelling of the name, in any letter case.
	Query  string
	State  ci.State
	TestID int32
	// After is the last test of the page before.
	After TestRef
	Limit int
}

// selectJobTests completes the rows of a relation `page` that has history_id and test_id.
const selectJobTests = `
	SELECT page.history_id, page.test_id, j.name, h.branch, h.presubmit, t.suite, t.name, t.job_level, t.setup,
	       coalesce(s.state, 'passing'), coalesce(s.last_good_run, 0), coalesce(s.first_bad_run, 0), n.failures, n.flakes, n.excused
	FROM page
	JOIN histories h ON h.id = page.history_id
	JOIN jobs j ON j.id = h.job_id
	JOIN tests t ON t.id = page.test_id
	LEFT JOIN states s ON (s.history_id, s.test_id) = (page.history_id, page.test_id) AND s.since <= @to AND s.until > @to
	CROSS JOIN LATERAL (
		SELECT count(DISTINCT run_id) AS failures, count(DISTINCT run_id) FILTER (WHERE flaked) AS flakes,
		       count(DISTINCT run_id) FILTER (WHERE NOT counted) AS excused
		FROM attempts a
		WHERE (a.history_id, a.test_id) = (page.history_id, page.test_id) AND a.status = 2 AND a.started BETWEEN @from AND @to) n `

// jobTests runs a query that has selectJobTests' columns, and completes its rows.
func (s *Store) jobTests(ctx context.Context, scope Scope, sql string, args pgx.NamedArgs) ([]JobTest, error) {
	rows, _ := s.pool.Query(ctx, sql, scope.args(args))
	tests, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (t JobTest, err error) {
		err = row.Scan(&t.HistoryID, &t.TestID, &t.Job, &t.Branch, &t.Presubmit, &t.Suite, &t.Name, &t.JobLevel, &t.Setup,
			&t.State, &t.lastGoodRun, &t.firstBadRun, &t.Failures, &t.Flakes, &t.Excused)
		return t, err
	})
	if err != nil || len(tests) == 0 {
		return nil, err
	}
	if err := s.countRuns(ctx, scope, tests); err != nil {
		return nil, err
	}
	var onsets []int64
	for _, test := range tests {
		onsets = append(onsets, test.lastGoodRun, test.firstBadRun)
	}
	slices.Sort(onsets)
	server, err := s.gitHubServer(ctx, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	runs, err := s.runsByID(ctx, slices.Compact(onsets))
	for i, test := range tests {
		tests[i].LastGood, tests[i].FirstBad = runs[test.lastGoodRun].Link(), runs[test.firstBadRun].Link()
		tests[i].FirstBad.Server = server
	}
	return tests, err
}

// namedLike holds for a test_id if @query is null, or is like one of the test's names.
const namedLike = `(@query::text IS NULL OR test_id IN (
	SELECT test_id FROM test_names WHERE project_id = @project AND (suite || '.' || name ILIKE @query OR suite || ' ' || name ILIKE @query)
	UNION ALL SELECT id FROM tests WHERE project_id = @project AND job_level AND suite || '.' || name ILIKE @query))`

func (f TestFilter) args() pgx.NamedArgs {
	return pgx.NamedArgs{"query": likeOrNull(f.Query), "state": string(f.State), "test": f.TestID, "limit": f.Limit,
		"after_history": f.After.HistoryID, "after_test": f.After.TestID}
}

func likeOrNull(part string) *string {
	if part == "" {
		return nil
	}
	return orNull(containing(part))
}

// Tests lists the tests that ran in a scope, in an order that new data does not disturb.
func (s *Store) Tests(ctx context.Context, scope Scope, filter TestFilter) ([]JobTest, error) {
	var err error
	scope.histories, err = queryColumn[int32](ctx, s.pool, `
		SELECT id FROM histories h WHERE project_id = @project AND EXISTS (SELECT FROM runs r WHERE r.history_id = h.id AND `+inScope("r")+`)`,
		scope.args(nil))
	if err != nil {
		return nil, err
	}
	// The directory knows what ever ran. Only the sets know what ran in the window, so pages of it
	// are read, each larger than the last, until enough are left.
	var found []JobTest
	for wanted := filter.Limit; len(found) < wanted; filter.Limit *= 2 {
		page, err := s.directoryPage(ctx, scope, filter)
		if err != nil {
			return nil, err
		}
		for _, test := range page {
			if test.Runs > 0 && len(found) < wanted {
				found = append(found, test)
			}
			filter.After = test.TestRef
		}
		if len(page) < filter.Limit {
			break
		}
	}
	return found, nil
}

func (s *Store) directoryPage(ctx context.Context, scope Scope, filter TestFilter) ([]JobTest, error) {
	const present = `FROM states s WHERE s.history_id = ANY(@histories) AND s.since <= @to AND s.until > @to`
	directory := `history_tests`
	switch filter.State {
	case "":
	case ci.Passing:
		directory = `(SELECT * FROM history_tests d WHERE NOT EXISTS (
			SELECT ` + present + ` AND (s.history_id, s.test_id) = (d.history_id, d.test_id) AND s.state <> @state)) d`
	default:
		directory = `(SELECT history_id, test_id ` + present + ` AND s.state = @state) d`
	}
	return s.jobTests(ctx, scope, `
		WITH page AS (
			SELECT history_id, test_id FROM `+directory+`
			WHERE history_id = ANY(@histories) AND (history_id, test_id) > (@after_history, @after_test)
			  AND (@test::int = 0 OR test_id = @test) AND (@scope_tests::int[] IS NULL OR test_id = ANY(@scope_tests)) AND `+namedLike+`
			ORDER BY history_id, test_id LIMIT @limit)`+
		selectJobTests+`ORDER BY page.history_id, page.test_id`, filter.args())
}

// WorstTests lists the tests that failed in a scope: broken ones first, then by the failures that
// no retry cleared. It ignores filter.After, and skips the first offset.
func (s *Store) WorstTests(ctx context.Context, scope Scope, filter TestFilter, offset int) ([]JobTest, error) {
	args := filter.args()
	args["offset"] = offset
	return s.jobTests(ctx, scope, `
		WITH failed AS (
			SELECT history_id, test_id, count(DISTINCT run_id) AS runs, count(*) FILTER (WHERE counted AND NOT flaked) AS stood,
			       bool_or(counted) AS counted
			FROM attempts a
			WHERE a.status = 2 AND `+unfolded("a")+` AND `+failedInScope("a")+` AND `+namedLike+` GROUP BY 1, 2
		), page AS (
			SELECT f.history_id, f.test_id,
			       row_number() OVER (ORDER BY array_position('{broken,flaky,unknown}', s.state), f.stood DESC, f.runs DESC, f.history_id, f.test_id) AS place
			FROM failed f
			LEFT JOIN states s ON (s.history_id, s.test_id) = (f.history_id, f.test_id) AND s.since <= @to AND s.until > @to
			WHERE @state::text IN ('', coalesce(s.state, 'passing')) AND (f.counted OR s.state IS DISTINCT FROM 'unknown')
			ORDER BY place LIMIT @limit OFFSET @offset)`+
		selectJobTests+`ORDER BY page.place`, args)
}

// CountStates counts, by state, the tests in each job that failed in a scope and are not passing at its end.
func (s *Store) CountStates(ctx context.Context, scope Scope) (map[ci.State]int, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT s.state, count(*) FROM states s
		WHERE s.since <= @to AND s.until > @to AND s.state <> 'passing'
		  AND (s.history_id, s.test_id) IN (SELECT history_id, test_id FROM attempts a WHERE a.status = 2 AND a.counted AND `+failedInScope("a")+`)
		GROUP BY 1`, scope.args(nil))
	counts := map[ci.State]int{}
	var state ci.State
	var count int
	_, err := pgx.ForEachRow(rows, []any{&state, &count}, func() error {
		counts[state] = count
		return nil
	})
	return counts, err
}

// Test is a test of the project, in whichever job.
type Test struct {
	ID          int32
	Suite, Name string
	JobLevel    bool
	// OtherNames are its other spellings.
	OtherNames []string
}

// Test returns one test, or ErrNotFound.
func (s *Store) Test(ctx context.Context, projectID, id int32) (Test, error) {
	return queryOne[Test](ctx, s.pool, `
		SELECT id, suite, name, job_level,
		       ARRAY(SELECT DISTINCT n.name FROM test_names n WHERE n.test_id = t.id AND n.name <> t.name ORDER BY 1 LIMIT 10)
		FROM tests t WHERE project_id = $1 AND id = $2`, projectID, id)
}
