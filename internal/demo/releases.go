package demo

import (
	"crypto/sha1"
	"fmt"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/demo/simulate"
)

// addPulls gives the tracker its pull requests, their commits and its releases.
func addPulls(tracker *githubtest.Server, now time.Time) {
	const repo = simulate.DemoRepo
	for _, p := range simulate.DemoPulls() {
		at := now.Add(-p.Age).UTC().Truncate(time.Second)
		issue := ci.Issue{Number: p.Number, PullRequest: true, Title: p.Title, Body: p.Body, Author: ci.Account{Login: p.Author}, Labels: p.Labels, Created: at}
		pull := githubtest.PullRequest{Number: p.Number, Base: p.Base, Branch: fmt.Sprint("change-", p.Number), Commit: fmt.Sprintf("%x", sha1.Sum([]byte(p.Body+p.Title)))}
		if !p.Open {
			issue.State, issue.Closed, pull.Merged, pull.MergeCommit = ci.IssueClosed, at, at, fmt.Sprintf("%x", sha1.Sum([]byte(p.Title)))
			tracker.AddCommits(repo, githubtest.Commit{SHA: pull.MergeCommit, Committed: at, Pull: ci.MergedPull{Number: p.Number, Title: p.Title, Author: p.Author}})
		}
		tracker.AddIssue(repo, issue)
		tracker.AddPull(repo, pull)
		for _, comment := range p.Comments {
			tracker.AddComment(repo, p.Number, comment[0], comment[1])
		}
		if r := p.Release; r != nil {
			tracker.Tag(repo, r.Tag, pull.MergeCommit)
			tracker.PublishRelease(repo, ci.Release{Tag: r.Tag, Target: p.Base, Body: r.Body, Published: now.Add(-r.Age)})
		}
	}
}
