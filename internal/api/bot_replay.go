package api

import (
	"cmp"
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/api/wire"
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

type replayRequest struct {
	InProject
	From         time.Time `query:"from" doc:"The default is a year before to."`
	To           time.Time `query:"to" doc:"The default is the start of the newest run."`
	MaxNewPerDay int       `query:"max_new_per_day" minimum:"1" maximum:"1000" doc:"This and the next two replace those of the bot's policy."`
	MaxOpen      int       `query:"max_open" minimum:"1" maximum:"1000"`
	OnReturn     string    `query:"on_return" enum:"reopen,successor"`
}

func (s *server) replay(ctx context.Context, project store.Project, in replayRequest) (wire.Replay, error) {
	if !in.To.IsZero() && in.From.After(in.To) {
		return wire.Replay{}, invalid("query.from", in.From.Format(time.RFC3339), "later than to")
	}
	setup, err := botdb.GetSetup(ctx, s.store, project.ID)
	if err != nil {
		return wire.Replay{}, err
	}
	policy := &setup.Policy
	policy.MaxNewPerDay, policy.MaxOpen = cmp.Or(in.MaxNewPerDay, policy.MaxNewPerDay), cmp.Or(in.MaxOpen, policy.MaxOpen)
	if in.OnReturn != "" {
		policy.Successor = in.OnReturn == "successor"
	}
	r, err := s.query.Replay(ctx, project, setup, in.From, in.To)
	return wire.Replay{
		From: orNull(r.From), To: orNull(r.To), Filed: r.Writes[bot.File], Closed: r.Writes[bot.Close], Reopened: r.Writes[bot.Reopen],
		Comments: r.Writes[bot.Comment], Updates: r.Writes[bot.Update], MostOpen: r.MostOpen, MostInADay: r.MostInADay,
		BrokenDelayHours: orNull(r.Delay(ci.Broken).Hours()), FlakyDelayHours: orNull(r.Delay(ci.Flaky).Hours()),
		Failures: r.Failures, Covered: r.Covered, NaiveFiled: r.Naive.Filed, NaiveMostInADay: r.Naive.MostInADay,
		Issues: lists.Map(r.Issues, func(i bot.Rehearsed) wire.ReplayedIssue {
			return wire.ReplayedIssue{Cluster: i.ClusterID, State: string(i.State), Title: i.Title, Body: i.Body, Onset: i.Onset.UTC(), Filed: i.Filed,
				Closed: orNull(i.Closed), Reopened: i.Reopened}
		}),
	}, err
}
