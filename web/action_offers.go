package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage/suggest"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// writeAccess tells where the reader may have the bot write.
type writeAccess struct {
	bot.Access
	repos   []issuedb.Repo
	mayEdit bool
}

func (s *site) writeAccess(ctx context.Context, p *page) (a writeAccess, err error) {
	var reposErr error
	a.mayEdit = p.MayEdit()
	a.repos, reposErr = issuedb.Repos(ctx, s.store, p.Project.ID)
	a.Access, err = s.Runner.BotAccess(ctx, p.Project)
	return a, cmp.Or(err, reposErr)
}

// barred says why not. It is empty if they may.
func (a writeAccess) barred(repo string) string {
	if why := a.Barred(issuedb.FindRepo(a.repos, repo).GitHub); why != "" || a.mayEdit {
		return why
	}
	return "Only a triager can change issues from here."
}

// offer is what can be done to an issue from a page.
type offer struct {
	query.DescribedIssue
	// Barred says why nothing can be written to GitHub. A triager can still dismiss suggestions.
	Barred    string
	Suggested []suggest.Suggestion
	// InRow is set in a list.
	InRow bool
	// endsPage is set for the last row of a full page.
	endsPage bool
	page     *page
}

const lastRow = "last"

// Form is the address of one of the issue's forms. It keeps what leads on from there.
func (o offer) Form(name string) string {
	var pairs []any
	if o.InRow {
		pairs = []any{"row", map[bool]string{true: lastRow, false: "any"}[o.endsPage], "after", o.page.Query.Get("after")}
	}
	return o.page.QueueLink(fmt.Sprintf("/issues/%s/%d/%s", o.Repo, o.Number, name), pairs...)
}

// Me is the reader's login on GitHub, unless that is not known or they are assigned.
func (o offer) Me() string {
	if me := o.page.Rights.GitHubLogin; !slices.ContainsFunc(o.Facts.Assignees, func(login string) bool { return strings.EqualFold(login, me) }) {
		return me
	}
	return ""
}

// queueOffers are those of a queue's rows, by the issues' Cursor.
type queueOffers struct {
	Of map[int64]*offer
	// Barred has each reason once.
	Barred []string
}

func (s *site) queueOffers(ctx context.Context, p *page, issues []query.DescribedIssue) (q queueOffers, err error) {
	const labelsInARow = 2
	access, err := s.writeAccess(ctx, p)
	var labels map[int64][]suggest.Suggestion
	if err == nil && p.MayEdit() {
		labels, err = s.query.OfferedLabelsOf(ctx, p.Project, issues)
	}
	q.Of = map[int64]*offer{}
	for i, issue := range issues {
		o := &offer{DescribedIssue: issue, Barred: access.barred(issue.Repo), Suggested: first(labels[issue.Cursor], labelsInARow).Rows, InRow: true, endsPage: i == pageSize-1, page: p}
		if q.Of[issue.Cursor] = o; o.Barred != "" {
			q.Barred = lists.AppendNew(q.Barred, o.Barred)
		}
	}
	return q, err
}

// Staying reports whether an action is to leave the reader at its issue.
func (p *page) Staying() bool { return p.Query.Get("stay") != "" }

// loadHandled finds the issue that the form which led here was about. Like done, its parameter is not passed on.
func (s *site) loadHandled(ctx context.Context, p *page) error {
	repo, digits, _ := strings.Cut(p.Query.Get("on"), "#")
	p.Query.Del("on")
	number, _ := strconv.Atoi(digits) // No issue has the number 0.
	if p.Done == "" || number == 0 {
		return nil
	}
	issue, err := issuedb.IssueByNumber(ctx, s.store, p.Project.ID, repo, number)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	p.Handled = &handled{offer: offer{DescribedIssue: query.DescribedIssue{Issue: issue}, InRow: p.IsAt("/issues"), page: p}}
	if p.Done != outcomes["dismissed_suggestion"] || !p.MayEdit() {
		return nil
	}
	dismissed, err := issuedb.DismissalsOf(ctx, s.store, issue)
	if all := dismissed[issue.Cursor]; len(all) > 0 {
		p.Handled.Undo = &all[len(all)-1]
	}
	return err
}

// handled is an issue as it is after an action. Undo is the dismissal that was just made, if any.
type handled struct {
	offer
	Undo *issuedb.Dismissal
}

// fileOffer is what a cluster's page needs to offer filing its issue.
type fileOffer struct {
	Repo, Barred string
	// ByHand leads to GitHub's own form. It is empty if the repository is not known.
	ByHand string
}

func (s *site) loadFileOffer(p *page, title string, into *fileOffer) func(context.Context) error {
	return func(ctx context.Context) error {
		access, err := s.writeAccess(ctx, p)
		repo := issuedb.FindRepo(access.repos, access.Repo).GitHub
		if access.Repo == "" && len(access.repos) == 1 {
			repo = access.repos[0].GitHub
		}
		if *into = (fileOffer{Repo: repo.Name, Barred: access.barred(repo.Name)}); repo.URL != "" {
			into.ByHand = p.Outside(repo.URL + "/issues/new?" + url.Values{"title": {title}}.Encode())
		}
		return err
	}
}

// offered is one of an offer's suggestions, for the template that shows its buttons.
type offered struct {
	Offer     offer
	Label     suggest.Suggestion
	Original  int
	Dismissal issuedb.Dismissal
}

// OnLabel, OnOriginal and OnDismissal make it.
func (o offer) OnLabel(label suggest.Suggestion) offered { return offered{Offer: o, Label: label} }
func (o offer) OnOriginal(number int) offered            { return offered{Offer: o, Original: number} }
func (o offer) OnDismissal(d issuedb.Dismissal) offered  { return offered{Offer: o, Dismissal: d} }
