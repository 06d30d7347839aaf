package clusterdb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
)

// VisitLatestTexts visits the distinct texts, but for the example, among the latest failures of each of some signatures.
// It returns the signatures that have no more failures than that.
func VisitLatestTexts(ctx context.Context, s *store.Store, signatures []int64, each int, visit func(signature int64, text string)) (complete []int64, err error) {
	rows, _ := s.Query(ctx, `
		SELECT s.id, CASE WHEN a.texts IS NULL THEN '' ELSE s.example END, a.texts, a.failures <= $2 FROM signatures s, LATERAL (
			SELECT array_agg(DISTINCT text) FILTER (WHERE text IS NOT NULL) AS texts, count(*) AS failures
			FROM (SELECT text FROM attempts WHERE signature_id = s.id AND status = 2 ORDER BY started DESC LIMIT $2 + 1) latest) a
		WHERE s.id = ANY($1)`, signatures, each)
	var id int64
	var example string
	var texts [][]byte
	var all bool
	_, err = pgx.ForEachRow(rows, []any{&id, &example, &texts, &all}, func() error {
		for _, data := range texts {
			text, err := packed.ReadText(data, example)
			if err != nil {
				return err
			}
			visit(id, text)
		}
		if all {
			complete = append(complete, id)
		}
		return nil
	})
	return complete, err
}

// Home is a cluster in which failures of a signature are.
type Home struct{ Signature, Cluster int64 }

// HomesOf lists each signature's own cluster, unless rules have claimed all of its failures, and the clusters of those rules.
func HomesOf(ctx context.Context, s *store.Store, projectID int32, signatures []int64) ([]Home, error) {
	return store.All[Home](ctx, s, `
		WITH claimed AS (
			SELECT DISTINCT s.id, r.cluster_id FROM rules r, unnest($2::bigint[]) s (id)
			WHERE r.project_id = $1 AND EXISTS (SELECT FROM attempts WHERE rule_id = r.id AND signature_id = s.id))
		SELECT id, cluster_id FROM signatures s WHERE id = ANY($2) AND cluster_id IS NOT NULL
		  AND (id NOT IN (SELECT id FROM claimed) OR EXISTS (SELECT FROM attempts WHERE signature_id = s.id AND status = 2 AND rule_id IS NULL))
		UNION ALL TABLE claimed`, projectID, signatures)
}

// Sighted is a cluster with the time of its last failure, which is nil if none is stored.
type Sighted struct {
	ID       int64
	Title    string
	LastSeen *time.Time
}

// Sightings describes some of a project's clusters, in no order.
func Sightings(ctx context.Context, s *store.Store, projectID int32, ids []int64) ([]Sighted, error) {
	return store.All[Sighted](ctx, s, `
		SELECT id, coalesce(name, title), greatest(
			(SELECT max((SELECT max(started) FROM attempts WHERE signature_id = s.id AND status = 2 AND rule_id IS NULL)) FROM signatures s WHERE s.cluster_id = c.id),
			(SELECT max((SELECT max(started) FROM attempts WHERE rule_id = r.id)) FROM rules r WHERE r.project_id = $1 AND r.cluster_id = c.id))
		FROM clusters c WHERE project_id = $1 AND id = ANY($2)`, projectID, ids)
}
