package bot

import (
	"cmp"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
)

const (
	// One run can fail for a reason that never returns, and one pull request for a reason of its own.
	fewestWitnesses = 2
	// A weekly job shows a failure this often.
	longestUnseen = 7 * day
)

// deserving picks the causes that are worth an issue: broken before flaky, then by harm.
func deserving(causes []ci.Cause) []ci.Cause {
	rank := map[ci.State]int{ci.Broken: 1, ci.Flaky: 2}
	picked := slices.DeleteFunc(slices.Clone(causes), func(c ci.Cause) bool {
		return rank[c.State] == 0 || c.Witnesses < fewestWitnesses || len(c.Signatures) == 0 || len(c.Tests) == 0
	})
	slices.SortFunc(picked, func(a, b ci.Cause) int {
		return cmp.Or(rank[a.State]-rank[b.State], b.PullsBlocked-a.PullsBlocked, b.Reruns-a.Reruns, cmp.Compare(b.Hours, a.Hours),
			b.Runs-a.Runs, b.Failures-a.Failures, cmp.Compare(a.Signatures[0], b.Signatures[0]))
	})
	return picked
}

// tooFaint returns why a cause is not worth a maintainer's time just now, if so.
func (p *planner) tooFaint(cause ci.Cause) string {
	if !cause.LastSeen.IsZero() && p.NewestRun.Sub(cause.LastSeen) > longestUnseen {
		return "It has not been seen since " + date(cause.LastSeen) + ", so it may be fixed."
	}
	return ""
}
