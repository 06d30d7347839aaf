package store_test

import (
	"database/sql"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/migrations"
)

// Runs 7 to 9 get a pass: in another shard, in the same shard's second file, and in another file of no shard.
const legsOfSchema19 = `
	UPDATE attempts SET flaked = true WHERE run_id BETWEEN 7 AND 9;
	INSERT INTO reports (run_id, number, shard, path, version, hash, problem, format, warnings, from_log, passes_unlisted)
	SELECT run, number, shard, 'junit.xml', 'upload', '0123456789abcdef', '', 'junit', '{}', false, false
	FROM (VALUES (7, 1, 'linux'), (7, 2, 'mac'), (8, 1, 'linux'), (8, 2, 'linux~9f'), (9, 1, '~3a'), (9, 2, '~9f')) p (run, number, shard);
	INSERT INTO attempts (run_id, started, project_id, history_id, test_id, report, status, flaked, cut_off)
	SELECT run_id, started, 1, history_id, 1, 2, 1, false, false FROM attempts WHERE flaked`

func TestAnUpgradeTakesTheFlakeOffAnotherShardsFailure(t *testing.T) {
	db := storetest.Must(sql.Open("pgx", pgtest.URL(t)))
	defer func() { _ = db.Close() }()
	schema := storetest.Must(goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("flakeline_migrations")))
	storetest.Must(schema.UpTo(t.Context(), 19))
	storetest.Must(db.ExecContext(t.Context(), branchesOfSchema19+";"+legsOfSchema19))
	storetest.Must(schema.Up(t.Context()))
	var flaked string
	if err := db.QueryRowContext(t.Context(), `SELECT string_agg(run_id::text, ' ' ORDER BY run_id) FROM attempts WHERE flaked`).Scan(&flaked); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, flaked, "8 9")
}
