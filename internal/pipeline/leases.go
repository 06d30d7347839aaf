package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/flakeline/flakeline/internal/store/sourcedb"
)

// A server tells the others which sources it has, so that any of them can say which are no longer configured.
// After a kill, its sources look configured for leaseLength at most.
const leaseRenewal, leaseLength = 15 * time.Second, time.Minute

// locations are those of all that the project reads.
func (p Project) locations() (all []string) {
	for _, file := range p.Files {
		all = append(all, file.Location)
	}
	for _, source := range p.Sources {
		all = append(all, source.Location)
	}
	for _, repo := range p.Repos {
		all = append(all, IssuesLocation(repo))
	}
	return all
}

// takeLeases returns the function that keeps them until ctx ends, and then gives them up.
func (q *Queue) takeLeases(ctx context.Context) (keep func()) {
	server, st := rand.Text(), q.runner.Store
	renew := func(ctx context.Context) {
		var errs []error
		for _, project := range q.projects {
			errs = append(errs, sourcedb.RenewLeases(ctx, st, server, project.ID, project.locations(), leaseLength))
		}
		_ = q.logged(ctx, errors.Join(errs...), "cannot note which sources this server has")
	}
	renew(ctx)
	return func() {
		ticker := time.NewTicker(leaseRenewal)
		defer ticker.Stop()
		for ctx.Err() == nil {
			select {
			case <-ticker.C:
				renew(ctx)
			case <-ctx.Done():
			}
		}
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		renew(ending) // It marks the sources that were first read since the last renewal.
		_ = q.logged(ending, sourcedb.EndLeases(ending, st, server), "cannot note that this server stops")
	}
}
