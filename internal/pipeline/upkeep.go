package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/text/words"
)

// Rebuild derives everything anew from the stored runs and issues, and what people have decided.
// It may be cut short, and servers may run meanwhile.
func (r *Runner) Rebuild(ctx context.Context, project store.Project) error {
	// This also ends a re-clustering that is under way.
	if err := r.Analyse(ctx, project); err != nil {
		return err
	}
	if err := r.Store.WhilePlacing(ctx, project.ID, func() error { return r.replayPlacing(ctx, project) }); err != nil {
		return fmt.Errorf("cannot cluster: %w", err)
	}
	if err := errors.Join(r.Store.VoidDerived(ctx, project.ID), r.Store.ForgetReleases(ctx, project.ID)); err != nil {
		return err
	}
	return r.Refresh(ctx, project)
}

// replayPlacing places every signature again in its recorded order, on which the groups depend.
func (r *Runner) replayPlacing(ctx context.Context, project store.Project) error {
	index := cluster.NewIndex()
	var regrouped []store.Regrouped
	for position := int64(0); ; {
		placed, err := r.Store.PlacedSignatures(ctx, project.ID, position, signatureBatch)
		if err != nil {
			return err
		}
		if len(placed) == 0 {
			return r.Store.Regroup(ctx, project.ID, regrouped)
		}
		for _, s := range placed {
			placement := index.Place(cluster.Sign(s.Test, s.Text))
			position, regrouped = s.Placed, append(regrouped, store.Regrouped{ID: s.ID, Position: s.Placed, Leader: placement.Leader, Reason: placement.Reason})
		}
	}
}

// Expire applies a project's retention, if it has one. Its runs must have been analysed, and its issues triaged.
func (r *Runner) Expire(ctx context.Context, project Project) error {
	if project.Retention == 0 {
		return nil
	}
	before := r.Now().Add(-project.Retention).UTC().Truncate(24 * time.Hour)
	if done, err := r.Store.HasExpired(ctx, project.ID, before); err != nil || done {
		return err
	}
	sources, err := r.Store.Sources(ctx, project.ID)
	if err != nil {
		return err
	}
	var trackers []string
	for _, repo := range project.Repos {
		trackers = append(trackers, IssuesLocation(repo))
	}
	for _, file := range project.Files {
		trackers = append(trackers, r.Store.StoredName(project.ID, file.Location))
	}
	for _, tracker := range trackers {
		if !slices.ContainsFunc(sources, func(s store.Source) bool { return s.Location == tracker && s.LastSuccess != nil }) {
			r.Observer.Note(tracker, "No run expires until this source has been read once, as its issues may need them.")
			return nil
		}
	}
	expired, err := r.Store.Expire(ctx, project.ID, before)
	if err != nil {
		return fmt.Errorf("cannot expire old runs: %w", err)
	}
	if expired == 0 {
		return nil
	}
	r.Observer.Note(project.Name, fmt.Sprintf("%s from before %s expired.", words.Count(expired, "run"), before.Format(time.DateOnly)))
	return r.Refresh(ctx, project.Project)
}
