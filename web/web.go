// Package web serves the dashboard: pages rendered on the server, which need no JavaScript and
// nothing from another host.
package web

import (
	"context"
	"embed"
	"html/template"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/auth/middleware"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
)

//go:embed templates static
var files embed.FS

// Options are what the dashboard needs besides the store.
type Options struct {
	// Home is the project that the root leads to. Without it that is the only project, or a list of them.
	Home string
	Log  *slog.Logger
	// API is the description that the reference page shows. Without it there is no such page.
	API *huma.OpenAPI
	// Changed has a project analysed soon, after a form was sent.
	Changed func(context.Context, store.Project)
	// Gate signs people in. The default knows only the stored tokens.
	Gate *middleware.Gate
	// ConfigProblem, if not nil, says why the config file cannot be used, as far as the rights allow. It is empty if it can.
	ConfigProblem func(auth.Rights) string
	// Runner makes the writes that triagers ask for. Without it there is no GitHub to write to.
	Runner *pipeline.Runner
	// Link is the one that signs the owner in.
	Link auth.Link
	// QueryTimeout bounds the work for a page. 0 is no bound.
	QueryTimeout time.Duration
}

// Site is a mounted dashboard.
type Site struct{ site *site }

type site struct {
	Options
	store     *store.Store
	query     *query.Reader
	templates *template.Template
}

// Mount adds the dashboard to a router.
func Mount(router chi.Router, q *query.Reader, options Options) *Site {
	if options.Gate == nil {
		options.Gate = middleware.New(q.Store, middleware.Options{})
	}
	s := &site{Options: options, store: q.Store, query: q,
		templates: template.Must(template.New("").Funcs(templateFuncs()).ParseFS(files, "templates/*.html"))}
	if s.Runner == nil {
		s.Runner = &pipeline.Runner{Store: q.Store}
	}
	router.Handle("/static/*", http.FileServerFS(files))
	router.Get("/", s.serveHome)
	if options.API != nil {
		router.Get("/api/", s.serveReference)
	}
	router.Get("/sign-in", s.serveSignIn)
	router.Post("/sign-in", s.signIn)
	router.Post("/sign-out", s.signOut)
	router.Get("/sign-in/{provider}", s.withProvider(s.leaveForProvider))
	router.Get("/sign-in/{provider}/callback", s.withProvider(s.returnFromProvider))
	router.Get("/account", s.serveAccount)
	router.Post("/account/sign-out", s.endOwnSessions)
	router.Route("/p/{project}", func(r chi.Router) {
		r.Use(s.timeLimited)
		r.Get("/", s.projectPage("overview", s.overview))
		r.Get("/search", s.projectPage("search", s.search))
		r.Post("/search", s.projectPage("search", s.search))
		r.Get("/signal", s.projectPage("signal", s.signal))
		r.Get("/badge.svg", s.serveBadge)
		r.Get("/clusters", s.projectPage("clusters", s.clusters))
		r.Post("/clusters/merge", s.action(s.mergeClusters))
		r.Get("/clusters/{id}", s.projectPage("cluster", s.cluster))
		r.Post("/clusters/{id}/{edit}", s.action(s.editCluster))
		r.Post("/clusters/{id}/quarantine", s.action(s.setQuarantine))
		r.Post("/clusters/{id}/unquarantine", s.action(s.endQuarantine))
		r.Get("/quarantines", s.projectPage("quarantines", s.quarantines))
		r.Get("/rules", s.projectPage("rules", s.rules))
		r.Post("/rules", s.action(s.putRule))
		r.Post("/rules/delete", s.action(s.deleteRule))
		r.Get("/tests", s.projectPage("tests", s.tests))
		r.Get("/tests/{id}", s.projectPage("test", s.test))
		r.Get("/advice", s.projectPage("advice", s.advice))
		r.Get("/jobs", s.projectPage("jobs", s.jobs))
		r.Get("/jobs/{id}", s.projectPage("job", s.job))
		r.Get("/runs", s.projectPage("runs", s.runs))
		r.Get("/runs/{id}", s.projectPage("run", s.run))
		r.Get("/pulls", s.projectPage("pulls", s.pulls))
		r.Get("/pulls/{id}", s.projectPage("pull", s.pull))
		r.Get("/gate/replay", s.projectPage("gate replay", s.gateReplay))
		r.Get("/releases", s.projectPage("releases", s.releases))
		r.Get("/releases/backports", s.projectPage("backports", s.missingBackports))
		r.Get("/issues", s.projectPage("issues", s.issues))
		r.Get("/issues/unknown", s.projectPage("unknown", s.unknownInQueue))
		r.Get("/issues/flow", s.projectPage("flow", s.flow))
		r.Get("/issues/{owner}/{repo}/{id}", s.projectPage("issue", s.issue))
		r.Post("/issues/{owner}/{repo}/{id}/link", s.action(s.decideLink))
		s.routeActions(r)
		r.Get("/owners", s.projectPage("owners", s.owners))
		r.Get("/owner", s.projectPage("owner", s.owner))
		r.Get("/bot", s.projectPage("bot", s.bot))
		r.Post("/bot/drafts/{id}", s.action(s.reviewDraft))
		r.Get("/bot/log", s.projectPage("botlog", s.botLog))
		r.Get("/bot/replay", s.projectPage("replay", s.replay))
		r.Get("/notifications", s.projectPage("notifications", s.notifications))
		r.Post("/notifications/test", s.action(s.sendTestMessage))
		r.Get("/sources", s.projectPage("sources", s.sources))
		r.Post("/sources/forget", s.action(s.forgetSource))
		r.Get("/audit", s.projectPage("audit", s.audit))
		r.Get("/tokens", s.projectPage("tokens", s.tokens))
		r.Post("/tokens", s.action(s.createToken))
		r.Post("/tokens/{id}/revoke", s.action(s.revokeToken))
		r.Get("/people", s.projectPage("people", s.people))
		r.Post("/people/sign-out", s.action(s.signMemberOut))
		r.NotFound(s.projectPage("error", func(*http.Request, *page) (any, error) { return nil, store.ErrNotFound }))
	})
	router.NotFound(func(w http.ResponseWriter, r *http.Request) { s.fail(w, r, &page{}, store.ErrNotFound) })
	return &Site{s}
}

func (s *site) timeLimited(next http.Handler) http.Handler {
	if s.QueryTimeout == 0 {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		limit := s.QueryTimeout
		if strings.HasSuffix(r.URL.Path, "/replay") {
			limit *= query.SlowWork
		}
		ctx, cancel := context.WithTimeout(r.Context(), limit)
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func (s *site) serveHome(w http.ResponseWriter, r *http.Request) {
	rights := auth.Of(r.Context())
	projects, err := s.store.ReadableProjects(r.Context(), rights)
	switch {
	case err != nil:
		s.fail(w, r, &page{}, err)
	case len(projects) == 0 && !rights.May(auth.AnyProject, auth.Read):
		s.serveSignIn(w, r)
	case slices.ContainsFunc(projects, func(p store.Project) bool { return p.Name == s.Home }):
		http.Redirect(w, r, projectPath(s.Home), http.StatusFound)
	case len(projects) == 1:
		http.Redirect(w, r, projectPath(projects[0].Name), http.StatusFound)
	default:
		s.render(w, http.StatusOK, "projects", &page{Title: "Projects", Projects: projects, Rights: rights})
	}
}

// projectPage serves the named template with what load returns.
func (s *site) projectPage(name string, load func(*http.Request, *page) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, release := cache.Pin(r.Context())
		defer release()
		p, r := &page{}, r.WithContext(ctx)
		err := s.openProject(r, p)
		// A page that missed the gate must not show what only some of the project's readers may see.
		if err == nil && !auth.NeedOf(r.Method, r.URL.EscapedPath()).MetBy(p.Rights) {
			err = store.ErrNotFound
		}
		if err == nil {
			p.Data, err = load(r, p)
		}
		if err != nil {
			s.fail(w, r, p, err)
			return
		}
		s.render(w, http.StatusOK, name, p)
	}
}
