package github

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakeline/flakeline/internal/ci"
)

// Reviews lists those of a pull request that did more than comment. Whether one counts is only guessed: see Ruling.
func (c *Client) Reviews(repo string, number int) List[ci.Review] {
	return newList(c, fmt.Sprintf("reviews of #%d", number), repo, fmt.Sprintf("pulls/%d/reviews", number), url.Values{}, reviewOf)
}

func reviewOf(from *gh.PullRequestReview) (ci.Review, error) {
	// Lists have the state in capitals, and webhooks do not.
	state := ci.ReviewState(strings.ToLower(from.GetState()))
	if from.GetID() == 0 || state == "" {
		return ci.Review{}, errMalformed
	}
	if state != ci.ReviewApproved && state != ci.ChangesRequested && state != ci.ReviewDismissed {
		return ci.Review{}, errLeftOut
	}
	return ci.Review{ID: from.GetID(), Author: from.GetUser().GetLogin(), State: state, Commit: from.GetCommitID(),
		Submitted: from.GetSubmittedAt().UTC(), Counts: ci.HasAccess(from.GetAuthorAssociation())}, nil
}

// Ruling is what only GraphQL tells of a pull request's reviews.
type Ruling struct {
	// Decision is empty unless the rules of its branch ask for reviews.
	Decision ci.ReviewState
	writers  []string
}

// Counts reports whether a reviewer may write to the repository. The standing that comes with a review hides private members, and includes readers.
func (r Ruling) Counts(login string) bool {
	return slices.Contains(r.writers, strings.TrimSuffix(login, "[bot]")) // GraphQL names an app without that.
}

// Rulings has them for up to PageSize pull requests, by number. It is empty without credentials.
func (c *Client) Rulings(ctx context.Context, repo ci.Repo, numbers []int) (map[int]Ruling, error) {
	type answer struct {
		Number                   int
		ReviewDecision           string
		LatestOpinionatedReviews struct {
			Nodes []struct{ Author struct{ Login string } }
		}
	}
	answers, err := askAbout[answer](ctx, c, repo, numbers, "pullRequest", "number reviewDecision latestOpinionatedReviews(first: 100, writersOnly: true) {nodes {author {login}}}")
	if err != nil {
		return nil, fmt.Errorf("cannot ask which reviews count in %s: %w", repo.Name, err)
	}
	rulings := map[int]Ruling{}
	for _, pull := range answers {
		ruling := Ruling{Decision: ci.ReviewState(strings.ToLower(pull.ReviewDecision))}
		for _, review := range pull.LatestOpinionatedReviews.Nodes {
			ruling.writers = append(ruling.writers, review.Author.Login)
		}
		rulings[pull.Number] = ruling
	}
	return rulings, nil
}
