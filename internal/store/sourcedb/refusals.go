package sourcedb

import (
	"context"
	"errors"
	"strings"

	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/fault"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// RefusalsKept is how many of a source's refusals are shown with their reasons.
const RefusalsKept = 100

// ErrAllRefused is the outcome of a pass over a file that gave nothing but refusals.
var ErrAllRefused = fault.Content.Mark(errors.New("nothing in it could be read"))

// FileContent is what the last reading of a file of issues or a changelog did not take.
type FileContent struct {
	// Refused counts its bad rows or entries, and the rest of a file that breaks off. Refusals say why, for the first of them.
	Refused  int
	Refusals []string
	// Empty means that it is sound, and holds nothing.
	Empty bool
}

// RecordContent replaces a source's FileContent.
func RecordContent(ctx context.Context, s *store.Store, sourceID int32, content FileContent) error {
	_, err := s.Exec(ctx, `UPDATE sources SET (refused, refusals, empty) = ($2, $3, $4) WHERE id = $1`,
		sourceID, content.Refused, lists.Map(content.Refusals, store.Redacted), content.Empty)
	return err
}

// UnreadableReport is a file of a stored run that could not be read to its end.
type UnreadableReport struct {
	// SourceID is 0 for one that was uploaded, or whose source is forgotten.
	SourceID int32
	// Total counts those of its source, and AnyRead means that the source has given something else.
	Total   int
	AnyRead bool

	RunID                     int64
	Job, Build, Path, Problem string
}

// ofSource is true if the run r lies in the source s. Runs do not name their source, since they outlast it, and several can hold one.
const ofSource = `CASE WHEN s.repo <> '' THEN lower(r.repo) = lower(s.repo) AND r.location = r.url
	ELSE starts_with(r.location || '/', s.folder || '/') AND strpos(r.location || '/', s.job || '/') > 0 END`

// UnreadableReports lists the newest RefusalsKept of each source. They go when they are repaired, or with their runs.
func UnreadableReports(ctx context.Context, s *store.Store, projectID int32, sources []Source) ([]UnreadableReport, error) {
	var ids []int32
	var repos, folders, jobs []string
	for _, source := range sources {
		repo, isActions := strings.CutPrefix(source.Location, "actions:")
		if !isActions {
			repo = ""
		}
		// Prow's pointers lead to builds beside their own folder.
		folder, job, hasPointers := strings.Cut(strings.TrimSuffix(report.CleanName(source.Location), "/"), "/pr-logs/directory")
		if hasPointers {
			folder += "/pr-logs"
		}
		ids, repos, folders, jobs = append(ids, source.ID), append(repos, repo), append(folders, folder), append(jobs, job)
	}
	return store.All[UnreadableReport](ctx, s, `
		WITH s AS (SELECT * FROM unnest($2::int[], $3::text[], $4::text[], $5::text[]) s (id, repo, folder, job)),
		bad AS (
			SELECT coalesce(s.id, 0) AS source_id, r.id, r.ci_job, r.build, p.path, p.problem, count(*) OVER (PARTITION BY s.id) AS total,
			       row_number() OVER (PARTITION BY s.id ORDER BY r.started DESC, r.id DESC, p.number) AS place
			FROM runs r JOIN reports p ON p.run_id = r.id AND p.problem <> '' LEFT JOIN s ON NOT starts_with(p.version, $6) AND `+ofSource+`
			WHERE r.project_id = $1 AND r.unreadable > 0),
		useful AS MATERIALIZED (
			SELECT id FROM s WHERE id IN (SELECT source_id FROM bad) AND EXISTS (
				SELECT FROM runs r WHERE r.project_id = $1 AND (r.unreadable = 0 OR r.passed + r.failed + r.skipped > 0) AND `+ofSource+`))
		SELECT source_id, total, source_id IN (TABLE useful), id, ci_job, build, path, problem FROM bad WHERE place <= $7 ORDER BY source_id, place`,
		projectID, ids, repos, folders, jobs, upload.Mark, RefusalsKept)
}
