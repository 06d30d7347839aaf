package sourcedb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/rundb"
)

// A file that is being written is soon complete, so only so many of the latest runs can hold one.
const runsBeingWritten = 20

// Records are the job's wanted runs, also those that were deleted, the latest first.
func (m SourceMemory) Records(ctx context.Context, job string, wanted sourcestate.Wanted) ([]sourcestate.Record, error) {
	// The plan depends on which of the lists are empty, so it must not be cached.
	records, err := store.All[sourcestate.Record](ctx, m.store, `
		WITH own AS NOT MATERIALIZED (SELECT id, build, started FROM runs WHERE project_id = $1 AND ci_job = $2 AND try = 1),
		asked AS (SELECT hash, count(*) AS times FROM unnest($5::bytea[]) hash GROUP BY 1),
		untimed AS (
			SELECT r.id, p.hash, p.version, row_number() OVER (PARTITION BY p.hash ORDER BY r.build = ANY($3), r.started DESC) AS place
			FROM own r JOIN reports p ON p.run_id = r.id WHERE cardinality($5::bytea[]) > 0 AND p.hash = ANY($5)),
		wanted AS (
			SELECT id FROM own WHERE build = ANY($3)
			UNION SELECT r.id FROM own r JOIN reports p ON p.run_id = r.id WHERE p.stated IS NOT NULL AND p.hash = ANY($4)
			UNION SELECT id FROM untimed JOIN asked USING (hash) WHERE place <= times + 1 OR split_part(version, '+', 1) = ANY($6)
			UNION SELECT id FROM (SELECT id FROM own ORDER BY id DESC LIMIT $8) r
			      WHERE $7 AND EXISTS (SELECT FROM reports WHERE run_id = r.id AND problem <> '')
			UNION (SELECT id FROM runs WHERE $10 AND project_id = $1 AND ci_job = $2 AND try = 1 AND result = 'success' ORDER BY started DESC LIMIT 1))
		SELECT build, location, fingerprint, started, result, false, `+rundb.StoredReports+` FROM runs r JOIN wanted USING (id)
		UNION ALL SELECT build, '', fingerprint, started, '', true, contents FROM deleted_runs
		WHERE project_id = $1 AND ci_job = $2 AND try = 1 AND (build = ANY($3) OR EXISTS (SELECT FROM unnest(hashes) hash WHERE hash = ANY($9)))
		ORDER BY started DESC, build`, pgx.QueryExecModeCacheDescribe,
		m.source.ProjectID, m.names().Of(job), m.names().List(wanted.Builds), wanted.Timed, wanted.Untimed, wanted.Versions, wanted.Damaged, runsBeingWritten,
		slices.Concat(wanted.Timed, wanted.Untimed), wanted.LastGreen)
	for i, r := range records {
		records[i].Build, records[i].Location = m.secrets.Restore(r.Build), m.secrets.Restore(r.Location)
		for j, report := range r.Reports {
			r.Reports[j].Path = m.secrets.Restore(report.Path)
		}
	}
	return records, err
}

// folderOfRun is the plain folder that a row of runs was read from.
const folderOfRun = `CASE WHEN starts_with(build, '` + sourcestate.ShardsID + `') THEN location ELSE regexp_replace(location, '[/\\][^/\\]*$', '') END`

// Twins has one run for each job of the project in which some have one of the fingerprints.
func (m SourceMemory) Twins(ctx context.Context, fingerprints []string) ([]sourcestate.Twin, error) {
	return store.All[sourcestate.Twin](ctx, m.store, `
		SELECT r.ci_job, r.fingerprint, (SELECT hash FROM reports WHERE run_id = r.id ORDER BY number LIMIT 1), r.folder,
		       (SELECT `+folderOfRun+` FROM runs WHERE project_id = $1 AND ci_job = r.ci_job AND fingerprint ~ $3 ORDER BY id DESC LIMIT 1),
		       coalesce((SELECT min(name) FROM job_claims WHERE project_id = $1 AND ci_job = r.ci_job), r.ci_job)
		FROM (SELECT DISTINCT ON (ci_job) id, ci_job, fingerprint, `+folderOfRun+` AS folder FROM runs
		      WHERE project_id = $1 AND fingerprint IN (SELECT unnest($2::text[])) ORDER BY ci_job, id DESC) r`,
		m.source.ProjectID, fingerprints, sourcestate.FolderFingerprint.String())
}

// ChangeBuilds applies what a listing found out about a job's stored builds, all or nothing.
func (m SourceMemory) ChangeBuilds(ctx context.Context, job string, changes sourcestate.Changes) error {
	s, projectID := m.store, m.source.ProjectID
	var statements pgx.Batch
	names := s.NamesOf(projectID)
	queue := func(sql string, args ...any) {
		statements.Queue(sql, append([]any{projectID, names.Of(job)}, args...)...)
	}
	const ofJob = ` WHERE project_id = $1 AND ci_job = $2 AND try = 1 AND `
	if changes.FormerJob != "" {
		// The note of a deleted run does not tell its folder, so where only one folder leaves, both jobs keep it.
		queue(`
			WITH notes AS (SELECT * FROM deleted_runs WHERE project_id = $1 AND ci_job = $3 AND (fingerprint ~ $4 OR fingerprint = '')),
			     copied AS (
				INSERT INTO deleted_runs (project_id, ci_job, build, try, fingerprint, started, reports, contents, hashes)
				SELECT $1, $2, build, try, fingerprint, started, reports, contents, hashes FROM notes ON CONFLICT DO NOTHING),
			     forgotten AS (DELETE FROM deleted_runs WHERE $5 = '' AND (project_id, ci_job, build, try) IN (SELECT project_id, ci_job, build, try FROM notes))
			UPDATE runs SET ci_job = $2, code = $2 || substr(code, length(ci_job) + 1)
			WHERE project_id = $1 AND ci_job = $3 AND fingerprint ~ $4 AND $5 IN ('', `+folderOfRun+`)`,
			names.Of(changes.FormerJob), sourcestate.FolderFingerprint.String(), names.Of(changes.OnlyFrom))
	}
	queue(`
		WITH forgotten AS (DELETE FROM deleted_runs`+ofJob+`build = ANY($3) AND contents = '[]'),
		     deleted AS (DELETE FROM runs`+ofJob+`build = ANY($3) RETURNING history_id, started)
		UPDATE histories h SET judge_from = least(h.judge_from, d.started)
		FROM (SELECT history_id, min(started) AS started FROM deleted GROUP BY 1) d WHERE h.id = d.history_id`, names.List(changes.Withdrawn))
	// One run may take another's name, so all first step aside, to names that no file can have.
	const aside = "/"
	for _, move := range changes.Moves {
		queue(`UPDATE runs SET build = $4`+ofJob+`build = $3`, names.Of(move.From), aside+names.Of(move.From))
		queue(`UPDATE deleted_runs SET build = $4`+ofJob+`build = $3`, names.Of(move.From), aside+names.Of(move.From))
	}
	for _, move := range changes.Moves {
		reports, err := names.InJSON(move.Reports)
		if err != nil {
			return err
		}
		queue(`
			WITH changed AS (SELECT * FROM jsonb_to_recordset(nullif($7::jsonb, 'null')) c (number int, path text, version text)),
			moved AS (
				UPDATE runs SET build = $4, location = coalesce(nullif($5, ''), location), fingerprint = coalesce(nullif($6, ''), fingerprint),
				                code = CASE WHEN code = ci_job || ' build ' || $8 THEN ci_job || ' build ' || $4 ELSE code END`+ofJob+`build = $3 RETURNING id),
			noted AS (
				UPDATE deleted_runs SET build = $4, fingerprint = coalesce(nullif($6, ''), fingerprint), contents = coalesce((
					SELECT jsonb_agg(e || jsonb_strip_nulls(jsonb_build_object('path', c.path, 'version', c.version)))
					FROM jsonb_array_elements(contents) e LEFT JOIN changed c ON c.number = (e ->> 'number')::int), contents)`+ofJob+`build = $3)
			UPDATE reports p SET path = c.path, version = c.version FROM moved, changed c WHERE p.run_id = moved.id AND p.number = c.number`,
			aside+names.Of(move.From), names.Of(move.To), names.Of(move.Location), move.Fingerprint, reports, names.Of(move.From))
	}
	for _, vacancy := range changes.Vacancies {
		queue(`INSERT INTO deleted_runs (project_id, ci_job, build, try, fingerprint, started, contents) VALUES ($1, $2, $3, 1, $4, $5, '[]') ON CONFLICT DO NOTHING`,
			names.Of(vacancy.Build), vacancy.Fingerprint, vacancy.Started)
	}
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		err := tx.SendBatch(ctx, &statements).Close()
		if err == nil && changes.FormerJob != "" {
			_, err = rundb.SortProject(ctx, tx, projectID)
		}
		return err
	})
}
