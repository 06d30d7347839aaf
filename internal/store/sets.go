package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/store/packed"
)

// setTable is a table of packed sets, and what its rows have besides their members.
type setTable struct{ name, columns, values string }

var (
	testSetTable = setTable{name: "test_sets"}
	nameSetTable = setTable{"name_sets", ", newest", ", @newest"}
)

// setIDs finds or stores sets of tests or names by their hash.
type setIDs struct {
	table     setTable
	projectID int32
	byHash    map[[16]byte]int64
}

// A suite that is sharded at random never repeats a set, so remembering all would grow without end.
const mostRememberedSets = 50_000

func newSetIDs(table setTable, projectID int32) setIDs {
	return setIDs{table: table, projectID: projectID, byHash: map[[16]byte]int64{}}
}

func (c *setIDs) pair(ctx context.Context, db querier, sets testSets) (ran, skipped *int64, err error) {
	if ran, err = c.of(ctx, db, sets.ran); err != nil {
		return nil, nil, err
	}
	skipped, err = c.of(ctx, db, sets.skipped)
	return ran, skipped, err
}

// of returns nil for the empty set.
func (c *setIDs) of(ctx context.Context, db querier, tests []int32) (*int64, error) {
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
		WITH found AS (SELECT id FROM `+c.table.name+` WHERE project_id = @project AND hash = @hash),
		     added AS (INSERT INTO `+c.table.name+` (project_id, hash, members`+c.table.columns+`)
		               SELECT @project, @hash, @members`+c.table.values+` WHERE NOT EXISTS (SELECT FROM found) RETURNING id)
		SELECT id FROM found UNION ALL SELECT id FROM added`,
		pgx.NamedArgs{"project": c.projectID, "hash": hash[:], "members": members, "newest": tests[len(tests)-1]}).Scan(&id)
	if err != nil {
		return nil, err
	}
	if len(c.byHash) >= mostRememberedSets {
		clear(c.byHash)
	}
	c.byHash[hash] = id
	return &id, nil
}

// SetsByID holds decoded sets.
type SetsByID map[int64][]int32

// members takes nil for the empty set.
func (s SetsByID) members(id *int64) []int32 {
	if id == nil {
		return nil
	}
	return s[*id]
}

// readSets loads sets. The ids may repeat, and may be nil.
func readSets(ctx context.Context, db querier, ids []*int64) (SetsByID, error) {
	sets := SetsByID{}
	err := ForEachSet(ctx, db, ids, func(id int64, members []int32) { sets[id] = members })
	return sets, err
}

// ForEachSet visits each distinct set once, for callers that need only a little of each.
func ForEachSet(ctx context.Context, db querier, ids []*int64, visit func(id int64, members []int32)) error {
	return forEachSetIn(ctx, db, testSetTable, ids, visit)
}

func forEachSetIn(ctx context.Context, db querier, table setTable, ids []*int64, visit func(id int64, members []int32)) error {
	rows, _ := db.Query(ctx, `SELECT id, members FROM `+table.name+` WHERE id = ANY($1)`, ids)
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
