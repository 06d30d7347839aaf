package pipeline_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func newReviewWorld(t *testing.T, token string, pulls int) *mirrorWorld {
	w := newMirrorWorld(t, githubtest.Options{Hooks: true}, token)
	w.hub.SetAssociation(trackerRepo, "ann", "MEMBER")
	w.hub.SetAssociation(trackerRepo, "bo", "COLLABORATOR")
	for range pulls {
		w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Prune", PullRequest: true, Author: ci.Account{Login: "cy"}})
	}
	return w
}

// wantStanding checks the queue and the blockers of pull request 1.
func (w *mirrorWorld) wantStanding(want string) {
	w.t.Helper()
	if err := w.runner.Triage(w.t.Context(), w.project.Project); err != nil {
		w.t.Fatal(err)
	}
	state := storetest.Must(w.runner.Query().PullState(w.t.Context(), w.project.ID, trackerRepo, 1))
	got := release.QueueOf(state.Blockers) + ":"
	for _, blocker := range state.Blockers {
		got += " " + blocker.Text
	}
	if got != want {
		w.t.Errorf("got %q, want %q", got, want)
	}
}

// deliver sends the webhook's deliveries twice, the second time backwards.
func (w *mirrorWorld) deliver() {
	deliveries := w.hub.TakeDeliveries()
	for range 2 {
		for _, delivery := range deliveries {
			hook := storetest.Must(github.ParseHook(delivery.Event, delivery.Payload))
			storetest.Must(issuedb.ApplyChange(w.t.Context(), w.runner.Store, w.stored(trackerRepo).ID, hook.TrackerChange))
		}
		slices.Reverse(deliveries)
	}
}

func TestReviewsPutAPullRequestIntoItsQueue(t *testing.T) {
	for _, way := range []string{"polling", "polling without a token", "webhook"} {
		t.Run(way, func(t *testing.T) {
			w := newReviewWorld(t, map[bool]string{true: "token"}[!strings.Contains(way, "without")], 0)
			w.pass()
			var approval int64
			for _, step := range []struct {
				do   func()
				want string
			}{
				{func() { w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Prune", PullRequest: true}) }, "review: It needs a review."},
				{func() { w.hub.SetDraft(trackerRepo, 1, true) }, ": It is still a draft. It needs a review."},
				{func() { w.hub.SetDraft(trackerRepo, 1, false) }, "review: It needs a review."},
				{func() { w.hub.RequestReview(trackerRepo, 1, "bo") }, "review: It needs a review from bo."},
				{func() { w.hub.Review(trackerRepo, 1, "passer-by", ci.ReviewApproved) }, "review: It needs a review from bo."},
				{func() { w.hub.Review(trackerRepo, 1, "ann", ci.ChangesRequested) }, ": Changes are requested by ann."},
				{func() { w.hub.Review(trackerRepo, 1, "ann", githubtest.Commented) }, ": Changes are requested by ann."},
				{func() { w.hub.Push(trackerRepo, 1) }, "review: It needs another look from ann, who requested changes."},
				{func() { w.hub.Review(trackerRepo, 1, "ann", ci.ReviewApproved) }, "approval: It is approved by ann, and still waits for bo."},
				{func() { w.hub.Review(trackerRepo, 1, "bo", githubtest.Commented) }, ":"},
				{func() { w.hub.Push(trackerRepo, 1) }, "approval: It is approved by ann, but not since its last push."},
				{func() { approval = w.hub.Review(trackerRepo, 1, "ann", ci.ReviewApproved) }, ":"},
				{func() { w.hub.DismissReview(trackerRepo, 1, approval) }, "review: It needs a review."},
				{func() { w.hub.RequestReview(trackerRepo, 1, "o/pruners") }, "review: It needs a review from o/pruners."},
			} {
				w.advance(2 * time.Hour)
				if step.do(); way == "webhook" {
					w.deliver()
				} else {
					w.pass()
				}
				w.wantStanding(step.want)
			}
		})
	}
}

func TestTheRulesOfTheBranchDecide(t *testing.T) {
	w := newReviewWorld(t, "token", 4)
	w.hub.AddComment(trackerRepo, 4, "bo", "/lgtm")
	w.hub.SetReviewRules(trackerRepo, githubtest.ReviewRules{Approvals: 2, PrivateMembers: []string{"dee"}})
	w.hub.Review(trackerRepo, 1, "dee", ci.ReviewApproved)
	w.pass()
	w.wantStanding("approval: It is approved by dee, and the rules of its branch ask for more.")
	w.hub.SetReviewRules(trackerRepo, githubtest.ReviewRules{Approvals: 1, DismissStale: true, PrivateMembers: []string{"dee"}})
	w.advance(25 * time.Hour)
	w.pass()
	w.wantStanding(":")
	w.hub.Push(trackerRepo, 1)
	w.pass()
	w.wantStanding("review: It needs a review.")
}

func TestReviewsOfOlderPullRequestsAreReadWithinTheQuota(t *testing.T) {
	w := newReviewWorld(t, "token", 0)
	for number := 1; number <= 130; number++ {
		w.advance(time.Hour)
		w.hub.RequestReview(trackerRepo, w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Prune", PullRequest: true}).Number, "bo")
	}
	w.pass()
	// This is how the migration leaves them.
	storetest.Must(w.runner.Store.Exec(t.Context(), `UPDATE pulls SET requested = NULL, reviews_read = NULL, reviews_current = false`))
	w.wantStanding(":")
	reviewsRead := func() int {
		return len(slices.DeleteFunc(w.pass(), func(r githubtest.Request) bool { return !strings.HasSuffix(r.Path, "/reviews") }))
	}
	w.hub.SetQuota("token", 2560, w.now().Add(time.Minute))
	first := reviewsRead()
	w.advance(2 * time.Minute)
	if rest, idle := reviewsRead(), reviewsRead(); first == 0 || first > 60 || first+rest != 130 || idle != 0 {
		t.Errorf("three passes read %d, %d and %d", first, rest, idle)
	}
	w.wantStanding("review: It needs a review from bo.")
}

// checkReviews compares those of the open pull requests with the stand-in's.
func (w *mirrorWorld) checkReviews(name string) {
	w.t.Helper()
	for _, pull := range storetest.Must(releasedb.OpenPulls(w.t.Context(), w.runner.Store, w.project.ID, name)) {
		want := storetest.Must(w.runner.GitHub.Reviews(name, pull.Number).All(w.t.Context()))
		if diff := cmp.Diff(want, pull.Reviews.All, cmpopts.EquateEmpty()); diff != "" || !pull.Reviews.Known {
			w.t.Errorf("the reviews of #%d are known: %v\n%s", pull.Number, pull.Reviews.Known, diff)
		}
	}
}
