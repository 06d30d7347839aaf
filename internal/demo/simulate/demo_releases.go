package simulate

import (
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// DemoBranch is the demo's release branch.
const DemoBranch = "release-1.1"

// The pull request of DemoPulls that waits on a flake.
const flakedPull = 323

// DemoReleaseBuilds add to Demo a release branch, which gets one of two fixes, and a run of flakedPull.
func DemoReleaseBuilds(end time.Time) []Build {
	scenario := Demo(end)
	main := scenario.Builds()
	unit := scenario.Jobs[0]
	unit.Name, unit.Every = DemoUnitJob+"-"+DemoBranch, 8*time.Hour
	scenario.Jobs, scenario.Faults = []Job{unit}, []Fault{
		{Tests: []string{"TestQuotaRecover"}, Began: 11 * day, Ended: 9*day + time.Hour, Rate: 1, Text: nilQuota},
		{Tests: []string{"TestWatcherShutdown"}, Began: 21 * day, Rate: 0.3, Text: portInUse},
	}
	builds := scenario.Builds()
	for i := range builds {
		builds[i].Run.Branch, builds[i].Run.Commit = DemoBranch, scenario.Hash(DemoBranch, i)
	}
	for _, build := range slices.Backward(main) {
		failures := slices.DeleteFunc(slices.Clone(build.Attempts), func(a ci.Attempt) bool { return a.Status != ci.Failed })
		if build.Run.Kind == ci.Presubmit && len(failures) == 1 && strings.Contains(failures[0].Text, "still attached") {
			build.Run.Build, build.Run.Pulls = "900", []ci.Pull{{Number: flakedPull, Head: scenario.Hash("flaked", 0)}}
			return append(builds, build)
		}
	}
	return builds
}

// DemoPull is a pull request of the demo's tracker.
type DemoPull struct {
	Number                    int
	Title, Body, Author, Base string
	Labels                    []string
	// Comments are pairs of a login and a text.
	Comments [][2]string
	// Age is that of its merge or, if it is Open, of its opening.
	Age  time.Duration
	Open bool
	// Release, if not nil, is tagged at its merge.
	Release *DemoRelease
}

// DemoRelease is a release of the demo.
type DemoRelease struct {
	Tag, Body string
	Age       time.Duration
}

// DemoPulls are in the order of their commits.
func DemoPulls() []DemoPull {
	body := func(kind, fixes, note string) string {
		return "**What type of PR is this?**\n/kind " + kind + "\n\n**Which issue(s) this PR fixes**:\n" + fixes +
			"\n\n**Does this PR introduce a user-facing change?**:\n```release-note\n" + note + "\n```\n"
	}
	const (
		quotaNote    = "`controller`: Fixed a panic when a quota is released twice during recovery."
		scheduleNote = "`backup`: Introduced `spec.keepLast`, which prunes older backups."
		waiting      = "[APPROVALNOTIFIER] This PR is **NOT APPROVED**\n\nNeeds approval from an approver in each of these files:\n\n- **[controller/OWNERS](https://github.invalid/OWNERS)**\n"
	)
	ready, lgtm := []string{"lgtm", "approved"}, [2]string{"reviewer", "/lgtm"}
	passed := [][2]string{lgtm, {"approver", "/approve"}, {"prow-bot", "[APPROVALNOTIFIER] This PR is **APPROVED**"}}
	return []DemoPull{
		{Number: 300, Title: "Replicate pools across zones", Author: "contributor", Body: body("feature", "", "`pool`: Pools can be replicated across zones."), Labels: ready, Age: 26 * day,
			Release: &DemoRelease{"v1.1.0", "### Features & Enhancements\n- `pool`: Pools can be replicated across zones. (#300, @contributor)", 25 * day}},
		{Number: 313, Title: "Automated cherry pick of #312: Release a quota only once", Author: "release-manager", Base: DemoBranch, Labels: ready, Comments: passed, Age: 9 * day,
			Body:    "Cherry pick of #312 on " + DemoBranch + ".\n\n```release-note\n" + quotaNote + "\n```",
			Release: &DemoRelease{"v1.1.1", "### Bug Fixes\n- " + quotaNote + " (#313, @contributor)", 8 * day}},
		{Number: 310, Title: "Let the watcher's metrics server choose its port", Author: "maintainer", Body: body("flake", "Fixes #2", "NONE"), Labels: ready, Comments: passed, Age: 12 * day},
		{Number: 312, Title: "Release a quota only once", Author: "contributor", Body: body("bug", "Fixes #3", quotaNote), Labels: ready, Age: 10*day - time.Hour,
			Comments: append(slices.Clone(passed), [2]string{"maintainer", "This needs to be backported to " + DemoBranch + "."})},
		{Number: 315, Title: "Tidy the Makefile", Author: "maintainer", Body: body("cleanup", "", ""), Labels: ready, Age: 7 * day},
		{Number: 316, Title: "Prune old backups", Author: "contributor", Body: body("feature", "", scheduleNote), Labels: ready, Age: 6 * day,
			Release: &DemoRelease{"v1.2.0", "### Features & Enhancements\n- " + scheduleNote + " (#316, @contributor)\n\n### Bug Fixes\n- " + quotaNote + " (#312, @contributor)", 4 * day}},
		{Number: 321, Title: "Allow a schedule on exports", Author: "contributor", Open: true, Age: 3 * day, Comments: [][2]string{{"prow-bot", waiting}},
			Body: body("feature", "Fixes #4", "`export`: Introduced `spec.schedule`.")},
		{Number: 322, Title: "Guard the lease's expiry with its lock", Author: "contributor", Open: true, Age: 2 * day, Labels: []string{"lgtm"},
			Body:     body("bug", "", "`controller`: Fixed a data race when a lease is renewed."),
			Comments: [][2]string{{"prow-bot", waiting}, {"codecov-commenter", "## Codecov Report\nPatch coverage is `80%`. Project coverage is 71.4%."}, lgtm}},
		{Number: flakedPull, Title: "Explain a refused claim in its events", Author: "maintainer", Open: true, Age: 5 * day, Labels: ready, Comments: passed, Body: body("cleanup", "", "NONE")},
	}
}
