package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
)

// Rebuild derives everything anew from the stored runs and issues, and what people have decided.
// It may be cut short, and servers may run meanwhile.
func (r *Runner) Rebuild(ctx context.Context, project store.Project) error {
	// This also ends a re-clustering that is under way.
	if err := r.Analyse(ctx, project); err != nil {
		return err
	}
	if err := clusterdb.WhilePlacing(ctx, r.Store, project.ID, func() error { return r.replayPlacing(ctx, project) }); err != nil {
		return fmt.Errorf("cannot cluster: %w", err)
	}
	if err := errors.Join(rundb.InvalidateDerived(ctx, r.Store, project.ID), releasedb.ForgetReleases(ctx, r.Store, project.ID)); err != nil {
		return err
	}
	return r.Refresh(ctx, project)
}

// replayPlacing places every signature again in its recorded order, on which the groups depend.
func (r *Runner) replayPlacing(ctx context.Context, project store.Project) error {
	index := cluster.NewIndex()
	var regrouped []clusterdb.Regrouped
	for position := int64(0); ; {
		placed, err := clusterdb.PlacedSignatures(ctx, r.Store, project.ID, position, signatureBatch)
		if err != nil {
			return err
		}
		if len(placed) == 0 {
			return clusterdb.Regroup(ctx, r.Store, project.ID, regrouped)
		}
		for _, s := range placed {
			placement := index.Place(cluster.Sign(s.Test, s.Text))
			position, regrouped = s.Placed, append(regrouped, clusterdb.Regrouped{ID: s.ID, Position: s.Placed, Leader: placement.Leader, Reason: placement.Reason})
		}
	}
}
