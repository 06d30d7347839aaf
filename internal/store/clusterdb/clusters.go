// Package clusterdb stores signatures and their clusters, and the rules and edits by which people regroup them.
package clusterdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Cluster is a group of failures with one cause.
type Cluster struct {
	ID             int64
	Title, Pattern string
	Generic        bool
	// MutedUntil is nil unless it is muted now.
	MutedUntil *time.Time
	Review     curation.Review
}

// decided is a cluster's MutedUntil and Review.
const decided = `CASE WHEN muted_until > now() THEN muted_until END, review`

// GetCluster returns the cluster that an id leads to, or ErrNotFound.
func GetCluster(ctx context.Context, s *store.Store, projectID int32, id int64) (Cluster, error) {
	return store.One[Cluster](ctx, s, `
		SELECT id, coalesce(name, title), pattern, generic, `+decided+` FROM clusters
		WHERE id = (SELECT coalesce(successor_id, id) FROM clusters WHERE project_id = $1 AND id = $2)`, projectID, id)
}

// ClustersByID describes clusters, but for their patterns.
func ClustersByID(ctx context.Context, s *store.Store, ids []int64) (map[int64]Cluster, error) {
	clusters, err := store.All[Cluster](ctx, s, `SELECT id, coalesce(name, title), '', generic, `+decided+` FROM clusters WHERE id = ANY($1)`, ids)
	return lists.ByKey(clusters, func(c Cluster) int64 { return c.ID }), err
}

// CurrentCluster returns the cluster that an id leads to, or ErrNotFound.
func CurrentCluster(ctx context.Context, db store.Querier, projectID int32, id int64) (int64, error) {
	ids, err := store.Column[int64](ctx, db, `SELECT coalesce(successor_id, id) FROM clusters WHERE project_id = $1 AND id = $2`, projectID, id)
	if err != nil || len(ids) == 0 {
		return 0, cmp.Or(err, store.ErrNotFound)
	}
	return ids[0], nil
}

// namedCluster is CurrentCluster for an id in a field of an edit.
func namedCluster(ctx context.Context, db store.Querier, projectID int32, field string, id int64) (int64, error) {
	current, err := CurrentCluster(ctx, db, projectID, id)
	if errors.Is(err, store.ErrNotFound) {
		err = &curation.FieldError{Field: field, Problem: fmt.Sprintf("the project has no cluster %d", id)}
	}
	return current, err
}

// RenameCluster gives a cluster a person's title, or with an empty one its own again.
func RenameCluster(ctx context.Context, s *store.Store, projectID int32, id int64, title string) error {
	if err := curation.CheckTitle(title); err != nil {
		return err
	}
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		id, err := CurrentCluster(ctx, tx, projectID, id)
		if err != nil {
			return err
		}
		renamed, err := tx.Exec(ctx, `UPDATE clusters SET name = nullif(btrim($2), '') WHERE id = $1 AND coalesce(name, '') <> btrim($2)`, id, store.Redacted(title))
		if err != nil || renamed.RowsAffected() == 0 {
			return err
		}
		return store.Audit(ctx, tx, projectID, store.ClusterChange("rename", id, "to "+cmp.Or(strings.TrimSpace(title), "the title of its error")))
	})
}

// foundCluster makes a cluster that is titled after a signature.
func foundCluster(ctx context.Context, tx pgx.Tx, projectID int32, signatureID int64) (id int64, err error) {
	err = tx.QueryRow(ctx, `INSERT INTO clusters (project_id, title, pattern, generic) VALUES ($1, '', '', false) RETURNING id`, projectID).Scan(&id)
	if err != nil {
		return 0, err
	}
	return id, retitleCluster(ctx, tx, id, signatureID)
}

func retitleCluster(ctx context.Context, tx pgx.Tx, id, signatureID int64) error {
	var test, text string
	if err := tx.QueryRow(ctx, `SELECT test, example FROM signatures WHERE id = $1`, signatureID).Scan(&test, &text); err != nil {
		return err
	}
	signature := cluster.Sign(test, text)
	_, err := tx.Exec(ctx, `
		WITH noted AS (INSERT INTO stale_titles VALUES ($1) ON CONFLICT DO NOTHING)
		UPDATE clusters SET title = $2, pattern = $3, generic = $4 WHERE id = $1`,
		id, store.Storable(signature.Title), store.Storable(signature.Pattern), signature.Generic)
	return err
}

// Member is one of a cluster's signatures.
type Member struct {
	ID   int64
	Hash string
	// Test and Example are the first failure that had it, and Reason says why it is in the cluster.
	Test, Example, Reason string
	// Failures counts all that have it, for all time. Claimed are those of them that rules took elsewhere.
	Failures, Claimed int
}

// Members lists a cluster's signatures, oldest first.
func Members(ctx context.Context, s *store.Store, clusterID, afterID int64, limit int) ([]Member, error) {
	return store.All[Member](ctx, s, `
		SELECT s.id, encode(s.hash, 'hex'), s.test, s.example, s.reason, n.failures, n.claimed
		FROM signatures s CROSS JOIN LATERAL (
			SELECT (SELECT count(*) FROM attempts WHERE signature_id = s.id AND status = 2)
			       - (SELECT count(*) FROM attempts a WHERE signature_id = s.id AND NOT `+historydb.Unfolded("a")+`) AS failures,
			       (SELECT count(*) FROM rules r JOIN attempts a ON a.rule_id = r.id
			        WHERE r.project_id = s.project_id AND r.cluster_id <> $1 AND a.signature_id = s.id AND `+historydb.Unfolded("a")+`) AS claimed) n
		WHERE s.cluster_id = $1 AND s.id > $2 AND NOT s.retired ORDER BY s.id LIMIT $3`, clusterID, afterID, limit)
}

// OwnClusters has the cluster that each of the signatures, given in hex, has been placed in, whatever rules claim of its failures.
func OwnClusters(ctx context.Context, s *store.Store, projectID int32, signatures []string) (map[string]int64, error) {
	return store.Map[string, int64](ctx, s, `
		SELECT DISTINCT ON (given) given, cluster_id FROM unnest($2::text[]) given JOIN signatures ON hash = decode(given, 'hex')
		WHERE project_id = $1 AND cluster_id IS NOT NULL ORDER BY given, version DESC`, projectID, signatures)
}
