package main

import (
	"context"
	"os/exec"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store/localpg"
)

func databaseURL(postgres *localpg.Postgres, name string) string {
	return strings.Replace(postgres.URL(), "/postgres?", "/"+name+"?", 1)
}

// newDatabase replaces the named database with a copy of another.
func newDatabase(ctx context.Context, postgres *localpg.Postgres, name, template string) (url string, err error) {
	if err := dropDatabase(ctx, postgres, name); err != nil {
		return "", err
	}
	return databaseURL(postgres, name), execute(ctx, postgres.URL(), "CREATE DATABASE "+name+" TEMPLATE "+template+" STRATEGY file_copy")
}

func dropDatabase(ctx context.Context, postgres *localpg.Postgres, name string) error {
	return execute(ctx, postgres.URL(), "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")
}

func queryOne[T any](ctx context.Context, url, query string) (value T, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return value, err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, query).Scan(&value)
	return value, err
}

// postmasterOf is the id of the process whose children are the rest of that Postgres.
func postmasterOf(ctx context.Context, url string) (int, error) {
	return queryOne[int](ctx, url, `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)::int`)
}

func execute(ctx context.Context, url, statement string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

func flushDisks() { _ = exec.Command("sync").Run() } // Without it the figures are only worse.
