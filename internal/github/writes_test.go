package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/github"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAnIssuesLife(t *testing.T) {
	f := newFixture(t, github.Options{Token: token})
	c, ctx := f.client, t.Context()
	original := f.AddIssue(repo, ci.Issue{Title: "Original"})
	n := must(c.CreateIssue(ctx, repo, "Again", "Text", []string{"kind/flake"})).Number
	f.Label(repo, n, "ann", "triaged")
	f.RenameRepo(repo, "o/renamed")
	comment := must(c.CreateComment(ctx, repo, n, "Seen"))
	comment = must(c.EditComment(ctx, repo, comment.ID, "Seen twice"))
	must(c.AddLabels(ctx, repo, n, "v1.2 ?#", "sig/node"))
	if err := errors.Join(c.RemoveLabel(ctx, repo, n, "kind/flake"), c.RemoveLabel(ctx, repo, n, "kind/flake"), c.RemoveLabel(ctx, repo, n, "v1.2 ?#")); err != nil {
		t.Error(err)
	}
	must(c.EditIssue(ctx, repo, n, github.IssueEdit{Body: new(""), State: ci.IssueClosed, StateReason: "duplicate", DuplicateOfID: original.ID}))
	got := must(c.Issue(ctx, repo, n))
	if diff := cmp.Diff([]any{"Again", "", "duplicate", []string{"triaged", "sig/node"}, []ci.Comment{comment}, "Seen twice", map[int]int{n: original.Number}, slices.Repeat([]time.Duration{time.Second}, 8)},
		[]any{got.Title, got.Body, got.StateReason, got.Labels, must(c.IssueComments(repo, n).All(ctx)), comment.Body,
			must(c.DuplicateTargets(ctx, must(c.Repo(ctx, repo)), []int{1, n, 99})), f.waits}); diff != "" {
		t.Error(diff)
	}
	if err := c.RemoveLabel(ctx, repo, n, ".."); !github.HadNoEffect(err) {
		t.Errorf("got %v", err)
	}
}

func TestNoWriteIsRepeated(t *testing.T) {
	f := newFixture(t, github.Options{Token: token})
	c, ctx := f.client, t.Context()
	f.AddIssue(repo, ci.Issue{Title: "Issue"})
	id := f.AddComment(repo, 1, "robot", "Text").ID
	errorOf := func(_ any, err error) error { return err }
	for i, write := range []func() error{
		func() error { return errorOf(c.EditIssue(ctx, repo, 1, github.IssueEdit{State: ci.IssueClosed})) },
		func() error { return errorOf(c.CreateComment(ctx, repo, 1, "Text")) },
		func() error { return errorOf(c.EditComment(ctx, repo, id, "Text")) },
		func() error { return errorOf(c.AddLabels(ctx, repo, 1, "a")) },
		func() error { return c.RemoveLabel(ctx, repo, 1, "a") },
	} {
		f.Inject(githubtest.Fault{AfterEffect: true, Status: http.StatusBadGateway})
		if err := write(); err == nil || github.HadNoEffect(err) || len(f.Writes()) != i+1 {
			t.Errorf("write %d gave %v after %+v", i, err, f.Writes())
		}
	}
}

func TestAnIssueThatIsGone(t *testing.T) {
	f := newFixture(t, github.Options{Token: token})
	f.AddRepo("o/other")
	f.DeleteIssue(repo, f.AddIssue(repo, ci.Issue{}).Number)
	f.TransferIssue(repo, f.AddIssue(repo, ci.Issue{}).Number, "ann", "o/other")
	for number, removed := range map[int]bool{1: true, 2: true, 3: false} {
		if _, err := f.client.Issue(t.Context(), repo, number); err == nil || github.IsRemoved(err) != removed {
			t.Errorf("#%d gave %v", number, err)
		}
	}
}

func TestCompareReadsEveryPage(t *testing.T) {
	f := newFixture(t, github.Options{Token: token})
	f.AddCommits(repo, githubtest.Commit{SHA: "first"})
	f.PublishRelease(repo, ci.Release{Tag: "api/v1.0+build"})
	for i := range 260 {
		f.AddCommits(repo, githubtest.Commit{SHA: fmt.Sprintf("%040d", i), Message: fmt.Sprint("Change ", i)})
	}
	merge := f.MergePull(repo, f.AddIssue(repo, ci.Issue{Title: "Fix it", PullRequest: true}).Number, "ann")
	commits := must(f.client.Compare(t.Context(), repo, "api/v1.0+build", "main"))
	if len(commits) != 261 || commits[0].Message != "Change 0" || commits[0].Parents[0] != "first" || commits[260].SHA != merge || commits[260].Message != "Fix it (#1)" {
		t.Errorf("got %d commits: %+v", len(commits), commits)
	}
	if same, err := f.client.Compare(t.Context(), repo, "main", "main"); len(same) != 0 || err != nil {
		t.Errorf("got %v, %v", same, err)
	}
	if _, err := f.client.Compare(t.Context(), repo, "v9", "main"); !github.IsMissing(err) {
		t.Errorf("got %v", err)
	}
}

func TestAnAnnotationTellsATimeout(t *testing.T) {
	f := newFixture(t, github.Options{Token: token})
	run := f.AddRun(repo, githubtest.WorkflowRun{Jobs: []githubtest.Job{{Name: "cancelled"},
		{Name: "slow", Annotations: []string{"The job has exceeded the maximum execution time of 10m0s"}}}})
	jobs := must(f.client.Jobs(t.Context(), repo, run, 1))
	if must(f.client.TimedOut(t.Context(), repo, jobs[0].ID)) || !must(f.client.TimedOut(t.Context(), repo, jobs[1].ID)) {
		t.Error("the wrong job timed out")
	}
}
