package web

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/text/words"
)

// With bodies of this size at most, so many keep a page small.
const draftsOnAPage, longestShownBody = 20, 14_000

type botData struct {
	list[bot.Draft]
	query.BotState
	// Upkeep counts the drafts for issues that exist.
	Upkeep int
	// Shown is the cluster whose draft is open.
	Shown       int64
	LongestBody int
}

func (s *site) bot(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Bot", "bot"
	skip, badSkip := p.skip()
	shown, badCluster := p.number("cluster", 0, 0, math.MaxInt)
	state, err := s.query.BotState(r.Context(), p.Project.ID, time.Now())
	if err := cmp.Or(badSkip, badCluster, err); err != nil {
		return nil, err
	}
	d := botData{BotState: state, Upkeep: len(state.Outlines) - state.NewIssues, Shown: int64(shown), LongestBody: longestShownBody}
	if at := slices.IndexFunc(d.Outlines, func(draft bot.Draft) bool { return draft.ClusterID == d.Shown }); d.Shown != 0 && at >= 0 {
		skip = at - at%draftsOnAPage
	}
	if len(d.Outlines)-skip > draftsOnAPage {
		d.Next = p.Link("/bot", "skip", skip+draftsOnAPage)
	}
	d.Rows, err = botdb.DraftsPage(r.Context(), s.store, p.Project.ID, skip, draftsOnAPage)
	return d, err
}

func (s *site) reviewDraft(r *http.Request, p *page) (string, error) {
	id, err := idOf(r, 64)
	if err != nil {
		return "", err
	}
	decision := r.PostFormValue("decision")
	if !slices.Contains([]bot.Outcome{bot.Approved, bot.Dismissed, bot.Withdrawn}, bot.Outcome(decision)) {
		return "", refusal("The form holds no decision")
	}
	if _, err = botdb.ReviewDraft(r.Context(), s.store, p.Project.ID, id, bot.Outcome(decision), time.Now()); errors.Is(err, store.ErrNotFound) {
		err = refusal("The draft is gone, perhaps because it has been filed")
	}
	return p.Link("/bot", "cluster", fmt.Sprint(id), "done", decision), err
}

func (s *site) botLog(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "The bot's log", "bot"
	before, err := p.after()
	if err != nil {
		return nil, err
	}
	entries, err := botdb.Log(r.Context(), s.store, p.Project.ID, before, pageSize+1)
	return following(p, entries, func(row botdb.Entry) int64 { return row.ID }), err
}

type replayData struct {
	list[bot.Rehearsed]
	bot.Replay
	Policy      bot.Policy
	LongestBody int
}

func (s *site) replay(r *http.Request, p *page) (any, error) {
	const usualDays, maxOfACap = 90, 1000
	p.Title, p.Section = "Replay", "bot"
	setup, err := botdb.GetSetup(r.Context(), s.store, p.Project.ID)
	if err != nil {
		return nil, err
	}
	policy := setup.Policy.WithDefaults()
	var badDaily, badOpen error
	policy.MaxNewPerDay, badDaily = p.number("max_new_per_day", policy.MaxNewPerDay, 1, maxOfACap)
	policy.MaxOpen, badOpen = p.number("max_open", policy.MaxOpen, 1, maxOfACap)
	skip, badSkip := p.skip()
	if err := cmp.Or(badDaily, badOpen, badSkip); err != nil {
		return nil, err
	}
	if onReturn := p.Query.Get("on_return"); onReturn != "" {
		policy.Successor = onReturn == "successor"
	}
	if setup.Policy = policy; !p.Query.Has("days") {
		p.Days = usualDays
	}
	// It takes seconds, so it waits for the form.
	if !p.Query.Has("max_open") {
		return replayData{Policy: policy}, nil
	}
	replay, err := s.query.Replay(r.Context(), p.Project, setup, p.Scope.To.Add(-time.Duration(p.Days)*day), p.Scope.To)
	d := replayData{Replay: replay, Policy: policy, LongestBody: longestShownBody}
	if d.Rows = replay.Issues[min(skip, len(replay.Issues)):]; len(d.Rows) > draftsOnAPage {
		d.Rows, d.Next = d.Rows[:draftsOnAPage], p.With("skip", skip+draftsOnAPage)
	}
	return d, err
}

type replayMeasure struct{ Name, Policy, Naive string }

// Measures are the rows of the comparison.
func (d replayData) Measures() []replayMeasure {
	n := words.Number[int]
	delay := func(state ci.State) string {
		if d.Delay(state) == 0 {
			return "none filed"
		}
		return words.Span(d.Delay(state))
	}
	return []replayMeasure{
		{"Issues filed", n(d.Writes[bot.File]), n(d.Naive.Filed)},
		{"Closed", n(d.Writes[bot.Close]), "0"},
		{"Reopened", n(d.Writes[bot.Reopen]), "0"},
		{"Most open at once", n(d.MostOpen), n(d.Naive.Filed)},
		{"Most filed in a day", n(d.MostInADay), n(d.Naive.MostInADay)},
		{"Median delay from a breakage's onset to its issue", delay(ci.Broken), "same day"},
		{"The same for a flake", delay(ci.Flaky), "same day"},
		{"Share of the " + words.Count(d.Failures, "failure") + " that had an open issue", words.Percent(d.Covered, d.Failures), "100%"},
	}
}
