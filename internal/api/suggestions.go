package api

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage/similar"
	"github.com/flakeline/flakeline/internal/triage/suggest"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Duplicate is an earlier issue that may say the same.
type Duplicate struct {
	IssueLink
	Score   float64  `json:"score" doc:"From 0 to 1. It is comparable between issues, but no probability."`
	Likely  bool     `json:"likely" doc:"The score is at least 0.5."`
	Reasons []string `json:"reasons" nullable:"false"`
}

// LaterDuplicate is an issue that repeats an original.
type LaterDuplicate struct {
	IssueLink
	Marked  bool     `json:"marked" doc:"The tracker says so. Any other is only likely."`
	Score   *float64 `json:"score" doc:"As for a duplicate; null for a marked one."`
	Reasons []string `json:"reasons" nullable:"false"`
}

// NewIssue is an issue to suggest labels for. It need not exist.
type NewIssue struct {
	Repo  string  `json:"repo" required:"false" doc:"OWNER/REPO. A project with one repository needs none."`
	Title string  `json:"title" required:"false"`
	Body  *string `json:"body" required:"false"`
}

// Suggestions are the labels that an issue may deserve.
type Suggestions struct {
	Labels []SuggestedLabel `json:"labels" nullable:"false" doc:"Likeliest first."`
	Note   *string          `json:"note" doc:"Why there are none."`
}

// SuggestedLabel is one of them.
type SuggestedLabel struct {
	Name       string   `json:"name"`
	Group      string   `json:"group" enum:"kind,sig,area"`
	Confidence float64  `json:"confidence" doc:"The chance that the issue gets the label."`
	Words      []string `json:"words" nullable:"false" doc:"The issue's words that spoke most for it."`
}

// LabelAccuracy is how a label fared on the repository's newest issues, left out of training.
type LabelAccuracy struct {
	Name       string   `json:"name"`
	Group      string   `json:"group" enum:"kind,sig,area"`
	Examples   int      `json:"examples" doc:"The repository's issues with the label that are learnt from."`
	Pooled     int      `json:"pooled" doc:"Those of the project's other repositories."`
	Tested     int      `json:"tested" doc:"The issues left out, with labels or without."`
	Had        int      `json:"had" doc:"Those of them with this label."`
	Suggested  int      `json:"suggested" doc:"Those for which it had a confidence of 0.9, as the bot requires. Right, precision, recall and f1 are about these."`
	Right      int      `json:"right"`
	Precision  *float64 `json:"precision"`
	Recall     *float64 `json:"recall"`
	F1         *float64 `json:"f1"`
	Trusted    bool     `json:"trusted" doc:"The bot may apply it: it was suggested 5 times, with a precision of 0.9."`
	Shown      int      `json:"shown" doc:"The tested issues for which it had a confidence of 0.2, from which pages show it."`
	ShownRight int      `json:"shown_right"`
}

type duplicatesRequest struct {
	OneIssue
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"10" doc:"The most items to return."`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

type suggestionsRequest struct {
	InProject
	Body NewIssue
}

type accuracyRequest struct {
	InProject
	Repo string `query:"repo" doc:"OWNER/REPO. A project with one repository needs none."`
}

func (s *server) addSuggestions() {
	handle(s, get("issues/{owner}/{repo}/{number}/duplicates", "list-duplicates", "List the earlier issues that an issue may duplicate, likeliest first"), s.duplicates)
	handle(s, get("issues/{owner}/{repo}/{number}/later-duplicates", "list-later-duplicates", "List the issues that duplicate an issue: the marked ones, and then the likely ones"), s.laterDuplicates)
	handle(s, route{http.MethodPost, "suggestions", "suggest-labels", "Suggest labels for an issue; nothing is stored"}, s.suggestions)
	handle(s, get("suggestions/accuracy", "list-label-accuracy", "List the labels that are suggested, with their accuracy"), s.labelAccuracy)
}

func (s *server) duplicates(ctx context.Context, project store.Project, in duplicatesRequest) (List[Duplicate], error) {
	const maxRanked = 1000
	paged := Paged{in.Limit, in.Cursor}
	c, err := paged.cursor()
	if err != nil {
		return List[Duplicate]{}, err
	}
	issue, err := s.findIssue(ctx, project, in.OneIssue)
	if err != nil {
		return List[Duplicate]{}, err
	}
	skip := min(max(int(c.Rank), 0), maxRanked)
	found, err := s.query.Duplicates(ctx, project, issue, min(skip+in.Limit+1, maxRanked))
	return pageOf(found[min(skip, len(found)):], paged, duplicateOf, func(issuedb.Duplicate) cursor { return cursor{Rank: int32(skip + in.Limit)} }), err
}

func (s *server) laterDuplicates(ctx context.Context, project store.Project, in OneIssue) (List[LaterDuplicate], error) {
	issue, err := s.findIssue(ctx, project, in)
	if err != nil {
		return List[LaterDuplicate]{}, err
	}
	found, err := s.query.LaterDuplicates(ctx, project, issue)
	return List[LaterDuplicate]{Items: lists.Map(found, func(d issuedb.LaterDuplicate) LaterDuplicate {
		return LaterDuplicate{issueLinkOf(d.Issue), d.Marked, orNull(d.Score), listOrEmpty(d.Reasons)}
	})}, err
}

func duplicateOf(d issuedb.Duplicate) Duplicate {
	return Duplicate{issueLinkOf(d.Issue), d.Score, d.Score >= similar.Likely, listOrEmpty(d.Reasons)}
}

func (s *server) suggestions(ctx context.Context, project store.Project, in suggestionsRequest) (Suggestions, error) {
	none := func(why string) Suggestions { return Suggestions{[]SuggestedLabel{}, &why} }
	model, err := s.query.LabelModel(ctx, project, in.Body.Repo)
	switch {
	case errors.Is(err, store.ErrNotFound) && in.Body.Repo == "":
		return Suggestions{}, invalid("body.repo", "", "give the repository as OWNER/REPO")
	case errors.Is(err, store.ErrNotFound):
		return none("The project has no issues of " + in.Body.Repo + " to learn from."), nil
	case err != nil:
		return Suggestions{}, err
	case len(model.Accuracies()) == 0:
		return none(fmt.Sprintf("The repository has too few labelled issues: two labels of a group need %d each.", suggest.FewestExamples)), nil
	}
	var body string
	if in.Body.Body != nil {
		body = *in.Body.Body
	}
	labels := model.Suggest(in.Body.Title, body)
	if len(labels) == 0 {
		return none("The issue has no text."), nil
	}
	return Suggestions{Labels: lists.Map(labels, suggestedLabelOf)}, nil
}

func suggestedLabelOf(l suggest.Suggestion) SuggestedLabel {
	return SuggestedLabel{l.Name, string(l.Group), l.Confidence, listOrEmpty(l.Words)}
}

func (s *server) labelAccuracy(ctx context.Context, project store.Project, in accuracyRequest) (List[LabelAccuracy], error) {
	model, err := s.query.LabelModel(ctx, project, in.Repo)
	if err != nil {
		return List[LabelAccuracy]{}, notFoundAs(err, "give one of the project's repositories as repo=OWNER/REPO")
	}
	share := func(value float64) *float64 {
		if math.IsNaN(value) {
			return nil
		}
		return &value
	}
	return List[LabelAccuracy]{Items: lists.Map(model.Accuracies(), func(a suggest.Accuracy) LabelAccuracy {
		return LabelAccuracy{a.Name, string(a.Group), a.Examples, a.Pooled, a.Tested, a.Had, a.Suggested, a.Right, share(a.Precision()), share(a.Recall()), share(a.F1()),
			a.Trusted(), a.Shown, a.ShownRight}
	})}, nil
}
