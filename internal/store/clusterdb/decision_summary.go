package clusterdb

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// save stores the changes, and sums up each cluster's decisions where lists, queues and the bot read them.
func (b *decisionBook) save(ctx context.Context) error {
	if len(b.of)+len(b.changed) == 0 {
		return nil
	}
	if err := b.write(ctx); err != nil {
		return err
	}
	was, err := ClusterDecisions(ctx, b.db, b.projectID)
	if err != nil {
		return err
	}
	ids, err := store.Column[int64](ctx, b.db, `
		SELECT s.cluster_id FROM decisions d JOIN signatures s USING (project_id, hash) WHERE d.project_id = $1 AND d.rule_id = 0 AND s.cluster_id IS NOT NULL
		UNION SELECT r.cluster_id FROM decisions d JOIN rules r ON r.id = d.rule_id WHERE d.project_id = $1`, b.projectID)
	if err != nil {
		return err
	}
	ids = lists.SortedSet(slices.AppendSeq(ids, maps.Keys(was)))
	parts, err := b.parts(ctx, ids)
	if err != nil {
		return err
	}
	var statements pgx.Batch
	for _, id := range ids {
		queueSummary(&statements, id, was[id], b.join(parts[id]))
	}
	return b.db.SendBatch(ctx, &statements).Close()
}

// queueSummary changes what is stored of a cluster's decisions as a whole.
func queueSummary(statements *pgx.Batch, id int64, was, is curation.Decisions) {
	if !was.MutedUntil.Equal(is.MutedUntil) || was.Review != is.Review || !was.Reviewed.Equal(is.Reviewed) {
		statements.Queue(`UPDATE clusters SET (muted_until, review, reviewed) = ($2, $3, $4) WHERE id = $1`, id, store.OrNull(is.MutedUntil), is.Review, store.OrNull(is.Reviewed))
	}
	if slices.Equal(was.Confirmed, is.Confirmed) && slices.Equal(was.Rejected, is.Rejected) {
		return
	}
	// Linking takes the same locks, so it cannot put back what it had read before.
	statements.Queue(`SELECT FROM issue_facts WHERE issue_id = ANY($1) ORDER BY issue_id FOR UPDATE`, slices.Concat(was.Confirmed, was.Rejected, is.Confirmed, is.Rejected))
	statements.Queue(`DELETE FROM link_decisions WHERE cluster_id = $1`, id)
	statements.Queue(`DELETE FROM issue_links WHERE cluster_id = $1 AND found IS NULL`, id)
	statements.Queue(`UPDATE issue_links SET strength = found WHERE cluster_id = $1 AND strength <> found`, id)
	statements.Queue(`
		INSERT INTO link_decisions (issue_id, cluster_id, confirmed)
		SELECT id, $1, coalesce(id = ANY($2), false) FROM issues WHERE id = ANY($2) OR id = ANY($3)`, id, is.Confirmed, is.Rejected)
	statements.Queue(LinkAsDecided(`cluster_id = $1`), id)
}

// LinkAsDecided is the statement that lays the link_decisions that meet a condition over the links that were found.
func LinkAsDecided(condition string) string {
	return `
		INSERT INTO issue_links (issue_id, cluster_id, strength, reason)
		SELECT issue_id, cluster_id, CASE WHEN confirmed THEN 'confirmed' ELSE 'rejected' END, 'A person decided.' FROM link_decisions WHERE ` + condition + `
		ON CONFLICT (issue_id, cluster_id) DO UPDATE SET strength = excluded.strength`
}

// ClusterDecisions has what holds for each of the project's clusters that people have decided on. A mute may have ended.
func ClusterDecisions(ctx context.Context, db store.Querier, projectID int32) (map[int64]curation.Decisions, error) {
	rows, _ := db.Query(ctx, `
		WITH links AS (
			SELECT cluster_id AS id, array_agg(issue_id ORDER BY issue_id) FILTER (WHERE confirmed) AS confirmed,
			       array_agg(issue_id ORDER BY issue_id) FILTER (WHERE NOT confirmed) AS rejected FROM link_decisions GROUP BY 1)
		SELECT id, muted_until, review, reviewed, confirmed, rejected FROM clusters LEFT JOIN links USING (id)
		WHERE project_id = $1 AND id IN (
			SELECT id FROM clusters WHERE project_id = $1 AND muted_until IS NOT NULL
			UNION SELECT id FROM clusters WHERE project_id = $1 AND review <> '' UNION SELECT id FROM links)`, projectID)
	all := map[int64]curation.Decisions{}
	var id int64
	var d curation.Decisions
	_, err := pgx.ForEachRow(rows, []any{&id, store.UTC(&d.MutedUntil), &d.Review, store.UTC(&d.Reviewed), &d.Confirmed, &d.Rejected}, func() error {
		all[id], d = d, curation.Decisions{}
		return nil
	})
	return all, err
}
