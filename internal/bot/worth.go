package bot

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

const (
	// A flake in this many runs of 14 days is met every few days.
	frequentRuns = 5
	// A weekly job shows a failure this often.
	longestUnseen = 7 * day
	// A job may miss two runs before it is stale.
	staleAfterIntervals = 3
)

// deserving picks the causes that are worth an issue: broken before flaky, then by harm.
func deserving(causes []ci.Cause, isMuted func(ci.Cause) bool) []subject {
	var subjects []subject
	for _, s := range subjectsOf(causes) {
		subjects = append(subjects, apartFromMuted(s, isMuted)...)
	}
	rank := map[ci.State]int{ci.Broken: 1, ci.Flaky: 2}
	picked := slices.DeleteFunc(subjects, func(c subject) bool {
		return rank[c.State] == 0 || c.Witnesses < ci.EnoughWitnesses || len(c.Signatures) == 0 || len(c.Tests) == 0
	})
	slices.SortFunc(picked, func(a, b subject) int {
		return cmp.Or(rank[a.State]-rank[b.State], b.PullsBlocked-a.PullsBlocked, b.Reruns-a.Reruns, cmp.Compare(b.Hours, a.Hours),
			b.Runs-a.Runs, b.Failures-a.Failures, cmp.Compare(a.Signatures[0], b.Signatures[0]))
	})
	return picked
}

// tooFaint says so if a cause may have gone.
func (p *planner) tooFaint(cause ci.Cause) string {
	if !cause.LastSeen.IsZero() && p.NewestRun.Sub(cause.LastSeen) > longestUnseen {
		return "It has not been seen for a week, so it may be fixed."
	}
	return ""
}

// staleJobs says so if none of a cause's jobs has run lately. Where nothing at all may be written, the gate says why.
func (p *planner) staleJobs(cause ci.Cause) string {
	var last time.Time
	for _, test := range cause.Tests {
		pace := test.Pace
		if p.gate.closed != "" || pace.LastRan.IsZero() || p.now.Sub(pace.LastRan) <= max(p.policy.StaleAfter, staleAfterIntervals*pace.Every) {
			return ""
		}
		last = later(last, pace.LastRan)
	}
	return "None of its jobs has run since " + date(last) + ", so it may be fixed by now."
}

// canWait returns why a flake is not worth a new issue just now, if so. Flakes stay open for weeks,
// and must not leave a breakage without room.
func (p *planner) canWait(cause ci.Cause) string {
	if cause.State == ci.Broken {
		return ""
	}
	if p.tracked.hasSibling(cause) {
		return "Its tests also fail by another cause, whose issue lists this one."
	}
	reserved, worse := p.policy.MaxOpen/5, "breakages"
	if cause.Runs < frequentRuns {
		reserved, worse = 2*reserved, "breakages and frequent flakes"
	}
	if reserved > 0 && p.gate.open >= p.policy.MaxOpen-reserved {
		return fmt.Sprintf("The last %d of the %d open issues are kept for %s.", reserved, p.policy.MaxOpen, worse)
	}
	return ""
}
