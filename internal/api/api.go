// Package api serves the JSON routes under /api/v1, and their OpenAPI description.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/quarantinedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/triage/search"
)

const prefix = "/api/v1"

// Options are what the API needs besides the store.
type Options struct {
	// Home is the project that the server was started for, if there is one. The name "default"
	// stands for it where no project has that name.
	Home string
	Log  *slog.Logger
	// Changed has a project analysed soon, after a write.
	Changed func(context.Context, store.Project)
	// GitHub, if not nil, is asked for the commits between two tags.
	GitHub *github.Client
	// WebhookSecret signs GitHub's deliveries. Without one they are refused.
	WebhookSecret string
	// Wake, if not nil, has a project's repository read soon.
	Wake func(project store.Project, repo string)
	// QueryTimeout bounds the work for an answer, or for each page of a file. 0 is no bound.
	QueryTimeout time.Duration
}

type server struct {
	store   *store.Store
	options Options
	api     huma.API
	query   *query.Reader
	// runner analyses what has just been stored, for those who wait for its verdict.
	runner  *pipeline.Runner
	uploads *uploadSlots
	writers uploadWriters
}

// Mount adds the API to a router, and returns its description.
func Mount(router chi.Router, runner *pipeline.Runner, options Options) *huma.OpenAPI {
	config := huma.DefaultConfig("Flakeline", "1")
	config.Info.Description = "Test results, their clusters and states, and the issues about them. Times are RFC 3339."
	config.OpenAPIPath = prefix + "/openapi"
	// The library's reference page loads scripts from another host, and its hooks add a field to every reply.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer",
		Description: "A project's token. A GET needs the scope read, an upload the scope upload, a change to clusters, rules, issues or drafts the scope triage, and any other the scope admin."}}
	config.Security = []map[string][]string{{}, {"token": {}}}
	s := &server{store: runner.Store, query: runner.Query(), options: options, api: humachi.New(router, config), runner: runner,
		uploads: newUploadSlots(), writers: newUploadWriters(runner.Store)}
	s.addProjects()
	s.addTests()
	s.addClusters()
	s.addCuration()
	s.addQuarantines()
	s.addGroups()
	s.addVerifications()
	s.addRules()
	s.addRuns()
	s.addUploads()
	s.addCheck()
	s.addGateReplay()
	s.addSignal()
	s.addAdvice()
	s.addIssues()
	s.addBot()
	s.addIssueExport()
	s.addSuggestions()
	s.addLinks()
	s.addActions()
	s.addQueues()
	s.addOverview()
	s.addJobs()
	s.addTestHistory()
	s.addPullRuns()
	s.addFind()
	s.addResults()
	s.addChanges()
	s.addDeletions()
	s.addAudit()
	s.addTokens()
	s.addNotifications()
	router.Post(WebhookPath, s.receiveDelivery)
	router.HandleFunc("/api/*", func(w http.ResponseWriter, r *http.Request) {
		WriteProblem(w, http.StatusNotFound, fmt.Sprintf("there is no route %s %s; %s/openapi.json lists them", r.Method, r.URL.Path, prefix))
	})
	return s.api.OpenAPI()
}

// WriteProblem answers outside an operation as one would.
func WriteProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail)) // A client that has left needs no message.
}

// InProject is the part of a request that names its project.
type InProject struct {
	Project string `path:"project" doc:"The project's name." example:"default"`
}

func (p InProject) projectName() string { return p.Project }

type request interface{ projectName() string }

type reply[T any] struct{ Body T }

// route is an operation under a project.
type route struct {
	method, path, id, summary string
}

func get(path, id, summary string) route { return route{http.MethodGet, path, id, summary} }

// handle adds a route whose handler is given the project that the request names.
func handle[In request, Out any](s *server, r route, handler func(context.Context, store.Project, In) (Out, error)) {
	handleWith(s, r, func(*huma.Operation) {}, handler)
}

// handleWith is handle for an operation that needs more settings.
func handleWith[In request, Out any](s *server, r route, adjust func(*huma.Operation), handler func(context.Context, store.Project, In) (Out, error)) {
	operation := huma.Operation{Method: r.method, Path: prefix + "/projects/{project}/" + r.path, OperationID: r.id, Summary: r.summary}
	adjust(&operation)
	_, isList := any(*new(Out)).(anyList)
	if isList = isList && r.method == http.MethodGet; isList {
		describeList(&operation, pagesItself[In]())
	}
	need := auth.NeedOf(operation.Method, operation.Path)
	huma.Register(s.api, operation, func(ctx context.Context, in *In) (*reply[Out], error) {
		project, err := s.project(ctx, (*in).projectName(), need)
		if err != nil {
			return nil, s.problem(ctx, r.id, err)
		}
		answer := func(in In) (Out, error) {
			ctx, cancel := s.timeLimited(ctx, r)
			defer cancel()
			if r.method == http.MethodGet {
				var release func()
				ctx, release = cache.Pin(ctx)
				defer release()
			}
			return handler(ctx, project, in)
		}
		var out Out
		if isList {
			out, err = serveList(ctx, s, r.id, *in, answer)
		} else {
			out, err = answer(*in)
		}
		if err != nil {
			return nil, s.problem(ctx, r.id, err)
		}
		return &reply[Out]{out}, nil
	})
}

func (s *server) timeLimited(ctx context.Context, r route) (context.Context, context.CancelFunc) {
	if s.options.QueryTimeout == 0 {
		return ctx, func() {}
	}
	if r.method == http.MethodDelete || strings.HasSuffix(r.path, "/replay") {
		return context.WithTimeout(ctx, query.SlowWork*s.options.QueryTimeout)
	}
	return context.WithTimeout(ctx, s.options.QueryTimeout)
}

// project finds the project that a request names. It checks the rights again, so that a route that misses the middleware grants nothing.
func (s *server) project(ctx context.Context, name string, need auth.Need) (store.Project, error) {
	project, err := s.store.Project(ctx, name)
	if errors.Is(err, store.ErrNotFound) && name == "default" && s.options.Home != "" {
		name = s.options.Home
		project, err = s.store.Project(ctx, name)
	}
	if need.Project = name; !need.MetBy(auth.Of(ctx)) {
		return store.Project{}, huma.Error403Forbidden("this needs a token with the scope " + string(need.Scope))
	}
	if errors.Is(err, store.ErrNotFound) {
		err = huma.Error404NotFound(fmt.Sprintf("there is no project %q; %s/projects lists them", name, prefix))
	}
	return project, err
}

// problem words an error for the client. What went wrong inside is only logged.
func (s *server) problem(ctx context.Context, operation string, err error) error {
	var worded huma.StatusError
	var field *curation.FieldError
	var conflicting *curation.ConflictError
	switch {
	case errors.As(err, &worded):
		return err
	case errors.As(err, &conflicting):
		return conflict(conflicting)
	case errors.As(err, &field):
		return invalid("body."+field.Field, nil, field.Problem)
	case errors.As(err, new(*search.Error)):
		return huma.Error422UnprocessableEntity(err.Error(), &huma.ErrorDetail{Location: "query.q", Message: err.Error()})
	case errors.Is(err, cache.ErrNotReady):
		return unavailable(err.Error())
	case errors.Is(err, clusterdb.ErrConfigRule), errors.Is(err, clusterdb.ErrRuleExists), errors.Is(err, clusterdb.ErrNotMerged),
		errors.Is(err, query.ErrNoFailures), errors.Is(err, quarantinedb.ErrNoSightings), errors.Is(err, rundb.ErrExpired):
		return huma.Error409Conflict(err.Error())
	case errors.Is(err, store.ErrNotFound):
		return huma.Error404NotFound("the project has nothing with that id")
	case ctx.Err() == nil:
		s.options.Log.Error("cannot answer a request", "operation", operation, "error", err)
	}
	if outage := store.Outage(err); outage != "" {
		return unavailable(outage)
	}
	return huma.Error500InternalServerError("the server's log has the cause")
}

func unavailable(reason string) error {
	return huma.ErrorWithHeaders(huma.Error503ServiceUnavailable(reason), http.Header{"Retry-After": {"2"}})
}

// notFoundAs says what was not found.
func notFoundAs(err error, detail string) error {
	if errors.Is(err, store.ErrNotFound) {
		return huma.Error404NotFound(detail)
	}
	return err
}

func invalid(location string, value any, why string) error {
	return huma.Error422UnprocessableEntity("validation failed", &huma.ErrorDetail{Location: location, Value: value, Message: why})
}

// orNull turns a zero value into JSON's null.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
