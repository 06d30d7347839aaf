package githubtest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
)

// The steps build on each other. Paging, ETags and faults are tested through the client and the tracker.
func TestRoutes(t *testing.T) {
	server, err := githubtest.Start(githubtest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	server.AddRepo("o/r")
	server.AddToken("push", githubtest.Token{Login: "maintainer"})
	server.AddToken("visit", githubtest.Token{Login: "visitor", NoPush: true})
	server.AddToken("read", githubtest.Token{Login: "reader", ReadOnly: true})
	server.AddIssue("o/r", ci.Issue{Title: "A change", PullRequest: true})
	server.DeleteIssue("o/r", server.AddIssue("o/r", ci.Issue{Title: "Spam"}).Number)
	server.AddComment("o/r", 1, "reviewer", "Looks good")

	for _, step := range []struct {
		token, request, body string
		status               int
		want                 string
	}{
		{"", "GET /issues", "", 200, `"pull_request":{`},
		{"", "GET /issues/1", "", 200, `"user":null`},
		{"", "GET /issues/1/comments", "", 200, "Looks good"},
		{"", "GET /issues/2", "", 410, "deleted"},
		{"", "GET /issues/3", "", 404, "Not Found"},
		{"", "GET /issues?page=100&per_page=100", "", 422, "cursor"},
		{"", "POST /issues", `{"title": "x"}`, 401, "authentication"},
		{"read", "POST /issues", `{"title": "x"}`, 403, "not accessible"},
		{"push", "POST /issues", `{`, 400, "JSON"},
		{"push", "POST /issues", `{}`, 422, "missing_field"},
		{"push", "POST /issues", `{"title": "` + strings.Repeat("é", 257) + `"}`, 422, `"title"`},
		{"push", "POST /issues", `{"title": "x", "body": "` + strings.Repeat("a", 65_537) + `"}`, 422, `"body"`},
		{"push", "POST /issues", `{"title": "x", "labels": ["` + strings.Repeat("a", 51) + `"]}`, 422, `"labels"`},
		{"visit", "POST /issues", `{"title": "` + strings.Repeat("é", 256) + `", "labels": ["bug"]}`, 201, `"labels":[]`},
		{"push", "POST /issues/3/labels", `{"labels": ["kind/flake"]}`, 200, "kind/flake"},
		{"push", "DELETE /issues/3/labels/kind%2Fflake", "", 200, "[]"},
		{"push", "DELETE /issues/3/labels/kind%2Fflake", "", 404, "does not exist"},
		{"", "GET /labels", "", 200, "kind/flake"},
		{"push", "POST /issues/3/comments", `{"body": "Seen again"}`, 201, `"login":"maintainer"`},
		{"push", "PATCH /issues/3", `{"state_reason": "not_planned"}`, 200, `"state_reason":null`},
		{"push", "PATCH /issues/3", `{"state": "closed"}`, 200, `"state_reason":"completed"`},
		{"", "GET /issues?state=closed", "", 200, `"comments":1`},
		{"push", "PATCH /issues/comments/4294967300", `{"body": "Not again"}`, 404, "Not Found"},
		{"push", "PATCH /issues/comments/4294967301", `{"body": "Not again"}`, 200, "Not again"},
	} {
		method, path, _ := strings.Cut(step.request, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, server.URL+"/repos/o/r"+path, strings.NewReader(step.body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Authorization", "Bearer "+step.token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != step.status || !strings.Contains(string(body), step.want) {
			t.Errorf("%s: %d %s, want %d with %s", step.request, response.StatusCode, body, step.status, step.want)
		}
	}
	if comments := server.Comments("o/r", 3); len(comments) != 1 || comments[0].Body != "Not again" {
		t.Errorf("the comments are %+v", comments)
	}
}
