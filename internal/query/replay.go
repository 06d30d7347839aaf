package query

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
)

// Replay runs a policy over the stored runs from one time to another, with a pass at the end of each day. It writes nothing.
// The zero times are the newest run, and a year before it.
func (q *Reader) Replay(ctx context.Context, project store.Project, setup botdb.Setup, from, to time.Time) (bot.Replay, error) {
	const day, year = 24 * time.Hour, 365 * 24 * time.Hour
	summary, err := q.Summary(ctx, project.ID)
	if err != nil || summary.Runs == 0 {
		return bot.Replay{}, err
	}
	if to.IsZero() || to.After(*summary.Last) {
		to = *summary.Last
	}
	if from.IsZero() {
		from = to.Add(-year)
	}
	if from.Before(*summary.First) {
		from = *summary.First
	}
	if to.Before(from) {
		return bot.Replay{}, nil
	}
	rehearsal := bot.NewRehearsal(project.Name, setup.PublicURL, setup.Policy, from.UTC(), to.UTC())
	for last := from.Add(-time.Microsecond); last.Before(to); {
		now := last.Add(time.Microsecond).Truncate(day).Add(day - time.Microsecond).UTC()
		if now.After(to) {
			now = to.UTC()
		}
		if err := q.rehearse(ctx, project.ID, rehearsal, last, now); err != nil {
			return bot.Replay{}, err
		}
		last = now
	}
	return rehearsal.Replay, nil
}

// rehearse brings a rehearsal from its last pass to now.
func (q *Reader) rehearse(ctx context.Context, projectID int32, rehearsal *bot.Rehearsal, last, now time.Time) error {
	facts := &rehearsal.Facts
	newest, err := historydb.NewestRunBefore(ctx, q.Store, projectID, now.Add(time.Microsecond))
	if err != nil {
		return err
	}
	var failures map[int64]int
	if !newest.Equal(facts.NewestRun) {
		facts.NewestRun, facts.Histories = newest, nil
		if facts.Causes, err = q.Causes(ctx, projectID, newest); err != nil {
			return err
		}
		if failures, err = historydb.ClusterFailures(ctx, q.Store, projectID, last, now); err != nil {
			return err
		}
		links, err := botdb.Links(ctx, q.Store, projectID, 0, facts.Causes)
		if err != nil {
			return err
		}
		facts.Links = bot.LinksAt(links, now)
		if err := q.ReadCauseHistories(ctx, projectID, facts, rehearsal.Policy); err != nil {
			return err
		}
	}
	rehearsal.Pass(now, failures)
	return nil
}
