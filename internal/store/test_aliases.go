package store

import (
	"bytes"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/identity"
)

// AliasOutcome names the tests that a change of aliases could not bring into line.
type AliasOutcome struct {
	// LeftApart were in one run with the test that they should have become, and so are different tests.
	LeftApart []string
	// StillJoined were joined by an alias that is gone. Runs record tests and not spellings, so that lasts.
	StillJoined []string
}

// SetTestAliases replaces the project's test aliases, and joins each stored test to the one that it
// became. Analysis must follow.
func (s *Store) SetTestAliases(ctx context.Context, projectID int32, aliases []identity.TestAlias) (outcome AliasOutcome, err error) {
	compiled, err := identity.CompileTests(aliases)
	if err != nil {
		return outcome, err
	}
	err = s.changeResults(ctx, projectID, func(tx pgx.Tx) error {
		stored, err := readSetting[[]identity.TestAlias](ctx, tx, projectID, testAliasesSetting)
		if err != nil || slices.Equal(stored, aliases) {
			return err
		}
		if err := writeSetting(ctx, tx, projectID, testAliasesSetting, aliases); err != nil {
			return err
		}
		before, err := identity.CompileTests(stored)
		if err != nil {
			return err
		}
		spellings, err := queryAll[storedSpelling](ctx, tx, `
			SELECT t.id, t.key, n.suite, n.name FROM test_names n JOIN tests t ON t.id = n.test_id
			WHERE n.project_id = $1 ORDER BY t.id, n.suite, n.name`, projectID)
		if err != nil {
			return err
		}
		var keys map[int32]string
		keys, outcome.StillJoined = newKeys(spellings, before, compiled)
		into, names, err := rekeyTests(ctx, tx, spellings, keys)
		if err != nil {
			return err
		}
		refused, err := mergeTests(ctx, tx, projectID, into)
		if err != nil {
			return err
		}
		for _, id := range refused {
			outcome.LeftApart = append(outcome.LeftApart, names[id])
		}
		return voidRememberedIDs(ctx, tx, projectID)
	})
	return outcome, err
}

type storedSpelling struct {
	ID          int32
	Key         []byte
	Suite, Name string
}

// newKeys returns the key of each test that is renamed, or no longer is, and the old names that an
// alias joined to another and no longer does.
func newKeys(spellings []storedSpelling, before, after identity.Tests) (keys map[int32]string, stillJoined []string) {
	byTest := map[int32][]storedSpelling{}
	for _, s := range spellings {
		byTest[s.ID] = append(byTest[s.ID], s)
	}
	keys = map[int32]string{}
	for _, s := range spellings {
		own, was, now := ci.TestKey(s.Suite, s.Name), before.Key(s.Suite, s.Name), after.Key(s.Suite, s.Name)
		if own == was && own == now {
			continue
		}
		parts := slices.ContainsFunc(byTest[s.ID], func(other storedSpelling) bool { return after.Key(other.Suite, other.Name) != now })
		switch {
		case parts && own != was && was != now:
			stillJoined = append(stillJoined, s.Name)
		case keys[s.ID] == "":
			keys[s.ID] = now
		}
	}
	return keys, stillJoined
}

// rekeyTests gives each test its new key where that is free. It returns, for the others, the test
// that has it, and their names.
func rekeyTests(ctx context.Context, tx pgx.Tx, spellings []storedSpelling, keys map[int32]string) (into map[int32]int32, names map[int32]string, err error) {
	holders := map[string]int32{}
	for _, s := range spellings {
		holders[string(s.Key)] = s.ID
	}
	into, names = map[int32]int32{}, map[int32]string{}
	var statements pgx.Batch
	for _, s := range spellings {
		key := keys[s.ID]
		hash := hashBytes(xxh3.HashString128(key))
		if _, done := names[s.ID]; done || key == "" || bytes.Equal(hash, s.Key) {
			continue
		}
		names[s.ID] = s.Name
		if holder, taken := holders[string(hash)]; taken {
			into[s.ID] = holder
			continue
		}
		holders[string(hash)] = s.ID
		delete(holders, string(s.Key))
		statements.Queue(`UPDATE tests SET key = $2 WHERE id = $1`, s.ID, hash)
	}
	// A holder may itself be on its way into another.
	for id := range into {
		for range len(into) {
			next, goesOn := into[into[id]]
			if !goesOn {
				break
			}
			into[id] = next
		}
	}
	return into, names, tx.SendBatch(ctx, &statements).Close()
}
