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
	// Private means that a public project does not show it to the public.
	Private bool
	// Token means that any token or role will do, as the answer holds only what that may read.
	Token bool
	// SomeProject is like Token, but a public project will do too.
	SomeProject bool
	// Session means that it is about the browser's own.
	Session bool
}

// Needs is the need of a scope, in a project that is still to be named.
func Needs(scope Scope) Need { return Need{Grant: Grant{Scope: scope}} }

// MetBy reports whether the rights are enough.
func (n Need) MetBy(r Rights) bool {
	switch {
	case n == Need{}:
		return true
	case n.Session:
		return r.SignedIn()
	case n.Token, n.SomeProject:
		return len(r.Grants) > 0 || n.SomeProject && len(r.Public) > 0
	case n.Private:
		return r.Holds(n.Project, n.Scope)
	}
	return r.May(n.Project, n.Scope)
}

// MCPPath is where coding agents ask. Each call names its project in its body.
const MCPPath = "/mcp"

const apiProjects, pageProjects = "/api/v1/projects/", "/p/"

// open are the routes that say nothing of a project, show only those that the caller may read, or prove themselves.
var open = []string{
	"GET /", "GET /healthz", "GET /readyz", "GET /favicon.ico", "GET /api/", "GET /api/v1/projects",
	"GET /sign-in", "POST /sign-in", "POST /sign-out", "POST /api/v1/webhooks/github",
}

// These are the first segments of a project's routes.
var (
	// triaged are those that a triager may write to.
	triaged = []string{"clusters", "rules", "issues", "bot"}
	// private are those that name people, and administered those that only an admin may read.
	private, administered = []string{"audit", "deliveries", "notifications"}, []string{"tokens", "people"}
	// questions are the POSTs that store nothing. A pull request from a fork has no token to ask with.
	questions = []string{"check", "new-tests", "suggestions", "search"}
)

// NeedOf takes the escaped path. A route that it does not know of needs rights in every project.
func NeedOf(method, path string) Need {
	if method == http.MethodHead {
		method = http.MethodGet
	}
	reads := method == http.MethodGet
	rest, inAPI := strings.CutPrefix(path, apiProjects)
	if !inAPI {
		rest = strings.TrimPrefix(path, pageProjects)
	}
	switch {
	case slices.Contains(open, method+" "+path):
		return Need{}
	case reads && (strings.HasPrefix(path, "/static/") || strings.HasPrefix(path, "/api/v1/openapi") || strings.HasPrefix(path, "/sign-in/")):
		return Need{}
	case reads && path == "/metrics":
		return Need{Token: true}
	case path == MCPPath:
		return Need{SomeProject: true}
	case path == "/account", strings.HasPrefix(path, "/account/"):
		return Need{Session: true}
	case rest == path && reads:
		return Need{Grant: Grant{AnyProject, Read}}
	case rest == path:
		return Need{Grant: Grant{AnyProject, Admin}}
	}
	project, route, _ := strings.Cut(rest, "/")
	subject, _, _ := strings.Cut(route, "/")
	// The router may decode what the path has escaped without need.
	project, subject = unescaped(project), unescaped(subject)
	need := Need{Grant: Grant{project, Admin}}
	switch posts := method == http.MethodPost; {
	case slices.Contains(administered, subject):
	case reads:
		need.Scope, need.Private = Read, slices.Contains(private, subject)
	case posts && (inAPI && slices.Contains(questions, route) || route == "search"):
		need.Scope = Read
	case posts && inAPI && (route == "uploads" || subject == "clusters" && strings.HasSuffix(route, "/verifications")):
		need.Scope = Upload
	case slices.Contains(triaged, subject):
		need.Scope = Triage
	}
	return need
}

func unescaped(segment string) string {
	if plain, err := url.PathUnescape(segment); err == nil {
		return plain
	}
	return segment
}
