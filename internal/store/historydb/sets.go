package historydb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
)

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
