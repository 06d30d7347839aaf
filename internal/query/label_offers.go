package query

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/triage/suggest"
)

// An issue is offered this many labels at most.
const mostOffered = 4

// OfferedLabels are the suggestions for an issue that it does not have, and that nobody has dismissed, likeliest first.
// Its error can be cache.ErrNotReady.
func (q *Reader) OfferedLabels(ctx context.Context, project store.Project, issue DescribedIssue) ([]suggest.Suggestion, error) {
	model, err := q.promptLabelModel(ctx, project, issue.Repo)
	if errors.Is(err, cache.ErrNotReady) {
		model, err = q.LabelModel(ctx, project, issue.Repo)
	}
	if err != nil {
		return nil, err
	}
	return offeredLabels(model.Suggest(issue.Title, issue.Body), issue), nil
}

// OfferedLabelsOf is OfferedLabels for a list, by the issues' Cursor and without their Words. It leaves out the repositories whose labels are still being learnt.
func (q *Reader) OfferedLabelsOf(ctx context.Context, project store.Project, issues []DescribedIssue) (map[int64][]suggest.Suggestion, error) {
	offers, models := map[int64][]suggest.Suggestion{}, map[string]*suggest.Model{}
	for _, issue := range issues {
		model, asked := models[issue.Repo]
		if !asked {
			var err error
			if model, err = q.promptLabelModel(ctx, project, issue.Repo); err != nil && !errors.Is(err, cache.ErrNotReady) {
				return nil, err
			}
			models[issue.Repo] = model
		}
		if model != nil {
			offers[issue.Cursor] = offeredLabels(model.Labels(issue.Title, issue.Body), issue)
		}
	}
	return offers, nil
}

func offeredLabels(suggested []suggest.Suggestion, issue DescribedIssue) []suggest.Suggestion {
	offered := slices.DeleteFunc(suggested, func(l suggest.Suggestion) bool {
		return l.Confidence < suggest.WorthShowing || slices.Contains(issue.Facts.Labels, l.Name) || issue.Dismissed.HasLabel(l.Name)
	})
	return offered[:min(len(offered), mostOffered)]
}

// promptLabelModel is LabelModel that soon settles for the model before. Each label that a triager applies has it learnt anew.
func (q *Reader) promptLabelModel(ctx context.Context, project store.Project, repo string) (*suggest.Model, error) {
	const patience = 100 * time.Millisecond
	repos, at, err := q.findRepo(ctx, project, repo)
	if err != nil {
		return nil, err
	}
	model, err := q.repoCaches(project.ID, repos[at].ID).labels.Within(ctx, q.labelLoader(project.ID, repos, repos[at].ID), patience)
	return model.Model, err
}
