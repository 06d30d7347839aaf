package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
)

// Cluster is a group of failures with one cause.
type Cluster struct {
	ID             int64
	Title, Pattern string
	Generic        bool
	// MutedUntil is nil unless it is muted now.
	MutedUntil *time.Time
}

// mutedUntil is a cluster's MutedUntil.
const mutedUntil = `CASE WHEN muted_until > now() THEN muted_until END`

// Cluster returns the cluster that an id leads to, or ErrNotFound.
func (s *Store) Cluster(ctx context.Context, projectID int32, id int64) (Cluster, error) {
	return queryOne[Cluster](ctx, s.pool, `
		SELECT id, coalesce(name, title), pattern, generic, `+mutedUntil+` FROM clusters
		WHERE id = (SELECT coalesce(successor_id, id) FROM clusters WHERE project_id = $1 AND id = $2)`, projectID, id)
}

// ClusterCounts is a cluster's failures within a scope.
type ClusterCounts struct {
	ID      int64
	Title   string
	Generic bool
	// State is the worst that it keeps any test in at the end of the scope, or unknown if no failure counts.
	State ci.State
	// Failures counts failed attempts, and Counted those that count against their test.
	Failures, Counted int
	// Infrastructure means that rules have marked all of them as such.
	Infrastructure      bool
	Runs, Tests, Jobs   int
	FirstSeen, LastSeen time.Time
	MutedUntil          *time.Time
	Harm                Harm `db:"-"`
}

// ClusterFilter selects a page of clusters.
type ClusterFilter struct {
	// Query is part of the title or of an example text, in any letter case. NotQuery is part of neither.
	Query, NotQuery string
	// ClusterID and TestID keep only their own failures, unless 0.
	ClusterID int64
	TestID    int32
	// AfterFailures and AfterID are the last cluster of the page before, if AfterID is not 0.
	AfterFailures int
	AfterID       int64
	// ByHarm ranks by pull requests blocked, then re-runs, then hours, and pages by Offset instead.
	ByHarm        bool
	Offset, Limit int
}

// joinBlamedState joins to each failure f, as s, its test's state at @to if f is part of the reason.
const joinBlamedState = `
	JOIN (SELECT s.*, coalesce(onset.started, s.since) AS onset
	      FROM states s LEFT JOIN runs onset ON onset.id = s.first_bad_run
	      WHERE s.since <= @to AND s.until > @to AND s.state <> 'passing') s
	ON (s.history_id, s.test_id) = (f.history_id, f.test_id) AND f.counted AND f.started >= s.onset `

func clustersHolding(pattern string) string {
	return `SELECT id FROM clusters WHERE project_id = @project AND coalesce(name, title) ILIKE ` + pattern + `
		UNION ALL SELECT cluster_id FROM cluster_signatures WHERE project_id = @project AND cluster_id IS NOT NULL
			AND signature_id IN (SELECT id FROM signatures WHERE project_id = @project AND example ILIKE ` + pattern + `)`
}

// Clusters lists the clusters that have failures in a scope, the most first.
func (s *Store) Clusters(ctx context.Context, scope Scope, filter ClusterFilter) ([]ClusterCounts, error) {
	selected := failedInScope("f") + ` AND (@test::int = 0 OR f.test_id = @test)`
	harms, err := s.harms(ctx, scope)
	if err != nil {
		return nil, err
	}
	var ranking []int64
	if filter.ByHarm {
		ranking = rankByHarm(harms)
	}
	clusters, err := queryAll[ClusterCounts](ctx, s.pool, `
		WITH page AS (
			SELECT cluster_id, count(*) AS failures FROM failures f
			WHERE `+selected+` AND cluster_id IS NOT NULL AND (@cluster::bigint = 0 OR cluster_id = @cluster)
			  AND (@query::text IS NULL OR cluster_id IN (`+clustersHolding("@query")+`))
			  AND (@not_query::text IS NULL OR cluster_id NOT IN (`+clustersHolding("@not_query")+`))
			GROUP BY cluster_id
			HAVING @after_id::bigint = 0 OR (-count(*), cluster_id) > (-@after_failures::bigint, @after_id)
			ORDER BY array_position(@ranking::bigint[], cluster_id), failures DESC, cluster_id LIMIT @limit OFFSET @offset)
		SELECT c.id, coalesce(c.name, c.title), c.generic,
		       CASE WHEN bool_or(s.state = 'broken') THEN 'broken' WHEN bool_or(s.state = 'flaky') THEN 'flaky'
		            WHEN bool_or(s.state = 'unknown') OR NOT bool_or(f.counted) THEN 'unknown' ELSE 'passing' END,
		       count(*), count(*) FILTER (WHERE f.counted), bool_and(f.infrastructure),
		       count(DISTINCT f.run_id), count(DISTINCT f.test_id), count(DISTINCT h.job_id), min(f.started), max(f.started), `+mutedUntil+`
		FROM page
		JOIN clusters c ON c.id = page.cluster_id
		JOIN failures f ON f.cluster_id = page.cluster_id AND `+selected+`
		JOIN histories h ON h.id = f.history_id
		LEFT `+joinBlamedState+`
		GROUP BY c.id ORDER BY array_position(@ranking, c.id), count(*) DESC, c.id`,
		scope.args(pgx.NamedArgs{"query": likeOrNull(filter.Query), "not_query": likeOrNull(filter.NotQuery), "cluster": filter.ClusterID, "test": filter.TestID,
			"after_failures": filter.AfterFailures, "after_id": filter.AfterID, "limit": filter.Limit, "offset": filter.Offset, "ranking": ranking}))
	for i := range clusters {
		clusters[i].Harm = harms[clusters[i].ID]
	}
	return clusters, err
}

// ClusterTests lists the tests that a cluster hit in a scope, the most often hit first.
func (s *Store) ClusterTests(ctx context.Context, scope Scope, clusterID int64, limit int) ([]JobTest, error) {
	return s.jobTests(ctx, scope, `
		WITH page AS (
			SELECT history_id, test_id, count(*) AS hits FROM failures f WHERE `+failedInScope("f")+` AND cluster_id = @cluster
			GROUP BY 1, 2 ORDER BY hits DESC, 1, 2 LIMIT @limit)`+
		selectJobTests+`ORDER BY page.hits DESC, page.history_id, page.test_id`,
		pgx.NamedArgs{"cluster": clusterID, "limit": limit})
}
