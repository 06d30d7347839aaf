package historydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Test is a test of the project, in whichever job.
type Test struct {
	ID          int32
	Suite, Name string
	// These are as in verdict.Test.
	File, Origin string
	JobLevel     bool
	// OtherNames are its other spellings.
	OtherNames []string
}

// GetTest returns one test, or ErrNotFound.
func GetTest(ctx context.Context, s *store.Store, projectID, id int32) (Test, error) {
	return store.One[Test](ctx, s, `
		SELECT id, suite, name, file, origin, job_level,
		       ARRAY(SELECT DISTINCT n.name FROM test_names n WHERE n.test_id = t.id AND n.name <> t.name ORDER BY 1 LIMIT 10)
		FROM tests t WHERE project_id = $1 AND id = $2`, projectID, id)
}

// LatestClusters has the cluster of each test's last counted failure up to a time, or 0.
func LatestClusters(ctx context.Context, s *store.Store, tests []compact.TestRef, to time.Time) ([]int64, error) {
	histories, ids := refColumns(tests)
	return store.Column[int64](ctx, s, `
		SELECT coalesce((SELECT cluster_id FROM failures f WHERE (f.history_id, f.test_id) = (c.history_id, c.test_id) AND f.counted AND f.started <= $3
		                 ORDER BY f.started DESC LIMIT 1), 0)
		FROM unnest($1::int[], $2::int[]) WITH ORDINALITY c (history_id, test_id, place) ORDER BY place`, histories, ids, to)
}

func refColumns(refs []compact.TestRef) (histories, tests []int32) {
	for _, ref := range refs {
		histories, tests = append(histories, ref.HistoryID), append(tests, ref.TestID)
	}
	return histories, tests
}

// ListedTests keeps those of some tests that a history has ever run, sorted.
func ListedTests(ctx context.Context, s *store.Store, historyID int32, tests []int32) ([]int32, error) {
	return store.Column[int32](ctx, s, `SELECT test_id FROM history_tests WHERE history_id = $1 AND test_id = ANY($2) ORDER BY 1`, historyID, tests)
}

// TestsInJobs lists some tests in each history that has them, by job and branch.
func TestsInJobs(ctx context.Context, s *store.Store, tests []int32) ([]compact.TestRef, error) {
	return store.All[compact.TestRef](ctx, s, `
		SELECT history_id, test_id FROM history_tests JOIN histories h ON h.id = history_id JOIN jobs j ON j.id = h.job_id
		WHERE test_id = ANY($1) ORDER BY j.name, h.branch`, tests)
}

// Directory lists a page of the tests that some histories have ever run. Tests narrows them, unless it is nil.
func Directory(ctx context.Context, s *store.Store, histories, tests []int32, after compact.TestRef, limit int) ([]compact.TestRef, error) {
	return store.All[compact.TestRef](ctx, s, `
		SELECT history_id, test_id FROM history_tests
		WHERE history_id = ANY($1) AND (history_id, test_id) > ($2, $3) AND ($4::int[] IS NULL OR test_id = ANY($4))
		ORDER BY history_id, test_id LIMIT $5`, histories, after.HistoryID, after.TestID, tests, limit)
}

// DescribeTests returns what judging needs of some tests.
func DescribeTests(ctx context.Context, db store.Querier, ids []int32) (map[int32]verdict.Test, error) {
	type described struct {
		ID int32
		verdict.Test
	}
	rows, err := store.All[described](ctx, db, `SELECT id, suite, name, file, origin, job_level, setup FROM tests WHERE id = ANY($1)`, ids)
	tests := make(map[int32]verdict.Test, len(rows))
	for _, row := range rows {
		tests[row.ID] = row.Test
	}
	return tests, err
}

// SetTable is a table of packed sets, and what its rows have besides their members.
type SetTable struct{ Name, Columns, Values string }

// The sets of tests, and of their names, that reports have listed.
var (
	TestSetTable = SetTable{Name: "test_sets"}
	NameSetTable = SetTable{"name_sets", ", newest", ", @newest"}
)

// SetsByID holds decoded sets.
type SetsByID map[int64][]int32

// Members takes nil for the empty set.
func (s SetsByID) Members(id *int64) []int32 {
	if id == nil {
		return nil
	}
	return s[*id]
}

// ReadSets loads sets. The ids may repeat, and may be nil.
func ReadSets(ctx context.Context, db store.Querier, ids []*int64) (SetsByID, error) {
	sets := SetsByID{}
	err := ForEachSet(ctx, db, ids, func(id int64, members []int32) { sets[id] = members })
	return sets, err
}

// ForEachSet visits each distinct set once, for callers that need only a little of each.
func ForEachSet(ctx context.Context, db store.Querier, ids []*int64, visit func(id int64, members []int32)) error {
	return ForEachSetIn(ctx, db, TestSetTable, ids, visit)
}

// ForEachSetIn is ForEachSet for either table of sets.
func ForEachSetIn(ctx context.Context, db store.Querier, table SetTable, ids []*int64, visit func(id int64, members []int32)) error {
	rows, _ := db.Query(ctx, `SELECT id, members FROM `+table.Name+` WHERE id = ANY($1)`, ids)
	var id int64
	var data []byte
	_, err := pgx.ForEachRow(rows, []any{&id, &data}, func() error {
		members, err := packed.ReadSet(data)
		if err == nil {
			visit(id, members)
		}
		return err
	})
	return err
}
