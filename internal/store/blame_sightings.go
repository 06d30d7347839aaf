package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict"
)

// sightingSide is the time before or after the suspect. Blame looks at a cluster's nearest failures
// on each side, and at the same test's, on the branch and on pull requests. That bounds the cost of a common one.
type sightingSide struct {
	window, order                  string
	ofCluster, ofTest, ofTestInJob int
}

var selectSightings = `
	WITH tested AS (
		SELECT w.cluster_id, w.test_id, array_agg(t.history_id) AS histories
		FROM (SELECT DISTINCT * FROM unnest(@clusters::bigint[], @tests::int[])) w (cluster_id, test_id)
		CROSS JOIN LATERAL (SELECT history_id FROM history_tests WHERE test_id = w.test_id OFFSET 0) t
		GROUP BY 1, 2, (SELECT presubmit FROM histories WHERE id = t.history_id)),
	near AS (` + sightingSide{"a.started BETWEEN @from AND @at", "DESC", 50, 16, 8}.query() + `
	    UNION ALL ` + sightingSide{"a.started > @at AND a.started <= @to", "ASC", 15, 2, 2}.query() + `)
	SELECT n.cluster_id, n.of_cluster, n.run_id, n.test_id, n.finding, (SELECT job_level FROM tests WHERE id = n.test_id),
	       CASE WHEN n.rule_id IS NULL AND NOT (SELECT curated FROM clusters WHERE id = n.cluster_id) THEN n.signature_id ELSE 0 END,
	       coalesce(was.state, 'passing'), coalesce(present.state, 'passing'),
	       coalesce((SELECT started FROM runs WHERE id = present.first_bad_run), CASE WHEN present.state <> 'passing' THEN present.since END, '0001-01-01')
	FROM (SELECT DISTINCT ON (id) * FROM near ORDER BY id, of_cluster DESC) n
	LEFT JOIN LATERAL (SELECT * FROM states WHERE history_id = n.history_id AND test_id = n.test_id AND since <= n.started ORDER BY since DESC LIMIT 1) was ON true
	LEFT JOIN LATERAL (SELECT * FROM states WHERE history_id = n.history_id AND test_id = n.test_id AND since <= @at ORDER BY since DESC LIMIT 1) present ON true`

// nearest reads an index outwards from the suspect, past the runs of its own pull requests.
func (s sightingSide) nearest(condition string, limit int) string {
	return fmt.Sprintf(`LATERAL (
		SELECT a.id, a.run_id, a.history_id, a.test_id, a.started, a.finding, a.signature_id, a.rule_id FROM attempts a
		WHERE %s AND a.status = 2 AND %s AND %s AND a.run_id <> @run AND NOT (SELECT pulls && @pulls FROM runs WHERE id = a.run_id)
		ORDER BY a.started %s LIMIT %d) a`, condition, unfolded("a"), s.window, s.order, limit)
}

func (s sightingSide) query() string {
	const ofSignature = `a.signature_id = s.id AND a.rule_id IS NULL`
	const ofTest = `a.history_id = t.history_id AND a.test_id = w.test_id AND w.cluster_id =
		coalesce((SELECT cluster_id FROM rules WHERE id = a.rule_id), (SELECT cluster_id FROM signatures WHERE id = a.signature_id))`
	return fmt.Sprintf(`
		SELECT w.cluster_id, true AS of_cluster, a.* FROM (SELECT DISTINCT unnest(@clusters::bigint[])) w (cluster_id), LATERAL (
			SELECT a.* FROM (SELECT s.id FROM signatures s, %[1]s WHERE s.cluster_id = w.cluster_id ORDER BY a.started %[5]s LIMIT %[6]d) s, %[2]s
			UNION ALL SELECT a.* FROM rules u, %[3]s WHERE u.cluster_id = w.cluster_id
			ORDER BY started %[5]s, id LIMIT %[6]d) a
		UNION ALL
		SELECT w.cluster_id, false, a.* FROM tested w, LATERAL (
			SELECT a.* FROM unnest(w.histories) t (history_id), %[4]s
			ORDER BY a.started %[5]s, a.id LIMIT %[7]d) a`,
		s.nearest(ofSignature, 1), s.nearest(ofSignature, s.ofCluster), s.nearest(`a.rule_id = u.id`, s.ofCluster), s.nearest(ofTest, s.ofTestInJob),
		s.order, s.ofCluster, s.ofTest)
}

// sightingKey selects a cluster's nearest sightings, or with a test, its further ones in that test.
type sightingKey struct {
	cluster int64
	test    int32
}

// sightings returns the failures of some clusters off the suspects' pull requests.
func (s *Store) sightings(ctx context.Context, args pgx.NamedArgs) (map[sightingKey][]verdict.Sighting, error) {
	type found struct {
		ClusterID int64
		OfCluster bool
		RunID     int64
		Test      int32
		Finding   ci.Finding
		JobLevel  bool
		// Signature is 0 where a person has said what belongs in the cluster.
		Signature int64
		Then, Now ci.State
		Onset     time.Time
	}
	rows, err := lookUpAll[found](ctx, s.pool, selectSightings, args)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	runIDs, signatureIDs := make([]int64, len(rows)), make([]int64, len(rows))
	for i, row := range rows {
		runIDs[i], signatureIDs[i] = row.RunID, row.Signature
	}
	args["runs"] = runIDs
	runs, err := s.sightedRuns(ctx, args)
	if err != nil {
		return nil, err
	}
	wordings, err := s.wordings(ctx, signatureIDs)
	sightings := map[sightingKey][]verdict.Sighting{}
	for _, row := range rows {
		seen, key := runs[row.RunID], sightingKey{cluster: row.ClusterID}
		seen.Test, seen.JobLevel, seen.Finding, seen.Wording = row.Test, row.JobLevel, row.Finding, wordings[row.Signature]
		seen.Then, seen.Now, seen.Onset = row.Then, row.Now, row.Onset
		if !row.OfCluster {
			key.test = row.Test
		}
		sightings[key] = append(sightings[key], seen)
	}
	return sightings, err
}

// sightedRuns returns, by run, what its sightings have in common.
func (s *Store) sightedRuns(ctx context.Context, args pgx.NamedArgs) (map[int64]verdict.Sighting, error) {
	batch, runs := lookUps(), map[int64]verdict.Sighting{}
	batch.Queue(`
		SELECT r.id, j.name, r.build, r.repo, r.url, r.started, r.commit, r.pulls, r.outage, h.id, h.presubmit, h.branch,
		       coalesce(next.id, 0), coalesce(next.started, '0001-01-01')
		FROM (SELECT DISTINCT unnest(@runs::bigint[])) w (id)
		CROSS JOIN LATERAL (SELECT * FROM runs WHERE id = w.id LIMIT 1) r
		LEFT JOIN histories h ON h.id = r.history_id LEFT JOIN jobs j ON j.id = h.job_id
		LEFT JOIN LATERAL (
			SELECT id, started FROM runs n
			WHERE n.history_id = r.history_id AND n.started > r.started AND n.started <= @at AND n.id <> @run AND NOT n.pulls && @pulls
			  AND n.result IN ('success', 'failure') AND NOT n.outage AND (r.job_failure OR NOT n.job_failure)
			ORDER BY n.started LIMIT 1) next ON true`, args).Query(func(rows pgx.Rows) error {
		var seen verdict.Sighting
		_, err := pgx.ForEachRow(rows, []any{&seen.Run.RunID, &seen.Run.Job, &seen.Run.Build, &seen.Run.Repo, &seen.Run.URL, &seen.Started, &seen.Commit, &seen.Pulls,
			&seen.Outage, &seen.History, &seen.Presubmit, &seen.Branch, &seen.NextRun, &seen.NextStarted}, func() error {
			seen.Run.Started, seen.Run.Commit = seen.Started, seen.Commit
			runs[seen.Run.RunID] = seen
			return nil
		})
		return err
	})
	return runs, s.pool.SendBatch(ctx, batch).Close()
}
