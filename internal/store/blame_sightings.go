package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/verdict"
)

// These bound the cost of a common failure. A test's are counted apart for mainlines and for changes.
const (
	sightingsOfTest, laterOfTest, onOtherBranches = 40, 3, 2
	sightingsOfCluster, laterOfCluster            = 100, 15
	// One change that failed a hundred tests must not hide the others.
	sightingsOfClusterInRun = 5
)

// testHistory is a history that lists some of the suspects' tests, or is of their own job.
type testHistory struct {
	ID               int32
	Branch           string
	Presubmit, IsOwn bool
	Tests            []int32
}

// sightingRow is a failure of a suspect's test, or of the cluster in ClusterID.
type sightingRow struct {
	ClusterID, ID, RunID int64
	Test                 int32
	JobLevel, Namesake   bool
	Finding              ci.Finding
	SignatureID, Group   int64
	Claimed              bool
	Packed               []byte
}

// evidence is what is stored of some suspects.
type evidence struct {
	*inquiry
	histories []testHistory
	ofTest    map[int32][]verdict.Sighting
	ofCluster map[int64][]verdict.Sighting
	tests     map[int32]verdict.Test
	sets      tally.Sets
	// tested are the recent runs that got as far as their tests.
	tested []*verdict.Trial
}

func (q *inquiry) gather(ctx context.Context, suspects []Suspect) (e evidence, err error) {
	var tests []int32
	var clusters []int64
	for _, suspect := range suspects {
		tests, clusters = append(tests, suspect.Test), append(clusters, suspect.ClusterID)
	}
	slices.Sort(clusters)
	tests, clusters = sortedSet(tests), slices.Compact(clusters)
	e = evidence{inquiry: q, ofTest: map[int32][]verdict.Sighting{}, ofCluster: map[int64][]verdict.Sighting{}}
	if e.histories, err = q.historiesOf(ctx, tests); err != nil {
		return e, err
	}
	var near []int32
	for _, h := range e.histories {
		if slices.Contains(q.view.Bases(), h.Branch) {
			near = append(near, h.ID)
		}
	}
	if err := q.loadRecent(ctx, slices.Clone(near)); err != nil {
		return e, err
	}
	at := q.run.Link.Started
	rows, err := lookUpAll[sightingRow](ctx, q.store.pool, selectSightings, pgx.NamedArgs{"tests": tests, "clusters": clusters, "near": append([]int32{}, near...),
		"own": append([]int64{}, q.ownRuns()...), "run": q.run.Link.RunID, "from": at.Add(-verdict.BlameLookBack), "at": at, "to": at.Add(verdict.BlameLookAhead)})
	if err != nil {
		return e, err
	}
	if err := e.add(ctx, rows); err != nil {
		return e, err
	}
	if e.tests, err = describeTests(ctx, q.store.pool, tests); err != nil {
		return e, err
	}
	var setIDs []int64
	for _, runs := range q.recent {
		for _, t := range runs {
			if setIDs = append(setIDs, t.ranSet); !t.JobFailure {
				e.tested = append(e.tested, &t.Trial)
			}
		}
	}
	slices.Sort(setIDs)
	e.sets, err = q.store.testSets(ctx, slices.Compact(setIDs))
	return e, err
}

func (q *inquiry) historiesOf(ctx context.Context, tests []int32) ([]testHistory, error) {
	return lookUpAll[testHistory](ctx, q.store.pool, `
		SELECT h.id, h.branch, h.presubmit, bool_or(w.own), array_remove(array_agg(w.test_id ORDER BY w.test_id), NULL)
		FROM (SELECT t.history_id, t.test_id, false FROM unnest($2::int[]) w (id) CROSS JOIN LATERAL (SELECT * FROM history_tests WHERE test_id = w.id OFFSET 0) t
		      UNION ALL SELECT h.id, NULL, true FROM jobs j JOIN histories h ON h.job_id = j.id WHERE j.project_id = $1 AND j.name = $3) w (history_id, test_id, own)
		JOIN histories h ON h.id = w.history_id GROUP BY h.id`, q.projectID, tests, storable(q.view.Job))
}

// add makes sightings of rows, and reads the recent runs around those in histories that the tests are not in.
func (e *evidence) add(ctx context.Context, rows []sightingRow) error {
	runIDs := make([]int64, len(rows))
	for i, row := range rows {
		runIDs[i] = row.RunID
	}
	if err := e.loadRuns(ctx, runIDs); err != nil {
		return err
	}
	symptoms, err := e.store.symptomsOf(ctx, e.projectID, rows)
	if err != nil {
		return err
	}
	var struck []int32
	for i, row := range rows {
		t := e.trials[row.RunID]
		if t == nil || symptoms[i] == nil {
			continue
		}
		seen := verdict.Sighting{Trial: &t.Trial, Occurrence: verdict.Occurrence{
			Test: row.Test, JobLevel: row.JobLevel, Finding: row.Finding, Namesake: row.Namesake, Symptom: symptoms[i], Group: row.Group}}
		if !row.Claimed {
			seen.Signature = row.SignatureID
		}
		if row.ClusterID == 0 {
			e.ofTest[row.Test] = append(e.ofTest[row.Test], seen)
			continue
		}
		if e.ofCluster[row.ClusterID] = append(e.ofCluster[row.ClusterID], seen); t.Side > verdict.OwnChange {
			struck = append(struck, t.History)
		}
	}
	return e.loadRecent(ctx, struck)
}

// on picks what bears on one suspect.
func (e *evidence) on(s Suspect) verdict.Suspect {
	suspect := verdict.Suspect{Occurrence: s.Occurrence, Sightings: slices.Clone(e.ofTest[s.Test]), Recent: e.tested}
	var histories []int32
	for _, seen := range e.ofCluster[s.ClusterID] {
		if seen.Test != s.Test {
			suspect.Sightings = append(suspect.Sightings, seen)
		}
		// Any job's build can fail outside its tests.
		if s.JobLevel && seen.JobLevel {
			histories = append(histories, seen.History)
		}
	}
	for _, h := range e.histories {
		if h.IsOwn || has(h.Tests, s.Test) {
			histories = append(histories, h.ID)
		}
	}
	horizon := e.horizons(s.Test)
	for _, id := range sortedSet(histories) {
		for _, t := range e.recent[id] {
			isRead := t.Side == verdict.OwnChange || !t.Link.Started.Before(horizon[t.subject.Presubmit])
			if isRead && (e.sets[t.ranSet].Has(s.Test) || t.Implies(e.tests[s.Test])) {
				suspect.Trials = append(suspect.Trials, &t.Trial)
			}
		}
	}
	return suspect
}

// horizons says how far back a test's failures were read, on changes (true) and on mainlines.
// An older run may have failed it too, and must not count as a pass.
func (e *evidence) horizons(test int32) map[bool]time.Time {
	starts, horizons := map[bool][]time.Time{}, map[bool]time.Time{}
	for _, seen := range e.ofTest[test] {
		run := e.trials[seen.Link.RunID].subject
		if seen.Side != verdict.OwnChange && slices.Contains(e.view.Bases(), run.Branch) && !seen.Link.Started.After(e.run.Link.Started) {
			starts[run.Presubmit] = append(starts[run.Presubmit], seen.Link.Started)
		}
	}
	for presubmit, times := range starts {
		if len(times) >= sightingsOfTest {
			horizons[presubmit] = slices.MinFunc(times, time.Time.Compare)
		}
	}
	return horizons
}

// sightingSide is the time before or after the suspect.
type sightingSide struct{ window, order string }

var (
	beforeSuspect = sightingSide{"a.started BETWEEN @from AND @at", "DESC"}
	afterSuspect  = sightingSide{"a.started > @at AND a.started <= @to", "ASC"}
)

const sightingColumns = `a.id, a.run_id, a.test_id, a.started, a.finding, a.flaked AND NOT a.retried AS namesake, a.signature_id, a.rule_id`

// selectSightings groups each test's histories into mainlines, changes, and those of other branches.
var selectSightings = `
	WITH tested AS (
		SELECT w.test_id, t.history_id = ANY(@near) AS near, t.history_id = ANY(@near) AND h.presubmit AS presubmit, array_agg(t.history_id) AS histories
		FROM unnest(@tests::int[]) w (test_id) CROSS JOIN LATERAL (SELECT history_id FROM history_tests WHERE test_id = w.test_id OFFSET 0) t
		JOIN histories h ON h.id = t.history_id GROUP BY 1, 2, 3),
	found AS (
		` + beforeSuspect.ofTest("w.near", sightingsOfTest) + `
		UNION ALL ` + beforeSuspect.ofTest("NOT w.near", onOtherBranches) + `
		UNION ALL ` + afterSuspect.ofTest("w.near AND NOT w.presubmit", laterOfTest) + `
		UNION ALL SELECT 0, a.* FROM unnest(@own::bigint[]) w (id), LATERAL (
			SELECT ` + sightingColumns + ` FROM attempts a WHERE a.run_id = w.id AND a.status = 2 AND a.test_id = ANY(@tests) OFFSET 0) a
		UNION ALL ` + beforeSuspect.ofCluster(sightingsOfCluster) + `
		UNION ALL ` + afterSuspect.ofCluster(laterOfCluster) + `)
	SELECT f.cluster_id, f.id, f.run_id, f.test_id, (SELECT job_level FROM tests WHERE id = f.test_id), f.namesake, f.finding, f.signature_id,
	       coalesce((SELECT cluster_id FROM rules WHERE id = f.rule_id), (SELECT cluster_id FROM signatures WHERE id = f.signature_id AND curated), 0),
	       f.rule_id IS NOT NULL, (SELECT text FROM attempts WHERE id = f.id)
	FROM found f ORDER BY f.id`

// nearest reads an index outwards from the suspect, past the runs of its own change.
func (s sightingSide) nearest(condition string, limit int) string {
	return fmt.Sprintf(`LATERAL (
		SELECT %s FROM attempts a WHERE %s AND a.status = 2 AND %s AND a.run_id <> @run AND a.run_id <> ALL(@own)
		ORDER BY a.started %s LIMIT %d) a`, sightingColumns, condition, s.window, s.order, limit)
}

func (s sightingSide) ofTest(which string, limit int) string {
	return fmt.Sprintf(`
		SELECT 0::bigint AS cluster_id, a.* FROM tested w, LATERAL (
			SELECT a.* FROM unnest(w.histories) t (history_id), %s ORDER BY a.started %s, a.id LIMIT %d) a WHERE %s`,
		s.nearest(`a.history_id = t.history_id AND a.test_id = w.test_id`, limit), s.order, limit, which)
}

func (s sightingSide) ofCluster(limit int) string {
	const signatures = 30
	ofSignature, ofRule := `a.signature_id = s.id AND a.rule_id IS NULL AND `+unfolded("a"), `a.rule_id = u.id AND `+unfolded("a")
	return fmt.Sprintf(`
		SELECT w.cluster_id, a.* FROM unnest(@clusters::bigint[]) w (cluster_id), LATERAL (
			SELECT id, run_id, test_id, started, finding, namesake, signature_id, rule_id FROM (
				SELECT *, row_number() OVER (PARTITION BY run_id ORDER BY id) AS place FROM (
					SELECT a.* FROM (SELECT s.id FROM signatures s, %[1]s WHERE s.cluster_id = w.cluster_id ORDER BY a.started %[4]s, s.id LIMIT %[5]d) s, %[2]s
					UNION ALL SELECT a.* FROM rules u, %[3]s WHERE u.cluster_id = w.cluster_id) a) a
			WHERE place <= %[6]d ORDER BY started %[4]s, id LIMIT %[7]d) a`,
		s.nearest(ofSignature, 1), s.nearest(ofSignature, 3*limit), s.nearest(ofRule, 3*limit), s.order, signatures, sightingsOfClusterInRun, limit)
}
