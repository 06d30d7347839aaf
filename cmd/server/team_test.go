package main

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/auth/middleware"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

const orchard = "example/orchard"

// team is a site that people sign in to, through the stand-in GitHub and an OpenID provider.
type team struct {
	*site
	url       string
	github    *githubtest.Server
	openID    *mockoidc.MockOIDC
	admission middleware.Options
	policy    atomic.Pointer[auth.Policy]
}

const teamRoles = `
projects:
  - name: default
    sources: [github:example/orchard]
    access:
      admins: [group:platform]
      triagers: [group:developers]
      readers: ["email:*@example.com"]
`

func newTeam(t *testing.T) *team {
	m := &team{site: newSite(t, middleware.Options{}), github: storetest.Must(githubtest.Start(githubtest.Options{Prefix: "/api/v3"})), openID: storetest.Must(mockoidc.Run())}
	t.Cleanup(m.github.Close)
	t.Cleanup(func() { _ = m.openID.Server.Close() })
	m.github.AddRepo(orchard)
	m.github.AddToken("the-bots", githubtest.Token{Login: "orchard-bot"})
	m.github.AddOAuthApp("the-app", "its-secret")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { m.router.ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	m.url = server.URL
	flags := signInFlags{GitHubClientID: "the-app", GitHubClientSecret: "its-secret",
		OIDCIssuer: m.openID.Issuer(), OIDCClientID: m.openID.ClientID, OIDCClientSecret: m.openID.ClientSecret, OIDCGroupsClaim: "groups"}
	m.admission = middleware.Options{PublicOrigin: m.url, Providers: storetest.Must(flags.providers(m.url, m.github.URL)), SessionLife: m.openID.RefreshTTL,
		GitHub: storetest.Must(github.New(github.Options{BaseURL: m.github.URL, Token: "the-bots"})), Policy: func() auth.Policy { return *m.policy.Load() }}
	m.configure(teamRoles)
	m.restart()
	return m
}

func (m *team) restart() { m.site = m.with(api.Options{}, m.admission) }

func (m *team) configure(yaml string) {
	var policy auth.Policy
	for _, project := range storetest.Must(config.Parse([]byte(yaml))).Projects {
		storetest.Must(m.store.EnsureProject(m.t.Context(), project.Name))
		if policy.Access = append(policy.Access, project.Roles()); project.Public {
			policy.Public = append(policy.Public, project.Name)
		}
	}
	m.policy.Store(&policy)
}

// visit has the provider answer, after change has altered what it is asked. It returns the request that comes back, and its cookie.
func (m *team) visit(provider, next string, change func(url.Values)) (line, cookie string) {
	m.t.Helper()
	left := m.send("GET /sign-in/" + provider + "?next=" + url.QueryEscape(next))
	address := storetest.Must(url.Parse(left.Header().Get("Location")))
	if asked := address.Query(); change != nil {
		change(asked)
		address.RawQuery = asked.Encode()
	}
	reply, err := http.DefaultTransport.RoundTrip(storetest.Must(http.NewRequestWithContext(m.t.Context(), http.MethodGet, address.String(), nil)))
	if err != nil {
		m.t.Fatal(err)
	}
	defer reply.Body.Close()
	return "GET " + reply.Header.Get("Location"), m.cookieOf(left)
}

func (m *team) throughGitHub(login string) *httptest.ResponseRecorder {
	m.github.SetVisitor(login)
	return m.send(m.visit("github", "", nil))
}

func (m *team) throughOpenID(user mockoidc.User) *httptest.ResponseRecorder {
	m.openID.QueueUser(user)
	return m.send(m.visit("oidc", "", nil))
}

func employee(name string, groups ...string) *mockoidc.MockUser {
	return &mockoidc.MockUser{Subject: "id-of-" + name, Email: name + "@example.com", EmailVerified: true, PreferredUsername: name, Groups: groups}
}
