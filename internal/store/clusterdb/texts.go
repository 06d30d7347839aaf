package clusterdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/triage"
)

// SignatureExamples has the example of each signature that is still stored.
func SignatureExamples(ctx context.Context, s *store.Store, ids []int64) (map[int64]string, error) {
	return store.Map[int64, string](ctx, s, `SELECT id, example FROM signatures WHERE id = ANY($1)`, ids)
}

// ExamplesVersion changes when an example is added or replaced. Examples are replaced only in a deletion, which raises Identity.
type ExamplesVersion struct {
	Identity      int
	LastSignature int64
}

// VersionOfExamples returns a project's present ExamplesVersion.
func VersionOfExamples(ctx context.Context, s *store.Store, projectID int32) (ExamplesVersion, error) {
	return store.One[ExamplesVersion](ctx, s, `SELECT identity_version, (SELECT coalesce(max(id), 0) FROM signatures) FROM projects WHERE id = $1`, projectID)
}

// Example is the text of a signature's first failure.
type Example struct {
	Signature int64
	Text      string
}

// ExamplesAfter lists the next examples after a signature. A project's are stored in the order of their ids.
func ExamplesAfter(ctx context.Context, s *store.Store, projectID int32, after int64, limit int) ([]Example, error) {
	return store.All[Example](ctx, s, `SELECT id, example FROM signatures WHERE project_id = $1 AND id > $2 ORDER BY id LIMIT $3`, projectID, after, limit)
}

// ClustersWithText lists the clusters whose title or an example holds part, in any letter case. The caller has searched the examples up to
// the signature through, and found it in signatures. Claimed adds the clusters for which a rule has claimed a failure of such an example.
func ClustersWithText(ctx context.Context, s *store.Store, projectID int32, part string, signatures []int64, through int64, claimed bool) ([]int64, error) {
	lower := strings.ToLower(store.Storable(part))
	// Folding only ASCII is several times quicker.
	holds := func(text string) string {
		if utf8.RuneCountInString(part) == len(part) {
			return `strpos(lower(` + text + ` COLLATE "C"), @lower) > 0`
		}
		return text + ` ILIKE @pattern`
	}
	return store.Column[int64](ctx, s, `
		WITH holding AS (
			SELECT id, cluster_id FROM signatures WHERE id IN (SELECT unnest(@signatures::bigint[]))
			UNION ALL SELECT id, cluster_id FROM signatures WHERE project_id = @project AND id > @through AND `+holds("example")+`)
		SELECT id FROM clusters WHERE project_id = @project AND successor_id IS NULL AND `+holds("coalesce(name, title)")+`
		UNION SELECT cluster_id FROM holding WHERE cluster_id IS NOT NULL
		UNION SELECT cluster_id FROM rules r WHERE @claimed AND project_id = @project
			AND EXISTS (SELECT FROM attempts a JOIN holding h ON h.id = a.signature_id WHERE a.rule_id = r.id)`,
		pgx.NamedArgs{"project": projectID, "signatures": signatures, "through": through, "pattern": store.Containing(part), "lower": lower, "claimed": claimed})
}

// EachFailureText visits the text of each of some failures, in no order. The text is valid only during the call.
func EachFailureText(ctx context.Context, s *store.Store, ids []int64, visit func(id int64, text []byte)) error {
	var reader packed.TextReader
	var example []byte
	var own []int64
	var texts [][]byte
	batch := store.LookUps()
	batch.Queue(`
		SELECT (SELECT example FROM signatures WHERE id = a.signature_id), array_agg(a.id), array_agg(a.text)
		FROM attempts a WHERE a.id = ANY($1) AND a.signature_id IS NOT NULL GROUP BY a.signature_id`, ids).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, []any{&example, &own, &texts}, func() error {
			for i, id := range own {
				text, err := reader.Read(texts[i], example)
				if err != nil {
					return err
				}
				visit(id, text)
			}
			return nil
		})
		return err
	})
	return s.SendBatch(ctx, batch).Close()
}

// Patterns lists the project's clusters, as far as a comparison of words needs them.
func Patterns(ctx context.Context, s *store.Store, projectID int32) ([]triage.Cluster, error) {
	return store.All[triage.Cluster](ctx, s, `SELECT id, pattern, generic FROM clusters WHERE project_id = $1 AND successor_id IS NULL ORDER BY id`, projectID)
}

// PatternsVersion changes whenever Patterns does.
func PatternsVersion(ctx context.Context, s *store.Store, projectID int32) (string, error) {
	return store.Value[string](ctx, s, `
		SELECT (count(*), sum(id), sum(hashtext(pattern)))::text FROM clusters WHERE project_id = $1 AND successor_id IS NULL`, projectID)
}
