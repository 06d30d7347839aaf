// Package clusterdb stores signatures and their clusters, and the rules and edits by which people regroup them.
package clusterdb

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Cluster is a group of failures with one cause.
type Cluster struct {
	ID             int64
	Title, Pattern string
	Generic        bool
	// MutedUntil is nil unless it is muted now.
	MutedUntil *time.Time
}

// mutedUntil is a cluster's MutedUntil.
const mutedUntil = `CASE WHEN muted_until > now() THEN muted_until END`

// GetCluster returns the cluster that an id leads to, or ErrNotFound.
func GetCluster(ctx context.Context, s *store.Store, projectID int32, id int64) (Cluster, error) {
	return store.One[Cluster](ctx, s, `
		SELECT id, coalesce(name, title), pattern, generic, `+mutedUntil+` FROM clusters
		WHERE id = (SELECT coalesce(successor_id, id) FROM clusters WHERE project_id = $1 AND id = $2)`, projectID, id)
}

// ClustersByID describes clusters, but for their patterns.
func ClustersByID(ctx context.Context, s *store.Store, ids []int64) (map[int64]Cluster, error) {
	clusters, err := store.All[Cluster](ctx, s, `SELECT id, coalesce(name, title), '', generic, `+mutedUntil+` FROM clusters WHERE id = ANY($1)`, ids)
	return lists.ByKey(clusters, func(c Cluster) int64 { return c.ID }), err
}
