package pipeline_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestTheMirrorGoesOnPastAThousandReleases(t *testing.T) {
	w := newMirrorWorld(t, githubtest.Options{}, "token")
	publish := func(from, to int) {
		for i := from; i < to; i++ {
			w.advance(time.Minute)
			w.hub.PublishRelease(trackerRepo, ci.Release{Tag: fmt.Sprint("v1.", i)})
		}
	}
	publish(0, 900)
	w.pass()
	publish(900, 1150)
	w.fill(4)
	if !slices.ContainsFunc(w.pass(), func(r githubtest.Request) bool { return r.Status == http.StatusUnprocessableEntity }) {
		t.Error("no page was refused")
	}
	// The releases that have left the list stay, and one that is deleted goes.
	w.checkAll(trackerRepo)
	w.hub.DeleteRelease(trackerRepo, "v1.1140")
	w.pass()
	w.checkAll(trackerRepo)
}

func TestPullRequestsEndAtARefusedPage(t *testing.T) {
	w := newMirrorWorld(t, githubtest.Options{}, "token")
	for range 101 {
		w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Change", PullRequest: true})
	}
	w.hub.Inject(githubtest.Fault{PathSuffix: "/pulls", Skip: 1, Status: http.StatusUnprocessableEntity})
	w.pass()
	if repo := w.stored(trackerRepo); repo.State.Pulls.Next != "" || len(w.notes) != 1 || !strings.Contains(w.notes[0], "lists no pull requests") {
		t.Errorf("got %+v and the notes %q", repo.State.Pulls, w.notes)
	}
}

func TestAFailingPartOfTheMirrorStopsNoOther(t *testing.T) {
	for _, list := range []string{"/issues/comments", "/labels", "/releases"} {
		w := newMirrorWorld(t, githubtest.Options{}, "token")
		w.fill(4)
		w.hub.Inject(githubtest.Fault{PathSuffix: list, Status: http.StatusInternalServerError, Times: githubtest.Always})
		_, err := w.try()
		st, id := w.runner.Store, w.stored(trackerRepo).ID
		pulls, events := storetest.Must(storetest.RepoPulls(t.Context(), st, id)), storetest.Must(issuedb.RepoEvents(t.Context(), st, id))
		if err == nil || len(pulls) != 1 || len(events) == 0 {
			t.Errorf("without %s: %d pull requests, %d events and the error %v", list, len(pulls), len(events), err)
		}
		w.hub.ClearFaults()
		w.pass()
		w.checkAll(trackerRepo)
	}
}

func TestADuplicateIsAskedAboutUntilGraphQLAnswers(t *testing.T) {
	w := newMirrorWorld(t, githubtest.Options{}, "token")
	w.fill(2)
	w.hub.CloseAsDuplicate(trackerRepo, 2, "ann", 1)
	for _, test := range []struct {
		fault githubtest.Fault
		want  string
	}{
		{githubtest.Fault{Body: `{"errors": [{"type": "RATE_LIMIT", "code": "graphql_rate_limit"}]}`}, "put off"},
		{githubtest.Fault{Body: `{"errors": [{"type": "RATE_LIMITED"}]}`}, "put off"},
		{githubtest.Fault{Body: `{"data": null, "errors": [{"message": "Something went wrong"}]}`}, "failed"},
		{githubtest.Fault{Body: `{"data": {"repository": {"i2": null}}, "errors": [{"type": "SERVICE_UNAVAILABLE", "path": ["repository", "i2"]}]}`}, "failed"},
		{githubtest.Fault{Body: `{}`}, "failed"},
		{githubtest.Fault{Body: `{"errors": [{"extensions": {"code": "undefinedField"}, "path": ["query", "repository", "i2", "duplicateOf"]}]}`}, "noted"},
		{githubtest.Fault{Body: `{"errors": [{"type": "INSUFFICIENT_SCOPES"}]}`}, "noted"},
		{githubtest.Fault{Status: http.StatusForbidden}, "noted"},
	} {
		test.fault.PathSuffix, w.notes = "/graphql", nil
		w.hub.Inject(test.fault)
		result, err := w.try()
		if got := map[string]bool{"put off": result.Left[pipeline.IssuesLocation(trackerRepo)].Notice != "", "failed": err != nil, "noted": err == nil && len(w.notes) == 1}; !got[test.want] {
			t.Errorf("%+v: got %v, want %s", test.fault, got, test.want)
		}
	}
	w.pass()
	w.checkAll(trackerRepo)
}
