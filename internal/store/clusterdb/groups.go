package clusterdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
)

// KeepApart records that a cluster belongs in no group, or withdraws that.
func KeepApart(ctx context.Context, s *store.Store, projectID int32, id int64, apart bool) error {
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		id, err := CurrentCluster(ctx, tx, projectID, id)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE clusters SET kept_apart = $3 WHERE project_id = $1 AND (id = $2 OR successor_id = $2 AND NOT $3)`, projectID, id, apart); err != nil {
			return err
		}
		if err := store.Audit(ctx, tx, projectID, store.ClusterChange(map[bool]string{true: "ungroup", false: "regroup"}[apart], id, "")); err != nil {
			return err
		}
		return settleRegrouping(ctx, tx, projectID)
	})
}

// GenericClusters has the titles of those whose text says little by itself.
func GenericClusters(ctx context.Context, s *store.Store, projectID int32) (map[int64]string, error) {
	return store.Map[int64, string](ctx, s, `SELECT id, title FROM clusters WHERE project_id = $1 AND generic AND successor_id IS NULL`, projectID)
}

// KeptApart lists by id the clusters that belong in no group. That follows their failures through merges and new algorithms.
func KeptApart(ctx context.Context, s *store.Store, projectID int32) ([]int64, error) {
	return store.Column[int64](ctx, s, `SELECT DISTINCT coalesce(successor_id, id) FROM clusters WHERE project_id = $1 AND kept_apart ORDER BY 1`, projectID)
}
