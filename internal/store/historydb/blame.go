package historydb

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// These bound the cost of a common failure. A test's are counted apart for mainlines and for changes.
const (
	SightingsOfTest, laterOfTest, onOtherBranches = 40, 3, 2
	sightingsOfCluster, laterOfCluster            = 100, 15
	// One change that failed a hundred tests must not hide the others.
	sightingsOfClusterInRun = 5
)

// TestHistory is a history that lists some of the suspects' tests, or is of their own job.
type TestHistory struct {
	ID               int32
	Branch           string
	Presubmit, IsOwn bool
	Tests            []int32
}

// Sighting is a failure of a suspect's test, or of the cluster in ClusterID.
type Sighting struct {
	ClusterID, ID, RunID int64
	Test                 int32
	JobLevel, Collision  bool
	Finding              ci.Finding
	SignatureID, Group   int64
	Claimed              bool
	Packed               []byte
}

// HistoriesOfTests lists the histories that have some of the tests, and those of a job.
func HistoriesOfTests(ctx context.Context, s *store.Store, projectID int32, job string, tests []int32) ([]TestHistory, error) {
	return store.LookUpAll[TestHistory](ctx, s, `
		SELECT h.id, h.branch, h.presubmit, bool_or(w.own), array_remove(array_agg(w.test_id ORDER BY w.test_id), NULL)
		FROM (SELECT t.history_id, t.test_id, false FROM unnest($2::int[]) w (id) CROSS JOIN LATERAL (SELECT * FROM history_tests WHERE test_id = w.id OFFSET 0) t
		      UNION ALL SELECT h.id, NULL, true FROM jobs j JOIN histories h ON h.job_id = j.id WHERE j.project_id = $1 AND j.name = $3) w (history_id, test_id, own)
		JOIN histories h ON h.id = w.history_id GROUP BY h.id`, projectID, tests, store.Storable(job))
}

// sightingSide is the time before or after the suspect.
type sightingSide struct{ window, order string }

var (
	beforeSuspect = sightingSide{"a.started BETWEEN @from AND @at", "DESC"}
	afterSuspect  = sightingSide{"a.started > @at AND a.started <= @to", "ASC"}
)

const sightingColumns = `a.id, a.run_id, a.test_id, a.started, a.finding, a.flaked AND NOT a.retried AS namesake, a.signature_id, a.rule_id, a.text`

// selectSightings groups each test's histories into mainlines, changes, and those of other branches.
var selectSightings = `
	WITH skipped AS MATERIALIZED (
		SELECT a.test_id FROM unnest(@skipped::bigint[]) w (id), LATERAL (
			SELECT test_id FROM attempts WHERE run_id = w.id AND status = 2 AND test_id = ANY(@tests) OFFSET 0) a),
	tested AS (
		SELECT w.test_id, t.history_id = ANY(@near) AS near, t.history_id = ANY(@near) AND h.presubmit AS presubmit, array_agg(t.history_id) AS histories,
		       (SELECT count(*) FROM skipped WHERE test_id = w.test_id) AS skipped
		FROM unnest(@tests::int[]) w (test_id) CROSS JOIN LATERAL (SELECT history_id FROM history_tests WHERE test_id = w.test_id OFFSET 0) t
		JOIN histories h ON h.id = t.history_id GROUP BY 1, 2, 3),
	found AS (
		` + beforeSuspect.ofTest("w.near", SightingsOfTest) + `
		UNION ALL ` + beforeSuspect.ofTest("NOT w.near", onOtherBranches) + `
		UNION ALL ` + afterSuspect.ofTest("w.near AND NOT w.presubmit", laterOfTest) + `
		UNION ALL SELECT 0, a.* FROM unnest(@own::bigint[]) w (id), LATERAL (
			SELECT ` + sightingColumns + ` FROM attempts a WHERE a.run_id = w.id AND a.status = 2 AND a.test_id = ANY(@tests) OFFSET 0) a
		UNION ALL ` + beforeSuspect.ofCluster(sightingsOfCluster) + `
		UNION ALL ` + afterSuspect.ofCluster(laterOfCluster) + `),
	job_level AS MATERIALIZED (SELECT id FROM tests WHERE id = ANY(ARRAY(SELECT DISTINCT test_id FROM found)) AND job_level),
	curated AS MATERIALIZED (SELECT id, cluster_id FROM signatures WHERE id = ANY(ARRAY(SELECT DISTINCT signature_id FROM found)) AND curated)
	SELECT f.cluster_id, f.id, f.run_id, f.test_id, f.test_id IN (TABLE job_level), f.namesake, f.finding, f.signature_id,
	       coalesce((SELECT cluster_id FROM rules WHERE id = f.rule_id), (SELECT cluster_id FROM curated WHERE id = f.signature_id), 0),
	       f.rule_id IS NOT NULL, f.text
	FROM found f ORDER BY f.id`

// nearest reads an index outwards from the suspect, past the runs of its own change.
func (s sightingSide) nearest(condition string, limit int) string {
	return fmt.Sprintf(`LATERAL (
		SELECT %s FROM attempts a WHERE %s AND a.status = 2 AND %s AND a.run_id <> ALL(@skipped)
		ORDER BY a.started %s LIMIT %d) a`, sightingColumns, condition, s.window, s.order, limit)
}

// ofTest first finds in the index alone how far it has to go, and so reads only the rows that it keeps.
func (s sightingSide) ofTest(which string, limit int) string {
	const ofHistory = `a.history_id = t.history_id AND a.test_id = w.test_id`
	return fmt.Sprintf(`
		SELECT 0::bigint AS cluster_id, a.* FROM tested w, LATERAL (
			SELECT min(started) AS first, max(started) AS last FROM (
				SELECT a.started FROM unnest(w.histories) t (history_id), LATERAL (
					SELECT a.started FROM attempts a WHERE %[5]s AND a.status = 2 AND %[6]s ORDER BY a.started %[2]s LIMIT %[3]d + w.skipped) a
				ORDER BY a.started %[2]s LIMIT %[3]d + w.skipped) a) reach, LATERAL (
			SELECT a.* FROM unnest(w.histories) t (history_id), %[1]s ORDER BY a.started %[2]s, a.id LIMIT %[3]d) a WHERE %[4]s`,
		s.nearest(ofHistory+` AND a.started BETWEEN reach.first AND reach.last`, limit), s.order, limit, which, ofHistory, s.window)
}

func (s sightingSide) ofCluster(limit int) string {
	const signatures = 30
	ofSignature, ofRule := `a.signature_id = s.id AND a.rule_id IS NULL AND `+Unfolded("a"), `a.rule_id = u.id AND `+Unfolded("a")
	return fmt.Sprintf(`
		SELECT w.cluster_id, a.* FROM unnest(@clusters::bigint[]) w (cluster_id), LATERAL (
			SELECT id, run_id, test_id, started, finding, namesake, signature_id, rule_id, text FROM (
				SELECT *, row_number() OVER (PARTITION BY run_id ORDER BY id) AS place FROM (
					SELECT a.* FROM (SELECT s.id FROM signatures s, %[1]s WHERE s.cluster_id = w.cluster_id ORDER BY a.started %[4]s, s.id LIMIT %[5]d) s, %[2]s
					UNION ALL SELECT a.* FROM rules u, %[3]s WHERE u.cluster_id = w.cluster_id) a) a
			WHERE place <= %[6]d ORDER BY started %[4]s, id LIMIT %[7]d) a`,
		s.nearest(ofSignature, 1), s.nearest(ofSignature, 3*limit), s.nearest(ofRule, 3*limit), s.order, signatures, sightingsOfClusterInRun, limit)
}

// Sightings lists the failures of some tests and clusters around a run. Near are the histories of its base branches, and own the runs of its change.
func Sightings(ctx context.Context, s *store.Store, run ci.BuildLink, tests []int32, clusters []int64, near []int32, own []int64, by Moment) ([]Sighting, error) {
	at := run.Started
	return store.LookUpAll[Sighting](ctx, s, selectSightings, pgx.NamedArgs{"tests": tests, "clusters": clusters, "near": append([]int32{}, near...),
		"own": append([]int64{}, own...), "skipped": lists.SortedSet(slices.Concat(by.running(), own, []int64{run.RunID})),
		"from": at.Add(-verdict.BlameLookBack), "at": at, "to": by.noLaterThan(at.Add(verdict.BlameLookAhead))})
}

// TrialRow is a run as blame reads it.
type TrialRow struct {
	verdict.Trial
	verdict.Coverage
	Place mainline.Place
	Kind  ci.Kind
	// CIJob and CIBranch are as its CI gave them.
	CIJob, CIBranch string
	// RanSet is 0 for none.
	RanSet int64
}

// withJobs adds to runs r what readTrials needs.
const withJobs = ` JOIN histories h ON h.id = r.history_id JOIN jobs j ON j.id = h.job_id`

// readTrials takes SQL that gives runs as r, their histories as h and their jobs as j.
func readTrials(ctx context.Context, s *store.Store, from string, args pgx.NamedArgs) (trials []TrialRow, err error) {
	batch := store.LookUps()
	batch.Queue(`
		SELECT r.id, j.name, r.build, r.repo, r.url, r.started, r.commit, r.outage, h.id, h.presubmit, h.branch, `+ChangeColumns+`,
		       r.kind, r.ci_job, r.branch, r.result, r.job_failure, r.passes_unlisted, r.shown, coalesce(r.ran_set, 0)
		FROM `+from, args).Query(func(rows pgx.Rows) error {
		var t TrialRow
		_, err := pgx.ForEachRow(rows, []any{&t.Link.RunID, &t.Link.Job, &t.Link.Build, &t.Link.Repo, &t.Link.URL, &t.Link.Started, &t.Link.Commit, &t.Outage,
			&t.History, &t.Place.Presubmit, &t.Place.Branch, &t.Change.Pulls, &t.Change.Branch, &t.Change.Heads,
			(*string)(&t.Kind), &t.CIJob, &t.CIBranch, (*string)(&t.Result), &t.JobFailure, &t.PassesUnlisted, (*string)(&t.Shown), &t.RanSet}, func() error {
			trials = append(trials, t)
			return nil
		})
		return err
	})
	err = s.SendBatch(ctx, batch).Close()
	return trials, err
}

// TrialsBefore lists the latest finished runs of each history before a run.
func TrialsBefore(ctx context.Context, s *store.Store, run ci.BuildLink, histories []int32, limit int, by Moment) ([]TrialRow, error) {
	at := run.Started
	return readTrials(ctx, s, `unnest(@histories::int[]) w (id) JOIN histories h ON h.id = w.id JOIN jobs j ON j.id = h.job_id CROSS JOIN LATERAL (
		SELECT * FROM runs WHERE history_id = h.id AND started BETWEEN @from AND @at AND result IN ('success', 'failure') AND id <> @run
		  AND id <> ALL(@running) ORDER BY started DESC LIMIT @limit) r`, pgx.NamedArgs{"histories": histories, "from": at.Add(-verdict.BlameLookBack), "at": at,
		"run": run.RunID, "limit": limit, "running": by.running()})
}

// Trials returns runs by their ids.
func Trials(ctx context.Context, s *store.Store, ids []int64) ([]TrialRow, error) {
	return readTrials(ctx, s, `runs r`+withJobs+` WHERE r.id = ANY(@ids)`, pgx.NamedArgs{"ids": ids})
}
