package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/testkit/authtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

var end = time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)

// client checks every reply against the API's own description.
type client struct {
	t       *testing.T
	st      *store.Store
	project store.Project
	handler http.Handler
	routes  routers.Router
}

func newClient(t *testing.T, builds []simulate.Build) *client {
	c := &client{t: t}
	c.st, c.project = storetest.New(t)
	storetest.Load(t, c.st, c.project, builds)
	router := authtest.Router()
	api.Mount(router, storetest.Runner(c.st), api.Options{Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		Changed: func(_ context.Context, project store.Project) { storetest.Deliver(t, c.st, project) }})
	c.handler = router
	described := httptest.NewRecorder()
	router.ServeHTTP(described, httptest.NewRequest(http.MethodGet, "/api/v1/openapi.json", nil))
	c.routes = storetest.Must(legacy.NewRouter(storetest.Must(openapi3.NewLoader().LoadFromData(described.Body.Bytes()))))
	return c
}

func (c *client) send(method, path, body string) *httptest.ResponseRecorder {
	c.t.Helper()
	if !strings.HasPrefix(path, "/") {
		path = "/api/v1/projects/default/" + path
	}
	request, reply := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	c.handler.ServeHTTP(reply, request)
	if route, parameters, err := c.routes.FindRoute(request); err == nil {
		input := &openapi3filter.ResponseValidationInput{Status: reply.Code, Header: reply.Header(),
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route}}
		if err := openapi3filter.ValidateResponse(c.t.Context(), input.SetBodyBytes(reply.Body.Bytes())); err != nil {
			c.t.Errorf("%s: %v", path, err)
		}
	} else if reply.Code != http.StatusNotFound {
		c.t.Errorf("%s is not described: %v", path, err)
	}
	return reply
}

func call[T any](c *client, method, path, body string) (value T) {
	c.t.Helper()
	reply := c.send(method, path, body)
	if err := json.Unmarshal(reply.Body.Bytes(), &value); err != nil || reply.Code != http.StatusOK {
		c.t.Fatalf("%s %s answered %d: %s", method, path, reply.Code, reply.Body)
	}
	return value
}

func get[T any](c *client, path string) T {
	c.t.Helper()
	return call[T](c, http.MethodGet, path, "")
}

// all follows a list's cursors. The path has a query.
func all[T any](c *client, path string) (items []T) {
	c.t.Helper()
	for page := get[api.List[T]](c, path); ; page = get[api.List[T]](c, path+"&cursor="+*page.Next) {
		if items = append(items, page.Items...); page.Next == nil {
			return items
		}
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTotalsAgreeWithTheBuilds(t *testing.T) {
	builds := simulate.Demo(end).Builds()
	c := newClient(t, builds)
	var want ci.Totals
	jobLevel := 0
	for _, build := range builds {
		for _, attempt := range build.Attempts {
			want.Count(attempt.Status)
		}
		if build.Log != "" {
			jobLevel++
		}
	}
	summary := get[api.Summary](c, "summary")
	wantEqual(t, []int{summary.Runs, int(summary.Passed), int(summary.Failed)}, []int{len(builds), want.Passed, want.Failed})
	wantEqual(t, len(all[api.Run](c, "runs?from=2020-01-01T00:00:00Z&limit=200")), len(builds))
	clustered := 0
	for _, cluster := range all[api.Cluster](c, "clusters?from=2020-01-01T00:00:00Z&limit=3") {
		clustered += cluster.Failures
	}
	wantEqual(t, clustered, want.Failed+jobLevel)
}

func TestFilters(t *testing.T) {
	c := newClient(t, simulate.Demo(end).Builds())
	names := func(query string) (lines []string) {
		for _, test := range all[api.Test](c, "tests?limit=7&"+query) {
			lines = append(lines, fmt.Sprintf("%s %s %d/%d", test.Name, test.State, test.Failures, test.Runs))
		}
		return lines
	}
	unit, tenDaysBack := "job="+simulate.DemoUnitJob, "&to="+end.AddDate(0, 0, -10).Format(time.RFC3339)
	wantEqual(t, len(names(unit)), 36)
	wantEqual(t, len(names(unit+"&state=passing")), 35)
	wantEqual(t, names(unit+"&q=quotarecover"), []string{"TestQuotaRecover passing 9/113"})
	wantEqual(t, names(unit+"&state=broken"+tenDaysBack), []string{"TestQuotaRecover broken 9/89"})
	wantEqual(t, names("q="+url.QueryEscape("Test%Recover")), nil)
	wantEqual(t, names("job=post-orchard"), nil)
	wantEqual(t, names("to=2020-01-01T00:00:00Z"), nil)

	found := all[api.Cluster](c, "clusters?q=ANOTHER+NAMESPACE&job="+simulate.DemoArmJob)
	if len(found) != 1 || found[0].State != ci.Broken || found[0].Failures != 18 {
		t.Fatalf("got %+v", found)
	}
	detail := get[api.ClusterDetail](c, fmt.Sprint("clusters/", found[0].ID))
	wantEqual(t, []int{detail.Tests, detail.Jobs, len(detail.Hits)}, []int{2, 2, 4})
	failures := all[api.Failure](c, fmt.Sprintf("runs/%d/failures?limit=1", detail.Examples[0].Run))
	wantEqual(t, len(failures), get[api.RunDetail](c, fmt.Sprint("runs/", detail.Examples[0].Run)).Failed)
	if run := all[api.Run](c, "runs?job="+simulate.DemoPullJob)[0]; run.Pull == nil || run.Kind != ci.Presubmit {
		t.Errorf("got %+v", run)
	}
}

func TestACursorKeepsItsWindowWhileRunsArrive(t *testing.T) {
	builds := simulate.Demo(end).Builds()[:20]
	c := newClient(t, builds)
	first := get[api.List[api.Run]](c, "runs?limit=5")
	later := builds[0]
	later.Run.Build, later.Run.Started = "later", end.AddDate(1, 0, 0)
	storetest.Load(t, c.st, c.project, []simulate.Build{later})
	wantEqual(t, len(get[api.List[api.Run]](c, "runs?cursor="+*first.Next).Items), 15)
}

func TestAnEmptyProjectHasEmptyLists(t *testing.T) {
	c := newClient(t, nil)
	for _, list := range []string{"tests", "clusters", "runs", "sources", "bot/drafts"} {
		wantEqual(t, strings.TrimSpace(c.send(http.MethodGet, list, "").Body.String()), `{"items":[],"next":null}`)
	}
	wantEqual(t, strings.TrimSpace(c.send(http.MethodGet, "issues", "").Body.String()), `{"items":[],"next":null,"total":0,"unknown_state":0,"hint":null}`)
	wantEqual(t, get[api.Summary](c, "summary"), api.Summary{Project: api.Project{Name: "default"}})
	wantEqual(t, get[api.List[api.Project]](c, "/api/v1/projects").Items, []api.Project{{Name: "default"}})
}

func TestMistakesAreNamed(t *testing.T) {
	c := newClient(t, nil)
	for path, want := range map[string]string{
		"tests?limit=1001":  "422 query.limit",
		"tests?state=green": "422 query.state",
		"runs?to=yesterday": "422 query.to",
		"runs?cursor=x":     "422 query.cursor",
		"runs?from=2025-02-01T00:00:00Z&to=2025-01-01T00:00:00Z": "422 query.from",
		"runs/7":                      "404 that id",
		"clusters/7":                  "404 that id",
		"builds":                      "404 no route",
		"/api/v1/projects/k8s/tests":  `404 no project \"k8s\"`,
		"/api/v1/projects/a%00/tests": "404 no project",
	} {
		reply := c.send(http.MethodGet, path, "")
		status, part, _ := strings.Cut(want, " ")
		if fmt.Sprint(reply.Code) != status || !strings.Contains(reply.Body.String(), part) || reply.Header().Get("Content-Type") != "application/problem+json" {
			t.Errorf("%s answered %d %s, want %s", path, reply.Code, reply.Body, want)
		}
	}
}
