package main

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// databaseSize is what a database holds, and what that takes.
type databaseSize struct {
	jobs, runs, tests, signatures, clusters int
	results, executed, failed               int64
	// bytes is the whole database with its catalog, and tables the largest, each with its indexes.
	bytes  int64
	tables []tableSize
	// asRows is the baseline's bytes a result.
	asRows float64
}

type tableSize struct {
	Name  string
	Bytes int64
}

func (s databaseSize) perResult(bytes int64) float64 { return float64(bytes) / float64(s.results) }

// measureSize takes the database as it is: nothing is vacuumed or compacted first.
func measureSize(ctx context.Context, url string) (s databaseSize, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return s, err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, `
		SELECT (SELECT count(*) FROM jobs), count(*), (SELECT count(*) FROM tests), (SELECT count(*) FROM signatures), (SELECT count(*) FROM clusters),
		       sum(passed + failed + skipped), sum(passed + failed), sum(failed), pg_database_size(current_database()) FROM runs`).
		Scan(&s.jobs, &s.runs, &s.tests, &s.signatures, &s.clusters, &s.results, &s.executed, &s.failed, &s.bytes)
	if err != nil {
		return s, err
	}
	rows, _ := conn.Query(ctx, `SELECT relname::text, pg_total_relation_size(relid) FROM pg_stat_user_tables ORDER BY 2 DESC LIMIT 8`)
	if s.tables, err = pgx.CollectRows(rows, pgx.RowToStructByPos[tableSize]); err != nil {
		return s, err
	}
	_, err = conn.Exec(ctx, `
		CREATE TEMP TABLE plain (run bigint, test integer, started timestamptz, milliseconds integer, status smallint);
		CREATE INDEX ON plain (test, started);
		INSERT INTO plain SELECT run, test, now() + run * interval '1 hour', 1, 1 FROM generate_series(1, 200) run, generate_series(1, 1000) test ORDER BY 1, 2`)
	if err != nil {
		return s, err
	}
	return s, conn.QueryRow(ctx, `SELECT pg_total_relation_size('plain') / count(*)::float8 FROM plain`).Scan(&s.asRows)
}
