package ci

import "time"

// ReviewState is what a review on GitHub says, or all of a pull request's together. The values are stored.
type ReviewState string

const (
	ReviewApproved   ReviewState = "approved"
	ChangesRequested ReviewState = "changes_requested"
	// ReviewDismissed is only of one review, and ReviewRequired only of all together.
	ReviewDismissed ReviewState = "dismissed"
	ReviewRequired  ReviewState = "review_required"
)

// Review is one on GitHub that did more than comment.
type Review struct {
	ID     int64
	Author string
	State  ReviewState
	// Commit is the head that it was given for. It is empty if a forced push has removed that.
	Commit    string
	Submitted time.Time
	// Counts is false for the review of someone who may not write to the repository.
	Counts bool
}
