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
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
)

// With bodies of this size at most, so many keep a page small.
const draftsOnAPage, longestShownBody = 20, 14_000

type botData struct {
	list[bot.Draft]
	botdb.Setup
	// New and Upkeep count the drafts of issues, and of writes to those that exist. Holds counts them by why they are held.
	New, Upkeep int
	Holds       map[string]int
	// Shown is the cluster whose draft is open.
	Shown       int64
	LongestBody int
}

func (s *site) bot(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Bot", "bot"
	skip, badSkip := p.skip()
	shown, badCluster := p.number("cluster", 0, 0, math.MaxInt)
	setup, setupErr := botdb.GetSetup(r.Context(), s.store, p.Project.ID)
	issues, issuesErr := botdb.Drafts(r.Context(), s.store, p.Project.ID)
	upkeep, upkeepErr := botdb.Upkeep(r.Context(), s.store, p.Project.ID)
	if err := cmp.Or(badSkip, badCluster, setupErr, issuesErr, upkeepErr); err != nil {
		return nil, err
	}
	setup.Policy = setup.Policy.WithDefaults()
	d := botData{Setup: setup, New: len(issues), Upkeep: len(upkeep), Holds: map[string]int{}, Shown: int64(shown), LongestBody: longestShownBody}
	drafts := slices.Concat(issues, upkeep)
	for _, draft := range drafts {
		if draft.Held != "" {
			d.Holds[draft.Held]++
		}
	}
	if at := slices.IndexFunc(drafts, func(draft bot.Draft) bool { return draft.ClusterID == d.Shown }); d.Shown != 0 && at >= 0 {
		skip = at - at%draftsOnAPage
	}
	if d.Rows = drafts[min(skip, len(drafts)):]; len(d.Rows) > draftsOnAPage {
		d.Rows, d.Next = d.Rows[:draftsOnAPage], p.Link("/bot", "skip", skip+draftsOnAPage)
	}
	return d, nil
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
	var d list[botdb.Entry]
	entries, err := botdb.Log(r.Context(), s.store, p.Project.ID, before, pageSize+1)
	var more bool
	if d.Rows, more = trim(entries); more {
		d.Next = p.With("after", d.Rows[pageSize-1].ID)
	}
	return d, err
}
