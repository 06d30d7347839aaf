package ci

import (
	"regexp"
	"strings"
	"time"
)

// IssueState is empty where an export does not say.
type IssueState string

const (
	IssueOpen   IssueState = "open"
	IssueClosed IssueState = "closed"
)

// Repo is a repository on GitHub.
type Repo struct {
	// ID is GitHub's, and outlasts a rename. It is 0 where unknown.
	ID int64
	// Name is OWNER/REPO.
	Name string
	// URL is its web page.
	URL string
	// DefaultBranch is known only in what GitHub has just said.
	DefaultBranch string
}

var repoName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,99}/[\w.-]{1,100}$`)

// IsRepoName reports whether name has the form OWNER/REPO.
func IsRepoName(name string) bool {
	return repoName.MatchString(name) && !strings.HasSuffix(name, "/.") && !strings.HasSuffix(name, "/..")
}

// Account is a person or an app on GitHub. It is zero for one that was deleted.
type Account struct {
	// ID outlasts a rename. It is 0 where unknown.
	ID    int64
	Login string
}

// Is reports whether both are the same known account.
func (a Account) Is(other Account) bool {
	if a.ID != 0 && other.ID != 0 {
		return a.ID == other.ID
	}
	return a.Login != "" && strings.EqualFold(a.Login, other.Login)
}

// IsApp reports whether the account is an app's. No person's login can hold brackets.
func (a Account) IsApp() bool { return strings.HasSuffix(a.Login, "[bot]") }

// Issue is an issue or a pull request. Fields that the source does not know are zero, except Number.
type Issue struct {
	// ID is GitHub's. Number is unique within the repository.
	ID          int64
	Number      int
	PullRequest bool
	Title, Body string
	State       IssueState
	// StateReason is completed, not_planned, duplicate, reopened or empty.
	StateReason              string
	Author                   Account
	Labels, Assignees        []string
	Milestone                string
	Created, Updated, Closed time.Time
	// URL is its web page. It is http or https.
	URL string
	// Association is GitHub's word for the author's standing, such as MEMBER or NONE.
	Association string
	// CommentCount is as GitHub counts them.
	CommentCount int
	// DuplicateOf is the number of the issue, in the same repository, that this one was closed in favour of.
	DuplicateOf int
}

// IssueRecord is an issue as a file holds it. What the file does not say is zero, and Labels,
// Assignees and Comments are then nil rather than empty. Its CommentCount is set only if that exceeds its Comments.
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

// HasAccess reports whether GitHub's word for someone's standing in a repository is that of an owner, a member or a collaborator.
func HasAccess(association string) bool {
	return association == "OWNER" || association == "MEMBER" || association == "COLLABORATOR"
}

// LongestLabel is GitHub's limit, in characters.
const LongestLabel = 50
