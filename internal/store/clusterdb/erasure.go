package clusterdb

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// erasedVersion is that of a signature whose runs were all deleted. Only its hash stays, retired, so that the
// bot's issue keeps its cause, and the same failure comes back to its cluster.
const erasedVersion = 0

// UndraftRuns deletes the drafts that may quote some runs, and returns the signatures of their failures.
func UndraftRuns(ctx context.Context, tx pgx.Tx, projectID int32, runIDs []int64) ([]int64, error) {
	return store.Column[int64](ctx, tx, `
		WITH failed AS (SELECT DISTINCT signature_id, cluster_id FROM failed_attempts WHERE run_id = ANY($2)),
		     undrafted AS (
				DELETE FROM drafts WHERE project_id = $1 AND EXISTS (TABLE failed) AND (cluster_id IS NULL OR cluster_id IN (SELECT cluster_id FROM failed)
					OR signatures && ARRAY(SELECT hash FROM signatures WHERE cluster_id IN (SELECT cluster_id FROM failed))))
		SELECT DISTINCT signature_id FROM failed`, projectID, runIDs)
}

// EraseTexts gives the signatures of deleted runs the example of a failure that is left, or none.
func EraseTexts(ctx context.Context, tx pgx.Tx, projectID int32, signatures []int64) error {
	expiry, err := store.ReadSetting[time.Time](ctx, tx, projectID, store.ExpirySetting)
	if err != nil {
		return err
	}
	if expiry.IsZero() {
		// No run has expired, so any example that no failure has is of a deleted run, or of a report that it replaced.
		orphans, err := store.Column[int64](ctx, tx, `
			SELECT id FROM signatures s WHERE project_id = $1 AND NOT retired
			AND NOT EXISTS (SELECT FROM attempts WHERE signature_id = s.id AND status = 2 AND text IS NULL)`, projectID)
		if signatures = append(signatures, orphans...); err != nil {
			return err
		}
	}
	signatures = lists.SortedSet(signatures)
	if err := retireUnused(ctx, tx, projectID, signatures); err != nil {
		return err
	}
	for batch := range slices.Chunk(signatures, ScanBatch) {
		changes, err := nextExamples(ctx, tx, batch)
		if err == nil {
			err = ReplaceExamples(ctx, tx, changes, func(text string) string { return text })
		}
		if err != nil {
			return err
		}
	}
	// An earlier algorithm's signatures have copies of the examples.
	_, err = tx.Exec(ctx, `UPDATE signatures SET test = '', example = '' WHERE project_id = $1 AND retired AND test || example <> ''`, projectID)
	return err
}

// retireUnused retires those of the signatures that have no failure left. Where one led a group, the next takes over.
func retireUnused(ctx context.Context, tx pgx.Tx, projectID int32, signatures []int64) error {
	var statements pgx.Batch
	const unused = `s.id = ANY($1) AND s.version = $2 AND NOT EXISTS (SELECT FROM attempts WHERE signature_id = s.id AND status = 2)`
	statements.Queue(`
		DELETE FROM signatures old USING signatures s WHERE `+unused+` AND (old.project_id, old.hash, old.version) = (s.project_id, s.hash, $3)`,
		signatures, cluster.Version, erasedVersion)
	statements.Queue(`UPDATE signatures s SET retired = true, version = $3, placed = NULL, leader = NULL WHERE `+unused, signatures, cluster.Version, erasedVersion)
	statements.Queue(`
		WITH heirs AS (
			SELECT DISTINCT ON (leader) leader, hash FROM signatures WHERE project_id = $1 AND version = $2
			AND leader IN (SELECT hash FROM signatures WHERE id = ANY($3) AND retired) ORDER BY leader, placed)
		UPDATE signatures s SET leader = heirs.hash FROM heirs WHERE s.project_id = $1 AND s.version = $2 AND s.leader = heirs.leader`,
		projectID, cluster.Version, signatures)
	return tx.SendBatch(ctx, &statements).Close()
}

// nextExamples lists the signatures whose example must change. A failure with the example's very text lets that stay.
func nextExamples(ctx context.Context, tx pgx.Tx, signatures []int64) (changes []ExampleChange, err error) {
	rows, _ := tx.Query(ctx, `
		SELECT s.id, s.project_id, s.test, s.example, a.test_id IS NOT NULL, a.text, coalesce(t.suite, ''), coalesce(t.name, '') FROM signatures s
		LEFT JOIN LATERAL (SELECT test_id, text FROM attempts WHERE signature_id = s.id AND status = 2 ORDER BY text IS NOT NULL, id LIMIT 1) a ON true
		LEFT JOIN tests t ON t.id = a.test_id WHERE s.id = ANY($1)`, signatures)
	var old StoredExample
	var left bool
	var data []byte
	var suite, name string
	_, err = pgx.ForEachRow(rows, []any{&old.ID, &old.ProjectID, &old.Test, &old.Text, &left, &data, &suite, &name}, func() (err error) {
		change := ExampleChange{Old: old}
		if left {
			change.Test = ci.TestFamily(suite, name)
			change.Text, err = packed.ReadText(data, old.Text)
			// The test may have been renamed since, and the signature must stay the same.
			if cluster.HashOf(change.Test, change.Text) != cluster.HashOf(old.Test, old.Text) {
				change.Test = old.Test
			}
		}
		if change.isChange() {
			changes = append(changes, change)
		}
		return err
	})
	return changes, err
}

// rejoinRetired sends signatures that have come back, and the new ones that they lead, to the clusters that they had.
// It returns the retired rows, which dropRejoined must be given once the placements are stored.
func rejoinRetired(ctx context.Context, tx pgx.Tx, projectID int32, placements []Placed) (rejoined []Placed, retired []int64, err error) {
	hashes := lists.Map(placements, func(p Placed) cluster.Hash { return p.Signature.Hash })
	known, err := store.Map[string, int64](ctx, tx, `
		SELECT encode(hash, 'hex'), id FROM signatures WHERE project_id = $1 AND hash = ANY($2) AND retired AND cluster_id IS NOT NULL ORDER BY id`, projectID, hashList(hashes))
	return store.Mapped(placements, func(p Placed) Placed {
		p.Beside = cmp.Or(known[p.Signature.Hash.String()], p.Beside, known[p.Placement.Leader.String()])
		return p
	}), slices.Collect(maps.Values(known)), err
}

// dropRejoined also gives a title back to a cluster that had no example.
func dropRejoined(ctx context.Context, tx pgx.Tx, retired []int64) error {
	untitled, err := store.All[struct{ Cluster, Signature int64 }](ctx, tx, `
		WITH dropped AS (DELETE FROM signatures WHERE id = ANY($1) RETURNING *),
		     back AS (UPDATE signatures s SET curated = d.curated FROM dropped d
		              WHERE (s.project_id, s.hash, s.version) = (d.project_id, d.hash, $2) RETURNING s.id, s.cluster_id)
		SELECT c.id, min(back.id) FROM back JOIN clusters c ON c.id = back.cluster_id WHERE c.title = $3 GROUP BY 1`, retired, cluster.Version, deletedTitle)
	for i := 0; i < len(untitled) && err == nil; i++ {
		err = retitleCluster(ctx, tx, untitled[i].Cluster, untitled[i].Signature)
	}
	return err
}
