package rundb

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// eraseTestNames deletes the names and files that only deleted reports gave, and describes their tests by those that are left.
// It must come before dropUnusedSets, as the sets of those reports tell their names. signatures are those of their failures.
func eraseTestNames(ctx context.Context, tx pgx.Tx, projectID int32, signatures []int64) error {
	var unused, used []*int64
	err := tx.QueryRow(ctx, `
		SELECT array_agg(id) FILTER (WHERE NOT used), array_agg(id) FILTER (WHERE used)
		FROM (SELECT id, EXISTS (SELECT FROM reports WHERE name_set = s.id) AS used FROM name_sets s WHERE project_id = $1) s`, projectID).Scan(&unused, &used)
	if err != nil || len(unused) == 0 {
		return err
	}
	gone := map[int32]bool{}
	err = historydb.ForEachSetIn(ctx, tx, historydb.NameSetTable, unused, func(_ int64, members []int32) {
		for _, id := range members {
			gone[id] = true
		}
	})
	names := slices.Sorted(maps.Keys(gone))
	if err == nil {
		err = historydb.ForEachSetIn(ctx, tx, historydb.NameSetTable, used, func(_ int64, members []int32) { names = lists.Without(names, members) })
	}
	if err != nil || len(names) == 0 {
		return err
	}
	// A name with no first_seen may be that of an older report, which has no set. A test's last names go with the test.
	tests, err := store.Column[int32](ctx, tx, `
		WITH gone AS (SELECT id, test_id FROM test_names WHERE id = ANY($1) AND first_seen IS NOT NULL),
		     staying AS (SELECT test_id FROM test_names n WHERE test_id IN (SELECT test_id FROM gone) AND NOT EXISTS (SELECT FROM gone WHERE id = n.id)),
		     deleted AS (DELETE FROM test_names WHERE id IN (SELECT id FROM gone) AND test_id IN (TABLE staying) RETURNING test_id)
		SELECT DISTINCT test_id FROM deleted`, names)
	if err != nil {
		return err
	}
	return redescribe(ctx, tx, projectID, tests, signatures)
}

// redescribe also takes former names out of drafts and the bot's log: those of the tests, and of whatever had the signatures.
func redescribe(ctx context.Context, tx pgx.Tx, projectID int32, tests []int32, signatures []int64) error {
	before, err := historydb.DescribeTests(ctx, tx, tests)
	if err != nil {
		return err
	}
	if err := describeFamilies(ctx, tx, tests); err != nil {
		return err
	}
	after, err := historydb.DescribeTests(ctx, tx, tests)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(tests, func(id int32) bool { return before[id] == after[id] })
	// A title may have only a part of a name, so the cluster's takes its place.
	_, err = tx.Exec(ctx, `
		WITH undrafted AS (DELETE FROM drafts WHERE project_id = $1 AND cardinality($2::int[]) > 0),
		     causes AS (SELECT cluster_id FROM signatures WHERE id IN (
				SELECT signature_id FROM attempts WHERE project_id = $1 AND status = 2 AND test_id = ANY($2) UNION SELECT unnest($3::bigint[])))
		UPDATE bot_log l SET title = c.title FROM signatures s JOIN clusters c ON c.id = s.cluster_id
		WHERE l.project_id = $1 AND l.action <> 'notify' AND l.title <> '' AND s.hash = ANY(l.signatures) AND c.id IN (TABLE causes)`, projectID, changed, signatures)
	return err
}
