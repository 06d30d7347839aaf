package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/release"
)

// The numbers before it are those of pull requests.
const firstIssue = 10_000

// pullsOf has each pull request that was tested. Those of the last day are open.
func pullsOf(fleet simulate.Fleet) (pulls []ci.IssueRecord) {
	listed := map[int]bool{}
	for _, slot := range fleet.Slots() {
		if run := fleet.Run(slot); len(run.Pulls) > 0 && !listed[run.Pulls[0].Number] {
			pull := ci.Issue{Number: run.Pulls[0].Number, PullRequest: true, Title: "Change " + run.Pulls[0].Head[:8], State: ci.IssueOpen,
				Author: ci.Account{Login: "author"}, Created: run.Started}
			if closed := run.Started.Add(24 * time.Hour); closed.Before(simulate.FleetEnd) {
				pull.State, pull.Closed = ci.IssueClosed, closed
			}
			listed[pull.Number], pulls = true, append(pulls, ci.IssueRecord{Issue: pull})
		}
	}
	return pulls
}

// issuesOf reports each flaky test once. One issue in five is open.
func issuesOf(fleet simulate.Fleet) (issues []ci.IssueRecord) {
	random, reported := rand.New(rand.NewPCG(fleet.Seed, 0)), map[[2]string]bool{}
	for _, job := range fleet.Jobs {
		for _, test := range job.Tests {
			if name := [2]string{test.Suite, test.Name}; test.FlakeRate > 0 && !reported[name] {
				reported[name] = true
				issue := ci.Issue{Number: firstIssue + len(issues), Title: "[Flaky test] " + test.Name, State: ci.IssueOpen, Author: ci.Account{Login: "reporter"},
					Labels:  []string{"kind/flake", fmt.Sprint("area/a", len(job.Tests))},
					Created: simulate.FleetEnd.Add(time.Duration(len(issues))*time.Minute - fleet.Span),
					Body: fmt.Sprintf("### Which jobs are flaking?\n\n%s\n\n### Which tests are flaking?\n\n%s\n\n### Reason for failure\n\n```\n%s\n```",
						job.Name, test.Name, test.FlakeText(random))}
				if issue.Number%5 != 0 {
					issue.State, issue.Closed = ci.IssueClosed, issue.Created.Add(48*time.Hour)
				}
				issues = append(issues, ci.IssueRecord{Issue: issue})
			}
		}
	}
	return issues
}

// changelogOf gives each closed pull request an entry, fifty to a release, the newest first.
func changelogOf(pulls []ci.IssueRecord) release.Document {
	const entries, patches = 50, 10
	closed := slices.DeleteFunc(slices.Clone(pulls), func(pull ci.IssueRecord) bool { return pull.State != ci.IssueClosed })
	var text strings.Builder
	text.WriteString("# Changelog\n")
	for number, own := range slices.Backward(slices.Collect(slices.Chunk(closed, entries))) {
		fmt.Fprintf(&text, "\n## [1.%d.%d] - %s\n\n### Fixed\n\n", number/patches, number%patches, own[len(own)-1].Closed.Format(time.DateOnly))
		for _, pull := range own {
			fmt.Fprintf(&text, "- %s, which left the queue of a zone open (#%d)\n", pull.Title, pull.Number)
		}
	}
	return release.Document{Name: "CHANGELOG.md", Repo: simulate.FleetRepo, Text: text.String()}
}
