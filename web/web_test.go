package web_test

import (
	"context"
	"errors"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/authtest"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/web"
)

var now = time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)

const largestPage = 500_000

type silent struct{}

func (silent) Note(string, string)               {}
func (silent) Unreadable(string, string)         {}
func (silent) Progress(string, string, int, int) {}

func newSite(t *testing.T) (string, *store.Store, store.Project) {
	st, project := storetest.New(t)
	router := authtest.Router()
	web.Mount(router, storetest.Query(st), web.Options{API: api.Mount(router, storetest.Runner(st), api.Options{}), Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		Changed: func(ctx context.Context, project store.Project) {
			runner := pipeline.Runner{Store: st}
			if err := errors.Join(runner.Analyse(ctx, project), runner.Triage(ctx, project)); err != nil {
				t.Error(err)
			}
		}})
	server := httptest.NewServer(router)
	t.Cleanup(server.Close)
	return server.URL, st, project
}

func demoSite(t *testing.T) string {
	site, st, _ := newSite(t)
	if err := demo.Load(t.Context(), st, "demo", silent{}, now); err != nil {
		t.Fatal(err)
	}
	return site
}

func fetch(address string) (int, string) {
	reply, err := http.Get(address)
	if err != nil {
		panic(err)
	}
	defer reply.Body.Close()
	return reply.StatusCode, string(storetest.Must(io.ReadAll(reply.Body)))
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func TestEveryKindOfLinkOfTheDemoLeadsToASimulatedPage(t *testing.T) {
	site := demoSite(t)
	links, numbers := regexp.MustCompile(`href="([^"#]*)`), regexp.MustCompile(`\d+`)
	visits := map[string]int{}
	seen := map[string]bool{}
	for queue := []string{"/p/demo"}; len(queue) > 0; queue = queue[1:] {
		status, page := fetch(site + queue[0])
		if status != http.StatusOK || !strings.Contains(page, "Simulated project.") || len(page) > largestPage {
			t.Errorf("%s answered %d: %.300s", queue[0], status, page)
		}
		for _, match := range links.FindAllStringSubmatch(page, -1) {
			link := html.UnescapeString(match[1])
			if link = storetest.Must(storetest.Must(url.Parse(queue[0])).Parse(link)).String(); !strings.HasPrefix(link, "/") && !strings.Contains(link, ".invalid/") {
				t.Errorf("%s leads off the site, to %s", queue[0], link)
			}
			kind, _, _ := strings.Cut(numbers.ReplaceAllString(link, "N"), "=")
			if strings.HasPrefix(link, "/p/demo") && !seen[link] && visits[kind] < 4 {
				seen[link], queue = true, append(queue, link)
				visits[kind]++
			}
		}
	}
	for _, kind := range []string{"/clusters/N", "/tests/N", "/runs/N", "/runs?after", "/runs/N?test", "/tests?job_id", "/jobs/N?after", "/pulls/N?repo", "/issues?queue", "/owner?owner", "/rules", "/sources", "/bot"} {
		if visits["/p/demo"+kind] == 0 {
			t.Errorf("no link leads to %s", kind)
		}
	}
}

func TestAnEmptyProjectSaysWhatToType(t *testing.T) {
	site, st, _ := newSite(t)
	for path, want := range map[string]string{
		"/": "make run SOURCE=", "/p/default/clusters": "gs://BUCKET", "/p/default/tests": "--demo", "/p/default/runs": "bin/ingest",
		"/p/default/issues": "github:OWNER/REPO", "/p/default/bot": "0 drafts",
		"/p/default/jobs": "--demo", "/p/default/pulls": "pr-logs", "/p/default/sources": "--demo", "/p/default/search?q=pear": "Nothing matches",
		"/p/default/issues/flow": "Add a repository", "/p/default/owner?owner=none": "No owner", "/p/default/rules?text=(": "text: ",
	} {
		_, page := fetch(site + path)
		wantParts(t, page, want)
	}
	storetest.Must(st.EnsureProject(t.Context(), "pears"))
	_, page := fetch(site + "/p/pears/")
	wantParts(t, page, "bin/ingest --project pears SOURCE")
}

func TestMistakesInTheAddressAreNamed(t *testing.T) {
	site, _, _ := newSite(t)
	for path, want := range map[string]struct {
		status int
		part   string
	}{
		"/p/default?days=many":         {400, "days=many"},
		"/p/default?to=20/03/2025":     {400, "to=20/03/2025"},
		"/p/default/tests?state=green": {400, "state=green"},
		"/p/default/tests/99999999999": {404, "nothing at"},
		"/p/default/clusters/1":        {404, "nothing at"},
		"/p/other":                     {404, "/p/other"},
		"/elsewhere":                   {404, "/elsewhere"},
	} {
		if status, page := fetch(site + path); status != want.status || !strings.Contains(page, want.part) {
			t.Errorf("%s answered %d, want %v", path, status, want)
		}
	}
}

func TestARunWithAnUnreadableFileIsNeverGreen(t *testing.T) {
	site, st, project := newSite(t)
	storetest.Deliver(t, st, project, &ci.Delivery{
		Run:     ci.Run{Job: "unit", Build: "1", Kind: ci.Periodic, Started: now, Result: ci.Success},
		Reports: []ci.Report{{Path: "junit_02.xml", Problem: "cut off at line 9"}},
	})
	for path, want := range map[string]string{"": "could not be read", "/runs": "incomplete", "/runs/1": "cut off at line 9"} {
		_, page := fetch(site + "/p/default" + path)
		if wantParts(t, page, want); strings.Contains(page, "state success") {
			t.Errorf("%s shows a success", path)
		}
	}
}

func TestUsersTextStaysTextAndFitsAPhone(t *testing.T) {
	site, st, project := newSite(t)
	markup := `"></title></svg><b id="injected">` + "\u202e" + strings.Repeat("x", 300)
	for n := range 4 {
		storetest.Deliver(t, st, project, &ci.Delivery{
			Run: ci.Run{Job: markup, Build: markup + string(rune('a'+n)), Branch: markup, Kind: ci.Periodic, Result: ci.Failure,
				Started: now.Add(time.Duration(n) * time.Hour), URL: "javascript:alert(1)", Location: markup},
			Reports: []ci.Report{{Path: markup, Problem: markup, Attempts: []ci.Attempt{{Suite: markup, Test: markup, Status: ci.Failed, Text: "no " + markup}}}},
		})
	}
	repo := storetest.Must(issuedb.EnsureRepo(t.Context(), st, project.ID, ci.Repo{ID: 1, Name: "example/orchard"}))
	storetest.Must(issuedb.SaveIssues(t.Context(), st, repo.ID, []ci.Issue{{Number: 1, Title: markup, Body: markup + " [a](javascript:alert(1))", Labels: []string{"sig/" + markup},
		Author: ci.Account{Login: markup}, State: ci.IssueOpen, Created: now, URL: "javascript:alert(1)"}}))
	if err := storetest.Runner(st).Triage(t.Context(), project); err != nil {
		t.Fatal(err)
	}
	browser := browsertest.New(t)
	browser.Resize(375)
	for _, path := range []string{"", "/clusters", "/clusters/1", "/tests", "/tests/1", "/jobs", "/jobs/1", "/runs", "/runs/1", "/signal", "/rules?text=no",
		"/issues", "/issues/flow", "/issues/example/orchard/1", "/owners", "/sources", "/search?q=injected"} {
		browser.Open(site + "/p/default" + path)
		text := browser.Value("document.title + document.body.textContent")
		if wantParts(t, text, `<b id="injected">\u202E`); strings.ContainsRune(text, '\u202e') {
			t.Errorf("%s obeys a direction mark", path)
		}
		got := browser.Value(`[document.querySelectorAll("#injected, [href^=javascript]").length, document.documentElement.scrollWidth <= 375]`)
		if got != "0,true" {
			t.Errorf("%s: injected elements and whether it fits: %s", path, got)
		}
	}
	browser.Open(site + "/p/default/runs")
	wantParts(t, browser.Value(`document.querySelector("select[name=job]").options[1].value`), markup)
}
