package store_test

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/migrations"
)

// Two jobs ran in GitLab and two in Jenkins, all as backend/api.
const cutReposOfSchema19 = `
	INSERT INTO projects (name) VALUES ('default');
	INSERT INTO jobs (project_id, name) SELECT 1, unnest('{unit,lint,shop-nightly,bank-nightly}'::text[]);
	INSERT INTO histories (project_id, job_id, branch, presubmit) SELECT 1, id, 'main', false FROM jobs ORDER BY id;
	INSERT INTO runs (project_id, history_id, ci_job, build, kind, repo, branch, commit, pulls, pull_heads, started, result, url, location, code,
		job_failure, passes_unlisted, inferred, passed, failed, skipped, unreadable, fingerprint, settled)
	SELECT 1, id, name, '1', 'postsubmit', 'backend/api', 'main', 'c', '{}', '{}', '2025-03-01', 'success',
		CASE WHEN id < 3 THEN 'https://example.com/shop/backend/api/-/jobs/1' ELSE '' END, '', name || ' c', false, true, false, 0, 0, 0, 0, 'upload - 0', false
	FROM jobs ORDER BY id`

func TestAWholePathTakesOverItsJobsFromTheCutName(t *testing.T) {
	url := pgtest.URL(t)
	db := storetest.Must(sql.Open("pgx", url))
	t.Cleanup(func() { _ = db.Close() })
	old := storetest.Must(goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("flakeline_migrations")))
	storetest.Must(old.UpTo(t.Context(), 19))
	storetest.Must(db.ExecContext(t.Context(), cutReposOfSchema19))
	st := storetest.Must(schema.Open(t.Context(), url))
	defer st.Close()

	for n, sent := range []struct{ repo, job, linksTo string }{
		{"bank/backend/api", "unit", "bank/backend/api"},
		{"shop/backend/api", "unit", "shop/backend/api"},
		{"shop/backend/api", "shop-nightly", ""},
		{"bank/backend/api", "bank-nightly", ""},
		{"backend/api", "lint", "shop/backend/api"}, // A client that was not updated.
		{"backend/api", "lint", "backend/api"},
		{"backend/api", "e2e", ""},
		{"shop/backend/api", "e2e", ""},
	} {
		run := ci.Run{Repo: sent.repo, Job: sent.job, Build: fmt.Sprint(n + 2), Branch: "main", Result: ci.Failure}
		if sent.linksTo != "" {
			run.URL = "https://example.com/" + sent.linksTo + "/-/jobs/2"
		}
		if _, _, err := rundb.NewWriter(st, 1).SaveUpload(t.Context(), upload.Upload{Run: run}, time.Now()); err != nil {
			t.Fatal(err)
		}
	}
	var got string
	if err := db.QueryRowContext(t.Context(), `
		SELECT string_agg(line, E'\n' ORDER BY first) FROM (
			SELECT concat_ws(' | ', CASE WHEN h.id <= 4 THEN 'kept' ELSE 'new' END, j.name, r.repo, count(*)) AS line, min(r.id) AS first
			FROM runs r JOIN histories h ON h.id = r.history_id JOIN jobs j ON j.id = h.job_id GROUP BY h.id, j.name, r.repo) l`).Scan(&got); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, got, `kept | unit | shop/backend/api | 2
kept | lint | shop/backend/api | 2
kept | shop-nightly | shop/backend/api | 2
kept | bank-nightly | bank/backend/api | 2
new | bank/backend/api: unit | bank/backend/api | 1
new | backend/api: lint | backend/api | 1
new | e2e | backend/api | 1
new | shop/backend/api: e2e | shop/backend/api | 1`)
}
