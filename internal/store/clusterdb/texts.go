package clusterdb

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// SignatureExamples has the example of each signature that is still stored.
func SignatureExamples(ctx context.Context, s *store.Store, ids []int64) (map[int64]string, error) {
	return store.Map[int64, string](ctx, s, `SELECT id, example FROM signatures WHERE id = ANY($1)`, ids)
}

// EachFailureText visits the text of each of some failures, in no order. The ids are sorted. The text is valid only during the call.
func EachFailureText(ctx context.Context, s *store.Store, ids []int64, visit func(id int64, text []byte)) error {
	// A deletion replaces an example along with the texts that were packed against it.
	return pgx.BeginTxFunc(ctx, s, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		bySignature, err := packedTexts(ctx, tx, ids)
		if err != nil {
			return err
		}
		var reader packed.TextReader
		var signature int64
		var example pgtype.DriverBytes
		rows, _ := tx.Query(ctx, `SELECT id, example FROM signatures WHERE id = ANY($1)`, slices.Collect(maps.Keys(bySignature)))
		_, err = pgx.ForEachRow(rows, []any{&signature, &example}, func() error {
			for _, failure := range bySignature[signature] {
				text, err := reader.Read(failure.text, example)
				if err != nil {
					return err
				}
				visit(failure.id, text)
			}
			return nil
		})
		return err
	})
}

type packedText struct {
	id   int64
	text []byte
}

// packedTexts has those of some failures by their signatures. The ids are sorted.
func packedTexts(ctx context.Context, tx pgx.Tx, ids []int64) (map[int64][]packedText, error) {
	// To read on over so many rows costs about as much as to look one up.
	const nearby = 8
	var firsts, lasts []int64
	for i, id := range ids {
		if i == 0 || id-ids[i-1] > nearby {
			firsts, lasts = append(firsts, id), append(lasts, id)
		}
		lasts[len(lasts)-1] = id
	}
	bySignature, batch := map[int64][]packedText{}, store.LookUps()
	batch.Queue(`
		SELECT a.* FROM unnest($1::bigint[], $2::bigint[]) AS span (first, last), LATERAL (
			SELECT id, signature_id, text FROM attempts WHERE id BETWEEN span.first AND span.last AND signature_id IS NOT NULL OFFSET 0) a`,
		firsts, lasts).Query(func(rows pgx.Rows) error {
		var failure packedText
		var signature int64
		_, err := pgx.ForEachRow(rows, []any{&failure.id, &signature, &failure.text}, func() error {
			if lists.Has(ids, failure.id) {
				bySignature[signature] = append(bySignature[signature], failure)
			}
			return nil
		})
		return err
	})
	return bySignature, tx.SendBatch(ctx, batch).Close()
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
