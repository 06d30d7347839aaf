package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/notify"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/notifydb"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/util/pause"
)

// A server looks into the outbox this often. It also looks for news that no step has found: that of a skipped step,
// of one that a server without the routes took, or of the time of day.
const outboxPoll, newsPoll = time.Second, 10 * time.Second

// keepNotifying has the projects' news found and sent until ctx ends. A slow receiver holds up no job, and no other route.
func (q *Queue) keepNotifying(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, project := range q.projects {
		if len(project.Routes) == 0 {
			continue
		}
		running.Go(func() {
			for pause.For(ctx, outboxPoll) == nil {
				// While the database is down, the rounds say so often enough.
				due, _ := q.runner.dueRoutes(ctx, project, q.runner.Now())
				for _, route := range due {
					running.Go(func() {
						_, err := q.runner.sendDue(ctx, project, route, q.runner.Now())
						_ = q.logged(ctx, err, "cannot send a message", "project", project.Name)
					})
				}
			}
		})
		running.Go(func() {
			for pause.For(ctx, newsPoll) == nil {
				// Halfway through an analysis, a cause would be told of with only some of its jobs.
				if unjudged, err := statedb.UnjudgedHistories(ctx, q.runner.Store, project.ID); err == nil && len(unjudged) == 0 {
					_ = q.logged(ctx, contain.Panic(func() error { return q.runner.QueueNews(ctx, project) }), newsFailure, "project", project.Name)
				}
			}
		})
	}
}

// SendNews tries all of a project's pending deliveries, whether or not their pause is over, and returns those that arrived.
func (r *Runner) SendNews(ctx context.Context, project Project) (sent []notifydb.Delivery, err error) {
	by := r.Now().Add(notify.LongestPause)
	due, err := r.dueRoutes(ctx, project, by)
	for _, route := range due {
		some, routeErr := r.sendDue(ctx, project, route, by)
		sent, err = append(sent, some...), errors.Join(err, routeErr)
	}
	return sent, err
}

// dueRoutes are those of this process's that have a delivery due by a time.
func (r *Runner) dueRoutes(ctx context.Context, project Project, by time.Time) ([]notify.Route, error) {
	if len(project.Routes) == 0 {
		return nil, nil
	}
	names, err := notifydb.DueRoutes(ctx, r.Store, project.ID, by)
	return slices.DeleteFunc(slices.Clone(project.Routes), func(route notify.Route) bool { return !slices.Contains(names, route.Name) }), err
}

// sendDue sends a route's deliveries, unless they are being sent already.
func (r *Runner) sendDue(ctx context.Context, project Project, route notify.Route, by time.Time) (sent []notifydb.Delivery, err error) {
	err = r.Store.TryLock(ctx, fmt.Sprintf("outbox %d %s", project.ID, route.Name), func() error {
		// The last holder of the lock may have just put them off.
		due, err := notifydb.DueRoutes(ctx, r.Store, project.ID, by)
		if slices.Contains(due, route.Name) {
			sent, err = r.sendAll(ctx, project.Project, route)
		}
		return err
	})
	if err == nil || errors.Is(err, store.ErrLocked) {
		return sent, nil
	}
	return sent, fmt.Errorf("route %s: %w", route.Name, err)
}

// sendAll sends in order until the receiver proves to be down, and puts off what is left.
func (r *Runner) sendAll(ctx context.Context, project store.Project, route notify.Route) (sent []notifydb.Delivery, err error) {
	deliveries, err := notifydb.Unsettled(ctx, r.Store, project.ID, route.Name)
	if err != nil {
		return nil, err
	}
	var fault error
	var attempts int
	for _, d := range deliveries {
		if ctx.Err() != nil {
			return sent, ctx.Err()
		}
		// A stop lets the attempt end, or its outcome would be unknown.
		sendErr, err := r.attempt(context.WithoutCancel(ctx), project, route, &d)
		if err != nil {
			return sent, err
		}
		switch d.Outcome {
		case notify.Sent:
			sent = append(sent, d)
		case notify.Pending:
			attempts = max(attempts, d.Attempts)
		}
		if fault = cmp.Or(fault, sendErr); sendErr != nil && !errors.Is(sendErr, notify.ErrRefused) {
			break
		}
	}
	ids := lists.Map(deliveries, func(d notifydb.Delivery) int64 { return d.ID })
	return sent, errors.Join(fault, notifydb.PutOff(ctx, r.Store, ids, r.Now().Add(notify.Pause(attempts))))
}

// attempt takes a delivery one step further. The first error is the receiver's, and the second the database's.
func (r *Runner) attempt(ctx context.Context, project store.Project, route notify.Route, d *notifydb.Delivery) (sendErr, err error) {
	if d.Outcome == notify.Sending {
		// We hold the lock, so whoever was sending it has died.
		if err := r.settle(ctx, project, d, notify.ErrUnanswered); err != nil || d.Outcome != notify.Pending {
			return nil, err
		}
	}
	earlier, err := notifydb.Predecessors(ctx, r.Store, project.ID, *d)
	if err != nil || slices.Contains(earlier, notify.Pending) {
		return nil, err
	}
	if why := notify.WhyDropped(d.Envelope(project.Name), earlier, r.Now()); why != "" {
		d.Outcome, d.Detail = notify.Dropped, why
		return nil, notifydb.Settle(ctx, r.Store, *d)
	}
	claimed, err := notifydb.Claim(ctx, r.Store, d.ID, route.Channel, r.Now())
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil // Its route was removed meanwhile.
	} else if err != nil {
		return nil, err
	}
	*d = claimed
	sendErr = route.Send(ctx, d.Envelope(project.Name))
	return sendErr, r.settle(ctx, project, d, sendErr)
}

func (r *Runner) settle(ctx context.Context, project store.Project, d *notifydb.Delivery, sendErr error) error {
	d.Outcome, d.Detail = notify.OutcomeOf(d.Envelope(project.Name), d.Channel, sendErr, r.Now())
	return notifydb.Settle(ctx, r.Store, *d)
}
