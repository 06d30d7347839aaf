package rundb

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/verdict/layout"
)

// setIDs finds or stores sets of tests or names by their hash.
type setIDs struct {
	table     historydb.SetTable
	projectID int32
	byHash    map[[16]byte]int64
}

// A suite that is sharded at random never repeats a set, so remembering all would grow without end.
const maxCachedSets = 50_000

func newSetIDs(table historydb.SetTable, projectID int32) setIDs {
	return setIDs{table: table, projectID: projectID, byHash: map[[16]byte]int64{}}
}

func (c *setIDs) pair(ctx context.Context, db store.Querier, sets layout.Sets) (ran, skipped *int64, err error) {
	if ran, err = c.of(ctx, db, sets.Ran); err != nil {
		return nil, nil, err
	}
	skipped, err = c.of(ctx, db, sets.Skipped)
	return ran, skipped, err
}

// of returns nil for the empty set.
func (c *setIDs) of(ctx context.Context, db store.Querier, tests []int32) (*int64, error) {
	if len(tests) == 0 {
		return nil, nil
	}
	members := packed.Set(tests)
	hash := xxh3.Hash128(members).Bytes()
	id, known := c.byHash[hash]
	if known {
		return &id, nil
	}
	err := db.QueryRow(ctx, `
		WITH found AS (SELECT id FROM `+c.table.Name+` WHERE project_id = @project AND hash = @hash ORDER BY id LIMIT 1),
		     added AS (INSERT INTO `+c.table.Name+` (project_id, hash, members`+c.table.Columns+`)
		               SELECT @project, @hash, @members`+c.table.Values+` WHERE NOT EXISTS (SELECT FROM found) RETURNING id)
		SELECT id FROM found UNION ALL SELECT id FROM added`,
		pgx.NamedArgs{"project": c.projectID, "hash": hash[:], "members": members, "newest": tests[len(tests)-1]}).Scan(&id)
	if err != nil {
		return nil, err
	}
	if len(c.byHash) >= maxCachedSets {
		clear(c.byHash)
	}
	c.byHash[hash] = id
	return &id, nil
}
