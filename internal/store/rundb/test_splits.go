package rundb

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/identity"
	"github.com/flakeline/flakeline/internal/verdict/layout"
)

// sightings hold the reports that showed each name.
type sightings map[int32][]*identity.Sighting

// nameReports gives each attempt of a delivery its name. No report is left with two names of one test.
// split means that stored runs may have been rewritten.
func (b *batch) nameReports(ctx context.Context, delivery *ci.Delivery) (names [][]*testName, split bool, err error) {
	names = make([][]*testName, len(delivery.Reports))
	for i, report := range delivery.Reports {
		if names[i], err = b.tests.names(ctx, b.tx, report.Attempts, delivery.Run); err != nil {
			return nil, false, err
		}
		tests := b.tests.collisions(names[i])
		if len(tests) == 0 {
			continue
		}
		seen, here := sightings{}, []*identity.Sighting{{OnChange: true}}
		for _, name := range names[i] {
			if name != nil && lists.Has(tests, name.test) {
				seen[name.id] = here
			}
		}
		if split, err = true, b.splitTests(ctx, tests, seen); err != nil {
			return nil, false, err
		}
	}
	return names, split, nil
}

type doubtedTest struct {
	ID    int32
	Doubt identity.Doubt
}

// reviewTests splits the tests that the runs just stored, with those around them, show to be several.
func (b *batch) reviewTests(ctx context.Context, doubted []doubtedTest) error {
	doubts := map[int32]identity.Doubt{}
	for _, test := range doubted {
		if shown := b.tests.byTest[test.ID]; shown != nil && shown.evidence {
			shown.evidence, doubts[test.ID] = false, test.Doubt
		}
	}
	if len(doubts) == 0 {
		return nil
	}
	members, seen, err := b.sightingsAround(ctx, doubts)
	if err != nil {
		return err
	}
	var tests []int32
	for test, group := range byTest(members) {
		if len(identity.Split(group, seen)) > 1 {
			tests = append(tests, test)
		}
	}
	return b.splitTests(ctx, lists.SortedSet(tests), seen)
}

func byTest(members []identity.Member) map[int32][]identity.Member {
	grouped := map[int32][]identity.Member{}
	for _, m := range members {
		grouped[m.TestID] = append(grouped[m.TestID], m)
	}
	return grouped
}

// testMove is a name's change of test.
type testMove struct{ from, to int32 }

// splitTests gives each group of a test's names but the first a new test, and moves their results there.
func (b *batch) splitTests(ctx context.Context, tests []int32, seen sightings) error {
	if len(tests) == 0 {
		return nil
	}
	if err := store.TakeProject(ctx, b.tx, b.projectID); err != nil {
		return err
	}
	members, err := membersOf(ctx, b.tx, tests, 0)
	if err != nil {
		return err
	}
	var leaving [][]identity.Member
	var fixed []int32
	grouped := byTest(members)
	for _, test := range tests {
		groups := identity.Split(grouped[test], seen)
		leaving = append(leaving, groups[1:]...)
		for _, m := range slices.Concat(groups...) {
			if m.Fixed {
				fixed = append(fixed, m.ID)
			}
		}
	}
	_, ids, err := nextIDs(ctx, b.tx, 0, len(leaving))
	if err != nil || len(ids) == 0 {
		return err
	}
	moves := map[int32]testMove{}
	var parents, names, into []int32
	for i, group := range leaving {
		parents = append(parents, group[0].TestID)
		for _, m := range group {
			moves[m.ID], names, into = testMove{m.TestID, ids[i]}, append(names, m.ID), append(into, ids[i])
		}
	}
	var statements pgx.Batch
	statements.Queue(`
		INSERT INTO tests (id, project_id, key, key_version, suite, name, job_level, setup) OVERRIDING SYSTEM VALUE
		SELECT n.id, project_id, key, key_version, suite, name, false, setup FROM unnest($1::int[], $2::int[]) AS n (id, parent) JOIN tests t ON t.id = parent`, ids, parents)
	statements.Queue(`UPDATE test_names n SET test_id = m.test FROM unnest($1::int[], $2::int[]) AS m (name, test) WHERE n.id = m.name`, names, into)
	statements.Queue(`UPDATE test_names SET fixed = true WHERE id = ANY($1)`, fixed)
	if err := b.tx.SendBatch(ctx, &statements).Close(); err != nil {
		return err
	}
	for _, name := range b.tests.byHash {
		if move, moved := moves[name.id]; moved {
			b.tests.assign(name, move.to)
		}
	}
	if err := describeFamilies(ctx, b.tx, tests); err != nil {
		return err
	}
	if err := b.moveResults(ctx, moves); err != nil {
		return err
	}
	return store.RaiseIdentityVersion(ctx, b.tx, b.projectID)
}

// So many runs on each side of the new ones are looked at: in their own history, and in the others on their branch.
const ownRunsAround, otherRunsAround = 50, 5

// sightingsAround returns the names that were used near the runs just stored, of those tests that had more than one there.
func (b *batch) sightingsAround(ctx context.Context, doubts map[int32]identity.Doubt) ([]identity.Member, sightings, error) {
	var onBranch []int32
	for test, doubt := range doubts {
		if doubt == identity.OnBranch {
			onBranch = append(onBranch, test)
		}
	}
	type reportRow struct {
		identity.Sighting
		Names *int64
	}
	// A job that names no branch, such as a plain folder's, counts as on the mainline if there is only one.
	reports, err := store.All[reportRow](ctx, b.tx, `
		WITH own AS (SELECT history_id AS id, min(started) AS first, max(started) AS last FROM runs WHERE id = ANY($1) GROUP BY 1),
		     wanted AS (
				SELECT *, $3::int AS around FROM own UNION ALL
				SELECT o.id, min(first), max(last), $4::int FROM own JOIN histories h USING (id)
				JOIN histories o ON o.project_id = h.project_id AND o.id <> h.id AND (o.branch = h.branch OR ARRAY[o.branch, h.branch] <@ ARRAY['', $5])
				WHERE cardinality($2::int[]) > 0 AND NOT h.presubmit AND NOT o.presubmit
				  AND EXISTS (SELECT FROM history_tests WHERE history_id = o.id AND test_id = ANY($2)) GROUP BY 1),
		     near AS (SELECT DISTINCT r.id FROM wanted w, LATERAL (
				(SELECT id FROM runs WHERE history_id = w.id AND started < w.first ORDER BY started DESC LIMIT w.around) UNION ALL
				(SELECT id FROM runs WHERE history_id = w.id AND started BETWEEN w.first AND w.last) UNION ALL
				(SELECT id FROM runs WHERE history_id = w.id AND started > w.last ORDER BY started LIMIT w.around)) r)
		SELECT r.id, p.format, r.build, r.started, h.id, coalesce(nullif(h.branch, ''), $5), h.presubmit, r.code, r.commit,
		       ARRAY(SELECT test_id FROM attempts WHERE run_id = r.id AND r.failed > 0 AND report = p.number AND status = 2 AND test_id = ANY($2)), p.name_set
		FROM near JOIN runs r USING (id) JOIN histories h ON h.id = r.history_id, LATERAL (SELECT * FROM reports WHERE run_id = r.id OFFSET 0) p
		WHERE p.name_set IS NOT NULL`, b.runIDs, onBranch, ownRunsAround, otherRunsAround, b.histories.mainlines.Only())
	if err != nil {
		return nil, nil, err
	}
	testOf, err := store.Map[int32, int32](ctx, b.tx, `SELECT id, test_id FROM test_names WHERE test_id = ANY($1)`, slices.Collect(maps.Keys(doubts)))
	if err != nil {
		return nil, nil, err
	}
	bySet, setIDs := map[int64][]*identity.Sighting{}, make([]*int64, len(reports))
	for i := range reports {
		r := &reports[i]
		bySet[*r.Names], setIDs[i] = append(bySet[*r.Names], &r.Sighting), r.Names
	}
	wanted, setsOf, namesUsed := slices.Sorted(maps.Keys(testOf)), map[int32][]int64{}, map[int32]int{}
	err = historydb.ForEachSetIn(ctx, b.tx, historydb.NameSetTable, setIDs, func(set int64, members []int32) {
		for _, name := range lists.Shared(wanted, members) {
			if setsOf[name] = append(setsOf[name], set); len(setsOf[name]) == 1 {
				namesUsed[testOf[name]]++
			}
		}
	})
	seen := sightings{}
	for name, sets := range setsOf {
		for i := 0; i < len(sets) && namesUsed[testOf[name]] > 1; i++ {
			seen[name] = append(seen[name], bySet[sets[i]]...)
		}
	}
	if err != nil || len(seen) == 0 {
		return nil, nil, err
	}
	members, err := queryMembers(ctx, b.tx, `SELECT `+memberColumns+` FROM test_names n WHERE id = ANY($1)`, slices.Collect(maps.Keys(seen)))
	return members, seen, err
}

// moveResults rewrites the runs that used a name which has changed its test.
func (b *batch) moveResults(ctx context.Context, moves map[int32]testMove) error {
	if err := b.flush(ctx); err != nil {
		return err
	}
	moved := slices.Sorted(maps.Keys(moves))
	setIDs, err := store.Column[*int64](ctx, b.tx, `SELECT id FROM name_sets WHERE project_id = $1 AND newest >= $2`, b.projectID, moved[0])
	if err != nil {
		return err
	}
	// A report has one name of each test, so its names tell which of its tests change.
	changes := map[int64]map[int32]int32{}
	err = historydb.ForEachSetIn(ctx, b.tx, historydb.NameSetTable, setIDs, func(set int64, members []int32) {
		for _, name := range lists.Shared(moved, members) {
			if changes[set] == nil {
				changes[set] = map[int32]int32{}
			}
			changes[set][moves[name].from] = moves[name].to
		}
	})
	if err != nil || len(changes) == 0 {
		return err
	}
	runIDs, err := store.Column[int64](ctx, b.tx, `SELECT DISTINCT run_id FROM reports WHERE name_set = ANY($1) ORDER BY 1`, slices.Collect(maps.Keys(changes)))
	for i := 0; i < len(runIDs) && err == nil; i++ {
		err = b.rewriteRun(ctx, runIDs[i], func(report *layout.Report) {
			if report.NameSet != nil {
				replaceTests(report, changes[*report.NameSet])
			}
		})
	}
	if err != nil {
		return err
	}
	return b.flush(ctx)
}

func replaceTests(r *layout.Report, by map[int32]int32) {
	for i, e := range r.Entries {
		r.Entries[i].Test = cmp.Or(by[e.Test], e.Test)
	}
	if skips, err := packed.ReadSet(r.EarlySkips); err == nil && len(skips) > 0 {
		for i, test := range skips {
			skips[i] = cmp.Or(by[test], test)
		}
		r.EarlySkips = packed.Set(lists.SortedSet(skips))
	}
}

// rewriteRun lays out a stored run again after a change to its reports' entries.
func (b *batch) rewriteRun(ctx context.Context, runID int64, change func(*layout.Report)) error {
	var run storedRun
	var result ci.Result
	jobLevel, test := layout.Entry{Status: ci.Failed, Millis: -1, Failure: &layout.Failure{}}, new(int32)
	err := b.tx.QueryRow(ctx, `
		SELECT r.id, r.history_id, r.started, r.ran_set, r.result, a.test_id, coalesce(a.signature_id, 0), a.text
		FROM runs r LEFT JOIN attempts a ON a.run_id = r.id AND a.report = 0 WHERE r.id = $1`, runID).
		Scan(&run.ID, &run.HistoryID, &run.Started, &run.RanSet, &result, &test, &jobLevel.Failure.Signature, &jobLevel.Failure.Text)
	if err != nil {
		return err
	}
	reports, err := b.takeReports(ctx, run)
	if err != nil {
		return err
	}
	for i := range reports {
		change(&reports[i])
	}
	l := layout.Of(reports)
	l.JudgeRetries(reports, result == ci.Success)
	// A failure that seemed to have flaked may now explain the red build.
	if l.JobFailure = test != nil && l.FailedOutsideTests(result, true); l.JobFailure {
		jobLevel.Test = *test
		l.Rows = append(l.Rows, layout.Row{Entry: jobLevel})
	}
	ran, skipped, err := b.sets.pair(ctx, b.tx, l.Sets)
	if err != nil {
		return err
	}
	if _, err := b.tx.Exec(ctx, `UPDATE runs SET (ran_set, skipped_set, job_failure) = ($2, $3, $4) WHERE id = $1`, runID, ran, skipped, l.JobFailure); err != nil {
		return err
	}
	if err := b.histories.list(ctx, b.tx, run.HistoryID, l.Ran); err != nil {
		return err
	}
	return b.writeResults(ctx, run, reports, &l)
}
