package github_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/github"
)

const repo, token = "o/r", "s3cret"

// fixture is a client whose waits move the stand-in's clock, which is far from ours.
type fixture struct {
	*githubtest.Server
	client    *github.Client
	clock     atomic.Int64
	waits     []time.Duration
	announced []string
}

func (f *fixture) now() time.Time { return time.Unix(1_700_000_000+f.clock.Load(), 0).UTC() }

func newFixture(t *testing.T, options github.Options) *fixture {
	t.Helper()
	f := &fixture{}
	var err error
	if f.Server, err = githubtest.Start(githubtest.Options{Now: f.now, Prefix: "/api/v3"}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	f.AddRepo(repo)
	f.AddToken(token, githubtest.Token{Login: "robot"})
	options.BaseURL = f.URL
	options.Announce = func(message string) { f.announced = append(f.announced, message) }
	options.Sleep = func(_ context.Context, d time.Duration) error {
		f.waits = append(f.waits, d)
		f.clock.Add(int64(d.Seconds()))
		return nil
	}
	f.client = newClient(t, options)
	return f
}

func newClient(t *testing.T, options github.Options) *github.Client {
	t.Helper()
	if options.Sleep == nil {
		options.Sleep = func(context.Context, time.Duration) error { return nil }
	}
	client, err := github.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func wantOneLine(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want one line with %q and no token", err, part)
		}
	}
}

func TestReadsWaitAndRetry(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		fault   githubtest.Fault
		waits   []time.Duration
		failure string
	}{
		"5xx":             {githubtest.Fault{Status: 502, Times: 2}, []time.Duration{s, 2 * s}, ""},
		"outage":          {githubtest.Fault{Status: 503, Times: githubtest.Always}, []time.Duration{s, 2 * s, 4 * s}, "503 Service Unavailable"},
		"dropped":         {githubtest.Fault{}, []time.Duration{s}, ""},
		"cut short":       {githubtest.Fault{CutShort: true}, []time.Duration{s}, ""},
		"Retry-After":     {githubtest.Fault{Status: 403, RetryAfter: 7 * s}, []time.Duration{7 * s}, ""},
		"bare 429":        {githubtest.Fault{Status: 429, Times: 2}, []time.Duration{60 * s, 120 * s}, ""},
		"secondary limit": {githubtest.Fault{Status: 403, Message: githubtest.SecondaryLimit}, []time.Duration{60 * s}, ""},
		"endless limit":   {githubtest.Fault{Status: 429, RetryAfter: s, Times: githubtest.Always}, []time.Duration{s, s, s}, "rate limit"},
		"no permission":   {githubtest.Fault{Status: 403, Message: "No\naccess for " + token}, nil, "permissions of GITHUB_TOKEN"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, github.Options{Token: token})
			f.Inject(c.fault)
			if _, err := f.client.Repo(t.Context(), repo); c.failure != "" {
				wantOneLine(t, err, c.failure, repo)
			} else if err != nil {
				t.Error(err)
			}
			if diff := cmp.Diff(c.waits, f.waits); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestQuota(t *testing.T) {
	f := newFixture(t, github.Options{})
	reset := f.now().Add(30 * time.Minute)
	f.SetQuota("", 0, reset)
	_, err := f.client.Repo(t.Context(), repo)
	if limit, ok := errors.AsType[*github.RateLimitError](err); !ok || !limit.Reset.Equal(reset.Add(time.Second)) || len(f.waits) > 0 {
		t.Errorf("got %v after waiting %v, want at once a limit until %v", err, f.waits, reset)
	}
	wantOneLine(t, err, "set GITHUB_TOKEN")

	f = newFixture(t, github.Options{Token: token, MaxWait: time.Hour})
	f.SetQuota(token, 0, reset)
	if _, err := f.client.Repo(t.Context(), repo); err != nil {
		t.Error(err)
	}
	if diff := cmp.Diff([]string{"Waiting 30m1s: GitHub's rate limit is reached until 22:43:21 UTC."}, f.announced); diff != "" {
		t.Error(diff)
	}
}

func TestARealWaitIsCancellable(t *testing.T) {
	f := newFixture(t, github.Options{})
	f.SetQuota("", 0, f.now().Add(time.Hour))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client, err := github.New(github.Options{BaseURL: f.URL, MaxWait: 2 * time.Hour, Announce: func(string) { cancel() }})
	if err == nil {
		_, err = client.Repo(ctx, repo)
	}
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want that it was cancelled", err)
	}
}

func TestWritesAreNeverRepeatedBlindly(t *testing.T) {
	for name, c := range map[string]struct {
		fault            githubtest.Fault
		sent, filed      int
		failed, noEffect bool
	}{
		"5xx":        {githubtest.Fault{Status: 502}, 1, 0, true, false},
		"lost reply": {githubtest.Fault{AfterEffect: true}, 1, 1, true, false},
		"cut short":  {githubtest.Fault{CutShort: true}, 1, 1, true, false},
		"refused":    {githubtest.Fault{Status: 410}, 1, 0, true, true},
		"short wait": {githubtest.Fault{Status: 429, RetryAfter: time.Second}, 2, 1, false, false},
		"long wait":  {githubtest.Fault{Status: 429, RetryAfter: time.Hour}, 1, 0, true, true},
	} {
		f := newFixture(t, github.Options{Token: token})
		if _, err := f.client.Repo(t.Context(), repo); err != nil { // Go retries more readily on a used connection.
			t.Fatal(err)
		}
		f.Inject(c.fault)
		_, err := f.client.CreateIssue(t.Context(), repo, "title", "body", nil)
		got := fmt.Sprint(len(f.Writes()), len(f.Issues(repo)), err != nil, github.HadNoEffect(err), f.waits[0])
		if want := fmt.Sprint(c.sent, c.filed, c.failed, c.noEffect, time.Second); got != want {
			t.Errorf("%s: sent, filed, failed, no effect and pause are %s, want %s", name, got, want)
		}
	}
}

func TestAHangingWriteTimesOutAsUnknown(t *testing.T) {
	f := newFixture(t, github.Options{Token: token, Timeout: 50 * time.Millisecond})
	f.Inject(githubtest.Fault{Hang: true})
	_, err := f.client.CreateIssue(t.Context(), repo, "title", "body", nil)
	if wantOneLine(t, err, "no whole answer"); github.HadNoEffect(err) {
		t.Error("a time-out counts as having had no effect")
	}
}

func TestRenamedRepository(t *testing.T) {
	f := newFixture(t, github.Options{Token: token})
	f.RenameRepo(repo, "o/new")
	if found, err := f.client.Repo(t.Context(), repo); found.Name != "o/new" {
		t.Errorf("Repo = %+v, %v", found, err)
	}
	created, err := f.client.CreateIssue(t.Context(), repo, "title", "body", []string{"kind/flake"})
	if diff := cmp.Diff(f.Issues("o/new"), []ci.Issue{created}); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestSelf(t *testing.T) {
	for secret, want := range map[string]ci.Account{token: githubtest.AccountOf("robot"), "app": {}, "": {}} {
		f := newFixture(t, github.Options{Token: secret + "\n"})
		f.AddToken("app", githubtest.Token{Login: "github-actions[bot]"})
		if got, app, err := f.client.Self(t.Context()); got != want || app != (secret == "app") || err != nil {
			t.Errorf("token %q is %+v, app %v, %v; want %+v", secret, got, app, err, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for address, want := range map[string]string{
		"": "not the root of an API", "localhost:1": "localhost:1", "ftp://127.0.0.1": "ftp://",
		"http://me:" + token + "@127.0.0.1": "password",
	} {
		_, err := github.New(github.Options{BaseURL: address})
		wantOneLine(t, err, want)
	}
	f := newFixture(t, github.Options{Token: token})
	_, err := github.New(github.Options{BaseURL: f.URL, Token: "Bearer " + token})
	wantOneLine(t, err, "GITHUB_TOKEN")

	answering := func(body string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
	}
	for _, c := range []struct{ url, token, repo, want string }{
		{f.URL, token, "o/missing", "o/missing"},
		{f.URL, "", "o/missing", "if the repository is private"},
		{f.URL, token, "o/..", "OWNER/REPO"},
		{f.URL, token, "o/r?x", "OWNER/REPO"},
		{f.URL, "expired", repo, "GITHUB_TOKEN is wrong"},
		{strings.TrimSuffix(f.URL, "/api/v3"), token, repo, "--github-url"},
		{answering("<html>Sign in</html>"), token, repo, "does not answer like GitHub"},
		{answering("{}"), token, repo, "does not answer like GitHub"},
		{answering("[{}]"), token, repo, "does not answer like GitHub"},
		{answering(""), token, repo, "does not answer like GitHub"},
	} {
		client := newClient(t, github.Options{BaseURL: c.url, Token: c.token})
		_, err := client.Repo(t.Context(), c.repo)
		wantOneLine(t, err, c.want)
		_, err = client.Issues(c.repo, time.Time{}).First(t.Context(), "")
		wantOneLine(t, err, c.want)
	}
}

func TestNoRequestGoesToAnotherHost(t *testing.T) {
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other host got %s", r.URL) })
	client := newClient(t, github.Options{Token: token, BaseURL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasSuffix(r.URL.Path, "/issues"):
			http.Redirect(w, r, other, http.StatusMovedPermanently)
		case r.URL.Query().Get("after") == "a,b":
			fmt.Fprint(w, `[{"number": 2, "updated_at": "2025-01-01T00:00:00Z", "html_url": "javascript:alert(1)"}]`)
		default:
			w.Header().Set("Link", fmt.Sprintf(`<%s/x?page=1>; rel="prev", <%[1]s/repositories/1/issues?after=a,b>; rel="next"`, other))
			fmt.Fprint(w, "[]")
		}
	})})
	_, err := client.Repo(t.Context(), repo)
	wantOneLine(t, err, "redirects")

	list := client.Issues(repo, time.Time{})
	page, err := list.First(t.Context(), "")
	if err == nil {
		page, err = list.Next(t.Context(), page)
	}
	if diff := cmp.Diff([]ci.Issue{{Number: 2, Updated: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)}}, page.Items); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
