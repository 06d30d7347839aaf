package clusterdb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/text/redact"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// StoredExample is the failure that a signature keeps. The texts of its other failures are deflated against it.
type StoredExample struct {
	ID         int64
	ProjectID  int32
	Test, Text string
}

// SelectExamples reads StoredExample rows from the signatures s.
const SelectExamples = `SELECT id, project_id, test, example FROM signatures s`

// ExampleChange replaces a signature's example with a new Test and Text.
type ExampleChange struct {
	Old        StoredExample
	Test, Text string
}

func (c ExampleChange) isChange() bool { return c.Test != c.Old.Test || c.Text != c.Old.Text }

// deletedTitle is that of a cluster with no example left.
const deletedTitle = "A failure whose runs were deleted"

// ReplaceExamples changes examples and all that was made from them. rewrite is applied to each of their failures' texts.
func ReplaceExamples(ctx context.Context, tx pgx.Tx, changes []ExampleChange, rewrite func(string) string) error {
	if err := repack(ctx, tx, changes, rewrite); err != nil {
		return err
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(c ExampleChange) bool { return !c.isChange() })
	var statements pgx.Batch
	for _, c := range changes {
		statements.Queue(`UPDATE signatures SET test = $2, example = $3 WHERE id = $1`, c.Old.ID, c.Test, c.Text)
	}
	if err := tx.SendBatch(ctx, &statements).Close(); err != nil || len(changes) == 0 {
		return err
	}
	return replaceTitles(ctx, tx, changes)
}

// repack deflates failures' texts against their new examples.
func repack(ctx context.Context, tx pgx.Tx, changes []ExampleChange, rewrite func(string) string) error {
	bySignature, signatures := map[int64]ExampleChange{}, make([]int64, len(changes))
	for i, c := range changes {
		bySignature[c.Old.ID], signatures[i] = c, c.Old.ID
	}
	var packer packed.TextPacker
	var ids []int64
	var texts [][]byte
	var id, signature int64
	var data []byte
	rows, _ := tx.Query(ctx, `SELECT id, signature_id, text FROM attempts WHERE signature_id = ANY($1) AND status = 2 AND text IS NOT NULL`, signatures)
	_, err := pgx.ForEachRow(rows, []any{&id, &signature, &data}, func() error {
		c := bySignature[signature]
		text, err := packed.ReadText(data, c.Old.Text)
		if rewritten := rewrite(text); err == nil && (rewritten != text || c.Text != c.Old.Text) {
			ids, texts = append(ids, id), append(texts, nil)
			texts[len(texts)-1], err = packer.Pack(rewritten, c.Text)
		}
		return err
	})
	if err != nil || len(ids) == 0 {
		return err
	}
	_, err = tx.Exec(ctx, `UPDATE attempts a SET text = c.text FROM unnest($1::bigint[], $2::bytea[]) c (id, text) WHERE a.id = c.id`, ids, texts)
	return err
}

// replaceTitles titles anew the clusters that were titled after changed examples, also those that were merged
// into theirs, and the lines of the bot's log that may quote them.
func replaceTitles(ctx context.Context, tx pgx.Tx, changes []ExampleChange) error {
	ids := lists.Map(changes, func(c ExampleChange) int64 { return c.Old.ID })
	homes, err := store.All[struct {
		Place      int
		ID         int64
		Test, Text *string
	}](ctx, tx, `
		WITH changed AS (SELECT place - 1 AS place, cluster_id FROM unnest($1::bigint[]) WITH ORDINALITY c (id, place) JOIN signatures USING (id)),
		     firsts AS MATERIALIZED (
				SELECT * FROM (SELECT DISTINCT cluster_id FROM changed) c LEFT JOIN LATERAL (
					SELECT test, example FROM signatures WHERE cluster_id = c.cluster_id AND NOT retired ORDER BY placed LIMIT 1) first ON true)
		SELECT place, cluster_id, test, example FROM changed JOIN firsts USING (cluster_id)`, ids)
	if err != nil {
		return err
	}
	type retitling struct {
		Cluster    int64  `json:"cluster"`
		OldTitle   string `json:"old_title"`
		OldPattern string `json:"old_pattern"`
		Title      string `json:"title"`
		Pattern    string `json:"pattern"`
		Generic    bool   `json:"generic"`
		OtherTest  bool   `json:"other_test"`
	}
	var retitlings []retitling
	for _, home := range homes {
		c := changes[home.Place]
		old, now := cluster.Sign(c.Old.Test, c.Old.Text), cluster.Signature{Title: deletedTitle, SharedTitle: deletedTitle, Generic: true}
		if home.Test != nil {
			now = cluster.Sign(*home.Test, *home.Text)
		}
		for _, several := range []bool{false, true} {
			retitlings = append(retitlings, retitling{home.ID, store.Storable(old.TitleFor(several)), store.Storable(old.Pattern),
				store.Storable(now.TitleFor(several)), store.Storable(now.Pattern), now.Generic, c.Test != c.Old.Test})
		}
	}
	_, err = tx.Exec(ctx, `
		WITH r AS (SELECT * FROM jsonb_to_recordset($1) r (cluster bigint, old_title text, old_pattern text, title text, pattern text, generic bool, other_test bool)),
		retitled AS (
			UPDATE clusters c SET (title, pattern, generic) = (r.title, r.pattern, r.generic) FROM r
			WHERE (coalesce(c.successor_id, c.id), c.title, c.pattern) = (r.cluster, r.old_title, r.old_pattern) RETURNING r.*),
		outdated AS (
			SELECT s.project_id, s.hash, o.title FROM signatures s JOIN (
				SELECT cluster, title FROM r WHERE other_test UNION SELECT cluster, title FROM retitled WHERE title <> old_title) o ON o.cluster = s.cluster_id),
		undrafted AS (DELETE FROM drafts WHERE cluster_id IN (SELECT cluster FROM r))
		UPDATE bot_log l SET title = quoting.title FROM (
			SELECT l.id, min(o.title) AS title FROM bot_log l CROSS JOIN unnest(l.signatures) u (hash) JOIN outdated o USING (project_id, hash)
			WHERE l.action <> 'notify' AND l.title <> '' GROUP BY l.id) quoting
		WHERE l.id = quoting.id`, retitlings)
	return err
}

// OutdateSignatures has a project clustered again if one of its examples no longer gives its signature.
func OutdateSignatures(ctx context.Context, tx pgx.Tx, changes []ExampleChange) error {
	var projects []int32
	for _, c := range changes {
		if c.isChange() && cluster.HashOf(c.Test, c.Text) != cluster.HashOf(c.Old.Test, c.Old.Text) {
			projects = append(projects, c.Old.ProjectID)
		}
	}
	_, err := tx.Exec(ctx, `UPDATE signatures SET version = $3 WHERE project_id = ANY($1) AND version = $2 AND NOT retired`, projects, cluster.Version, -redact.Version)
	return err
}
