package rundb

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// AliasOutcome names the tests that a change of aliases could not bring into line.
type AliasOutcome struct {
	// LeftApart were in one run with the test that they should have become, and so are different tests.
	LeftApart []string
	// StillJoined were joined by an alias that is gone. That lasts.
	StillJoined []string
}

// SetTestAliases replaces the project's test aliases, and joins each stored test to the one that it
// became. Analysis must follow.
func SetTestAliases(ctx context.Context, s *store.Store, projectID int32, aliases []identity.TestAlias) (outcome AliasOutcome, err error) {
	compiled, err := identity.CompileTests(aliases)
	if err != nil {
		return outcome, err
	}
	err = s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		stored, err := store.ReadSetting[[]identity.TestAlias](ctx, tx, projectID, store.TestAliasesSetting)
		if err != nil || slices.Equal(stored, aliases) {
			return err
		}
		if err := store.WriteSetting(ctx, tx, projectID, store.TestAliasesSetting, aliases); err != nil {
			return err
		}
		before, err := identity.CompileTests(stored)
		if err != nil {
			return err
		}
		members, err := queryMembers(ctx, tx, `SELECT `+memberColumns+` FROM test_names n WHERE project_id = $1 ORDER BY test_id, id`, projectID)
		if err != nil {
			return err
		}
		keys, err := store.Map[int32, []byte](ctx, tx, `SELECT id, key FROM tests WHERE project_id = $1`, projectID)
		if err != nil {
			return err
		}
		tests := byTest(members)
		var renamed map[int32]string
		renamed, outcome.StillJoined = identity.Renames(tests, before, compiled)
		into, err := rekeyTests(ctx, tx, tests, keys, renamed, compiled)
		if err != nil {
			return err
		}
		refused, err := mergeTests(ctx, tx, projectID, into)
		if err != nil {
			return err
		}
		if err := describeFamilies(ctx, tx, slices.AppendSeq(slices.Collect(maps.Keys(renamed)), maps.Values(into))); err != nil {
			return err
		}
		for _, id := range refused {
			outcome.LeftApart = append(outcome.LeftApart, tests[id][0].Test)
		}
		return store.InvalidateCachedIDs(ctx, tx, projectID)
	})
	return outcome, err
}

// rekeyTests moves each renamed test to its new family, or returns it with the test there that it has become.
func rekeyTests(ctx context.Context, tx pgx.Tx, tests map[int32][]identity.Member, keys map[int32][]byte, renamed map[int32]string, aliases identity.Tests) (map[int32]int32, error) {
	// Tests of one name move together, so that none is taken for another's new name.
	type move struct{ from, to string }
	var moves []move
	moving, settled := map[move][]int32{}, map[string][]identity.Member{}
	for _, id := range slices.Sorted(maps.Keys(tests)) {
		m := move{string(keys[id]), string(KeyHash(renamed[id]))}
		if renamed[id] == "" || m.from == m.to {
			settled[m.from] = append(settled[m.from], tests[id]...)
			continue
		}
		if moving[m] = append(moving[m], id); len(moving[m]) == 1 {
			moves = append(moves, m)
		}
	}
	into := map[int32]int32{}
	var statements pgx.Batch
	for _, m := range moves {
		var names []identity.Name
		for _, id := range moving[m] {
			names = append(names, aliases.Renamed(tests[id][len(tests[id])-1].Name))
		}
		targets, claims := identity.Match(settled[m.to], names, map[int32]bool{}), map[int32]int{}
		for _, target := range targets {
			claims[target]++
		}
		for i, id := range moving[m] {
			if targets[i] != 0 && claims[targets[i]] == 1 {
				into[id] = targets[i]
				continue
			}
			settled[m.to] = append(settled[m.to], tests[id]...)
			statements.Queue(`UPDATE tests SET key = $2 WHERE id = $1`, id, []byte(m.to))
		}
	}
	return into, tx.SendBatch(ctx, &statements).Close()
}

// mergeTests puts each test of into in the place of its key everywhere, and returns those that it refused.
func mergeTests(ctx context.Context, tx pgx.Tx, projectID int32, into map[int32]int32) (refused []int32, err error) {
	if len(into) == 0 {
		return nil, nil
	}
	setIDs, err := store.Column[*int64](ctx, tx, `SELECT id FROM test_sets WHERE project_id = $1`, projectID)
	if err != nil {
		return nil, err
	}
	merged := slices.Sorted(maps.Keys(into))
	var holding []int64
	err = historydb.ForEachSet(ctx, tx, setIDs, func(id int64, members []int32) {
		taken := map[int32]bool{}
		for _, old := range lists.Shared(merged, members) {
			if taken[into[old]] || lists.Has(members, into[old]) {
				refused = append(refused, old)
			}
			taken[into[old]] = true
		}
		if len(taken) > 0 {
			holding = append(holding, id)
		}
	})
	if err != nil {
		return nil, err
	}
	refused = lists.SortedSet(refused)
	olds, news := lists.Without(merged, refused), []int32{}
	maps.DeleteFunc(into, func(old, _ int32) bool { return lists.Has(refused, old) })
	for _, old := range olds {
		news = append(news, into[old])
	}
	if err := rewriteSets(ctx, tx, projectID, holding, into); err != nil {
		return nil, err
	}
	_, err = tx.Exec(ctx, `
		WITH m AS (SELECT * FROM unnest($2::int[], $3::int[]) AS m (old, new)),
		     attempted AS (UPDATE attempts SET test_id = m.new FROM m WHERE project_id = $1 AND test_id = m.old),
		     renamed AS (UPDATE test_names SET test_id = m.new FROM m WHERE test_id = m.old),
		     unlisted AS (DELETE FROM history_tests USING m WHERE test_id = m.old RETURNING history_id, m.new),
		     listed AS (INSERT INTO history_tests SELECT * FROM unlisted ON CONFLICT DO NOTHING),
		     marked AS (UPDATE histories SET judge_from = '0001-01-01' WHERE id IN (SELECT history_id FROM unlisted)),
		     kept AS (UPDATE runs SET kept_for = ARRAY(SELECT coalesce(m.new, id) FROM unnest(kept_for) id LEFT JOIN m ON m.old = id)
		              WHERE project_id = $1 AND kept_for && $2),
		     unjudged AS (DELETE FROM states USING m WHERE test_id = m.old)
		DELETE FROM tests USING m WHERE id = m.old`, projectID, olds, news)
	return refused, err
}

// rewriteSets points runs and reports at sets that have the new ids.
func rewriteSets(ctx context.Context, tx pgx.Tx, projectID int32, setIDs []int64, into map[int32]int32) error {
	sets := newSetIDs(historydb.TestSetTable, projectID)
	var olds, news []int64
	for _, id := range setIDs {
		read, err := historydb.ReadSets(ctx, tx, []*int64{&id})
		if err != nil {
			return err
		}
		members := read[id]
		for i, test := range members {
			members[i] = cmp.Or(into[test], test)
		}
		sorted := slices.Sorted(slices.Values(members))
		newID, err := sets.of(ctx, tx, sorted)
		if err != nil {
			return err
		}
		if *newID == id {
			continue
		}
		olds, news = append(olds, id), append(news, *newID)
		if err := reorderDurations(ctx, tx, projectID, id, members, sorted); err != nil {
			return err
		}
	}
	const replaced = `SET ran_set = coalesce(($3::bigint[])[array_position($2::bigint[], ran_set)], ran_set),
		skipped_set = coalesce(($3::bigint[])[array_position($2::bigint[], skipped_set)], skipped_set)
		WHERE (ran_set = ANY($2) OR skipped_set = ANY($2))`
	_, err := tx.Exec(ctx, `
		WITH of_runs AS (UPDATE runs `+replaced+` AND project_id = $1), of_reports AS (UPDATE reports `+replaced+`)
		DELETE FROM test_sets WHERE id = ANY($2)`, projectID, olds, news)
	return err
}

// reorderDurations keeps the durations of a set's runs parallel to its members, which change places.
func reorderDurations(ctx context.Context, tx pgx.Tx, projectID int32, setID int64, members, sorted []int32) error {
	if slices.Equal(members, sorted) {
		return nil
	}
	runIDs, err := store.Column[int64](ctx, tx, `SELECT id FROM runs WHERE project_id = $1 AND ran_set = $2`, projectID, setID)
	if err != nil {
		return err
	}
	// A few megabytes at a time.
	const runsAtOnce = 200
	for chunk := range slices.Chunk(runIDs, runsAtOnce) {
		rows, _ := tx.Query(ctx, `SELECT run_id, milliseconds FROM run_durations WHERE run_id = ANY($1)`, chunk)
		var statements pgx.Batch
		var runID int64
		var data []byte
		_, err := pgx.ForEachRow(rows, []any{&runID, &data}, func() error {
			millis, err := packed.ReadDurations(data, len(members))
			moved := make([]int32, len(millis))
			for i, value := range millis {
				at, _ := slices.BinarySearch(sorted, members[i])
				moved[at] = value
			}
			statements.Queue(`UPDATE run_durations SET milliseconds = $2 WHERE run_id = $1`, runID, packed.Durations(moved))
			return err
		})
		if err != nil {
			return err
		}
		if err := tx.SendBatch(ctx, &statements).Close(); err != nil {
			return err
		}
	}
	return nil
}
