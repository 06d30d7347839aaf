package rundb

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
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
