package auth

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Need is what a request must be allowed. The zero value is open to all.
type Need struct {
	Grant
	// Token means that any token will do, as the answer holds only what that token may read.
	Token bool
	// SomeProject is like Token, but a public project will do too.
	SomeProject bool
}

// MCPPath is where coding agents ask. Each call names its project in its body.
const MCPPath = "/mcp"

const apiProjects, pageProjects = "/api/v1/projects/", "/p/"

// open are the routes that say nothing of a project, show only those that the caller may read, or prove themselves.
var open = []string{
	"GET /", "GET /healthz", "GET /readyz", "GET /favicon.ico", "GET /api/", "GET /api/v1/projects",
	"GET /sign-in", "POST /sign-in", "POST /sign-out", "POST /api/v1/webhooks/github",
}

// questions are the POSTs that store nothing. A pull request from a fork has no token to ask with.
var questions = []string{"check", "new-tests", "suggestions", "search"}

// triaged begin the routes that a triager may write to.
var triaged = []string{"clusters/", "rules", "issues/", "bot/drafts/"}

// NeedOf takes the escaped path. A route that it does not know of needs rights in every project.
func NeedOf(method, path string) Need {
	if method == http.MethodHead {
		method = http.MethodGet
	}
	scope := Admin
	if method == http.MethodGet {
		scope = Read
	}
	rest, inAPI := strings.CutPrefix(path, apiProjects)
	if !inAPI {
		rest = strings.TrimPrefix(path, pageProjects)
	}
	switch {
	case slices.Contains(open, method+" "+path):
		return Need{}
	case scope == Read && (strings.HasPrefix(path, "/static/") || strings.HasPrefix(path, "/api/v1/openapi")):
		return Need{}
	case scope == Read && path == "/metrics":
		return Need{Token: true}
	case path == MCPPath:
		return Need{SomeProject: true}
	case rest == path:
		return Need{Grant: Grant{AnyProject, scope}}
	}
	project, route, _ := strings.Cut(rest, "/")
	if name, err := url.PathUnescape(project); err == nil {
		project = name
	}
	if inAPI && method == http.MethodPost && (route == "uploads" || strings.HasPrefix(route, "clusters/") && strings.HasSuffix(route, "/verifications")) {
		scope = Upload
	} else if method == http.MethodPost && (inAPI && slices.Contains(questions, route) || route == "search") {
		scope = Read
	} else if scope == Admin && slices.ContainsFunc(triaged, func(start string) bool { return strings.HasPrefix(route, start) }) {
		scope = Triage
	}
	return Need{Grant: Grant{project, scope}}
}
