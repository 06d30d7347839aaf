package bot

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"
)

const (
	// GitHub works on a request for ten seconds at most. As much again lets the write reach its lists.
	settleTime = 20 * time.Second
	// More writes than this without an answer mean an outage, which is left to the next pass.
	maxUnansweredWrites = 3
)

// ErrOutdated means that a triager has filed an issue since the tracker was read.
var ErrOutdated = errors.New("the plan is out of date")

// Executor is the tracker and the log. Beside its caller, only triagers write.
type Executor interface {
	Now() time.Time
	// Next plans from what is stored, and records what that recovers.
	Next(context.Context) (Decision, error)
	// Mirror reads the tracker to its end.
	Mirror(context.Context) error
	// Pause counts from when no new issue is being sent.
	Pause(context.Context, time.Duration) error
	// Exclusively runs a draft's write while nobody else can open an issue for its cause, or returns ErrOutdated.
	Exclusively(ctx context.Context, draft Draft, write func() error) error
	// Begin records a write. It fails if another is under way.
	Begin(context.Context, Entry) error
	// Send makes a write once, and records and returns its outcome, which is empty if that failed.
	Send(context.Context, Draft, Entry) (Outcome, error)
	Settle(context.Context, Entry) error
}

// Apply makes writes until none may be made. It plans anew after each, so that the caps and the
// markers always count what has just happened.
func Apply(ctx context.Context, executor Executor) error {
	var rejected error
	// made guards against a tracker that accepts a write and does not show it.
	made := map[writeKey]bool{}
	for unanswered, fresh := 0, false; ; {
		decision, err := executor.Next(ctx)
		if err != nil {
			return err
		}
		switch draft, due := decision.First(); {
		case !due && len(decision.Unsettled) == 0:
			return rejected
		case !fresh:
			// A person or another bot may have written meanwhile, or a write that got no answer may have taken effect.
			fresh, err = true, executor.Mirror(ctx)
		case len(decision.Unsettled) > 0:
			err = giveUp(ctx, executor, decision.Unsettled)
		default:
			entry, what := draft.Entry(rand.Text(), executor.Now()), writeKey{draft.Action, topic{draft.Issue, draft.Topic + draft.mark.news}}
			// One pass may have two reasons to edit an issue, as when a fix is proven and that ends its quarantine.
			if draft.Action == Update {
				what.name += draft.Reason
			}
			if draft.Action != File && made[what] {
				return errors.New("GitHub took a write and does not show it, so the rest is left to the next pass")
			}
			var outcome Outcome
			err = executor.Exclusively(ctx, draft, func() (err error) {
				if err = executor.Begin(ctx, entry); err == nil {
					outcome, err = executor.Send(ctx, draft, entry)
				}
				return err
			})
			fresh, made[what] = false, outcome == Done
			if errors.Is(err, ErrOutdated) {
				err = nil
			} else if outcome == Invalid {
				rejected, err = err, nil
			} else if outcome == Sending && unanswered < maxUnansweredWrites {
				unanswered, err = unanswered+1, nil
			}
		}
		if err != nil {
			return err
		}
	}
}

// giveUp settles the writes whose markers have not appeared after all the time they could need.
// Their senders are done or dead, once the pause begins, so no clock has to be trusted.
func giveUp(ctx context.Context, executor Executor, waitedFor []Entry) error {
	if err := executor.Pause(ctx, settleTime); err != nil {
		return err
	}
	if err := executor.Mirror(ctx); err != nil {
		return err
	}
	decision, err := executor.Next(ctx)
	if err != nil {
		return err
	}
	for _, entry := range decision.Unsettled {
		if !slices.ContainsFunc(waitedFor, func(e Entry) bool { return e.Key == entry.Key }) {
			continue
		}
		entry.Outcome, entry.Detail = Lost, strings.TrimSpace("Its marker did not appear. "+entry.Detail)
		if err := executor.Settle(ctx, entry); err != nil {
			return err
		}
	}
	return nil
}
