package store

import (
	"context"
	"time"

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

// Cluster returns the cluster that an id leads to, or ErrNotFound.
func (s *Store) Cluster(ctx context.Context, projectID int32, id int64) (Cluster, error) {
	return queryOne[Cluster](ctx, s, `
		SELECT id, coalesce(name, title), pattern, generic, `+mutedUntil+` FROM clusters
		WHERE id = (SELECT coalesce(successor_id, id) FROM clusters WHERE project_id = $1 AND id = $2)`, projectID, id)
}

// ClustersByID describes clusters, but for their patterns.
func (s *Store) ClustersByID(ctx context.Context, ids []int64) (map[int64]Cluster, error) {
	clusters, err := queryAll[Cluster](ctx, s, `SELECT id, coalesce(name, title), '', generic, `+mutedUntil+` FROM clusters WHERE id = ANY($1)`, ids)
	return lists.ByKey(clusters, func(c Cluster) int64 { return c.ID }), err
}
