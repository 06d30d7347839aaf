package query

import (
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Replay runs a policy over the stored runs from one time to another, with a pass at the end of each day. It writes nothing.
// The zero times are the newest run, and a year before it.
func (q *Reader) Replay(ctx context.Context, project store.Project, setup botdb.Setup, from, to time.Time) (bot.Replay, error) {
	const year = 365 * 24 * time.Hour
	first, last, err := historydb.RunSpan(ctx, q.Store, project.ID)
	if err != nil || first.IsZero() {
		return bot.Replay{}, err
	}
	if to.IsZero() || to.After(last) {
		to = last
	}
	if from.IsZero() {
		from = to.Add(-year)
	}
	if from.Before(first) {
		from = first
	}
	if to.Before(from) {
		return bot.Replay{}, nil
	}
	// What failed does not depend on what the bot did, so a day is read while the one before it is played.
	rehearsal, days := bot.NewRehearsal(project.Name, setup.PublicURL, setup.Policy, from.UTC(), to.UTC()), make(chan replayDay)
	group, ctx := contain.NewGroup(ctx, 2)
	group.Go(func() error {
		defer close(days)
		return q.readDays(ctx, project.ID, from.UTC(), to.UTC(), days)
	})
	group.Go(func() error {
		for day := range days {
			if err := q.playDay(ctx, project.ID, rehearsal, day); err != nil {
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return bot.Replay{}, err
	}
	return rehearsal.Replay, nil
}

// replayDay is what a pass at its end would have read. On a day without runs that is nothing new.
type replayDay struct {
	end      time.Time
	facts    bot.Facts
	failures map[int64]int
}

func (q *Reader) playDay(ctx context.Context, projectID int32, rehearsal *bot.Rehearsal, day replayDay) error {
	if f, read := &rehearsal.Facts, day.facts; !read.NewestRun.IsZero() {
		f.NewestRun, f.Causes, f.Groups, f.Apart, f.Links, f.Proofs = read.NewestRun, read.Causes, read.Groups, read.Apart, read.Links, nil
		if err := q.ReadProofs(ctx, projectID, f, rehearsal.Policy, day.end); err != nil {
			return err
		}
	}
	rehearsal.Pass(day.end, day.failures)
	return nil
}

func (q *Reader) readDays(ctx context.Context, projectID int32, from, to time.Time, days chan<- replayDay) error {
	const oneDay = 24 * time.Hour
	var lastRun time.Time
	links := map[int64][]bot.Link{}
	for start := from; !start.After(to); start = start.Truncate(oneDay).Add(oneDay) {
		day := replayDay{end: start.Truncate(oneDay).Add(oneDay - time.Microsecond)}
		if day.end.After(to) {
			day.end = to
		}
		newest, err := historydb.NewestRunBefore(ctx, q.Store, projectID, day.end.Add(time.Microsecond))
		if err == nil && !newest.Equal(lastRun) {
			day.facts.NewestRun, lastRun = newest, newest
			err = q.readDay(ctx, projectID, start, &day, links)
		}
		if err != nil {
			return err
		}
		select {
		case days <- day:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// readDay adds to links those of the clusters that it lacks.
func (q *Reader) readDay(ctx context.Context, projectID int32, start time.Time, day *replayDay, links map[int64][]bot.Link) error {
	facts := &day.facts
	if err := q.ReadCauses(ctx, projectID, facts); err != nil {
		return err
	}
	unread := slices.DeleteFunc(slices.Clone(facts.Causes), func(c ci.Cause) bool { _, read := links[c.ClusterID]; return read })
	more, err := botdb.Links(ctx, q.Store, projectID, 0, unread)
	if err != nil {
		return err
	}
	for _, cause := range unread {
		links[cause.ClusterID] = nil
	}
	for _, link := range more {
		links[link.ClusterID] = append(links[link.ClusterID], link)
	}
	for _, cause := range facts.Causes {
		facts.Links = append(facts.Links, bot.LinksAt(links[cause.ClusterID], day.end)...)
	}
	selection, err := q.selection(ctx, historydb.Scope{ProjectID: projectID, From: start, To: facts.NewestRun})
	day.failures = map[int64]int{}
	selection.Each(func(_ *tally.Part, _ *compact.Run, f *compact.Failure) {
		if f.Cluster != 0 {
			day.failures[selection.Clusters[f.Cluster]]++
		}
	})
	return err
}
