package pipeline_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestAnIdlePassAsksOnlyConditionally(t *testing.T) {
	for token, want := range map[string]int{"token": 8, "": 3} {
		w := newMirrorWorld(t, githubtest.Options{}, token)
		w.fill(130)
		for i := range 120 {
			w.hub.PublishRelease(trackerRepo, ci.Release{Tag: fmt.Sprint("v1.", i)})
		}
		w.pass()
		w.checkAll(trackerRepo)
		w.pass()
		idle := w.pass()
		for _, request := range idle {
			if request.Status != http.StatusNotModified || len(idle) != want {
				t.Fatalf("with the token %q an idle pass made %+v", token, idle)
			}
		}
	}
}

func TestTheNextPassFindsWhatPeopleDid(t *testing.T) {
	w := newMirrorWorld(t, githubtest.Options{NoRateLimit: true, Prefix: "/api/v3"}, "token")
	w.hub.AddRepo(otherRepo)
	arriving := w.hub.AddIssue(otherRepo, ci.Issue{Title: "Misfiled", Labels: []string{"old"}})
	w.hub.AddComment(otherRepo, arriving.Number, "bo", "An old comment")
	w.fill(12)
	w.pass()

	w.hub.DeleteIssue(trackerRepo, 1)
	w.hub.TransferIssue(trackerRepo, 2, "ann", otherRepo)
	w.hub.TransferIssue(otherRepo, arriving.Number, "ann", trackerRepo)
	w.hub.DeleteComment(trackerRepo, w.hub.Comments(trackerRepo, 3)[0].ID)
	w.hub.AddComment(trackerRepo, 3, "bo", "In its place")
	w.hub.MergePull(trackerRepo, 4, "ann")
	w.hub.EditComment(trackerRepo, w.hub.Comments(trackerRepo, 5)[0].ID, "Edited")
	w.hub.CloseAsDuplicate(trackerRepo, 6, "ann", 5)
	w.hub.Unlabel(trackerRepo, 7, "ann", "kind/bug")
	w.hub.SetMilestone(trackerRepo, ci.Milestone{Title: "v0", State: ci.IssueClosed, Due: botEpoch})
	w.hub.DeleteRelease(trackerRepo, "v0")
	w.hub.RenameRepo(trackerRepo, "o/renamed")
	w.pass()
	w.checkAll("o/renamed")

	w.hub.Reopen("o/renamed", 6, "bo")
	w.pass()
	w.checkAll("o/renamed")
}

func TestACommentNamesTheOriginalWithoutCredentials(t *testing.T) {
	w := newMirrorWorld(t, githubtest.Options{}, "")
	w.fill(3)
	w.hub.AddComment(trackerRepo, 2, "ann", "Thanks!\r\nDuplicate of #1.")
	w.hub.AddComment(trackerRepo, 3, "ann", "Not a duplicate of #1")
	w.hub.CloseIssue(trackerRepo, 2, "ann", "duplicate")
	w.hub.CloseIssue(trackerRepo, 3, "ann", "duplicate")
	w.pass()
	if issues := storetest.Must(storetest.RepoIssues(t.Context(), w.runner.Store, w.stored(trackerRepo).ID)); issues[1].DuplicateOf != 1 || issues[2].DuplicateOf != 0 {
		t.Errorf("got %+v", issues)
	}
}

func TestAnIssueDeletedDuringAWalkHidesNoEvents(t *testing.T) {
	var w *mirrorWorld
	deleted := false
	w = newMirrorWorld(t, githubtest.Options{BeforeRequest: func(r githubtest.Request) {
		if strings.HasSuffix(r.Path, "/issues/events") && strings.HasPrefix(r.Query, "page=2") && !deleted {
			deleted = true
			w.hub.DeleteIssue(trackerRepo, 50)
		}
	}}, "token")
	w.fill(50)
	w.pass()
	w.pass()
	if w.checkAll(trackerRepo); !deleted {
		t.Error("the events had no second page")
	}
}

func TestLosingSightOfIssuesRemovesNone(t *testing.T) {
	w := newMirrorWorld(t, githubtest.Options{}, "token")
	w.fill(1)
	w.pass()
	w.hub.DeleteIssue(trackerRepo, 1)
	for _, fault := range []githubtest.Fault{{Status: 404}, {Status: 403}, {Status: 410, Message: "Issues are disabled for this repo"}} {
		fault.PathSuffix, fault.Times = "/issues/1", githubtest.Always
		w.hub.Inject(fault)
		w.advance(24 * time.Hour)
		if w.pass(); storetest.Must(issuedb.CountIssues(t.Context(), w.runner.Store, w.project.ID)) != 1 {
			t.Fatalf("%+v removed the issue", fault)
		}
		w.hub.ClearFaults()
	}
	w.pass()
	w.checkThreads(trackerRepo)
}

func TestARefusedListIsOnlyNoted(t *testing.T) {
	w := newMirrorWorld(t, githubtest.Options{}, "token")
	w.fill(4)
	w.hub.Inject(githubtest.Fault{PathSuffix: "/releases", Status: http.StatusForbidden, Times: githubtest.Always})
	w.pass()
	if pulls := storetest.Must(storetest.RepoPulls(t.Context(), w.runner.Store, w.stored(trackerRepo).ID)); len(pulls) != 1 || len(w.notes) != 1 || !strings.Contains(w.notes[0], "releases") {
		t.Errorf("got %+v and the notes %q", pulls, w.notes)
	}
}

func TestASmallQuotaOnlyPutsWorkOff(t *testing.T) {
	w := newMirrorWorld(t, githubtest.Options{}, "")
	w.fill(250)
	st, location := w.runner.Store, pipeline.IssuesLocation(trackerRepo)
	// The first ends among the issues, and the second among the comments, with a tenth of 60 left.
	for _, step := range []struct{ quota, left int }{{2, 0}, {11, 6}} {
		reset := w.now().Add(time.Hour)
		w.hub.SetQuota("", step.quota, reset)
		result, err := w.try()
		source := storetest.Must(sourcedb.Sources(t.Context(), st, w.project.ID))[0]
		if err != nil || result.Mirrors != nil || w.stored(trackerRepo).Mark.Complete || !source.Unfinished || source.LastError != "" || source.Notice == "" {
			t.Fatalf("got %+v, %v and %+v", result, err, source)
		}
		if got := storetest.Must(issuedb.Quotas(t.Context(), st, w.project.ID))[location]; got.Remaining != step.left || got.Limit != 60 || !got.Reset.Equal(reset) {
			t.Errorf("the stored quota is %+v, want %d left", got, step.left)
		}
	}
	w.advance(time.Hour)
	w.pass()
	w.checkThreads(trackerRepo)
	if source := storetest.Must(sourcedb.Sources(t.Context(), st, w.project.ID))[0]; source.Unfinished || source.Notice != "" {
		t.Errorf("got %+v", source)
	}
}

func TestAnIssueThatWasOnlyHiddenComesBackWhole(t *testing.T) {
	w := newMirrorWorld(t, githubtest.Options{}, "token")
	database := pgtest.URL(t)
	w.runner.Store = storetest.Must(schema.Open(t.Context(), database))
	t.Cleanup(w.runner.Store.Close)
	w.project.Project = storetest.Must(w.runner.Store.EnsureProject(t.Context(), "shop"))
	w.fill(3)
	w.pass()
	w.pass()
	if err := issuedb.RemoveIssue(t.Context(), w.runner.Store, w.stored(trackerRepo).ID, 1); err != nil {
		t.Fatal(err)
	}
	w.pass()
	conn := storetest.Must(pgx.Connect(t.Context(), database))
	defer conn.Close(t.Context())
	storetest.Must(conn.Exec(t.Context(), `UPDATE tombstones SET noticed = noticed - interval '8 days'`))
	w.advance(8 * 24 * time.Hour)
	w.pass()
	w.pass()
	w.checkAll(trackerRepo)
}
