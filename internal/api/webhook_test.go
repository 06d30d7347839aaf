package api_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

const hookSecret = "shared with GitHub"

// hooked is a server that wants a token for other writes, and mirrors o/r.
type hooked struct {
	hub     *githubtest.Server
	st      *store.Store
	repo    issuedb.Repo
	handler http.Handler
	changes int
	woken   []string
}

func newHooked(t *testing.T, secret string) *hooked {
	now := end
	h := &hooked{hub: storetest.Must(githubtest.Start(githubtest.Options{Hooks: true, Now: func() time.Time { now = now.Add(time.Second); return now }}))}
	t.Cleanup(h.hub.Close)
	st, project := storetest.New(t)
	h.st, h.repo = st, storetest.Must(issuedb.EnsureRepo(t.Context(), st, project.ID, h.hub.AddRepo("o/r")))
	router := chi.NewRouter()
	api.Mount(router, storetest.Runner(st), api.Options{Log: slog.New(slog.NewTextHandler(t.Output(), nil)), WebhookSecret: secret,
		Changed: func(context.Context, store.Project) { h.changes++ }, Wake: func(_ store.Project, repo string) { h.woken = append(h.woken, repo) }})
	h.handler = router
	return h
}

func (h *hooked) deliver(payload []byte, header http.Header) int {
	request, reply := httptest.NewRequest(http.MethodPost, "/api/v1/webhooks/github", bytes.NewReader(payload)), httptest.NewRecorder()
	request.Header = header
	h.handler.ServeHTTP(reply, request)
	return reply.Code
}

func TestDeliveriesInAnyOrderAndTwice(t *testing.T) {
	h := newHooked(t, hookSecret)
	h.hub.AddRepo("o/other")
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		kept, deleted := h.hub.AddIssue("o/r", ci.Issue{Title: "Kept"}).Number, h.hub.AddIssue("o/r", ci.Issue{Title: "Spam"}).Number
		h.hub.AddComment("o/r", deleted, "bo", "Spam")
		h.hub.DeleteIssue("o/r", deleted)
		h.hub.TransferIssue("o/r", h.hub.AddIssue("o/r", ci.Issue{Title: "Misfiled"}).Number, "ann", "o/other")
		h.hub.EditComment("o/r", h.hub.AddComment("o/r", kept, "bo", "First").ID, "Edited")
		h.hub.DeleteComment("o/r", h.hub.AddComment("o/r", kept, "bo", "Rude").ID)
		h.hub.Label("o/r", kept, "ann", "bug")
		h.hub.CloseIssue("o/r", kept, "ann", "completed")
		h.hub.MergePull("o/r", h.hub.AddIssue("o/r", ci.Issue{Title: "Fix", PullRequest: true}).Number, "ann")
	}
	deliveries := h.hub.TakeDeliveries()
	var changes []int
	for range 2 {
		random.Shuffle(len(deliveries), func(i, j int) { deliveries[i], deliveries[j] = deliveries[j], deliveries[i] })
		for _, d := range deliveries {
			if status := h.deliver(d.Payload, d.Header(hookSecret)); status != http.StatusNoContent {
				t.Fatalf("got %d for %s", status, d.Payload)
			}
		}
		changes = append(changes, h.changes)
	}
	if changes[0] == 0 || changes[1] != changes[0] {
		t.Errorf("the rounds left %v changes", changes)
	}
	want := h.hub.Issues("o/r")
	for i := range want {
		if want[i].PullRequest {
			want[i].ID = 0 // Only polling tells it.
		}
	}
	wantEqual(t, storetest.Must(storetest.RepoIssues(t.Context(), h.st, h.repo.ID)), want)
	wantEqual(t, storetest.Must(storetest.RepoPulls(t.Context(), h.st, h.repo.ID)), h.hub.Pulls("o/r"))
	wantEqual(t, bodiesOf(storetest.Must(storetest.RepoComments(t.Context(), h.st, h.repo.ID))), slices.Repeat([]string{"Edited"}, 10))
}

func TestAReviewIsStoredAndWakesTheMirror(t *testing.T) {
	h := newHooked(t, hookSecret)
	h.hub.AddIssue("o/r", ci.Issue{Title: "Fix", PullRequest: true})
	h.hub.AddComment("o/r", 1, "bo", "Soon")
	h.hub.Review("o/r", 1, "bo", githubtest.Commented)
	h.hub.Review("o/r", 1, "ann", ci.ReviewApproved)
	for _, d := range h.hub.TakeDeliveries() {
		wantEqual(t, h.deliver(d.Payload, d.Header(hookSecret)), http.StatusNoContent)
	}
	wantEqual(t, storetest.Must(store.Column[string](t.Context(), h.st, `SELECT author || ' ' || state FROM pull_reviews`)), []string{"ann approved"})
	wantEqual(t, storetest.Must(storetest.RepoIssues(t.Context(), h.st, h.repo.ID))[0].CommentCount, 1)
	wantEqual(t, h.woken, []string{"o/r"})
}

func bodiesOf(comments []ci.Comment) (bodies []string) {
	for _, comment := range comments {
		bodies = append(bodies, comment.Body)
	}
	return bodies
}

func TestOnlyASignedDeliveryCounts(t *testing.T) {
	h := newHooked(t, hookSecret)
	h.hub.AddIssue("o/r", ci.Issue{Title: "100% & more"})
	d := h.hub.TakeDeliveries()[0]
	wantEqual(t, []int{
		h.deliver(d.Payload, d.Header("another secret")),
		h.deliver(append(slices.Clone(d.Payload), ' '), d.Header(hookSecret)),
		h.deliver(d.Payload, http.Header{"X-Github-Event": {"issues"}, "Authorization": {"Bearer token"}}),
		h.deliver(make([]byte, 25<<20+1), d.Header(hookSecret)),
		newHooked(t, "").deliver(d.Payload, d.Header("")),
		h.changes,
	}, []int{401, 401, 401, 413, 403, 0})

	send := func(event, payload string) int {
		d := githubtest.Delivery{Event: event, Payload: []byte(payload)}
		return h.deliver(d.Payload, d.Header(hookSecret))
	}
	run := func(action string, repo int64) int {
		return send("workflow_run", fmt.Sprintf(`{"action": %q, "repository": {"id": %d}}`, action, repo))
	}
	wantEqual(t, []int{send("ping", `{}`), send("issues", `{`), send("issue_comment", `{"issue": {}}`), send("pull_request", `{}`),
		run("requested", h.repo.GitHub.ID), run("completed", 1), run("completed", h.repo.GitHub.ID)}, []int{204, 400, 400, 400, 204, 204, 204})
	wantEqual(t, h.woken, []string{"o/r"})

	d.Payload = []byte(url.Values{"payload": {string(d.Payload)}}.Encode())
	header := d.Header(hookSecret)
	header.Set("Content-Type", "application/x-www-form-urlencoded")
	wantEqual(t, h.deliver(d.Payload, header), 204)
	wantEqual(t, storetest.Must(storetest.RepoIssues(t.Context(), h.st, h.repo.ID)), h.hub.Issues("o/r"))
}
