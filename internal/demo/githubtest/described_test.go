package githubtest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/golang-jwt/jwt/v4"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
)

// specFile is a file of the folder that docs/mirror.md says how to make.
func specFile(t *testing.T, name string) string {
	folder := os.Getenv("FLAKELINE_TEST_GITHUB_SPEC")
	if folder == "" {
		t.Skip("FLAKELINE_TEST_GITHUB_SPEC names no folder with GitHub's description and recordings")
	}
	return filepath.Join(folder, name)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// exchange follows no redirect.
func exchange(t *testing.T, method, address, token, body string) (status int, header http.Header, reply any) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if content := must(io.ReadAll(response.Body)); len(content) > 0 {
		if err := json.Unmarshal(content, &reply); err != nil {
			t.Fatal(err)
		}
	}
	return response.StatusCode, response.Header, reply
}

func TestRepliesFitGitHubsDescription(t *testing.T) {
	description := must(openapi3.NewLoader().LoadFromFile(specFile(t, "openapi-subset.json")))
	s := must(githubtest.Start(githubtest.Options{}))
	defer s.Close()
	s.AddRepo("o/r")
	s.AddRepo("o/other")
	s.AddToken("token", githubtest.Token{Login: "maintainer"})
	key := must(jwt.ParseRSAPrivateKeyFromPEM(s.AddApp("triager", "o")))
	asApp := must(jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{Issuer: strconv.Itoa(githubtest.AppID),
		IssuedAt: jwt.NewNumericDate(time.Now().Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(time.Now().Add(9 * time.Minute))}).SignedString(key))
	s.AddIssue("o/r", ci.Issue{Title: "Full", Body: "Text", Author: ci.Account{Login: "ann"}, Labels: []string{"a", "b"}, Assignees: []string{"bo"}, Milestone: "v1"})
	s.AddIssue("o/r", ci.Issue{Title: "Merged", PullRequest: true, Labels: []string{"a"}})
	s.DeleteIssue("o/r", s.AddIssue("o/r", ci.Issue{Title: "Spam"}).Number)
	s.TransferIssue("o/r", s.AddIssue("o/r", ci.Issue{Title: "Misfiled"}).Number, "ann", "o/other")
	s.CloseAsDuplicate("o/r", s.AddIssue("o/r", ci.Issue{Title: "Bare"}).Number, "ann", 1)
	s.AddCommits("o/r", githubtest.Commit{SHA: "aaa"}, githubtest.Commit{SHA: "bbb", Brought: []string{"ccc"}, Pull: ci.MergedPull{Number: 9, Author: "ann", Files: []string{"a.go"}}})
	s.RequestReview("o/r", 2, "bo")
	s.RequestReview("o/r", 2, "o/team")
	s.MergePull("o/r", 2, "ann")
	s.AddPull("o/r", githubtest.PullRequest{Number: 20, Branch: "main", Commit: "ddd", Created: time.Now()})
	s.PublishRelease("o/r", ci.Release{Tag: "v1"})
	s.DraftRelease("o/r", "v2")
	comment := s.AddComment("o/r", 1, "bo", "Seen").ID
	run := s.AddRun("o/r", githubtest.WorkflowRun{Jobs: []githubtest.Job{{Name: "unit", Artifacts: []githubtest.Artifact{{Name: "junit"}}}, {Name: "e2e", Conclusion: githubtest.Running}}})

	const repo, issue = "/repos/{owner}/{repo}", "/repos/{owner}/{repo}/issues/{issue_number}"
	operations := map[string]bool{}
	for _, c := range []struct {
		operation string
		// value is that of the path's own parameter.
		value       any
		query, body string
		status      int
	}{
		{"GET /user", 0, "", "", 200},
		{"GET /app", 0, "", "", 200},
		{"GET " + repo + "/installation", 0, "", "", 200},
		{"POST /app/installations/{installation_id}/access_tokens", githubtest.AccountOf("o").ID, "", "", 201},
		{"GET " + repo, 0, "", "", 200},
		{"GET " + repo + "/issues", 0, "state=all", "", 200},
		{"GET " + repo + "/issues", 0, "since=never", "", 422},
		{"POST " + repo + "/issues", 0, "", `{"title": "New", "labels": ["a"]}`, 201},
		{"POST " + repo + "/issues", 0, "", `{}`, 422},
		{"GET " + issue, 1, "", "", 200},
		{"GET " + issue, 3, "", "", 410},
		{"GET " + issue, 4, "", "", 301},
		{"GET " + issue, 99, "", "", 404},
		{"PATCH " + issue, 1, "", `{"state": "closed", "state_reason": "not_planned"}`, 200},
		{"POST " + issue + "/comments", 1, "", `{"body": "Again"}`, 201},
		{"GET " + issue + "/comments", 1, "", "", 200},
		{"GET " + repo + "/issues/comments", 0, "sort=updated", "", 200},
		{"PATCH " + repo + "/issues/comments/{comment_id}", comment, "", `{"body": "Edited"}`, 200},
		{"POST " + issue + "/labels", 1, "", `{"labels": ["c"]}`, 200},
		{"DELETE " + issue + "/labels/{name}", 1, "", "", 200},
		{"DELETE " + issue + "/labels/{name}", 1, "", "", 404},
		{"GET " + issue + "/events", 1, "", "", 200},
		{"GET " + repo + "/issues/events", 0, "", "", 200},
		{"GET " + repo + "/labels", 0, "", "", 200},
		{"GET " + repo + "/pulls", 0, "state=all", "", 200},
		{"GET " + repo + "/pulls/{pull_number}/files", 9, "", "", 200},
		{"GET " + repo + "/releases", 0, "", "", 200},
		{"GET " + repo + "/compare/{basehead}", "aaa...v1", "page=1", "", 200},
		{"GET " + repo + "/actions/runs", 0, "", "", 200},
		{"GET " + repo + "/actions/runs/{run_id}/attempts/{attempt_number}/jobs", run, "", "", 200},
		{"GET " + repo + "/actions/runs/{run_id}/artifacts", run, "", "", 200},
	} {
		method, template, _ := strings.Cut(c.operation, " ")
		path := strings.NewReplacer("{owner}", "o", "{repo}", "r", "{name}", "a", "{attempt_number}", "1").Replace(template)
		if before, rest, found := strings.Cut(path, "{"); found {
			_, after, _ := strings.Cut(rest, "}")
			path = before + fmt.Sprint(c.value) + after
		}
		token := "token"
		if strings.HasPrefix(path, "/app") || strings.HasSuffix(path, "/installation") {
			token = asApp
		}
		status, _, reply := exchange(t, method, s.URL+path+"?"+c.query, token, c.body)
		if list, isList := reply.([]any); status != c.status || isList && len(list) == 0 {
			t.Errorf("%s %s answered %d, want %d: %v", method, path, status, c.status, reply)
			continue
		}
		schema := description.Paths.Find(template).GetOperation(method).Responses.Status(status).Value.Content.Get("application/json").Schema.Value
		if err := schema.VisitJSON(reply, openapi3.MultiErrors(), openapi3.EnableFormatValidation(),
			openapi3.SetSchemaErrorMessageCustomizer(func(err *openapi3.SchemaError) string { return fmt.Sprint(err.JSONPointer(), " ", err.Reason) })); err != nil {
			t.Errorf("%s %s: %v", method, path, err)
		}
		operations[c.operation] = true
	}
	t.Logf("checked %d operations", len(operations))
}
