package api

import (
	"cmp"
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/store"
)

// Form is a report of a failing or flaky test, written under a template's headings.
type Form struct {
	_      struct{} `nullable:"true"`
	Kind   string   `json:"kind" enum:"flake,failing"`
	Jobs   []string `json:"jobs" nullable:"false" doc:"Under their stable names, where an alias gives one."`
	Tests  []string `json:"tests" nullable:"false" doc:"As written."`
	Since  *string  `json:"since"`
	Reason *string  `json:"reason"`
	SIGs   []string `json:"sigs" nullable:"false"`
}

// IssueFacts are what was read from an issue and its comments.
type IssueFacts struct {
	Assignees   []string   `json:"assignees" nullable:"false"`
	Owners      []string   `json:"owners" nullable:"false" doc:"Its SIGs and teams or, without any, its assignees."`
	WaitingFor  *string    `json:"waiting_for" doc:"maintainer or author."`
	Form        *Form      `json:"form"`
	Umbrella    bool       `json:"umbrella" doc:"It lists many unrelated failures."`
	Failure     *string    `json:"failure" doc:"happening, returned, stopped or unclear; null with no failure linked."`
	LastFailure *time.Time `json:"last_failure"`
}

func listOrEmpty[T any](items []T) []T { return append([]T{}, items...) }

// withFacts returns how to describe each of some issues.
func (s *server) withFacts(ctx context.Context, project store.Project, issues []store.Issue, fault error) (func(store.Issue) Issue, error) {
	facts, err := s.store.IssueFacts(ctx, project.ID, issues)
	return func(stored store.Issue) Issue {
		issue := issueOf(stored)
		f, read := facts[stored.Cursor]
		if !read {
			f.Labels, f.Assignees = stored.Labels, stored.Assignees
		}
		issue.Labels = listOrEmpty(f.Labels)
		issue.IssueFacts = IssueFacts{Assignees: listOrEmpty(f.Assignees), Owners: listOrEmpty(f.Owners), WaitingFor: orNull(f.Waiting),
			Umbrella: f.Umbrella, Failure: orNull(string(f.Course)), LastFailure: utcOrNull(f.LastFailure)}
		if form := f.Form; form != nil {
			issue.Form = &Form{Kind: form.Kind, Jobs: listOrEmpty(form.Jobs), Tests: listOrEmpty(form.Tests),
				Since: orNull(form.Since), Reason: orNull(form.Reason), SIGs: listOrEmpty(form.SIGs)}
		}
		return issue
	}, cmp.Or(fault, err)
}

func (s *server) issuePage(ctx context.Context, project store.Project, issues []store.Issue, p Paged, fault error) (List[Issue], error) {
	describe, err := s.withFacts(ctx, project, issues, fault)
	return pageOf(issues, p, describe, func(last store.Issue) cursor { return cursor{ID: last.Cursor} }), err
}
