package pipeline_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

func TestMirrorResumesAndFollowsChanges(t *testing.T) {
	w := newBotWorld(t, "robot")
	for i := range 250 {
		w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Issue", PullRequest: i%5 == 0, Created: botEpoch.Add(time.Duration(i-250) * time.Hour)})
	}
	pass := func(changed, total int) {
		t.Helper()
		result, err := pipeline.MirrorIssues(t.Context(), w.st, w.client, w.project, trackerRepo)
		if err != nil || result.Changed != changed || result.Total != total {
			t.Fatalf("got %+v, %v; want %d changed of %d", result, err, changed, total)
		}
	}

	w.hub.SetQuota("token", 3, w.now().Add(time.Hour))
	_, err := pipeline.MirrorIssues(t.Context(), w.st, w.client, w.project, trackerRepo)
	if _, limited := errors.AsType[*github.RateLimitError](err); !limited {
		t.Fatalf("got %v, want a rate limit", err)
	}
	if repos, err := issuedb.Repos(t.Context(), w.st, w.project.ID); err != nil || repos[0].Mark.Complete {
		t.Errorf("after an interruption the repositories are %+v, %v", repos, err)
	}
	w.advance(time.Hour)
	pass(40, 200)
	pass(0, 200)
	pass(0, 200)
	if requests := w.hub.Requests(); requests[len(requests)-1].Status != 304 {
		t.Errorf("an idle pass ended with %+v", requests[len(requests)-1])
	}

	w.hub.EditIssue(trackerRepo, 2, func(issue *ci.Issue) {
		issue.Title, issue.Body, issue.Author = "Edited", "a\x00b", githubtest.AccountOf("octo")
		issue.State, issue.StateReason = ci.IssueClosed, "not_planned"
		issue.Labels, issue.Assignees, issue.Milestone = []string{"kind/bug"}, []string{"cat"}, "v2"
	})
	w.hub.RenameRepo(trackerRepo, "o/renamed")
	pass(1, 200)
	want := w.hub.Issues("o/renamed")[1]
	want.Body = "a\uFFFDb"
	got, err := issuedb.Issues(t.Context(), w.st, w.project.ID, issuedb.IssueFilter{Repo: "o/renamed", Query: "edited"})
	if err != nil || len(got) != 1 {
		t.Fatalf("Issues = %+v, %v", got, err)
	}
	if diff := cmp.Diff(want, got[0].Issue); diff != "" {
		t.Error(diff)
	}
}
