package main

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/auth/middleware"
	"github.com/flakeline/flakeline/internal/demo"
	"github.com/flakeline/flakeline/internal/mcp"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/web"
)

type site struct {
	t      *testing.T
	store  *store.Store
	router chi.Router
}

func newSite(t *testing.T, admission middleware.Options) *site {
	st, _ := storetest.New(t)
	return (&site{t: t, store: st}).with(api.Options{}, admission)
}

func (s *site) with(options api.Options, admission middleware.Options) *site {
	options.Log, options.Changed = slog.New(slog.NewTextHandler(s.t.Output(), nil)), func(context.Context, store.Project) {}
	return &site{s.t, s.store, newRouter(storetest.Runner(s.store), options, admission, web.Options{})}
}

func (s *site) token(project string, scope auth.Scope) (id int32, secret string) {
	token, secret, err := s.store.CreateToken(s.t.Context(), storetest.Must(s.store.EnsureProject(s.t.Context(), project)).ID, "", scope, time.Time{})
	if err != nil {
		s.t.Fatal(err)
	}
	return token.ID, secret
}

func (s *site) bearer(project string, scope auth.Scope) string {
	_, secret := s.token(project, scope)
	return "Authorization: Bearer " + secret
}

const form = "Content-Type: application/x-www-form-urlencoded"

// cookie signs a new browser in with a token.
func (s *site) cookie(secret string, headers ...string) string {
	s.t.Helper()
	return s.cookieOf(s.send("POST /sign-in token="+secret, append(headers, form)...))
}

func (s *site) cookieOf(reply *httptest.ResponseRecorder) string {
	s.t.Helper()
	for _, c := range reply.Result().Cookies() {
		if c.Value != "" {
			return "Cookie: " + c.Name + "=" + c.Value
		}
	}
	s.t.Fatalf("no cookie came with %d %.2000s", reply.Code, reply.Body)
	return ""
}

func public(projects ...string) func() auth.Policy {
	return func() auth.Policy { return auth.Policy{Public: projects} }
}

// send takes a request as "METHOD ADDRESS" or "METHOD ADDRESS BODY".
func (s *site) send(line string, headers ...string) *httptest.ResponseRecorder {
	parts := append(strings.SplitN(line, " ", 3), "")
	request, reply := httptest.NewRequest(parts[0], parts[1], strings.NewReader(parts[2])), httptest.NewRecorder()
	request.RemoteAddr = "127.0.0.1:50000"
	for _, header := range headers {
		if name, value, given := strings.Cut(header, ": "); given {
			request.Header.Set(name, value)
		}
	}
	s.router.ServeHTTP(reply, request)
	return reply
}

func (s *site) want(status int, part, line string, headers ...string) {
	s.t.Helper()
	if reply := s.send(line, headers...); reply.Code != status || !strings.Contains(reply.Body.String(), part) {
		s.t.Errorf("%.120s with %q answered %d %.300s, want %d %s", line, headers, reply.Code, reply.Body, status, part)
	}
}

var parameter = regexp.MustCompile(`\{\w+\}|\*`)

// routes lists every route, filled in for a project, and with the demo's ids.
func (s *site) routes(project string) (lines []string) {
	values := map[string]string{"{project}": project, "{owner}": "example", "{repo}": "orchard", "{edit}": "rename"}
	_ = chi.Walk(s.router, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		lines = append(lines, method+" "+parameter.ReplaceAllStringFunc(route, func(name string) string { return cmp.Or(values[name], "1") }))
		return nil
	})
	// A project's deletion comes last.
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "DELETE /api/v1/projects/"+project })
	if !slices.Contains(lines, "POST "+auth.MCPPath) {
		s.t.Fatal("the route for agents was not found")
	}
	if len(lines) < 80 {
		s.t.Fatalf("only %d routes were found", len(lines))
	}
	return append(lines, "DELETE /api/v1/projects/"+project)
}

type silent struct{}

func (silent) Note(string, string)               {}
func (silent) Unreadable(string, string)         {}
func (silent) Progress(string, string, int, int) {}

func TestNoRouteLetsAWrongTokenThrough(t *testing.T) {
	const hidden = "hushed"
	s := newSite(t, middleware.Options{ServerToken: "the-servers-own", Policy: public("default")})
	if err := demo.Load(t.Context(), s.store, hidden, silent{}, time.Now()); err != nil {
		t.Fatal(err)
	}
	id, revoked := s.token(hidden, auth.Admin)
	ofRevoked := s.cookie(revoked)
	storetest.Must(s.store.RevokeToken(t.Context(), 0, id))
	_, foreign := s.token("mine", auth.Admin)
	strangers := []string{"", "Authorization: Bearer flk_WRONG", "Authorization: Bearer " + revoked, ofRevoked, "Authorization: Bearer " + foreign, s.cookie(foreign)}
	reader := s.bearer(hidden, auth.Read)
	refused := func(line, header string) bool {
		code := s.send(line, header).Code
		return code == http.StatusUnauthorized || code == http.StatusForbidden
	}

	// Ids are not secret, so they must lead nowhere through another project.
	s.want(http.StatusOK, "orchard", "GET /api/v1/projects/"+hidden+"/runs/1", reader)
	before := s.send("GET /api/v1/projects/"+hidden+"/clusters", reader).Body.String()
	for _, line := range s.routes("mine") {
		// Some routes sign the browser out, or revoke its token.
		_, foreign := s.token("mine", auth.Admin)
		reply := s.send(line, s.cookie(foreign))
		named := strings.Contains(line, "/1") && strings.Contains(line, "/mine/") && !strings.Contains(line, "pulls/") && !strings.Contains(line, "queues/")
		if body := reply.Body.String(); strings.Contains(body, hidden) || named && reply.Code < 300 && strings.Contains(body, "orchard") {
			t.Errorf("%s showed another project: %d %.400s", line, reply.Code, body)
		}
	}
	s.want(http.StatusOK, before, "GET /api/v1/projects/"+hidden+"/clusters", reader)
	_, foreign = s.token("mine", auth.Admin)
	strangers = append(strangers, "Authorization: Bearer "+foreign, s.cookie(foreign))

	for _, header := range strangers {
		s.wantNoToolToRead(hidden, header)
	}

	for _, line := range s.routes(hidden) {
		if !strings.Contains(line, hidden) {
			for _, header := range strangers {
				if strings.HasPrefix(header, "Cookie") && line == "POST /sign-out" {
					header = s.cookie(foreign)
				}
				if reply := s.send(line, header); strings.Contains(reply.Body.String()+reply.Header().Get("Location"), hidden) {
					t.Errorf("%s with %q named the project", line, header)
				}
			}
			continue
		}
		for _, header := range strangers {
			if !refused(line, header) || !refused(strings.Replace(line, hidden, "%68ushed", 1), header) {
				t.Errorf("%s let %q through", line, header)
			}
		}
	}
	s.want(http.StatusUnauthorized, "token", "GET /metrics")
	s.want(http.StatusOK, `project="mine"`, "GET /metrics", "Authorization: Bearer the-servers-own")
}

// The routes by who is the least that may use them. Any other GET is for the public, and any other write for an admin.
var (
	forAdmins   = regexp.MustCompile(`/(tokens|people)(/|$)`)
	forMembers  = regexp.MustCompile(`^GET .*/(audit|deliveries|notifications)(/|$)`)
	questions   = regexp.MustCompile(`^POST .*/default/(check|new-tests|suggestions|search)$`)
	forCI       = regexp.MustCompile(`^POST .*/(uploads|verifications)$`)
	forTriagers = regexp.MustCompile(`/default/(clusters|rules|issues|bot/drafts)(/|$)`)
)

func mayUse(line string) []string {
	switch {
	case forAdmins.MatchString(line):
		return []string{"admin"}
	case forMembers.MatchString(line):
		return []string{"reader", "CI", "triager", "admin"}
	case strings.HasPrefix(line, "GET"), questions.MatchString(line):
		return []string{"public", "reader", "CI", "triager", "admin"}
	case forCI.MatchString(line):
		return []string{"CI", "admin"}
	case forTriagers.MatchString(line):
		return []string{"triager", "admin"}
	}
	return []string{"admin"}
}

func TestEveryRouteGoesByTheRole(t *testing.T) {
	m := newTeam(t)
	m.configure(teamRoles + "    public: true\n  - {name: other, access: {admins: [group:others]}}\n")
	m.github.MakePrivate(orchard)
	m.token("default", auth.Read) // It is there to be revoked.
	callers := map[string][]string{
		"public": {"", m.bearer("other", auth.Admin), m.cookieOf(m.throughOpenID(&mockoidc.MockUser{Subject: "guest", Groups: []string{"others"}}))},
		"CI":     {m.bearer("default", auth.Upload)},
	}
	for role, from := range map[string]struct {
		scope auth.Scope
		group string
	}{"reader": {auth.Read, "staff"}, "triager": {auth.Triage, "developers"}, "admin": {auth.Admin, "platform"}} {
		m.github.SetRole(orchard, role, string(from.scope))
		callers[role] = []string{m.cookieOf(m.throughGitHub(role)), m.cookieOf(m.throughOpenID(employee(role, from.group))), m.bearer("default", from.scope)}
	}
	for _, line := range slices.DeleteFunc(m.routes("default"), func(line string) bool { return !strings.Contains(line, "/default") }) {
		for _, role := range []string{"public", "reader", "CI", "triager", "admin"} {
			for i, header := range callers[role] {
				code := m.send(line, header).Code
				if allowed := code != http.StatusUnauthorized && code != http.StatusForbidden; allowed != slices.Contains(mayUse(line), role) {
					t.Errorf("%s answered %d to %s %d", line, code, role, i)
				}
				if code < http.StatusBadRequest && line == "DELETE /api/v1/projects/default" {
					return
				}
			}
		}
	}
	t.Error("the project was never deleted")
}

func TestDefaultStandsForTheHomeProjectWithItsRights(t *testing.T) {
	s := newSite(t, middleware.Options{})
	if err := s.store.DeleteProject(t.Context(), storetest.Must(s.store.Project(t.Context(), "default"))); err != nil {
		t.Fatal(err)
	}
	reader := s.bearer("home", auth.Read)
	s = s.with(api.Options{Home: "home"}, middleware.Options{Policy: public("default")})
	s.want(http.StatusUnauthorized, "project home", "GET /api/v1/projects/default/summary")
	s.want(http.StatusOK, `"home"`, "GET /api/v1/projects/default/summary", reader)
}

func TestARouteThatMissesTheGateGrantsNothing(t *testing.T) {
	const hidden = "hushed"
	s := newSite(t, middleware.Options{})
	if err := demo.Load(t.Context(), s.store, hidden, silent{}, time.Now()); err != nil {
		t.Fatal(err)
	}
	lines := append(s.routes(hidden), "POST /api/v1/projects/fresh/uploads?job=unit&build=1&result=failure", "DELETE /api/v1/projects/"+hidden+"/jobs?job=a")
	s.router = chi.NewRouter()
	s.router.Handle(auth.MCPPath, mcp.NewHandler(storetest.Query(s.store), mcp.Options{}))
	s.wantNoToolToRead(hidden, "")
	web.Mount(s.router, storetest.Query(s.store), web.Options{API: api.Mount(s.router, storetest.Runner(s.store), api.Options{})})
	for _, line := range lines {
		reply := s.send(line)
		ofProject := strings.Contains(line, hidden) || strings.Contains(line, "fresh")
		if ofProject && reply.Code < http.StatusBadRequest || !ofProject && strings.Contains(reply.Body.String()+reply.Header().Get("Location"), hidden) {
			t.Errorf("%s answered %d %.200s", line, reply.Code, reply.Body)
		}
	}
}

func TestLoopbackIsNoCredential(t *testing.T) {
	s := newSite(t, middleware.Options{OwnerToken: "the-owners", ServerToken: "the-servers", Rate: 1})
	const read, write = "http://localhost:8080/api/v1/projects/default/summary", "http://127.0.0.1:8080/api/v1/projects/default/runs/7"
	s.want(http.StatusUnauthorized, "token", "GET "+read)
	s.want(http.StatusUnauthorized, "token", "DELETE "+write)
	s.want(http.StatusUnauthorized, "token", "DELETE "+write, "Authorization: Bearer the-owner")
	s.want(http.StatusNotFound, "", "DELETE "+write, "Authorization: Bearer the-servers")
	s.want(http.StatusOK, "", "HEAD http://any.example/p/default/", s.cookie("the-owners"))
	// The owner's requests are not counted.
	for range 20 {
		s.want(http.StatusOK, "runs", "GET "+read, "Authorization: Bearer the-owners")
	}
}

func TestTheDemoIsOpenAndNothingBesideIt(t *testing.T) {
	s := newSite(t, middleware.Options{Demo: "demo", OwnerToken: "the-owners"})
	if err := demo.Load(t.Context(), s.store, "demo", silent{}, time.Now()); err != nil {
		t.Fatal(err)
	}
	s.want(http.StatusOK, "Overview", "GET /p/demo/")
	s.want(http.StatusOK, "2 causes in quarantine", "GET /p/demo/quarantines")
	s.want(http.StatusOK, ">14 days</td>", "GET /p/demo/quarantines")
	s.want(http.StatusUnauthorized, "token", "GET /api/v1/projects/default/summary")
	s.want(http.StatusUnauthorized, "token", "DELETE /api/v1/projects/demo")
	s.want(http.StatusOK, "", "DELETE /api/v1/projects/demo", "Authorization: Bearer the-owners")
	storetest.Must(s.store.EnsureProject(t.Context(), "demo"))
	s.want(http.StatusUnauthorized, "token", "GET /api/v1/projects/demo/summary")
}

func TestTheLinkSignsInForAnHour(t *testing.T) {
	admission := middleware.Options{OwnerToken: "the-owners"}
	s := newSite(t, admission)
	s.want(http.StatusUnauthorized, "no longer good", "GET /sign-in?code=")
	for age, status := range map[time.Duration]int{50 * time.Minute: http.StatusSeeOther, 61 * time.Minute: http.StatusUnauthorized} {
		link := auth.NewLink(admission.OwnerToken, time.Now().Add(-age))
		s.router = newRouter(storetest.Runner(s.store), api.Options{}, admission, web.Options{Link: link})
		s.want(http.StatusUnauthorized, "no longer good", "GET /"+link.Path()+"A")
		s.want(http.StatusSeeOther, "", "GET /"+link.Path()+"A", s.cookie("the-owners"))
		if reply := s.send("GET /" + link.Path()); reply.Code != status || (len(reply.Result().Cookies()) == 1) != (status == http.StatusSeeOther) {
			t.Errorf("after %s the link answered %d %v", age, reply.Code, reply.Header())
		}
	}
}

func TestACookieDoesNotWriteForAnotherSite(t *testing.T) {
	s := newSite(t, middleware.Options{PublicOrigin: "http://flakeline.example"})
	_, secret := s.token("default", auth.Admin)
	s.want(http.StatusForbidden, "another site", "POST /p/default/clusters/1/rename", s.cookie(secret), "Origin: http://other.example")
	// A proxy has changed the Host.
	s.want(http.StatusNotFound, "", "DELETE /api/v1/projects/default/runs/7", s.cookie(secret), "Origin: http://flakeline.example")
	s.want(http.StatusForbidden, "another site", "DELETE /api/v1/projects/default", s.cookie(secret), "Sec-Fetch-Site: cross-site")
	for _, next := range []string{"//other.example", "https://other.example", `/p/\other.example`} {
		if reply := s.send("POST /sign-in token="+secret+"&next="+next, "Content-Type: application/x-www-form-urlencoded"); reply.Header().Get("Location") != "/" {
			t.Errorf("%s led to %q", next, reply.Header().Get("Location"))
		}
	}
}

func TestLimitsSayWhy(t *testing.T) {
	open := middleware.Options{Policy: public(auth.AnyProject)}
	s := newSite(t, open)
	s.want(http.StatusRequestEntityTooLarge, "too large", `POST http://localhost/api/v1/projects/default/suggestions {"title": "`+strings.Repeat("a", 2<<20)+`"}`)
	s.want(http.StatusRequestEntityTooLarge, "1 MB", "POST http://localhost/p/default/rules name="+strings.Repeat("a", 2<<20), "Content-Type: application/x-www-form-urlencoded", s.bearer("default", auth.Admin))

	hurried := s.with(api.Options{QueryTimeout: time.Nanosecond}, open)
	hurried.want(http.StatusServiceUnavailable, "took longer", "GET http://localhost/api/v1/projects/default/tests")
	hurried.want(http.StatusServiceUnavailable, "took longer", "GET http://localhost/p/default/tests")

	// The allowance is one request, which takes ten thousand seconds to earn again.
	busy := s.with(api.Options{}, middleware.Options{Rate: 0.0001, Policy: public(auth.AnyProject)})
	busy.want(http.StatusOK, "", "GET /api/v1/projects/default/summary")
	busy.want(http.StatusTooManyRequests, "slow down", "GET /api/v1/projects/default/summary")
	busy.want(http.StatusTooManyRequests, "slow down", "GET /api/v1/projects/default/summary", "Authorization: Bearer a-guess")
	busy.want(http.StatusOK, "", "GET /api/v1/projects/default/summary", s.bearer("default", auth.Read))
	busy.want(http.StatusOK, "ok", "GET /readyz")

	storetest.Must(s.store.Exec(t.Context(), `INSERT INTO flakeline_migrations (version_id, is_applied) VALUES (9999, true)`))
	busy.want(http.StatusServiceUnavailable, "schema version 9999", "GET /readyz")
}

func TestABrowserSignsInAndOut(t *testing.T) {
	s := newSite(t, middleware.Options{})
	_, secret := s.token("default", auth.Read)
	browser := browsertest.New(t)
	server := httptest.NewServer(s.router)
	t.Cleanup(server.Close)
	wantHeading := func(want string) {
		t.Helper()
		if got := browser.Value(`document.querySelector("h1").textContent + " " + document.cookie`); got != want+" " {
			t.Errorf("the page is %q, want %q", got, want)
		}
	}
	browser.Open(server.URL + "/sign-in?next=/p/default/sources")
	browser.CheckAccessibility()
	browser.Type(`//input[@name="token"]`, secret)
	browser.Follow(`//button[.="Sign in"]`)
	wantHeading("Sources")
	browser.CheckAccessibility()
	browser.Follow(`//button[.="Sign out"]`)
	wantHeading("Sign in")
	s.want(http.StatusUnauthorized, `name="next" value="/p/default/tests?q=a"`, "GET /p/default/tests?q=a")
}
