package pipeline

import (
	"context"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
)

// Signatures are loaded with their examples, which can each be 64 kB.
const signatureBatch = 500

// placer puts a project's signatures in clusters. Grouping depends on order, so only one works at a
// time among all processes, with an index that has all that the others placed.
type placer struct {
	store     *store.Store
	projectID int32
	index     *query.ClusterIndex
}

func (r *Runner) placeAll(ctx context.Context, projectID int32) error {
	// Loading the index takes time, which a pass with nothing new should not spend.
	stale, err := clusterdb.NeedsReclustering(ctx, r.Store, projectID)
	if err != nil {
		return err
	}
	if waiting, err := clusterdb.UnplacedSignatures(ctx, r.Store, projectID, clusterdb.SignatureExample{}, 1); err != nil || len(waiting) == 0 && !stale {
		return err
	}
	return clusterdb.WhilePlacing(ctx, r.Store, projectID, func() error {
		return r.Query().WithClusterIndex(ctx, projectID, func(index *query.ClusterIndex) (err error) {
			p := placer{r.Store, projectID, index}
			if stale, err = clusterdb.NeedsReclustering(ctx, r.Store, projectID); err == nil && stale {
				err = p.recluster(ctx)
			}
			if err == nil {
				err = p.placeNew(ctx)
			}
			if err != nil {
				// It may hold placements that were never stored.
				*index = query.ClusterIndex{}
			}
			return err
		})
	})
}

// placeBatches places the waiting signatures in the index, and hands each batch of decisions to use.
func (p *placer) placeBatches(ctx context.Context, use func([]clusterdb.Placed) error) error {
	for last := (clusterdb.SignatureExample{}); ; {
		waiting, err := clusterdb.UnplacedSignatures(ctx, p.store, p.projectID, last, signatureBatch)
		if err != nil || len(waiting) == 0 {
			return err
		}
		placements := make([]clusterdb.Placed, len(waiting))
		for i, s := range waiting {
			signature := cluster.Sign(s.Test, s.Text)
			p.index.Position, last = p.index.Position+1, s
			placements[i] = clusterdb.Placed{ID: s.ID, Position: p.index.Position, Signature: signature, Placement: p.index.Place(signature)}
		}
		if err := use(placements); err != nil {
			return err
		}
	}
}

func (p *placer) placeNew(ctx context.Context) error {
	return p.placeBatches(ctx, func(placements []clusterdb.Placed) error {
		if err := p.respectSplits(ctx, placements); err != nil {
			return err
		}
		return clusterdb.SavePlacements(ctx, p.store, p.projectID, placements)
	})
}

// respectSplits handles the groups that a person has split: a new signature joins the cluster of the member that it is most like.
func (p *placer) respectSplits(ctx context.Context, placements []clusterdb.Placed) error {
	groups, err := clusterdb.SplitGroups(ctx, p.store, p.projectID)
	patterns := map[cluster.Hash][]string{}
	for i := range placements {
		leader := placements[i].Placement.Leader
		members := groups[leader]
		if len(members) == 0 {
			continue
		}
		for _, member := range members[len(patterns[leader]):] {
			patterns[leader] = append(patterns[leader], cluster.Sign(member.Test, member.Text).Pattern)
		}
		placements[i].Beside = members[curation.Closest(placements[i].Signature.Pattern, patterns[leader])].ID
	}
	return err
}

// recluster signs and groups the stored failures again after a change of algorithm. If it is cut
// short, the next call goes on with the failures that are left.
func (p *placer) recluster(ctx context.Context) (err error) {
	for last := int64(0); ; {
		if last, err = clusterdb.Resign(ctx, p.store, p.projectID, last); err != nil {
			return err
		} else if last == 0 {
			break
		}
	}
	var regrouped []clusterdb.Regrouped
	err = p.placeBatches(ctx, func(placements []clusterdb.Placed) error {
		for _, placed := range placements {
			regrouped = append(regrouped, clusterdb.Regrouped{ID: placed.ID, Position: placed.Position, Leader: placed.Placement.Leader, Reason: placed.Placement.Reason})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return clusterdb.FinishReclustering(ctx, p.store, p.projectID, regrouped)
}
