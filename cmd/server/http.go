package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/app/metrics"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/auth/middleware"
	"github.com/flakeline/flakeline/internal/mcp"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/util/throttle"
	"github.com/flakeline/flakeline/web"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	// A probe that waits longer than this has its answer anyway.
	readyTimeout = 2 * time.Second
	// Requests under way get this long to finish when the server stops. Kubernetes waits 30 seconds.
	drainTimeout = 25 * time.Second
)

// newRouter gives the pages the options that they share with the API.
func newRouter(runner *pipeline.Runner, options api.Options, admission middleware.Options, pages web.Options) chi.Router {
	st := runner.Store
	var site *web.Site
	admission.Home, admission.Log = options.Home, options.Log
	admission.Refuse = func(w http.ResponseWriter, r *http.Request, status int, reason string) {
		if strings.HasPrefix(r.URL.Path, "/api/v1/") || r.URL.Path == "/metrics" || r.URL.Path == auth.MCPPath {
			api.WriteProblem(w, status, reason)
		} else {
			site.Refuse(w, r, status, reason)
		}
	}
	door, meters := middleware.New(st, admission), metrics.New(st, options.Log, pages.ConfigProblem)
	router := chi.NewRouter()
	router.Use(meters.Timed, headAsGet, door.Guard)
	router.Get("/healthz", func(w http.ResponseWriter, r *http.Request) {
		if challenge := r.Header.Get(auth.ChallengeHeader); challenge != "" && admission.OwnerToken != "" {
			w.Header().Set(auth.ProofHeader, auth.Proof(admission.OwnerToken, challenge, r.Context().Value(http.LocalAddrContextKey).(net.Addr)))
		}
		fmt.Fprintln(w, "ok")
	})
	router.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
		defer cancel()
		if err := st.Ready(ctx); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	router.Method(http.MethodGet, "/metrics", meters)
	router.Handle(auth.MCPPath, mcp.NewHandler(runner.Query(), mcp.Options{Home: options.Home, Log: options.Log, QueryTimeout: options.QueryTimeout}))
	pages.API, pages.Gate, pages.Runner = api.Mount(router, runner, options), door, runner
	pages.Home, pages.Log, pages.Changed, pages.QueryTimeout = options.Home, options.Log, options.Changed, options.QueryTimeout
	site = web.Mount(router, runner.Query(), pages)
	return router
}

// prioritise puts the pages and the API before the background work. Probes come all day, and need no core.
func prioritise(background *throttle.Throttle, router http.Handler) http.Handler {
	watched := background.Watch(router)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/p/") || strings.HasPrefix(r.URL.Path, "/api/") || r.URL.Path == auth.MCPPath {
			watched.ServeHTTP(w, r)
		} else {
			router.ServeHTTP(w, r)
		}
	})
}

// headAsGet is not chi's own, which gives HEAD to a catch-all route before it tries GET.
func headAsGet(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead {
			chi.RouteContext(r.Context()).RouteMethod = http.MethodGet
		}
		next.ServeHTTP(w, r)
	})
}

// serve answers requests until ctx ends, and then finishes those under way.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{Handler: usualPace.enforce(handler), ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError)}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info("stopping: finishing what is under way")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}
