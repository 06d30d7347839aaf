package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/flakeline/flakeline/internal/api/wire"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// BotStatus is how the bot last ran.
type BotStatus struct {
	Mode              *string `json:"mode" doc:"off, plan or live; null if it has never run."`
	Repo              *string `json:"repo"`
	Approval          bool    `json:"approval" doc:"Each draft waits for a maintainer."`
	MaxNewPerDay      int     `json:"max_new_per_day"`
	MaxOpen           int     `json:"max_open"`
	MaxCommentsPerDay int     `json:"max_comments_per_day"`

	LastPass *time.Time `json:"last_pass"`
	Stops    []BotStop  `json:"stops" nullable:"false" doc:"Why it is not writing: first what stops it as a whole, then what holds drafts."`
}

// BotStop is a reason that the bot writes nothing, or holds some drafts back.
type BotStop struct {
	Why    string `json:"why"`
	Remedy string `json:"remedy"`
	Drafts int    `json:"drafts" doc:"Those held for this reason; 0 for what concerns the bot as a whole."`
}

// Draft is a write that the bot would make.
type Draft struct {
	Action  string   `json:"action" enum:"file,update,close,reopen,comment,edit_comment,label,unlabel"`
	Cluster *int64   `json:"cluster"`
	Repo    *string  `json:"repo"`
	Issue   *int     `json:"issue" doc:"Null for a new one."`
	Title   string   `json:"title"`
	Body    string   `json:"body" doc:"Markdown."`
	Labels  []string `json:"labels" nullable:"false"`
	Reason  string   `json:"reason" doc:"Why it was chosen."`
	Held    *string  `json:"held" doc:"Why even a live bot would not make it now."`
	Review  *string  `json:"review" doc:"drafted, waiting, approved or dismissed; null for a write that is not put to the maintainers."`
}

// DraftReview is a maintainer's decision on a draft.
type DraftReview struct {
	Decision string `json:"decision" enum:"approved,dismissed,withdrawn" doc:"withdrawn undoes the others."`
}

// LogEntry is something that the bot did or held back, or a decision on a draft.
type LogEntry struct {
	At      time.Time `json:"at"`
	Action  string    `json:"action" doc:"A draft's, assign, or notify for an old message to Slack. New ones are in deliveries."`
	Outcome string    `json:"outcome" enum:"drafted,held,approved,dismissed,withdrawn,sending,done,lost,refused,invalid"`
	Cluster *int64    `json:"cluster"`
	Repo    *string   `json:"repo"`
	Issue   *int      `json:"issue"`
	Title   string    `json:"title"`
	Reason  string    `json:"reason" doc:"Why the action was chosen."`
	Detail  *string   `json:"detail" doc:"What else there is to say of its outcome."`
	AskedBy *string   `json:"asked_by" doc:"The triager who wanted the write; null for what the bot chose itself. The public is not told who."`
}

type draftReviewRequest struct {
	InProject
	Cluster int64 `path:"cluster"`
	Body    DraftReview
}

type botLogRequest struct {
	InProject
	Paged
}

func (s *server) addBot() {
	handle(s, get("bot", "get-bot", "Say how the bot last ran, and why it is not writing"), func(ctx context.Context, project store.Project, _ InProject) (BotStatus, error) {
		b, err := s.query.BotState(ctx, project.ID, time.Now())
		return BotStatus{orNull(string(b.Mode)), orNull(b.Repo), b.Policy.Approval, b.Policy.MaxNewPerDay, b.Policy.MaxOpen, b.Policy.MaxCommentsPerDay,
			orNull(b.LastPass.UTC()), lists.Map(b.Stops, func(stop bot.Stop) BotStop { return BotStop(stop) })}, err
	})
	handle(s, get("bot/drafts", "list-drafts", "List the issues that the bot would file, in its order"), s.listDrafts(botdb.Drafts))
	handle(s, get("bot/upkeep", "list-upkeep", "List what the bot would write to issues that exist"), s.listDrafts(botdb.Upkeep))
	handle(s, route{http.MethodPut, "bot/drafts/{cluster}/review", "review-draft", "Approve or dismiss a cluster's draft"}, s.reviewDraft)
	handle(s, get("bot/log", "list-bot-log", "List what the bot did or held back, newest first"), s.botLog)
	handle(s, get("bot/replay", "replay-bot", "Say what the bot would have done over the stored history, and write nothing"), s.replay)
}

func (s *server) listDrafts(read func(context.Context, *store.Store, int32) ([]bot.Draft, error)) func(context.Context, store.Project, InProject) (List[Draft], error) {
	return func(ctx context.Context, project store.Project, _ InProject) (List[Draft], error) {
		drafts, err := read(ctx, s.store, project.ID)
		return List[Draft]{Items: lists.Map(drafts, draftOf)}, err
	}
}

func draftOf(d bot.Draft) Draft {
	return Draft{string(d.Action), orNull(d.ClusterID), orNull(d.Repo), orNull(d.Issue), d.Title, d.Body, append([]string{}, d.Labels...),
		d.Reason, orNull(d.Held), orNull(string(d.Review))}
}

func (s *server) reviewDraft(ctx context.Context, project store.Project, in draftReviewRequest) (Draft, error) {
	draft, err := botdb.ReviewDraft(ctx, s.store, project.ID, in.Cluster, bot.Outcome(in.Body.Decision), time.Now())
	if err != nil {
		return Draft{}, notFoundAs(err, "that cluster has no draft; bot/drafts lists those that do")
	}
	s.options.Changed(ctx, project)
	return draftOf(draft), nil
}

func (s *server) botLog(ctx context.Context, project store.Project, in botLogRequest) (List[LogEntry], error) {
	c, err := in.cursor()
	if err != nil {
		return List[LogEntry]{}, err
	}
	entries, err := botdb.Log(ctx, s.store, project.ID, c.ID, in.Limit+1)
	return pageOf(entries, in.Paged, func(e botdb.Entry) LogEntry {
		return LogEntry{e.At, string(e.Action), string(e.Outcome), orNull(e.ClusterID), orNull(e.Repo), orNull(e.Issue), e.Title, e.Reason, orNull(e.Detail),
			orNull(auth.Of(ctx).NameOf(project.Name, e.AskedBy))}
	}, func(last botdb.Entry) cursor { return cursor{ID: last.ID} }), err
}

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
