package main

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/auth/middleware"
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func wantText(t *testing.T, browser *browsertest.Browser, parts ...string) {
	t.Helper()
	text := browser.Value(`document.body.innerText`)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%s lacks %q:\n%s", browser.Value("location.href"), part, text)
		}
	}
}

func TestABrowserSignsInWithGitHubAndMakesAToken(t *testing.T) {
	m := newTeam(t)
	m.github.SetRole(orchard, "keeper", "admin")
	m.github.SetVisitor("keeper")
	browser := browsertest.New(t)
	browser.ExpectRefusals()
	browser.Open(m.url + "/p/default/tokens")
	wantText(t, browser, "This needs the role admin in project default")
	browser.CheckAccessibility()
	browser.Follow(`//a[.="Sign in with GitHub"]`)
	wantText(t, browser, "github:keeper", "0 tokens")

	browser.Type(`//input[@name="name"]`, "nightly <b>CI</b>")
	browser.Follow(`//button[.="Make the token"]`)
	browser.CheckAccessibility()
	secret := browser.Value(`document.querySelector("#made pre").textContent`)
	wantText(t, browser, "nightly <b>CI</b> is made", "by github:keeper", "never", time.Now().AddDate(0, 0, 90).UTC().Format("Jan 2006"))
	m.want(http.StatusOK, "runs", "GET /api/v1/projects/default/summary", "Authorization: Bearer "+secret)
	browser.Open(m.url + "/p/default/tokens")
	if page := browser.Value(`document.body.innerText`); strings.Contains(page, secret) || !strings.Contains(page, " ago") && !strings.Contains(page, "just now") {
		t.Errorf("the page shows the secret again, or not its use:\n%s", page)
	}
	browser.Follow(`//button[.="Revoke"]`)
	m.want(http.StatusUnauthorized, "revoked", "GET /api/v1/projects/default/summary", "Authorization: Bearer "+secret)

	browser.Follow(`//a[.="People"]`)
	wantText(t, browser, "From the permission on example/orchard", "group:platform")
	browser.CheckAccessibility()
	browser.Follow(`//a[.="Audit log"]`)
	wantText(t, browser, "revoke token", "create token", "token 1 (nightly <b>CI</b>): scope read", "by github:keeper")
	browser.CheckAccessibility()
}

func TestABrowserSignsInWithOpenIDAndEndsItsOtherSession(t *testing.T) {
	m := newTeam(t)
	elsewhere, colleague := m.cookieOf(m.throughOpenID(employee("dev", "developers"))), m.cookieOf(m.throughOpenID(employee("other")))
	m.openID.QueueUser(employee("dev", "developers"))
	browser := browsertest.New(t)
	browser.Open(m.url + "/sign-in?next=/p/default/rules")
	browser.Follow(`//a[starts-with(., "Sign in with 127")]`)
	wantText(t, browser, "New rule", "email:dev@example.com")
	browser.Follow(`//a[@href="/account"]`)
	wantText(t, browser, "triager", "from group:developers in the config file", "2 sessions")
	browser.CheckAccessibility()
	m.want(http.StatusOK, "", "GET /p/default/", elsewhere)
	browser.Follow(`//button[.="End all but this one"]`)
	wantText(t, browser, "1 session")
	m.want(http.StatusUnauthorized, "", "GET /p/default/", elsewhere)
	m.want(http.StatusOK, "", "GET /p/default/", colleague)
	browser.Follow(`//button[.="Sign out"]`)
	wantText(t, browser, "Sign in with GitHub")
}

func TestRolesFollowThePermissionOnGitHub(t *testing.T) {
	m := newTeam(t)
	for login, role := range map[string]string{"admin": "admin", "maintain": "triager", "write": "triager", "triage": "triager"} {
		m.github.SetRole(orchard, login, login)
		m.want(http.StatusOK, `"label">`+role+`<`, "GET /account", m.cookieOf(m.throughGitHub(login)))
	}
	// Anybody may read a public repository, and that says nothing of its CI.
	if reply := m.throughGitHub("passer-by"); reply.Code != http.StatusForbidden || !strings.Contains(reply.Body.String(), "github:passer-by, and have no role") {
		t.Errorf("a stranger got %d %.2000s", reply.Code, reply.Body)
	}
	m.github.MakePrivate(orchard)
	m.github.SetRole(orchard, "read", "read")
	reader := m.cookieOf(m.throughGitHub("read"))
	m.want(http.StatusOK, `"label">reader<`, "GET /account", reader)
	if reply := m.throughGitHub("outsider"); reply.Code != http.StatusForbidden {
		t.Errorf("an outsider got %d", reply.Code)
	}

	// Another server knows the session, and asks GitHub itself.
	m.github.SetRole(orchard, "read", "")
	m.restart()
	m.want(http.StatusForbidden, "which github:read does not have", "GET /p/default/", reader)
	m.configure("projects: [{name: default, access: {admins: [github:READ]}}]")
	m.want(http.StatusOK, "", "GET /p/default/tokens", reader)

	m.configure(teamRoles)
	m.github.AddToken("the-bots", githubtest.Token{Login: "orchard-bot", NoPush: true})
	if reply := m.throughGitHub("admin"); reply.Code != http.StatusServiceUnavailable || !strings.Contains(reply.Body.String(), "did not tell your permissions") {
		t.Errorf("without an answer from GitHub, an admin got %d %.2000s", reply.Code, reply.Body)
	}
}

func TestAnAddressGivesARoleOnlyIfItIsVerified(t *testing.T) {
	m := newTeam(t)
	user := employee("claimant")
	user.EmailVerified = false
	if reply := m.throughOpenID(user); reply.Code != http.StatusForbidden || !strings.Contains(reply.Body.String(), "subject:id-of-claimant (claimant)") {
		t.Errorf("got %d %.2000s", reply.Code, reply.Body)
	}
	// It has no group, so its info is asked for too.
	m.want(http.StatusOK, `"label">reader<`, "GET /account", m.cookieOf(m.throughOpenID(employee("verified"))))
}

func TestASignInIsTiedToItsBrowser(t *testing.T) {
	m := newTeam(t)
	m.github.SetRole(orchard, "keeper", "admin")
	m.github.SetVisitor("keeper")
	for _, provider := range []string{"github", "oidc"} {
		line, _ := m.visit(provider, "", nil)
		_, another := m.visit(provider, "", nil)
		m.want(http.StatusUnauthorized, "not begun in this browser", line)
		m.want(http.StatusUnauthorized, "not begun in this browser", line, another)
		m.want(http.StatusUnauthorized, "not begun in this browser", "GET /sign-in/"+provider+"/callback?code=x&state=")

		line, cookie := m.visit(provider, "", func(asked url.Values) { asked.Set("code_challenge", strings.Repeat("A", 43)) })
		m.want(http.StatusBadGateway, "failed", line, cookie)
	}
	line, cookie := m.visit("oidc", "", func(asked url.Values) { asked.Set("nonce", "of-another-sign-in") })
	m.want(http.StatusBadGateway, "failed", line, cookie)

	m.github.SetVisitor("")
	line, cookie = m.visit("github", "", nil)
	m.want(http.StatusUnauthorized, "did not let you sign in", line, cookie)
	if sessions := storetest.Must(m.store.Sessions(t.Context())); len(sessions) > 0 {
		t.Errorf("these were started: %+v", sessions)
	}

	for next, want := range map[string]string{"/p/default/tests?q=a%26b;c": "/p/default/tests?q=a%26b;c", "//other.example": "/", "https://other.example/p/": "/",
		`/p/\other.example`: "/", "/p/..//other.example": "/other.example", "/p/" + strings.Repeat("é", 2000): "/"} {
		if got := m.send(m.visit("oidc", next, nil)).Header().Get("Location"); got != want {
			t.Errorf("%.50s led to %.50q", next, got)
		}
	}
}

func TestASessionEnds(t *testing.T) {
	m := newTeam(t)
	const page = "GET /p/default/"
	admin := m.cookieOf(m.throughOpenID(employee("admin", "platform")))
	for why, end := range map[string]func(cookie string){
		"it signs out": func(cookie string) { m.send("POST /sign-out", cookie) },
		"it signs in anew": func(cookie string) {
			_, secret := m.token("default", auth.Read)
			m.cookie(secret, cookie)
		},
		"an admin ends it": func(string) {
			m.want(http.StatusSeeOther, "", "POST /p/default/people/sign-out person=email:dev@example.com", admin, form)
		},
		"it expires": func(string) {
			storetest.Must(m.store.Exec(t.Context(), `UPDATE sessions SET expires = now() WHERE actor LIKE '%dev%'`))
		},
	} {
		cookie := m.cookieOf(m.throughOpenID(employee("dev")))
		m.want(http.StatusOK, "", page, cookie)
		if end(cookie); m.send(page, cookie).Code != http.StatusUnauthorized {
			t.Errorf("a session goes on after %s", why)
		}
	}

	// Nobody ends another's from their own account, nor an admin that of a person from another project.
	reader := m.cookieOf(m.throughOpenID(employee("reader")))
	for id := range 20 {
		m.send(fmt.Sprint("POST /account/sign-out session=", id), reader, form)
	}
	m.want(http.StatusOK, "", page, admin)
	m.configure("projects: [{name: default, access: {admins: [group:platform]}}, {name: other, access: {readers: ['subject:*']}}]")
	m.want(http.StatusUnprocessableEntity, "no role here", "POST /p/default/people/sign-out person=email:reader@example.com", admin, form)
	m.want(http.StatusOK, "", "GET /p/other/", reader)

	m.admission.Providers = m.admission.Providers[:1]
	m.restart()
	m.want(http.StatusUnauthorized, "", page, admin)
}

func TestASessionLastsNoLongerThanItsTokens(t *testing.T) {
	s := newSite(t, middleware.Options{OwnerToken: "the-owners"})
	first, ofFirst := s.token("first", auth.Admin)
	second, ofSecond := s.token("second", auth.Admin)
	both, owner := s.cookie(ofSecond, s.cookie(ofFirst)), s.cookie("the-owners")
	if held := storetest.Holding(t, s.store, regexp.QuoteMeta(ofFirst)+"|the-owners|"+strings.SplitN(both, "=", 2)[1]); len(held) > 0 || strings.Contains(both, ofFirst) {
		t.Errorf("a secret is stored in %v, or is in %s", held, both)
	}
	// A change is put down to the token that allowed it.
	s.want(http.StatusOK, fmt.Sprint("by token ", first), "POST /p/first/tokens name=ci&scope=upload&lasts=7", both, form)
	s.want(http.StatusUnprocessableEntity, "just made", "POST /p/first/tokens name=ci&scope=upload&lasts=7", both, form)
	s.want(http.StatusUnprocessableEntity, "gone already", fmt.Sprintf("POST /p/first/tokens/%d/revoke", second), both)

	storetest.Must(s.store.Exec(t.Context(), `UPDATE tokens SET expires = '2020-02-03' WHERE id = $1`, first))
	s.want(http.StatusForbidden, "", "GET /p/first/", both)
	s.want(http.StatusOK, "", "GET /p/second/", both)
	s.want(http.StatusUnauthorized, "expired on 2020-02-03", "GET /api/v1/projects/first/summary", "Authorization: Bearer "+ofFirst)
	s.want(http.StatusUnauthorized, "expired on 2020-02-03", "POST /sign-in token="+ofFirst, form)
	s.want(http.StatusOK, ">expired<", "GET /p/first/tokens", owner)
	s.with(api.Options{}, middleware.Options{OwnerToken: "a-new-one"}).want(http.StatusUnauthorized, "", "GET /p/first/", owner)
}

func TestTheFlagsOfAProviderAreChecked(t *testing.T) {
	for want, flags := range map[string]signInFlags{
		"FLAKELINE_GITHUB_CLIENT_SECRET": {GitHubClientID: "id"},
		"--oidc-client-id":               {OIDCIssuer: "https://id.example"},
		"https address":                  {OIDCIssuer: "http://id.example", OIDCClientID: "id"},
		"--public-url":                   {OIDCIssuer: "https://id.example", OIDCClientID: "id"},
	} {
		if _, err := flags.providers("", "https://github.invalid"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v", flags, err)
		}
	}
}

func TestThePublicIsNotToldWhoAskedTheBot(t *testing.T) {
	m := newTeam(t)
	m.configure(teamRoles + "    public: true\n")
	project := storetest.Must(m.store.Project(t.Context(), "default"))
	if err := botdb.BeginWrite(t.Context(), m.store, project.ID, 0, bot.Entry{At: time.Now(), Action: bot.Label, Key: "k", AskedBy: "email:dev@example.com"}); err != nil {
		t.Fatal(err)
	}
	reader := m.cookieOf(m.throughOpenID(employee("other")))
	for _, line := range []string{"GET /api/v1/projects/default/bot/log", "GET /p/default/bot/log"} {
		m.want(http.StatusOK, "email:dev@example.com", line, reader)
		if body := m.send(line).Body.String(); strings.Contains(body, "dev@example.com") || !strings.Contains(body, "a triager") {
			t.Errorf("%s shows the public %s", line, body)
		}
	}
}
