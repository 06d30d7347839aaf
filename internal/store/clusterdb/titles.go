package clusterdb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store"
)

// Each cluster is loaded with an example, which can be 64 kB.
const titleBatch = 500

// staleTitle is a cluster whose tests may have changed, with its first signature's example.
type staleTitle struct {
	ID             int64
	Title, Pattern string
	Test, Example  *string
	// Tests are its signatures' first tests. Spread means that a signature or a rule may bring in others.
	Tests  []string
	Spread bool
}

// RefreshTitles has the titles of changed clusters name their test, or no longer. It reports whether more may be waiting.
func RefreshTitles(ctx context.Context, s *store.Store, projectID int32) (more bool, err error) {
	const waiting = `SELECT cluster_id FROM stale_titles JOIN clusters ON id = cluster_id WHERE project_id = $1`
	if more, err = store.Value[bool](ctx, s, `SELECT EXISTS (`+waiting+`)`, projectID); err != nil || !more {
		return false, err
	}
	err = s.ChangeJobs(ctx, projectID, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT `+store.DictionaryLock, projectID); err != nil {
			return err
		}
		stale, err := store.All[staleTitle](ctx, tx, `
			WITH taken AS (DELETE FROM stale_titles WHERE cluster_id IN (`+waiting+` LIMIT $2) RETURNING cluster_id)
			SELECT c.id, c.title, c.pattern, first.test, first.example, members.tests,
			       members.spread IS TRUE OR EXISTS (SELECT FROM rules WHERE project_id = $1 AND cluster_id = c.id)
			FROM taken JOIN clusters c ON c.id = taken.cluster_id
			LEFT JOIN LATERAL (
				SELECT test, example FROM signatures WHERE cluster_id = c.id AND NOT retired AND origin_id IS NULL
				AND NOT EXISTS (SELECT FROM rules WHERE project_id = $1 AND cluster_id = c.id AND named_cluster = 0 AND origin_id IS NULL)
				ORDER BY placed LIMIT 1) first ON true
			CROSS JOIN LATERAL (SELECT array_agg(DISTINCT test) AS tests, bool_or(spread) AS spread FROM signatures WHERE cluster_id = c.id AND NOT retired) members`,
			projectID, titleBatch)
		if err != nil {
			return err
		}
		more = len(stale) == titleBatch
		var statements pgx.Batch
		for _, c := range stale {
			if c.Test == nil { // It is a rule's, or was merged into another.
				continue
			}
			signature := cluster.Sign(*c.Test, *c.Example)
			several := c.Spread || slices.ContainsFunc(c.Tests, func(other string) bool { return cluster.TestOf(other) != signature.Test })
			if title, pattern := store.Storable(signature.TitleFor(several)), store.Storable(signature.Pattern); title != c.Title || pattern != c.Pattern {
				statements.Queue(`UPDATE clusters SET title = $2, pattern = $3, generic = $4 WHERE id = $1`, c.ID, title, pattern, signature.Generic)
			}
		}
		return tx.SendBatch(ctx, &statements).Close()
	})
	return more, err
}
