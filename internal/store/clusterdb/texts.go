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

// EachFailureText visits the text of each of some failures, in no order.
func EachFailureText(ctx context.Context, s *store.Store, ids []int64, visit func(id int64, text string)) error {
	rows, _ := s.Query(ctx, `
		SELECT s.example, array_agg(a.id), array_agg(a.text) FROM attempts a JOIN signatures s ON s.id = a.signature_id
		WHERE a.id = ANY($1) GROUP BY s.id`, ids)
	var example string
	var own []int64
	var texts [][]byte
	_, err := pgx.ForEachRow(rows, []any{&example, &own, &texts}, func() error {
		for i, id := range own {
			text, err := packed.ReadText(texts[i], example)
			if err != nil {
				return err
			}
			visit(id, text)
		}
		return nil
	})
	return err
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
