package store

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// bulkRows are worth the round trips of COPY.
const bulkRows = 20

// Rows are to be added to a table.
type Rows struct {
	Table   string
	Columns []string
	Values  [][]any
}

// AddRows adds rows to their tables, in the order given, and then runs some statements. If the rows are few, that is one round trip.
func AddRows(ctx context.Context, tx pgx.Tx, then *pgx.Batch, tables ...Rows) error {
	tables = slices.DeleteFunc(tables, func(t Rows) bool { return len(t.Values) == 0 })
	var statements pgx.Batch
	if slices.ContainsFunc(tables, func(t Rows) bool { return len(t.Values) >= bulkRows }) {
		if err := copyAll(ctx, tx, tables); err != nil {
			return err
		}
		statements.Queue(`SET LOCAL plan_cache_mode = force_custom_plan`)
	} else {
		for _, t := range tables {
			statements.Queue(t.insert(), slices.Concat(t.Values...)...)
		}
	}
	if statements.QueuedQueries = append(statements.QueuedQueries, then.QueuedQueries...); statements.Len() == 0 {
		return nil
	}
	return tx.SendBatch(ctx, &statements).Close()
}

// copyAll leaves plan_cache_mode changed. Each row's foreign key is checked by a query, which configureSession would have planned anew every time.
func copyAll(ctx context.Context, tx pgx.Tx, tables []Rows) error {
	if _, err := tx.Exec(ctx, `SET LOCAL plan_cache_mode = auto`); err != nil {
		return err
	}
	for _, t := range tables {
		if _, err := tx.CopyFrom(ctx, pgx.Identifier{t.Table}, t.Columns, pgx.CopyFromRows(t.Values)); err != nil {
			return err
		}
	}
	return nil
}

// insert takes ids as they are given, as COPY does.
func (t Rows) insert() string {
	rows, row := make([]string, len(t.Values)), make([]string, len(t.Columns))
	for i := range rows {
		for j := range row {
			row[j] = "$" + strconv.Itoa(i*len(row)+j+1)
		}
		rows[i] = "(" + strings.Join(row, ", ") + ")"
	}
	return "INSERT INTO " + t.Table + " (" + strings.Join(t.Columns, ", ") + ") OVERRIDING SYSTEM VALUE VALUES " + strings.Join(rows, ", ")
}
