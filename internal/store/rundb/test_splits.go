package rundb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/identity"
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

// reviewTests splits the tests that the runs just stored, with those around them, show to be several.
func (b *batch) reviewTests(ctx context.Context) error {
	if len(b.runIDs) == 0 {
		return nil
	}
	doubts, err := store.Map[int32, identity.Doubt](ctx, b.tx, `SELECT id, doubt FROM tests WHERE project_id = $1 AND doubt > 0`, b.projectID)
	for test := range doubts {
		if shown := b.tests.byTest[test]; shown != nil && shown.evidence {
			shown.evidence = false
		} else {
			delete(doubts, test)
		}
	}
	if err != nil || len(doubts) == 0 {
		return err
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
