package pipeline_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// mirrorWorld is a project that mirrors o/r of a stand-in GitHub. Waits move the clock of both.
type mirrorWorld struct {
	t       *testing.T
	hub     *githubtest.Server
	runner  *pipeline.Runner
	project pipeline.Project
	seconds atomic.Int64
	notes   []string
}

func newMirrorWorld(t *testing.T, options githubtest.Options, token string) *mirrorWorld {
	w := &mirrorWorld{t: t}
	options.Now = w.now
	w.hub = storetest.Must(githubtest.Start(options))
	t.Cleanup(w.hub.Close)
	w.hub.AddRepo(trackerRepo)
	w.hub.AddToken("token", githubtest.Token{Login: "robot"})
	w.runner = &pipeline.Runner{Observer: w, Now: w.now}
	w.runner.Store, w.project.Project = storetest.New(t)
	w.runner.GitHub = storetest.Must(github.New(github.Options{BaseURL: w.hub.URL, Token: token, EventListCap: options.ListCap,
		Sleep: func(_ context.Context, d time.Duration) error { w.advance(d); return nil }}))
	return w
}

func (w *mirrorWorld) Note(_, sentence string)            { w.notes = append(w.notes, sentence) }
func (w *mirrorWorld) Unreadable(_, _ string)             {}
func (w *mirrorWorld) Progress(_, _ string, _ int, _ int) {}

func (w *mirrorWorld) now() time.Time {
	return botEpoch.Add(time.Duration(w.seconds.Load()) * time.Second)
}
func (w *mirrorWorld) advance(d time.Duration) { w.seconds.Add(int64(d.Seconds())) }

// fill adds n issues, a minute apart, with labels and comments. Every fourth is a pull request.
func (w *mirrorWorld) fill(n int) {
	w.hub.SetAssociation(trackerRepo, "ann", "MEMBER")
	for i := range n {
		w.advance(time.Minute)
		issue := w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Issue", Author: ci.Account{Login: []string{"ann", "bo", ""}[i%3]},
			PullRequest: i%4 == 3, Labels: []string{"kind/bug", fmt.Sprint("area/", i%5)}, Milestone: fmt.Sprint("v", i%2)})
		w.hub.AddComment(trackerRepo, issue.Number, "ann", "First")
		w.hub.AddComment(trackerRepo, issue.Number, "bo", "Second")
	}
	w.hub.PublishRelease(trackerRepo, ci.Release{Tag: "v0", Body: "Notes"})
	w.hub.DraftRelease(trackerRepo, "draft")
	w.advance(time.Hour)
}

func (w *mirrorWorld) try() (pipeline.PassResult, error) {
	return w.runner.ReadRepo(w.t.Context(), w.project, trackerRepo, pipeline.Schedule{})
}

// pass returns the requests that it made.
func (w *mirrorWorld) pass() []githubtest.Request {
	w.t.Helper()
	before := len(w.hub.Requests())
	if result, err := w.try(); err != nil || result.Mirrors == nil || result.Left[pipeline.IssuesLocation(trackerRepo)].Notice != "" {
		w.t.Fatalf("a pass gave %+v, %v", result, err)
	}
	return w.hub.Requests()[before:]
}

func (w *mirrorWorld) stored(name string) issuedb.Repo {
	repos := storetest.Must(issuedb.Repos(w.t.Context(), w.runner.Store, w.project.ID))
	return repos[slices.IndexFunc(repos, func(r issuedb.Repo) bool { return r.GitHub.Name == name })]
}

// checkThreads compares the stored issues and comments with the stand-in's.
func (w *mirrorWorld) checkThreads(name string) {
	w.t.Helper()
	st, ctx, repo := w.runner.Store, w.t.Context(), w.stored(name)
	issues := w.hub.Issues(name)
	var want, got []githubtest.Comment
	for _, issue := range issues {
		want = append(want, w.hub.Comments(name, issue.Number)...)
	}
	for _, c := range storetest.Must(storetest.RepoComments(ctx, st, repo.ID)) {
		got = append(got, githubtest.Comment{ID: c.ID, Issue: c.Number, Author: c.Author, Body: c.Body, Created: c.Created, Updated: c.Updated})
		if !strings.HasPrefix(c.URL, repo.GitHub.URL+"/") {
			w.t.Fatalf("a comment of %s is at %s", name, c.URL)
		}
	}
	if diff := cmp.Diff(issues, storetest.Must(storetest.RepoIssues(ctx, st, repo.ID)), cmpopts.EquateEmpty()) + cmp.Diff(want, got); diff != "" || !repo.Mark.Complete {
		w.t.Fatalf("complete: %v (-GitHub +stored)\n%s", repo.Mark.Complete, diff)
	}
}

// checkAll compares all that is stored with the stand-in's state.
func (w *mirrorWorld) checkAll(name string) {
	w.t.Helper()
	w.checkThreads(name)
	st, ctx, id := w.runner.Store, w.t.Context(), w.stored(name).ID
	labels, milestones, releases := w.hub.Catalogues(name)
	var names []string
	for _, label := range storetest.Must(storetest.RepoLabels(ctx, st, id)) {
		names = append(names, label.Name)
	}
	want := []any{w.hub.Events(name), w.hub.Pulls(name), labels, milestones, releases}
	got := []any{storetest.Must(issuedb.RepoEvents(ctx, st, id)), storetest.Must(storetest.RepoPulls(ctx, st, id)), names, storetest.Must(storetest.RepoMilestones(ctx, st, id)), storetest.Must(issuedb.RepoReleases(ctx, st, id))}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare), cmpopts.SortSlices(func(a, b ci.Release) bool { return a.Tag < b.Tag })); diff != "" {
		w.t.Fatalf("(-GitHub +stored)\n%s", diff)
	}
}
