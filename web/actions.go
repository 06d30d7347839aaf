package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// routeActions adds the forms with which a triager works on issues.
func (s *site) routeActions(r chi.Router) {
	const issue = "/issues/{owner}/{repo}/{id}/"
	r.Post(issue+"label", s.issueAction(s.labelIssue))
	r.Post(issue+"assign", s.issueAction(s.assignIssue))
	r.Post(issue+"close", s.issueAction(s.closeDuplicate))
	r.Post(issue+"dismiss", s.issueAction(s.changeDismissal(issuedb.Dismiss, "dismissed_suggestion")))
	r.Post(issue+"restore", s.issueAction(s.changeDismissal(issuedb.Restore, restored)))
	r.Post("/clusters/{id}/file", s.action(s.fileIssue))
}

const restored = "restored_suggestion"

// issueForm does what a form asks of an issue, and returns a key of outcomes.
type issueForm func(*http.Request, *page, issuedb.Issue) (outcome string, err error)

func (s *site) issueAction(act issueForm) http.HandlerFunc {
	return s.action(func(r *http.Request, p *page) (string, error) {
		issue, err := s.namedIssue(r, p)
		if err != nil {
			return "", err
		}
		outcome, err := act(r, p, issue)
		if err != nil {
			return "", p.notDone(err, p.formOrigin(issue, issue.Cursor), p.Outside(issue.URL))
		}
		// A write can outlast the time that a page has.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), 10*time.Second)
		defer cancel()
		return s.afterAction(ctx, p, issue, outcome)
	})
}

// afterAction is the address that follows an action: the next row of a list, or the next issue of the queue.
func (s *site) afterAction(ctx context.Context, p *page, issue issuedb.Issue, outcome string) (string, error) {
	told := []any{"done", outcome, "on", fmt.Sprintf("%s#%d", issue.Repo, issue.Number)}
	if outcome == restored || p.Query.Get("queue") == "" || p.Staying() {
		return p.formOrigin(issue, issue.Cursor, told...), nil
	}
	next, err := s.nextInQueue(ctx, p, issue)
	switch {
	case p.Query.Get("row") == lastRow && next != nil:
		return p.QueueLink("/issues", append(told, "after", issue.Cursor)...) + fmt.Sprint("#row-", next.Cursor), err
	case p.Query.Has("row"):
		return p.formOrigin(issue, cmp.Or(next, &issue).Cursor, told...), err
	case next == nil:
		return p.QueueLink("/issues", told...), err
	}
	return p.InQueue(*next, told...), err
}

// formOrigin is the page that a form on an issue was sent from. On a list it leads to a row.
func (p *page) formOrigin(issue issuedb.Issue, row int64, pairs ...any) string {
	if !p.Query.Has("row") {
		return p.InQueue(issue, pairs...)
	}
	return p.QueueLink("/issues", append(pairs, "after", p.Query.Get("after"))...) + fmt.Sprint("#row-", row)
}

func (s *site) changeIssue(r *http.Request, p *page, issue issuedb.Issue, request bot.Request, outcome string) (string, error) {
	changed, err := s.Runner.ChangeIssue(r.Context(), p.Project, issue, request)
	if !changed {
		outcome = "unchanged"
	}
	return outcome, err
}

func (s *site) labelIssue(r *http.Request, p *page, issue issuedb.Issue) (string, error) {
	return s.changeIssue(r, p, issue, bot.Request{Action: bot.Label, Name: r.PostFormValue("label")}, "labelled")
}

func (s *site) assignIssue(r *http.Request, p *page, issue issuedb.Issue) (string, error) {
	return s.changeIssue(r, p, issue, bot.Request{Action: bot.Assign, Name: r.PostFormValue("login")}, "assigned")
}

func (s *site) closeDuplicate(r *http.Request, p *page, issue issuedb.Issue) (string, error) {
	original, err := originalOf(r, issue)
	if err != nil {
		return "", err
	}
	return s.changeIssue(r, p, issue, bot.Request{Action: bot.Close, Original: original}, "closed")
}

// originalOf reads a number as people type or paste it: 12, #12, or its address.
func originalOf(r *http.Request, issue issuedb.Issue) (int, error) {
	given := strings.TrimSpace(r.PostFormValue("original"))
	if _, rest, isAddress := strings.Cut(strings.ToLower(given), "/"+strings.ToLower(issue.Repo)+"/issues/"); isAddress {
		given = rest[:strings.IndexAny(rest+"#", "/?#")]
	}
	number, err := strconv.ParseInt(strings.TrimPrefix(given, "#"), 10, 32)
	if err != nil || number <= 0 {
		return 0, refusal("Give the original as the number or the address of an issue of " + issue.Repo)
	}
	return int(number), nil
}

func (s *site) changeDismissal(change issuedb.DismissalChange, outcome string) issueForm {
	return func(r *http.Request, p *page, issue issuedb.Issue) (_ string, err error) {
		d := issuedb.Dismissal{Label: r.PostFormValue("label")}
		if r.PostForm.Has("original") {
			if d.Original, err = originalOf(r, issue); err != nil {
				return "", err
			}
		}
		if err = change(r.Context(), s.store, p.Project.ID, issue, d); errors.Is(err, issuedb.ErrNoSuggestion) {
			err = refusal(err.Error())
		}
		return outcome, err
	}
}

func (s *site) fileIssue(r *http.Request, p *page) (string, error) {
	id, err := idOf(r, 64)
	if err != nil {
		return "", err
	}
	cluster, err := clusterdb.GetCluster(r.Context(), s.store, p.Project.ID, id)
	if err != nil {
		return "", err
	}
	path := fmt.Sprint("/clusters/", cluster.ID)
	filed, err := s.Runner.FileNow(r.Context(), p.Project, cluster.ID)
	if err != nil {
		return "", p.notDone(err, p.Link(path), "")
	}
	outcome := "covered"
	if filed.New {
		outcome = "filed"
	}
	return p.Link(path, "done", outcome, "on", fmt.Sprintf("%s#%d", filed.Repo, filed.Number)), nil
}

// notDoneData is why a write to GitHub was not made, or may not have been, with the ways on from there.
type notDoneData struct{ Why, Back, GitHub string }

func (p *page) notDone(err error, back, github string) error {
	refusal, is := errors.AsType[*pipeline.RequestError](err)
	if !is {
		return err
	}
	p.Title, p.Data = "This did not go through", notDoneData{sentence(strings.TrimSuffix(refusal.Why, ".")), back, github}
	return formAnswer{template: "not done", status: refusal.Status}
}
