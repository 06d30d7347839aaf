package github_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/github"
)

func TestAnAppUsesEachRepositorysInstallation(t *testing.T) {
	f := newFixture(t, github.Options{})
	f.clock.Store(time.Now().Unix() - f.now().Unix())
	app := github.App{ID: githubtest.AppID, Key: f.AddApp("triager", "o", "p")}
	connect := func(app github.App) *github.Client {
		return newClient(t, github.Options{BaseURL: f.URL, App: &app, Token: "unused", Sleep: f.client.Pause})
	}
	client, ctx := connect(app), t.Context()
	f.AddRepo("p/old")
	f.AddRepo("q/r")
	for range 101 {
		f.AddIssue("p/old", ci.Issue{Title: "Issue"})
	}
	f.RenameRepo("p/old", "p/new")
	tokens := func() (n int) {
		for _, request := range f.Requests() {
			if request.Status == http.StatusCreated && strings.HasSuffix(request.Path, "/access_tokens") {
				n++
			}
		}
		return n
	}

	f.Inject(githubtest.Fault{PathSuffix: "/access_tokens", Status: http.StatusBadGateway})
	issues := must(client.Issues("p/old", time.Time{}).All(ctx))
	filed := must(client.CreateIssue(ctx, repo, "Filed", "", nil))
	self, isApp, err := client.Self(ctx)
	if len(issues) != 101 || filed.Author.Login != "triager[bot]" || !self.Is(filed.Author) || !isApp || err != nil || tokens() != 2 {
		t.Errorf("read %d issues and filed as %v, being %v, %v, with %d tokens", len(issues), filed.Author, self, err, tokens())
	}
	f.clock.Add(3601)
	if must(client.CreateComment(ctx, repo, 1, "After the token's hour")); tokens() != 3 || len(f.Comments(repo, 1)) != 1 {
		t.Errorf("got %d tokens and %+v", tokens(), f.Comments(repo, 1))
	}

	for want, client := range map[string]*github.Client{
		"not installed on q/r": client,
		"App's id and key":     connect(github.App{ID: 1, Key: app.Key}),
		"installation 7":       connect(github.App{ID: app.ID, Key: app.Key, Installation: 7}),
	} {
		_, err := client.CreateIssue(ctx, "q/r", "Refused", "", nil)
		if err == nil || !strings.Contains(err.Error(), want) || !github.HadNoEffect(err) || github.IsMissing(err) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := github.New(github.Options{BaseURL: f.URL, App: &github.App{ID: 1, Key: []byte("no key")}}); err == nil || !strings.Contains(err.Error(), "PEM") {
		t.Errorf("got %v", err)
	}
}
