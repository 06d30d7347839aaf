package ci

// IssueRecord is an issue as a file holds it. What the file does not say is zero, and Labels and
// Assignees are then nil rather than empty.
type IssueRecord struct {
	// Repo is OWNER/REPO.
	Repo string
	Issue
	// NoBody and NoMilestone mean that the file says there is none.
	NoBody, NoMilestone bool
	Comments            []Comment
	Events              []Event
	// Pull is nil unless the file tells a pull request's merge or its base.
	Pull *PullRequest
	// ThreadOnly means that the record has only a number, and comments or events.
	ThreadOnly bool
}
