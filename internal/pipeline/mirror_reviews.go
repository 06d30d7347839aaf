package pipeline

import (
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// A change to a branch's rules or to someone's access updates no pull request, so each is read again after this long.
const reviewsLast = 24 * time.Hour

// readReviews takes a request for each open pull request that has changed, and so stops at half of the hourly quota.
func (p historyPass) readReviews(ctx context.Context) error {
	due, err := issuedb.PullsWithUnreadReviews(ctx, p.st, p.Repo.ID, p.now.Add(-reviewsLast), maxItemsInAPass)
	if err != nil || p.hasSpentHalf() {
		return err
	}
	// The list of all pull requests is read only down to what is known.
	if slices.ContainsFunc(due, func(pull issuedb.UnreviewedPull) bool { return pull.Partial }) {
		open, err := p.client.OpenPulls(p.name()).All(ctx)
		if err == nil {
			err = issuedb.SavePulls(ctx, p.st, p.Repo.ID, open)
		}
		if err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(due, github.PageSize/2) {
		if err := p.readReviewsOf(ctx, batch); err != nil || p.hasSpentHalf() {
			return err
		}
	}
	return nil
}

func (p historyPass) readReviewsOf(ctx context.Context, pulls []issuedb.UnreviewedPull) error {
	rulings, err := p.client.Rulings(ctx, p.Repo.GitHub, lists.Map(pulls, func(pull issuedb.UnreviewedPull) int { return pull.Number }))
	if err := p.optional(err); err != nil {
		return err
	}
	for _, pull := range pulls {
		if p.hasSpentHalf() {
			break
		}
		reviews, err := p.client.Reviews(p.name(), pull.Number).All(ctx)
		if github.IsMissing(err) {
			continue // The next pass removes it.
		} else if err != nil {
			return err
		}
		ruling, ruled := rulings[pull.Number]
		for i := 0; i < len(reviews) && ruled; i++ {
			reviews[i].Counts = ruling.Counts(reviews[i].Author)
		}
		if err := issuedb.SaveReviews(ctx, p.st, p.Repo.ID, pull, reviews, ruling.Decision, p.now); err != nil {
			return err
		}
	}
	return nil
}
