package bot

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

func isDeclined(issue ci.Issue) bool { return issue.StateReason == "not_planned" }

func isDuplicate(issue ci.Issue) bool {
	return issue.StateReason == "duplicate" || issue.DuplicateOf != 0
}

// beganAfter reports whether a cause is newer than an issue's closing, which then was no decision about it.
func beganAfter(cause ci.Cause, issue ci.Issue) bool {
	onset := cause.FirstSeen
	for _, test := range cause.Tests {
		if !test.FirstBad.Started.IsZero() {
			onset = earlier(onset, test.FirstBad.Started)
		}
	}
	return onset.After(issue.Closed)
}

// silence says why a closed issue keeps a cause from getting another, if it does.
func (p *planner) silence(cause ci.Cause, closed Link, own *filing) string {
	name, on := p.reference(closed), date(closed.Issue.Closed)
	switch {
	case isDeclined(closed.Issue):
		return fmt.Sprintf("Issue %s is about it, and was closed as not planned on %s.", name, on)
	case isDuplicate(closed.Issue):
		return fmt.Sprintf("Issue %s is about it, and was closed as a duplicate on %s.", name, on)
	case !hasReturned(cause, closed.Issue, own):
		return fmt.Sprintf("Issue %s is about it, and was closed on %s. It has not failed since on code newer than the fix.", name, on)
	}
	return ""
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func later(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// closedAsStale tells neglect from a decision not to fix.
func (p *planner) closedAsStale(issue ci.Issue) bool {
	return slices.ContainsFunc(issue.Labels, func(label string) bool {
		return label == p.policy.StaleLabel || label == "lifecycle/rotten" || strings.EqualFold(label, "stale")
	})
}

// hasReturned reports whether a cause has failed since an issue was closed, on code newer than the fix.
func hasReturned(cause ci.Cause, issue ci.Issue, own *filing) bool {
	fixed := issue.Closed
	// The bot closes long after the fix, so then the code need only be newer than the last failure.
	if own != nil {
		var last int64
		if _, err := fmt.Sscanf(own.mark.closed, fixedTopic+"%d", &last); err == nil {
			fixed = time.Unix(last, 0)
		}
	}
	// Where the code stands still, as on a quiet branch, a failure that goes on must not stay hidden for good.
	return cause.LastSeen.After(issue.Closed) && cause.NewestCode.After(fixed) || cause.LastSeen.Sub(issue.Closed) > longestUnseen
}
