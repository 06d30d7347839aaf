package ci

import "time"

// Comment is a comment on an issue or a pull request.
type Comment struct {
	// ID is GitHub's. Number is that of the issue.
	ID     int64
	Number int
	Author Account
	// Association is GitHub's word for the author's standing, such as MEMBER or NONE. It may be empty.
	Association      string
	Body             string
	Created, Updated time.Time
	URL              string
}

// Event is something that happened to an issue or a pull request.
type Event struct {
	// ID is GitHub's. Number is that of the issue.
	ID     int64
	Number int
	// Kind is GitHub's word, such as closed, reopened, labeled or merged.
	Kind  string
	Actor Account
	// Subject is the label, the assignee or the milestone that it concerns, if any.
	Subject string
	// Commit is the commit that closed, merged or mentioned the issue, if any.
	Commit  string
	Created time.Time
}

// PullRequest is what only a pull request has, beside its Issue.
type PullRequest struct {
	Number int
	Draft  bool
	// Base is the branch that it targets, and Head its newest commit.
	Base, Head string
	// Merged is zero unless it was merged.
	Merged      time.Time
	MergeCommit string
	Updated     time.Time
	// Requested are the people, and the teams as ORG/TEAM, that are asked for a review.
	Requested []string
}

// Release is a release on GitHub.
type Release struct {
	Tag, Name string
	// Target is the branch or commit that the tag was made from.
	Target     string
	Body       string
	Prerelease bool
	Published  time.Time
	URL        string
}

// Label is a label that a repository offers.
type Label struct{ Name, Color, Description string }

// Milestone is a milestone of a repository. An issue names it by Title.
type Milestone struct {
	Number             int
	Title, Description string
	State              IssueState
	Due                time.Time
}

// Commit is a commit between two refs.
type Commit struct {
	SHA, Message string
	// Author is zero where GitHub knows no account for the commit's address.
	Author    Account
	Parents   []string
	Committed time.Time
	URL       string
}
