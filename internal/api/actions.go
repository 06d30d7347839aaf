package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// NewLabel is a label to add.
type NewLabel struct {
	Label string `json:"label" doc:"One that the repository has."`
}

// NewAssignee is someone to assign.
type NewAssignee struct {
	Login string `json:"login" doc:"On GitHub."`
}

// Original is the issue that another repeats.
type Original struct {
	Original int `json:"original" minimum:"1" maximum:"2147483647" doc:"Its number, in the same repository."`
}

// ChangedIssue is an issue after a triager's request.
type ChangedIssue struct {
	Changed bool        `json:"changed" doc:"False if it was like that already, so that nothing was written."`
	Issue   IssueDetail `json:"issue"`
}

// FiledIssue is the open issue of a cluster.
type FiledIssue struct {
	Filed  bool   `json:"filed" doc:"False if its cause had the issue already, so that nothing was written."`
	Repo   string `json:"repo"`
	Number int    `json:"number"`
}

// Dismissal is a suggestion that a triager has turned down. It has one of its fields.
type Dismissal struct {
	Label    string `json:"label,omitempty" maxLength:"50"`
	Original int    `json:"original,omitempty" minimum:"1" maximum:"2147483647" doc:"The number of an issue that it is no duplicate of."`
}

// IssueSuggestions are what is offered to a triager, besides duplicates.
type IssueSuggestions struct {
	Labels    []SuggestedLabel `json:"labels" nullable:"false" doc:"Likeliest first, without those that it has or that were dismissed."`
	Dismissed []Dismissal      `json:"dismissed" nullable:"false" doc:"Oldest first."`
}

// Dismissals are an issue's, oldest first.
type Dismissals struct {
	Dismissed []Dismissal `json:"dismissed" nullable:"false"`
}

type issueRequest[T any] struct {
	OneIssue
	Body T
}

func (s *server) addActions() {
	const issue = "issues/{owner}/{repo}/{number}/"
	addIssueChange(s, route{http.MethodPost, issue + "labels", "label-issue", "Add a label to an issue on GitHub"},
		func(body NewLabel) bot.Request { return bot.Request{Action: bot.Label, Name: body.Label} })
	addIssueChange(s, route{http.MethodPost, issue + "assignees", "assign-issue", "Assign an issue on GitHub"},
		func(body NewAssignee) bot.Request { return bot.Request{Action: bot.Assign, Name: body.Login} })
	addIssueChange(s, route{http.MethodPost, issue + "close-as-duplicate", "close-duplicate", "Close an issue on GitHub as a duplicate"},
		func(body Original) bot.Request { return bot.Request{Action: bot.Close, Original: body.Original} })
	handle(s, get(issue+"suggestions", "get-issue-suggestions", "List the labels suggested for an issue, and the suggestions that were dismissed"), s.issueSuggestions)
	handle(s, route{http.MethodPost, issue + "dismiss", "dismiss-suggestion", "Dismiss a suggested label or duplicate"}, s.changeDismissal(issuedb.Dismiss))
	handle(s, route{http.MethodPost, issue + "restore", "restore-suggestion", "Undo the dismissal of a suggestion"}, s.changeDismissal(issuedb.Restore))
	handle(s, route{http.MethodPost, "clusters/{id}/issue", "file-issue", "File a cluster's issue now, unless its cause has an open one"}, s.fileIssue)
}

func addIssueChange[T any](s *server, r route, requestOf func(T) bot.Request) {
	handle(s, r, func(ctx context.Context, project store.Project, in issueRequest[T]) (out ChangedIssue, err error) {
		issue, err := s.findIssue(ctx, project, in.OneIssue)
		if err != nil {
			return out, err
		}
		if out.Changed, err = s.runner.ChangeIssue(ctx, project, issue, requestOf(in.Body)); err != nil {
			return out, requestProblem(err)
		}
		// The write may have outlasted the time for an answer.
		ctx, cancel := s.timeLimited(context.WithoutCancel(ctx), r)
		defer cancel()
		s.options.Changed(ctx, project)
		out.Issue, err = s.issue(ctx, project, in.OneIssue)
		return out, err
	})
}

func (s *server) fileIssue(ctx context.Context, project store.Project, in OfCluster) (FiledIssue, error) {
	cluster, err := clusterdb.GetCluster(ctx, s.store, project.ID, in.ID)
	if err != nil {
		return FiledIssue{}, notFoundAs(err, fmt.Sprintf("the project has no cluster %d", in.ID))
	}
	filed, err := s.runner.FileNow(ctx, project, cluster.ID)
	if err != nil {
		return FiledIssue{}, requestProblem(err)
	}
	s.options.Changed(ctx, project)
	return FiledIssue{filed.New, filed.Repo, filed.Number}, nil
}

func requestProblem(err error) error {
	if refusal, is := errors.AsType[*pipeline.RequestError](err); is {
		return huma.NewError(refusal.Status, refusal.Why)
	}
	return err
}

func (s *server) issueSuggestions(ctx context.Context, project store.Project, in OneIssue) (IssueSuggestions, error) {
	issue, err := s.findIssue(ctx, project, in)
	if err != nil {
		return IssueSuggestions{}, err
	}
	described, err := s.query.DescribeIssue(ctx, project.ID, issue)
	if err != nil {
		return IssueSuggestions{}, err
	}
	labels, err := s.query.OfferedLabels(ctx, project, described)
	return IssueSuggestions{lists.Map(labels, suggestedLabelOf), lists.Map(described.Dismissed, dismissalOf)}, err
}

func dismissalOf(d issuedb.Dismissal) Dismissal { return Dismissal(d) }

func (s *server) changeDismissal(change issuedb.DismissalChange) func(context.Context, store.Project, issueRequest[Dismissal]) (Dismissals, error) {
	return func(ctx context.Context, project store.Project, in issueRequest[Dismissal]) (Dismissals, error) {
		issue, err := s.findIssue(ctx, project, in.OneIssue)
		if err != nil {
			return Dismissals{}, err
		}
		if err := change(ctx, s.store, project.ID, issue, issuedb.Dismissal(in.Body)); errors.Is(err, issuedb.ErrNoSuggestion) {
			return Dismissals{}, invalid("body", in.Body, err.Error())
		} else if err != nil {
			return Dismissals{}, err
		}
		s.options.Changed(ctx, project)
		all, err := issuedb.DismissalsOf(ctx, s.store, issue)
		return Dismissals{lists.Map(all[issue.Cursor], dismissalOf)}, err
	}
}
