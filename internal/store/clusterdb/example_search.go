package clusterdb

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
)

// ExamplesVersion changes when an example is added or replaced, or fails again. Examples are replaced only in a deletion, which raises Identity.
type ExamplesVersion struct {
	Identity      int
	LastSignature int64
	// Revision is that of the project's histories.
	Revision int64
}

// VersionOfExamples returns a project's present ExamplesVersion.
func VersionOfExamples(ctx context.Context, s *store.Store, projectID int32) (ExamplesVersion, error) {
	return store.One[ExamplesVersion](ctx, s, `
		SELECT identity_version, (SELECT coalesce(max(id), 0) FROM signatures), (SELECT coalesce(max(revision), 0) FROM history_revisions WHERE project_id = $1)
		FROM projects WHERE id = $1`, projectID)
}

// ExamplesAfter lists the next examples after a signature. A project's are stored in the order of their ids.
func ExamplesAfter(ctx context.Context, s *store.Store, projectID int32, after int64, limit int) ([]StoredExample, error) {
	return store.All[StoredExample](ctx, s, SelectExamples+` WHERE project_id = $1 AND id > $2 ORDER BY id LIMIT $3`, projectID, after, limit)
}

// ExamplesByID lists those of some signatures that are still stored.
func ExamplesByID(ctx context.Context, s *store.Store, ids []int64) ([]StoredExample, error) {
	return store.All[StoredExample](ctx, s, SelectExamples+` WHERE id = ANY($1) ORDER BY id`, ids)
}

// SignaturesFailing lists, newest first, the signatures that have failed since a time. With a revision above 0,
// it looks only at the days that have changed after that.
func SignaturesFailing(ctx context.Context, s *store.Store, projectID int32, since time.Time, revision int64) ([]int64, error) {
	if revision == 0 {
		return store.Column[int64](ctx, s, `SELECT DISTINCT signature_id FROM attempts WHERE project_id = $1 AND status = 2 AND started >= $2 ORDER BY 1 DESC`, projectID, since)
	}
	return store.Column[int64](ctx, s, `
		SELECT DISTINCT a.signature_id FROM (SELECT history_id, min(day) AS day FROM history_revisions WHERE project_id = $1 AND revision > $3 GROUP BY 1) c
		JOIN runs r ON r.history_id = c.history_id AND r.started >= greatest(c.day, $2) JOIN attempts a ON a.run_id = r.id AND a.status = 2 ORDER BY 1 DESC`,
		projectID, since, revision)
}

// TextSearch looks for a part of a cluster's title or of one of its examples, in any letter case.
type TextSearch struct {
	Part string
	// Signatures are those in whose examples the caller has found it.
	Signatures []int64
	// Searched, unless nil, has the examples of all signatures but these searched too.
	Searched []int64
	// Titled are the clusters whose titles to look at, or nil for all.
	Titled []int64
}

// ClustersWithText lists the clusters that a search finds, and those for which a rule has claimed a failure of an example that it finds.
func ClustersWithText(ctx context.Context, s *store.Store, projectID int32, search TextSearch) ([]int64, error) {
	// Folding only ASCII is several times quicker.
	holds := func(column string) string {
		if utf8.RuneCountInString(search.Part) == len(search.Part) {
			return `strpos(lower(` + column + ` COLLATE "C"), @lower) > 0`
		}
		return column + ` ILIKE @pattern`
	}
	// The subqueries keep the planner from weighing each of thousands of ids.
	return store.Column[int64](ctx, s, `
		WITH holding AS (
			SELECT id, cluster_id FROM signatures WHERE id = ANY((SELECT @signatures::bigint[])::bigint[])
			UNION ALL SELECT id, cluster_id FROM signatures WHERE @search AND project_id = @project AND id NOT IN (SELECT unnest(@searched::bigint[])) AND `+holds("example")+`)
		SELECT id FROM clusters WHERE project_id = @project AND successor_id IS NULL AND `+holds("coalesce(name, title)")+`
			AND (@all_titles OR id = ANY((SELECT @titled::bigint[])::bigint[]))
		UNION SELECT cluster_id FROM holding WHERE cluster_id IS NOT NULL
		UNION SELECT cluster_id FROM rules r WHERE project_id = @project
			AND EXISTS (SELECT FROM attempts a JOIN holding h ON h.id = a.signature_id WHERE a.rule_id = r.id)`,
		pgx.NamedArgs{"project": projectID, "signatures": search.Signatures, "search": search.Searched != nil, "searched": search.Searched,
			"all_titles": search.Titled == nil, "titled": search.Titled,
			"pattern": store.Containing(search.Part), "lower": strings.ToLower(store.Storable(search.Part))})
}
