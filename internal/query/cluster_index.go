package query

import (
	"context"
	"slices"
	"sync"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// ClusterIndex has a project's placed signatures, up to a position in the order of placing. The zero value has none.
type ClusterIndex struct {
	*cluster.Index
	Position int64
}

type lockedIndex struct {
	sync.Mutex
	ClusterIndex
}

// WithClusterIndex gives use the only access to an index that has all that is placed. Use may place more, if it stores that.
func (q *Reader) WithClusterIndex(ctx context.Context, projectID int32, use func(*ClusterIndex) error) error {
	// Placing only adds to it. Whatever else changes a placement raises the identity version.
	index, err := q.cachesOf(projectID).clusterIndex.Current(ctx, cache.Loader[int, *lockedIndex]{
		Version: func(ctx context.Context) (int, error) { return q.Store.IdentityVersion(ctx, projectID) },
		Update:  func(context.Context, *lockedIndex, int, int) (*lockedIndex, error) { return &lockedIndex{}, nil },
	})
	if err != nil {
		return err
	}
	index.Lock()
	defer index.Unlock()
	if index.Index == nil {
		index.Index = cluster.NewIndex()
	}
	for {
		// Each comes with its example, which can be 64 kB.
		placed, err := clusterdb.PlacedSignatures(ctx, q.Store, projectID, index.Position, 500)
		if err != nil {
			return err
		} else if len(placed) == 0 {
			return use(&index.ClusterIndex)
		}
		for _, s := range placed {
			index.Restore(cluster.Sign(s.Test, s.Text), cluster.Hash(s.Leader))
			index.Position = s.Placed
		}
	}
}

// PeekClusters returns the cluster that each signature is in or would join, or 0, and places none.
func (q *Reader) PeekClusters(ctx context.Context, projectID int32, signatures []cluster.Signature) ([]int64, error) {
	hashes := lists.Map(signatures, func(s cluster.Signature) cluster.Hash { return s.Hash })
	clusters, err := clusterdb.FindClusters(ctx, q.Store, projectID, hashes)
	if err != nil || !slices.Contains(clusters, 0) {
		return clusters, err
	}
	err = q.WithClusterIndex(ctx, projectID, func(index *ClusterIndex) (err error) {
		for i, signature := range signatures {
			if clusters[i] == 0 {
				hashes[i] = index.Peek(signature)
			}
		}
		clusters, err = clusterdb.FindClusters(ctx, q.Store, projectID, hashes)
		return err
	})
	return clusters, err
}
