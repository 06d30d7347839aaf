package pipeline

import (
	"context"
	"fmt"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/quarantinedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/util/throttle"
	"github.com/flakeline/flakeline/internal/verdict/quarantine"
)

// ReviewQuarantines ends those whose fix is proven, notes those whose cause has turned into a breakage, and applies
// the project's policy. It needs neither the bot nor GitHub.
func (r *Runner) ReviewQuarantines(ctx context.Context, project store.Project) error {
	if last, next, err := quarantinedb.Reviews(ctx, r.Store, project.ID, r.Now()); err != nil || last == next {
		return err
	}
	name := fmt.Sprint("quarantines ", project.ID)
	return r.Throttle.Do(ctx, throttle.Task{Name: name, Pause: refreshPause}, func() error {
		// The lock keeps two servers within one cap.
		return r.Store.WithLock(ctx, name, func() error {
			// What a review changes is itself new to the next, which then finds nothing to do.
			for range 2 {
				last, next, err := quarantinedb.Reviews(ctx, r.Store, project.ID, r.Now())
				if err != nil || last == next {
					return err
				}
				if err := r.followCauses(ctx, project.ID); err != nil {
					return err
				}
				if err := r.applyQuarantinePolicy(ctx, project.ID); err != nil {
					return err
				}
				if err := quarantinedb.NoteReview(ctx, r.Store, project.ID, next); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (r *Runner) followCauses(ctx context.Context, projectID int32) error {
	now := r.Now()
	inForce, err := quarantinedb.InForce(ctx, r.Store, projectID, now)
	if err != nil || len(inForce) == 0 {
		return err
	}
	standings, err := r.Query().CauseStandings(ctx, projectID, lists.Map(inForce, func(q ci.Quarantine) int64 { return q.ClusterID }))
	if err != nil {
		return err
	}
	for _, q := range inForce {
		if reviewed := quarantine.Review(q, standings[q.ClusterID], now); reviewed != q {
			if err := quarantinedb.SaveReviewed(ctx, r.Store, projectID, reviewed, now); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Runner) applyQuarantinePolicy(ctx context.Context, projectID int32) error {
	now := r.Now()
	drafts, err := r.Query().PolicyQuarantines(ctx, projectID, now)
	for i := 0; i < len(drafts) && err == nil; i++ {
		err = quarantinedb.Set(ctx, r.Store, projectID, drafts[i], now)
	}
	return err
}
