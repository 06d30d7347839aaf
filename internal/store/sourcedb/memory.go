package sourcedb

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// SourceMemory tells a source what earlier passes stored.
type SourceMemory struct {
	store   *store.Store
	source  Source
	preview bool
	// secrets are those in the names that the source has shown.
	secrets *redact.Secrets
}

// Memory returns the memory of a source.
func Memory(s *store.Store, of Source) SourceMemory {
	return SourceMemory{store: s, source: of, secrets: &redact.Secrets{}}
}

func (m SourceMemory) names() store.Names { return m.store.NamesOf(m.source.ProjectID) }

// Expect lets answers have these names as the source knows them.
func (m SourceMemory) Expect(names ...string) {
	key := m.names().Key
	for _, name := range names {
		m.secrets.Learn(key, store.Storable(name))
	}
}

// runKey is ci.Run.Key in SQL.
const runKey = `(CASE WHEN try = 1 THEN build ELSE build || '#' || try END)`

// Receipts are the job's runs by their keys, also those that were deleted.
func (m SourceMemory) Receipts(ctx context.Context, job string) (map[string]ci.Receipt, error) {
	return m.receipts(ctx, `project_id = $1 AND ci_job = $2`, m.source.ProjectID, m.names().Of(job))
}

// ReceiptsOf is Receipts for the first tries of some builds.
func (m SourceMemory) ReceiptsOf(ctx context.Context, job string, builds []string) (map[string]ci.Receipt, error) {
	m.Expect(builds...)
	return m.receipts(ctx, `project_id = $1 AND ci_job = $2 AND build = ANY($3) AND try = 1`, m.source.ProjectID, m.names().Of(job), m.names().List(builds))
}

func (m SourceMemory) receipts(ctx context.Context, where string, args ...any) (map[string]ci.Receipt, error) {
	rows, _ := m.store.Query(ctx, `
		SELECT `+runKey+`, fingerprint, settled, started, first_seen, result = 'unfinished', false FROM runs WHERE `+where+`
		UNION ALL SELECT `+runKey+`, fingerprint, true, started, started, false, true FROM deleted_runs WHERE `+where, args...)
	receipts := map[string]ci.Receipt{}
	var build string
	var r ci.Receipt
	_, err := pgx.ForEachRow(rows, []any{&build, &r.Fingerprint, &r.Settled, &r.Started, &r.FirstSeen, &r.Unfinished, &r.Deleted}, func() error {
		receipts[m.secrets.Restore(build)] = r
		return nil
	})
	return receipts, err
}

// ReportVersions are the versions of a stored build's reports, by path. Of deleted ones, only a folder's shards have any.
func (m SourceMemory) ReportVersions(ctx context.Context, job, build string) (map[string]string, error) {
	rows, _ := m.store.Query(ctx, `
		SELECT p.path, p.version FROM runs r JOIN reports p ON p.run_id = r.id
		WHERE r.project_id = $1 AND r.ci_job = $2 AND r.build IN ($3, regexp_replace($3, '#\d+$', '')) AND `+runKey+` = $3
		UNION ALL SELECT key, value FROM deleted_runs, jsonb_each_text(reports) WHERE (project_id, ci_job, build, try) = ($1, $2, $3, 1)`, m.source.ProjectID, m.names().Of(job), m.names().Of(build))
	versions := map[string]string{}
	var path, version string
	_, err := pgx.ForEachRow(rows, []any{&path, &version}, func() error {
		versions[m.secrets.Restore(path)] = version
		return nil
	})
	return versions, err
}

// PassedOver is what the job's last listing left unread.
func (m SourceMemory) PassedOver(ctx context.Context, job string) (sourcestate.PassedOver, error) {
	passed, err := store.One[sourcestate.PassedOver](ctx, m.store, `
		SELECT since, builds FROM passed_over_builds WHERE source_id = $1 AND job = $2`, m.source.ID, m.names().Of(job))
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	passed.Builds = store.Mapped(passed.Builds, m.secrets.Restore)
	return passed, err
}

// SetPassedOver replaces what PassedOver returns.
func (m SourceMemory) SetPassedOver(ctx context.Context, job string, passed sourcestate.PassedOver) error {
	_, err := m.store.Exec(ctx, `
		INSERT INTO passed_over_builds (source_id, job, since, builds) VALUES ($1, $2, $3, coalesce($4::text[], '{}'))
		ON CONFLICT (source_id, job) DO UPDATE SET since = excluded.since, builds = excluded.builds`,
		m.source.ID, m.names().Of(job), passed.Since, m.names().List(passed.Builds))
	return err
}

// Mark is where the last pass left a job, or zero.
func (m SourceMemory) Mark(ctx context.Context, job string) (mark sourcestate.Mark, err error) {
	err = m.store.QueryRow(ctx, `SELECT mark FROM source_marks WHERE source_id = $1 AND job = $2`, m.source.ID, m.names().Of(job)).Scan(&mark)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return mark, err
}

// SetMarks replaces what Mark returns for some jobs.
func (m SourceMemory) SetMarks(ctx context.Context, marks map[string]sourcestate.Mark) error {
	if m.preview {
		return nil
	}
	var statements pgx.Batch
	// In one order, or two passes at once could deadlock.
	for _, job := range slices.Sorted(maps.Keys(marks)) {
		mark, err := m.names().InJSON(marks[job])
		if err != nil {
			return err
		}
		statements.Queue(`
			INSERT INTO source_marks (source_id, job, mark) VALUES ($1, $2, $3)
			ON CONFLICT (source_id, job) DO UPDATE SET mark = excluded.mark`, m.source.ID, m.names().Of(job), mark)
	}
	return m.store.SendBatch(ctx, &statements).Close()
}

// ClaimJob is rundb.ClaimJob in the source's project.
func (m SourceMemory) ClaimJob(ctx context.Context, run ci.Run) (ci.Run, error) {
	if m.preview {
		run, _, err := rundb.KeyedRun(ctx, m.store, m.source.ProjectID, m.names().Run(run))
		return run, err
	}
	return rundb.ClaimJob(ctx, m.store, m.source.ProjectID, run)
}

// ForPreview is a memory that claims no job.
func (m SourceMemory) ForPreview() SourceMemory {
	m.preview = true
	return m
}
