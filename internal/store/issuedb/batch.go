package issuedb

import "github.com/jackc/pgx/v5"

// keepPlans is for a transaction of many rows. Their triggers and foreign keys take longer to plan than to run.
const keepPlans = `SET LOCAL plan_cache_mode = auto`

// columns gathers rows as one array for each column, which a statement turns back into rows with unnest.
// That costs Postgres far less than a statement for each row. A list within a row travels as JSON: see textList.
type columns [][]any

func (c *columns) add(row ...any) {
	if *c == nil {
		*c = make(columns, len(row))
	}
	for i, value := range row {
		(*c)[i] = append((*c)[i], value)
	}
}

// queue adds a statement whose arguments are the given ones and then the columns. Without rows it adds none, and returns nil.
func (c *columns) queue(statements *pgx.Batch, sql string, args ...any) *pgx.QueuedQuery {
	if *c == nil {
		return nil
	}
	for _, column := range *c {
		args = append(args, column)
	}
	return statements.Queue(sql, args...)
}

// textList makes a text[] of a column that holds a list as JSON, or null.
func textList(column string) string {
	return `CASE WHEN ` + column + ` IS NOT NULL THEN ARRAY(SELECT jsonb_array_elements_text(` + column + `)) END`
}
