package release

import (
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// GitHubReviews are GitHub's own reviews of a pull request.
type GitHubReviews struct {
	// Known is false until they have been read.
	Known bool
	// All are oldest first.
	All []ci.Review
	// Requested are the people and teams that are asked for one, and Head is the newest commit.
	Requested []string
	Head      string
	// Decision is that of the rules of its branch. It is empty where GitHub gives none.
	Decision ci.ReviewState
}

// Stance is a reviewer's last word.
type Stance struct {
	ci.Review
	// Outdated means that there has been a push since.
	Outdated bool
}

// Stances has one for each reviewer, oldest first. A dismissal does not bring back an earlier review.
func (r GitHubReviews) Stances() (stances []Stance) {
	for _, review := range r.All {
		stances = slices.DeleteFunc(stances, func(s Stance) bool { return strings.EqualFold(s.Author, review.Author) })
		stances = append(stances, Stance{review, review.Commit != r.Head})
	}
	return stances
}

// blocker is what the reviews leave to be done. It is zero if that is nothing, or is not known.
func (r GitHubReviews) blocker() Blocker {
	var approving, objecting, answered []string
	approvesHead := false
	for _, s := range r.Stances() {
		switch {
		case !s.Counts:
		case s.State == ci.ReviewApproved:
			approving, approvesHead = append(approving, s.Author), approvesHead || !s.Outdated
		case s.State != ci.ChangesRequested:
		case s.Outdated || slices.Contains(r.Requested, s.Author):
			answered = append(answered, s.Author)
		default:
			objecting = append(objecting, s.Author)
		}
	}
	approved := "It is approved" + listed(" by ", approving)
	switch {
	case !r.Known || r.Decision == ci.ReviewApproved:
		return Blocker{}
	case len(objecting) > 0, len(answered) == 0 && r.Decision == ci.ChangesRequested:
		return Blocker{"changes", "Changes are requested" + listed(" by ", objecting) + "."}
	case len(answered) > 0:
		return Blocker{"review", "It needs another look" + listed(" from ", answered) + ", who requested changes."}
	case len(approving) == 0:
		return Blocker{"review", "It needs a review" + listed(" from ", r.Requested) + "."}
	case r.Decision == ci.ReviewRequired:
		return Blocker{"approval", approved + ", and the rules of its branch ask for more" + listed(", such as from ", r.Requested) + "."}
	case len(r.Requested) > 0:
		return Blocker{"approval", approved + ", and still waits" + listed(" for ", r.Requested) + "."}
	case !approvesHead:
		return Blocker{"approval", approved + ", but not since its last push."}
	}
	return Blocker{}
}

// listed is empty for no names.
func listed(before string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return before + strings.Join(names, ", ")
}
