package pgtest

import (
	"errors"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestDatabasesAreSeparateAndDropped(t *testing.T) {
	var first string
	t.Run("in use", func(t *testing.T) {
		first = URL(t)
		for _, database := range []string{first, URL(t)} {
			if err := execute(database, "CREATE TABLE only_once (n int)"); err != nil {
				t.Fatal(err)
			}
		}
	})
	const noSuchDatabase = "3D000"
	err := execute(first, "SELECT 1")
	if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != noSuchDatabase {
		t.Errorf("connecting after the test ended: %v, want that the database does not exist", err)
	}
}

func TestWithDatabase(t *testing.T) {
	for server, want := range map[string]string{
		"postgres://me@db:5433/old?sslmode=disable": "postgres://me@db:5433/new?sslmode=disable",
		"postgres://me@/old?host=%2Ftmp%2Fa%20b":    "postgres://me@/new?host=%2Ftmp%2Fa%20b",
		"postgres://db?dbname=old":                  "postgres://db/new",
		"host=db dbname=old":                        "host=db dbname=old dbname=new",
	} {
		if got := withDatabase(server, "new"); got != want {
			t.Errorf("withDatabase(%q) = %q, want %q", server, got, want)
		}
	}
}
