// Package metrics serves Prometheus. Latency is this process's; the rest is read from the database,
// so every server gives the same.
package metrics

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/flakeline/flakeline/internal/app/version"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/store"
)

// Prometheus gives a scrape ten seconds unless told otherwise.
const scrapeTimeout = 5 * time.Second

// Metrics is the handler of /metrics.
type Metrics struct {
	store   *store.Store
	log     *slog.Logger
	own     *prometheus.Registry
	latency *prometheus.HistogramVec
	// configProblem is empty while the config file is in force. It may be nil.
	configProblem func(auth.Rights) string
}

// New returns metrics with no request counted yet.
func New(st *store.Store, log *slog.Logger, configProblem func(auth.Rights) string) *Metrics {
	m := &Metrics{store: st, log: log, configProblem: configProblem, own: prometheus.NewRegistry(), latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "flakeline_http_request_duration_seconds", Help: "The time taken to answer a request."}, []string{"route", "status"})}
	m.own.MustRegister(m.latency, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Timed is the middleware that measures requests. One that was refused before it was routed has an empty route.
func (m *Metrics) Timed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, reply := time.Now(), middleware.NewWrapResponseWriter(w, r.ProtoMajor)
		next.ServeHTTP(reply, r)
		route := chi.RouteContext(r.Context()).RoutePattern()
		m.latency.WithLabelValues(route, strconv.Itoa(reply.Status())).Observe(time.Since(began).Seconds())
	})
}

// ServeHTTP shows only the projects that the caller may read.
func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), scrapeTimeout)
	defer cancel()
	var found samples
	projects, err := m.store.ReadableProjects(ctx, auth.Of(ctx))
	for _, project := range projects {
		err = errors.Join(err, found.addSources(ctx, m.store, project), found.addWork(ctx, m.store, project))
	}
	if err != nil {
		m.log.Error("cannot read the metrics", "error", err)
	}
	found.gauge("ready", "1 if /readyz says so, and the metrics below could be read.", oneIf(err == nil && m.store.Ready(ctx) == nil))
	found.gauge("config_ok", "0 while the config file has changed and cannot be used.", oneIf(m.configProblem == nil || m.configProblem(auth.Of(ctx)) == ""))
	found.gauge("build_info", "Always 1.", 1, "version", version.String())
	stored := prometheus.NewRegistry()
	stored.MustRegister(found)
	promhttp.HandlerFor(prometheus.Gatherers{m.own, stored}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}
