package main

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/web"
)

// A route under toolRoot stands for a call of an MCP tool, with the query as its arguments.
const apiRoot, pageRoot, toolRoot = "/api/v1/projects/default/", "/p/default/", "/mcp/"

var shortName = strings.NewReplacer(apiRoot, "api ", pageRoot, "page /", toolRoot, "mcp ")

// longWindow holds more than the default window does, if more is stored.
const longWindow = pageRoot + "?days=90"

// chosen leaves longWindow to the part upkeep where two sets are compared by what their default windows hold.
func (b *bench) chosen(route string) bool {
	if b.weeks != 0 && route == longWindow {
		return false
	}
	return b.routes == nil || b.routes.MatchString(shortName.Replace(route))
}

var toolCalls = []string{"why_red?pull={pulls}", "why_red?run={runs}", "find_error?text={error}", "test_history?test={name}", "get_cause?cause={clusters}",
	"what_to_fix", "what_to_fix?job={job}"}

// queries are asked besides the bare route. One that begins with ! is asked in its place.
var queries = map[string][]string{
	apiRoot + "check":           {"!job={job}&build={build}"},
	apiRoot + "search":          {"!q={name}", "q={error}"},
	apiRoot + "rule-preview":    {"!job={job}&text={word}", "text={word}"},
	apiRoot + "tests":           {"job={job}", "q={name}", "q={word}", "state=flaky", "state=passing", "owner={team}", "limit=1000"},
	apiRoot + "clusters":        {"job={job}", "q={error}", "q={word}", "sort=harm", "test={word}", "limit=1000"},
	apiRoot + "changes/fixes":   {"!cluster={clusters}"},
	apiRoot + "notes":           {"!to=v1.0.1"},
	apiRoot + "runs":            {"job={job}"},
	apiRoot + "failures":        {"cluster={clusters}"},
	apiRoot + "issues":          {"q={word}"},
	apiRoot + "jobs/{id}/grid":  {"runs=500"},
	pageRoot + "search":         {"!q={name}", "q={error}", "q={word}"},
	pageRoot + "rules":          {"text={word}"},
	pageRoot + "owner":          {"!owner={team}"},
	pageRoot + "tests":          {"job={job}", "q={word}", "state=flaky"},
	pageRoot + "clusters":       {"job={job}", "q={error}", "sort=harm"},
	pageRoot + "issues/unknown": {"!of=needs-triage"},
	pageRoot + "issues":         {"queue=failing-with-no-issue"},
	pageRoot:                    {"days=90"},
}

// listRoutes takes the API's routes from its OpenAPI document and the pages from their router, so that none is forgotten.
func listRoutes(c client) (routes []string, err error) {
	var document struct{ Paths map[string]map[string]any }
	if err := c.getJSON("/api/v1/openapi.json", &document); err != nil {
		return nil, err
	}
	paths := map[string]bool{}
	for path, methods := range document.Paths {
		paths[path] = methods["get"] != nil
	}
	router := chi.NewRouter()
	web.Mount(router, query.New(nil, nil), web.Options{})
	err = chi.Walk(router, func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		paths[path] = paths[path] || method == http.MethodGet && strings.HasPrefix(path, "/p/")
		return nil
	})
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		answers := paths[path]
		if path = strings.Replace(path, "{project}", "default", 1); !answers || slices.ContainsFunc(whatIfs, func(w whatIf) bool { return w.route == path }) {
			continue
		}
		if own := queries[path]; len(own) == 0 || own[0][0] != '!' {
			routes = append(routes, path)
		}
		for _, query := range queries[path] {
			routes = append(routes, path+"?"+strings.TrimPrefix(query, "!"))
		}
	}
	for _, call := range toolCalls {
		routes = append(routes, toolRoot+call)
	}
	// The largest grid, by its page and at its widest.
	return append(routes, pageRoot+"jobs/{largest}", apiRoot+"jobs/{largest}/grid?runs=500"), err
}
