package release

import (
	"fmt"
	"time"

	"github.com/flakeline/flakeline/internal/text/words"
)

// PullState is empty for a pull request that is not mirrored.
type PullState string

const (
	Open   PullState = "open"
	Merged PullState = "merged"
	Closed PullState = "closed"
)

// Pull is a pull request. Only its number is known unless it is mirrored.
type Pull struct {
	Number             int
	Title, Author, URL string
	State              PullState
	Draft              bool
	Base               string
	Created, Merged    time.Time
	// Pushed is the commit of a revert that had no pull request. Its Number is 0.
	Pushed string
	PullFacts
	Reviews GitHubReviews
}

// Checks counts the jobs by the newest run of each that tested a pull request.
type Checks struct {
	Running int
	// Own are red for what may be its own fault, Broken for what is broken on its branch too, and
	// Flaked only for flakes and infrastructure.
	Own, Broken, Flaked int
	// Quarantined would be Flaked, but have a failure that is quarantined.
	Quarantined int
	// Untested have no failure that stands, but stopped early or left tests out.
	Untested int
}

// Blocker is something between a pull request and its merge.
type Blocker struct {
	// Kind is draft, hold, label, changes, review, approval, failure, broken, running or flakes.
	Kind, Text string
}

// Blockers lists them for an open pull request. Without Prow, reviews are GitHub's own.
func Blockers(p Pull, checks Checks, prow bool) (blockers []Blocker) {
	add := func(applies bool, kind, format string, args ...any) {
		if applies && p.State == Open {
			blockers = append(blockers, Blocker{kind, fmt.Sprintf(format, args...)})
		}
	}
	r := p.Review
	add(p.Draft || r.InProgress, "draft", "It is still a draft.")
	add(r.Hold.Stands, "hold", "It is on hold%s.", listed(" by ", r.Hold.By))
	for _, label := range r.Stops {
		add(true, "label", "It has the label %s.", label)
	}
	add(prow && !r.LGTM.Stands, "review", "It needs a reviewer's /lgtm.")
	add(prow && !r.Approval.Stands, "approval", "It needs /approve%s.", listed(" from an approver in ", r.Awaited))
	own := p.Reviews.blocker()
	add(!prow && own.Kind != "", own.Kind, "%s", own.Text)
	add(checks.Own > 0, "failure", "%s failed for what may be its own fault.", words.Count(checks.Own, "job"))
	add(checks.Untested > 0, "failure", "%s did not test all of it.", words.Count(checks.Untested, "job"))
	add(checks.Broken > 0, "broken", "%s failed on what is already broken.", words.Count(checks.Broken, "job"))
	add(checks.Flaked > 0, "flakes", "%s failed only on known flakes or infrastructure, so a retest may pass.", words.Count(checks.Flaked, "job"))
	add(checks.Quarantined > 0, "flakes", "%s failed only on what is quarantined or excused, so a new check passes.", words.Count(checks.Quarantined, "job"))
	add(checks.Running > 0, "running", "%s still running.", words.Count(checks.Running, "job"))
	return blockers
}

// Queue is a choice of open pull requests.
type Queue struct{ Name, Title, About string }

// The names of the queues.
const (
	ForReview   = "review"
	ForApproval = "approval"
	OnFlakes    = "flakes"
)

// Queues are in the order in which a pull request passes them.
var Queues = []Queue{
	{ForReview, "Waiting for review", "Open, not a draft, and with no /lgtm. Without Prow: nobody has approved it, or it needs another look."},
	{ForApproval, "Waiting for approval", "It has /lgtm, and lacks an approver's /approve. Without Prow: it has an approval, and needs another."},
	{OnFlakes, "Waiting on flakes alone", "Nothing stands in its way but jobs that failed on known flakes, quarantined causes or infrastructure."},
}

// QueueOf names the one queue that a pull request with these blockers is in, or none.
func QueueOf(blockers []Blocker) string {
	has := map[string]bool{}
	for _, b := range blockers {
		has[b.Kind] = true
	}
	delete(has, "running")
	switch {
	case has["draft"]:
		return ""
	case has["review"]:
		return ForReview
	case has["approval"]:
		return ForApproval
	case has["flakes"] && len(has) == 1:
		return OnFlakes
	}
	return ""
}
