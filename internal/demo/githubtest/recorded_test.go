package githubtest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/github"
)

// recording is one exchange with the real GitHub.
type recording struct {
	Method, Path string
	Body         json.RawMessage
	Status       int
	Response     any
	Headers      map[string]any
}

func readJSON[T any](t *testing.T, path string) (value T) {
	if err := json.Unmarshal(must(os.ReadFile(path)), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func recordings(t *testing.T, name string) []recording {
	return readJSON[[]recording](t, specFile(t, "recorded/rest/"+name+".json"))
}

// newerFields came after the recordings were made.
var newerFields = []string{"archived_at", "archived_by", "has_discussions", "state_reason", "status"}

// checkShape reports the fields of ours that GitHub's answer lacks, or has with another type.
func checkShape(t *testing.T, path string, ours, theirs any) {
	t.Helper()
	if ours == nil || theirs == nil {
		return
	}
	if reflect.TypeOf(ours) != reflect.TypeOf(theirs) {
		t.Errorf("%s is %v, and recorded as %v", path, ours, theirs)
		return
	}
	switch ours := ours.(type) {
	case []any:
		if recorded := theirs.([]any); len(ours) > 0 && len(recorded) > 0 {
			checkShape(t, path+"[0]", ours[0], recorded[0])
		}
	case map[string]any:
		for name, value := range ours {
			recorded, found := theirs.(map[string]any)[name]
			if !found && !slices.Contains(newerFields, name) {
				t.Errorf("%s.%s is in no recording", path, name)
			}
			checkShape(t, path+"."+name, value, recorded)
		}
	}
}

var nextLink = regexp.MustCompile(`<([^>]*)>; rel="next"`)

func TestRecordingsReplay(t *testing.T) {
	const owner = "octokit-fixture-org/"
	for name, replayed := range map[string][]int{"get-repository": {0}, "add-labels-to-issue": {0, 1}, "labels": {0}, "paginate-issues": {0, 1, 2, 3, 4}, "rename-repository": {1, 2, 3}, "errors": {0}} {
		recorded := recordings(t, name)
		s := must(githubtest.Start(githubtest.Options{NumberedPages: true}))
		defer s.Close()
		s.AddToken("token", githubtest.Token{Login: "maintainer"})
		repo := s.AddRepo(strings.Join(strings.Split(strings.Split(recorded[0].Path, "?")[0], "/")[2:4], "/"))
		switch name {
		case "labels", "paginate-issues":
			for range 13 {
				s.AddIssue(repo.Name, ci.Issue{Title: "Issue", Author: ci.Account{Login: "ann"}, Labels: []string{"bug"}})
			}
		case "rename-repository":
			s.RenameRepo(repo.Name, owner+"renamed")
			// The stand-in changes no repository, so the write that is redirected is that of an issue.
			recorded[3].Path += "/issues/1"
		case "errors":
			recorded[0].Path = strings.Replace(recorded[0].Path, "/labels", "/issues", 1)
		}
		for _, i := range replayed {
			r := recorded[i]
			ownID := strings.NewReplacer("/repositories/1000", fmt.Sprint("/repositories/", repo.ID))
			status, header, reply := exchange(t, strings.ToUpper(r.Method), s.URL+ownID.Replace(r.Path), "token", string(r.Body))
			if status != r.Status {
				t.Errorf("%s %s answered %d, and was recorded as %d", r.Method, r.Path, status, r.Status)
			}
			checkShape(t, r.Path, reply, r.Response)
			for _, name := range []string{"x-ratelimit-limit", "x-ratelimit-remaining", "x-ratelimit-reset", "date", "content-type"} {
				if r.Headers[name] != nil && header.Get(name) == "" {
					t.Errorf("%s lacks the header %s", r.Path, name)
				}
			}
			// Where it leads: the next page, or the repository's new place.
			lead := func(link, location string) string {
				if match := nextLink.FindStringSubmatch(link); match != nil {
					next := must(url.Parse(match[1]))
					return next.Path + "?" + next.Query().Encode()
				}
				return strings.TrimSuffix(must(url.Parse(location)).Path, "/issues/1")
			}
			link, _ := r.Headers["link"].(string)
			location, _ := r.Headers["location"].(string)
			if got, want := lead(header.Get("Link"), header.Get("Location")), ownID.Replace(lead(link, location)); status != http.StatusCreated && got != want {
				t.Errorf("%s leads to %q, and was recorded as leading to %q", r.Path, got, want)
			}
		}
	}
}

func TestTheClientReadsRecordedPages(t *testing.T) {
	pages := recordings(t, "paginate-issues")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", strings.ReplaceAll(fmt.Sprint(pages[0].Headers["link"]), "https://api.github.com", ""))
		_ = json.NewEncoder(w).Encode(pages[0].Response)
		pages = pages[1:]
	}))
	defer server.Close()
	issues, err := must(github.New(github.Options{BaseURL: server.URL})).Issues("o/r", time.Time{}).All(t.Context())
	if err != nil || len(issues) != 13 || issues[12].Number != 1 || issues[12].Association == "" {
		t.Errorf("got %+v, %v", issues, err)
	}
}

func TestRecordedDeliveries(t *testing.T) {
	s := must(githubtest.Start(githubtest.Options{Hooks: true}))
	defer s.Close()
	s.AddRepo("o/r")
	s.AddIssue("o/r", ci.Issue{Title: "Issue", Author: ci.Account{Login: "ann"}, Labels: []string{"bug"}, Milestone: "v1"})
	s.AddComment("o/r", 1, "bo", "Seen")
	s.AddIssue("o/r", ci.Issue{Title: "Change", PullRequest: true})
	for i, delivery := range s.TakeDeliveries() {
		var ours any
		if err := json.Unmarshal(delivery.Payload, &ours); err != nil {
			t.Fatal(err)
		}
		name := []string{"issues.opened", "issue_comment.created", "pull_request.opened"}[i]
		checkShape(t, name, ours, readJSON[any](t, specFile(t, "recorded/webhooks/"+name+".json")))
	}

	files := must(filepath.Glob(specFile(t, "recorded/webhooks/*.json")))
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		event, action, _ := strings.Cut(name, ".")
		hook, err := github.ParseHook(event, must(os.ReadFile(file)))
		removed := action == "deleted" || action == "transferred"
		understood := map[string]bool{
			"issues":        removed == (hook.RemovedIssue != 0) && removed == (hook.Issue == nil),
			"issue_comment": removed == (hook.RemovedComment != 0) && removed == (hook.Comment == nil) && hook.Issue != nil,
			"pull_request":  hook.Pull != nil && hook.Pull.Base != "" && hook.Issue.PullRequest,
			"release":       hook.Wake,
			"workflow_run":  hook.Wake == (action == "completed"),
		}
		if err != nil || hook.RepoID == 0 || !understood[event] {
			t.Errorf("%s gave %+v, %v", name, hook, err)
		}
	}
	if len(files) == 0 {
		t.Error("there is no recorded delivery")
	}
}
