package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
)

// The kinds of Trouble.
const (
	Broke       = "broke"
	Worsened    = "worsened"
	Recovered   = "recovered"
	StillBroken = "still_broken"
)

// Trouble is a cause that keeps tests broken, or whose tests changed state in the last day of a scope.
type Trouble struct {
	Kind        string
	ClusterID   int64
	Title       string
	Tests, Jobs int
	// TestID, Suite, Name and Job are those of its earliest onset, which lies between LastGood and FirstBad.
	TestID             int32
	Suite, Name, Job   string
	LastGood, FirstBad ci.BuildLink
	Owners             []string
}

// Troubles compares the states at the end of a scope with those a day before, and groups them by each
// test's latest failure. What broke comes first, then what is still broken, what worsened and what recovered.
func (s *Store) Troubles(ctx context.Context, scope Scope) ([]Trouble, error) {
	type row struct {
		Kind               string
		ClusterID          int64
		Title              string
		Tests, Jobs        int
		TestID             int32
		Suite, Name, Job   string
		LastGood, FirstBad int64
	}
	rows, err := queryAll[row](ctx, s.pool, `
		WITH known AS (SELECT s.* FROM states s JOIN histories h ON h.id = s.history_id
		               WHERE h.project_id = @project AND (@histories::int[] IS NULL OR h.id = ANY(@histories)) AND s.state IN ('broken', 'flaky')
		                 AND (@scope_tests::int[] IS NULL OR s.test_id = ANY(@scope_tests)) AND s.since <= @to AND s.until > @yesterday),
		changed AS (
			SELECT history_id, test_id, coalesce(now.last_good_run, was.last_good_run) AS good, coalesce(now.first_bad_run, was.first_bad_run) AS bad,
			       CASE WHEN now.state = 'broken' THEN CASE WHEN was.state = 'broken' THEN 'still_broken' ELSE 'broke' END
			            WHEN now.state = 'flaky' AND (was.state IS NULL OR was.state = 'flaky' AND
			                 (SELECT started FROM runs WHERE id = now.first_bad_run) > (SELECT started FROM runs WHERE id = was.first_bad_run)) THEN 'worsened'
			            WHEN now.state IS NULL AND NOT EXISTS (SELECT FROM states u WHERE (u.history_id, u.test_id) = (was.history_id, was.test_id)
			                 AND u.since <= @to AND u.until > @to AND u.state = 'unknown') THEN 'recovered' END AS kind
			FROM (SELECT * FROM known WHERE until > @to) now FULL JOIN (SELECT * FROM known WHERE since <= @yesterday) was USING (history_id, test_id)),
		caused AS (
			SELECT c.*, latest.cluster_id, h.job_id, bad.started FROM changed c JOIN histories h ON h.id = c.history_id LEFT JOIN runs bad ON bad.id = c.bad
			CROSS JOIN LATERAL (SELECT cluster_id, started FROM failures f WHERE (f.history_id, f.test_id) = (c.history_id, c.test_id) AND f.counted AND f.started <= @to
			                    ORDER BY f.started DESC LIMIT 1) latest
			WHERE c.kind = 'recovered' OR c.kind IS NOT NULL AND latest.started >= @from),
		grouped AS (
			SELECT kind, cluster_id, count(DISTINCT test_id) AS tests, count(DISTINCT job_id) AS jobs FROM caused GROUP BY 1, 2)
		SELECT g.kind, c.id, coalesce(c.name, c.title), g.tests, g.jobs, t.id, t.suite, t.name, j.name, coalesce(first.good, 0), coalesce(first.bad, 0)
		FROM grouped g JOIN clusters c ON c.id = g.cluster_id
		JOIN (SELECT DISTINCT ON (kind, cluster_id) * FROM caused ORDER BY kind, cluster_id, good IS NULL, started, test_id) first USING (kind, cluster_id)
		JOIN tests t ON t.id = first.test_id JOIN jobs j ON j.id = first.job_id
		ORDER BY array_position('{broke,still_broken,worsened,recovered}', g.kind), g.jobs DESC, g.tests DESC, first.started DESC, c.id`,
		scope.args(pgx.NamedArgs{"yesterday": scope.To.AddDate(0, 0, -1)}))
	if err != nil {
		return nil, err
	}
	var runIDs []int64
	for _, r := range rows {
		runIDs = append(runIDs, r.LastGood, r.FirstBad)
	}
	slices.Sort(runIDs)
	runs, err := s.runsByID(ctx, slices.Compact(runIDs))
	if err != nil {
		return nil, err
	}
	server, err := s.gitHubServer(ctx, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	finder, err := s.Owners(ctx, scope.ProjectID)
	troubles := make([]Trouble, len(rows))
	for i, r := range rows {
		troubles[i] = Trouble{r.Kind, r.ClusterID, r.Title, r.Tests, r.Jobs, r.TestID, r.Suite, r.Name, r.Job,
			runs[r.LastGood].Link(), runs[r.FirstBad].Link(), finder.Of(r.Suite, r.Name).Owners}
		troubles[i].FirstBad.Server = server
	}
	return troubles, err
}

// StateDay counts the tests, in each job, that were broken and flaky at the end of a UTC day.
type StateDay struct {
	Day           time.Time
	Broken, Flaky int
}

// StatesByDay covers the tests that failed in a scope. Days without any are left out.
func (s *Store) StatesByDay(ctx context.Context, scope Scope) ([]StateDay, error) {
	return queryAll[StateDay](ctx, s.pool, `
		SELECT day, count(*) FILTER (WHERE s.state = 'broken'), count(*) FILTER (WHERE s.state = 'flaky')
		FROM states s
		CROSS JOIN LATERAL generate_series(date_trunc('day', greatest(s.since, @from)), least(s.until, @to), interval '1 day') day
		WHERE s.state IN ('broken', 'flaky') AND s.since <= @to AND s.until > @from AND s.until > least(day + interval '1 day', @to)
		  AND (s.history_id, s.test_id) IN (SELECT history_id, test_id FROM attempts a WHERE a.status = 2 AND a.counted AND `+failedInScope("a")+`)
		GROUP BY 1 ORDER BY 1`, scope.args(nil))
}
