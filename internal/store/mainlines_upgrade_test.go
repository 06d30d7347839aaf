package store_test

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/migrations"
)

// As schema 19 held them, each branch has a history. Runs 1 to 3 are main's own, and every later one fails.
const branchesOfSchema19 = `
	INSERT INTO projects (name) VALUES ('default');
	INSERT INTO sources (project_id, location) VALUES (1, 'github:o/r/actions');
	INSERT INTO jobs (project_id, name) VALUES (1, 'CI / unit');
	INSERT INTO job_names VALUES (1, 'CI / unit', 1);
	INSERT INTO histories (project_id, job_id, branch, presubmit, verdict_version) VALUES (1, 1, 'main', false, 3), (1, 1, 'wip', false, 3),
		(1, 1, 'gh-readonly-queue/main/pr-4-abc', false, 3), (1, 1, 'main', true, 3), (1, 1, 'expired-wip', false, 3), (1, 1, 'release-1.0', false, 3);
	INSERT INTO tests (project_id, key, key_version, suite, name, named_at, job_level) VALUES (1, 'key', 1, 'pkg', 'Pays', now(), false);
	INSERT INTO history_tests SELECT generate_series(1, 4), 1;
	INSERT INTO clusters (project_id, title, pattern, generic) VALUES (1, 'voucher', 'voucher', false);
	INSERT INTO signatures (project_id, version, hash, test, example, first_seen)
	VALUES (1, 0, '0123456789abcdef', 'Pays', 'TypeError: discount voucher lacks a currency rounding rule', now());
	INSERT INTO runs (project_id, history_id, ci_job, build, kind, repo, branch, commit, pulls, pull_heads, started, result, url, location, code,
		job_failure, passes_unlisted, inferred, passed, failed, skipped, unreadable, fingerprint, settled)
	SELECT 1, h.id, 'CI / unit', n, CASE WHEN presubmit THEN 'presubmit' ELSE 'postsubmit' END, 'o/r', branch, 'c' || least(n, 3),
		CASE WHEN presubmit THEN '{7}' ELSE '{}' END::int[], CASE WHEN presubmit THEN '{head}' ELSE '{}' END::text[],
		'2025-03-01'::timestamptz + n * interval '1 hour', CASE WHEN n > 3 THEN 'failure' ELSE 'success' END, '', '', 'code' || n, false, true, false, 0, (n > 3)::int, 0, 0, '', true
	FROM unnest('{1,1,1,1,1,1,2,2,2,3,4}'::int[]) WITH ORDINALITY r (history, n) JOIN histories h ON h.id = history ORDER BY n;
	INSERT INTO attempts (run_id, started, project_id, history_id, test_id, report, status, flaked, cut_off, signature_id)
	SELECT id, started, 1, history_id, 1, 1, 2, false, false, 1 FROM runs WHERE failed > 0;
	INSERT INTO states SELECT unnest('{1,2}'::int[]), 1, '2025-03-01', 'infinity', 'broken';
	INSERT INTO workflow_runs (source_id, github_id, attempts, started, description)
	SELECT 1, n, 1, now(), format('{"name":"\u0000","event":"%s","head_branch":"%s","head_repository":{"full_name":"%s"}}', event, branch, repo)::json
	FROM (VALUES (3, 'push', 'main', 'o/r'), (4, 'issue_comment', 'main', 'o/r'), (5, 'issue_comment', 'main', 'o/r'), (6, 'workflow_run', 'main', 'o/r'),
		(11, 'pull_request', 'fix', 'fork/r')) w (n, event, branch, repo);
	INSERT INTO past_runs SELECT unnest('{1,2,5,6}'::int[]), '2025-01-01', 1, 2, 0;
	INSERT INTO past_failures SELECT unnest('{1,2,5,6}'::int[]), '2025-01-01', 1, 2, 0, 0;
	INSERT INTO past_states SELECT unnest('{1,2,5,6}'::int[]), '2025-01-01', 1, 0`

func TestAnUpgradeSortsStoredRunsByMainline(t *testing.T) {
	url := pgtest.URL(t)
	db := storetest.Must(sql.Open("pgx", url))
	defer db.Close()
	old := storetest.Must(goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("flakeline_migrations")))
	storetest.Must(old.UpTo(t.Context(), 19))
	storetest.Must(db.ExecContext(t.Context(), branchesOfSchema19))

	st := storetest.Must(schema.Open(t.Context(), url))
	defer st.Close()
	r := results{t: t, st: st, project: storetest.Must(st.Project(t.Context(), "default"))}
	if storetest.Must(statedb.AnalysisLag(t.Context(), st, r.project.ID)).Unjudged == 0 {
		t.Error("the sorting is not counted as work that waits")
	}
	r.deliver()
	wantEqual(t, storetest.Must(statedb.AnalysisLag(t.Context(), st, r.project.ID)).Unjudged, 0)
	wantEqual(t, r.places(), []string{"CI / unit against main [4 5 6 7 8 9 10 11]", "CI / unit on main [1 2 3]"})
	wantEqual(t, r.totals(), "11 runs: 0 passed, 8 failed, 0 skipped, 0 unreadable")
	wantEqual(t, len(r.failures()), 8)
	var changes []string
	for _, run := range storetest.Must(historydb.Runs(t.Context(), st, r.scope(time.Time{}), historydb.RunFilter{Limit: 6})) {
		changes = append(changes, fmt.Sprint(run.Kind, run.Pulls, run.HeadBranch))
	}
	wantEqual(t, changes, []string{"presubmit[7]fork:fix", "batch[4]", "postsubmit[]wip", "postsubmit[]wip", "postsubmit[]wip", "presubmit[]"})

	var left string
	err := db.QueryRowContext(t.Context(), `
		SELECT string_agg(concat_ws(' ', branch, presubmit, (SELECT sum(passed + failed) FROM past_runs WHERE history_id = h.id),
			(SELECT sum(failures) FROM past_failures WHERE history_id = h.id), (SELECT count(*) FROM past_states WHERE history_id = h.id),
			NOT presubmit AND EXISTS (SELECT FROM states WHERE history_id = h.id)), ', ' ORDER BY id) FROM histories h`).Scan(&left)
	if err != nil {
		t.Fatal(err)
	}
	// The counts of expired runs all stay. Only what was judged of a feature branch as a mainline goes.
	wantEqual(t, left, "main f 3 2 1 f, main t 6 4 0 f, release-1.0 f 3 2 1 f")
}
