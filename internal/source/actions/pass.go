package actions

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/source"
)

const (
	// Even recent runs leave up to this many requests for the bot.
	botReserve = 50
	// The logs of green jobs only confirm what is inferred, and a pass reads about this many.
	maxGreenLogs = 200
	// After this many runs in a row that cannot be read, each with its retries, GitHub is down.
	maxErrorsInARow = 5
)

// pass is one call of Read.
type pass struct {
	*Source
	save     source.SaveFunc
	status   source.Status
	failures source.Failures
	// tried has the ids of the workflow runs that this pass has tried to read.
	tried        map[int64]bool
	errorsInARow int
	// atReserve means that reading last stopped to keep a reserve of the quota.
	atReserve bool
}

// Read reads as much as the quota allows, and reports the rest in its status. Running out of quota is no error.
func (s *Source) Read(ctx context.Context, _ []string, save source.SaveFunc) error {
	p := &pass{Source: s, save: save, tried: map[int64]bool{}, status: source.Status{Behind: true}}
	err := p.readByPriority(ctx)
	switch limit, limited := errors.AsType[*github.RateLimitError](err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errUnavailable):
		s.env.Note(err.Error() + ".")
		return s.env.SetStatus(ctx, source.Status{Notice: err.Error() + "."})
	case limited:
		p.status.Notice = limit.Error() + "."
		s.env.Note(p.status.Notice + " What was read is kept, and the next pass resumes.")
	case err != nil:
		p.failures = slices.Insert(p.failures, 0, err)
	case p.atReserve:
		p.status.Notice = "The rest of this hour's quota is kept for new runs and for issues."
	}
	return cmp.Or(p.failures.Err(), p.reportStatus(ctx))
}

// readByPriority reads the most useful runs first. Each part stops when the quota is down to its reserve.
func (p *pass) readByPriority(ctx context.Context) error {
	if !p.client.HasToken() {
		return errNoToken
	}
	// The other half of what is left is for the mirror of the issues.
	reserve, shared := p.client.Quota().Remaining/2, p.env.Quota
	if !p.hasListed() {
		if err := p.listFailures(ctx); err != nil {
			return err
		}
		if err := p.readPart(ctx, reserve, func(plan plan) []entry { return first(plan.failed, firstFailures) }); err != nil {
			return err
		}
	}
	if err := p.readRecent(ctx, reserve); err != nil {
		return err
	}
	if shared.Yield != nil {
		shared.Yield()
	}
	quota := p.client.Quota()
	if err := p.readRecent(ctx, min(botReserve, quota.Remaining/10)); err != nil {
		return err
	}
	if shared.OnCaughtUp != nil && p.status.RunsLeft > 0 {
		if err := p.reportStatus(ctx); err != nil {
			return err
		}
		shared.OnCaughtUp()
	}
	older := func(plan plan) []entry { return first(plan.history, cmp.Or(shared.MaxOldRuns, len(plan.history))) }
	if err := p.readPart(ctx, quota.Limit/10, older); err != nil || p.status.RunsLeft > 0 {
		return err
	}
	clear(p.tried)
	return p.readPart(ctx, quota.Limit/2, plan.nextGreen)
}

// readRecent finishes the list of runs, and reads the recent ones.
func (p *pass) readRecent(ctx context.Context, reserve int) error {
	if !p.status.Listed {
		err := p.list(ctx, reserve)
		if p.status.Listed, p.atReserve = err == nil, errors.Is(err, errReserve); err != nil && !p.atReserve {
			return err
		}
	}
	return p.readPart(ctx, reserve, plan.allRecent)
}

// readPart reads a part of the plan until the quota is down to reserve.
func (p *pass) readPart(ctx context.Context, reserve int, part func(plan) []entry) error {
	plan, err := p.plan(ctx)
	if err != nil {
		return err
	}
	p.status.RunsLeft, p.status.LogsLeft = len(plan.unread()), plan.logsLeft()
	entries := slices.DeleteFunc(part(plan), func(e entry) bool { return p.tried[e.Run.ID] })
	for i, entry := range entries {
		if p.atReserve = p.client.Quota().IsDownTo(reserve); p.atReserve {
			return nil
		}
		if err := p.tryRun(ctx, entry); err != nil {
			return err
		}
		p.env.Progress("workflow runs", i+1, len(entries))
	}
	return nil
}

// tryRun returns only an error that should end the pass.
func (p *pass) tryRun(ctx context.Context, entry entry) error {
	p.tried[entry.Run.ID] = true
	var saveErr error
	err := p.readRun(ctx, entry, func(deliveries []*ci.Delivery) error {
		if len(deliveries) > 0 {
			saveErr = p.save(ctx, deliveries)
		}
		return saveErr
	})
	switch {
	case err == nil:
		p.errorsInARow, p.status.RunsLeft = 0, max(p.status.RunsLeft-1, 0)
		return p.env.SetStatus(ctx, p.status)
	case ctx.Err() != nil, saveErr != nil, github.IsRateLimit(err), errors.Is(err, errUnavailable):
		return err
	}
	if p.errorsInARow++; p.errorsInARow == maxErrorsInARow {
		return err
	}
	p.failures = append(p.failures, err)
	return nil
}

// reportStatus counts what is left.
func (p *pass) reportStatus(ctx context.Context) error {
	plan, err := p.plan(ctx)
	if err != nil {
		return err
	}
	p.status.RunsLeft, p.status.LogsLeft, p.status.Behind = len(plan.unread()), plan.logsLeft(), !p.status.Listed || len(plan.allRecent()) > 0
	if p.status.Listed && plan.listed == 0 {
		p.status.Notice = "GitHub Actions has no workflow runs to read in this time, or none that the filters allow."
		p.env.Note(p.status.Notice)
	}
	return p.env.SetStatus(ctx, p.status)
}

func first(entries []entry, limit int) []entry { return entries[:min(len(entries), limit)] }
