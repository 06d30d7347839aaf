// Package middleware stands before every route: it finds out who asks, and refuses what they may not do.
package middleware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/auth/provider"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/store"
)

// Options say who may pass. No request is trusted for where it comes from: one from loopback may be a proxy's.
type Options struct {
	// OwnerToken, from the data folder, and ServerToken are admin of every project. Either may be empty.
	OwnerToken, ServerToken string
	// Policy returns the one in force, which changes with the config file. Nil is an empty one.
	Policy func() auth.Policy
	// Providers sign people in, for SessionLife. GitHub is asked for their permissions, and Log told if it does not answer.
	Providers   []*provider.Provider
	SessionLife time.Duration
	GitHub      *github.Client
	Log         *slog.Logger
	// Demo is a project that anyone may read for as long as it is simulated.
	Demo string
	// PublicOrigin, if not empty, is where browsers reach the server, such as https://flakeline.example.com.
	PublicOrigin string
	// Home is the project that the API also answers as "default", where none has that name.
	Home string
	// Rate is the requests a second that each client but the owner may keep up. 0 is no limit.
	Rate float64
	// Refuse answers a request that may not pass.
	Refuse func(w http.ResponseWriter, r *http.Request, status int, reason string)
}

// Gate is safe for concurrent use.
type Gate struct {
	options     Options
	store       *store.Store
	sameOrigin  *http.CrossOriginProtection
	clients     *limiter
	permissions *permissions
}

// New returns a gate that looks tokens and sessions up in st.
func New(st *store.Store, options Options) *Gate {
	sameOrigin := http.NewCrossOriginProtection()
	_ = sameOrigin.AddTrustedOrigin(options.PublicOrigin) // It refuses only an empty one, as the flag has been checked.
	if options.Policy == nil {
		options.Policy = func() auth.Policy { return auth.Policy{} }
	}
	return &Gate{options: options, store: st, sameOrigin: sameOrigin, clients: newLimiter(options.Rate), permissions: newPermissions(options.GitHub, options.Log)}
}

// Providers are those that people can sign in with.
func (g *Gate) Providers() []*provider.Provider { return g.options.Providers }

// Refusal says why somebody may not pass, in words for them.
type Refusal struct {
	Status int
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Guard is the middleware.
func (g *Gate) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rights, actor, err := g.admit(r)
		r = r.WithContext(auth.As(auth.With(r.Context(), rights), actor))
		if rights.SignedIn() {
			// Or Back would show the answer again after signing out.
			w.Header().Set("Cache-Control", "no-store")
		}
		if err == nil {
			next.ServeHTTP(w, r)
			return
		}
		refused, worded := errors.AsType[*Refusal](err)
		if !worded {
			refused = &Refusal{http.StatusServiceUnavailable, "the database does not answer, so nobody's rights are known; try again soon"}
		}
		switch refused.Status {
		case http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", "Bearer")
		case http.StatusTooManyRequests, http.StatusServiceUnavailable:
			w.Header().Set("Retry-After", "1")
		}
		g.options.Refuse(w, r, refused.Status, refused.Reason)
	})
}

func (g *Gate) admit(r *http.Request) (rights auth.Rights, actor string, err error) {
	if isFree(r) {
		return rights, "", nil
	}
	caller, err := g.identify(r)
	if err != nil && !errors.As(err, new(*Refusal)) {
		return rights, "", err
	}
	held := caller.rights()
	if held.Name != ownerActor && !g.clients.allow(cmp.Or(held.Name, addressOf(r))) {
		return rights, "", &Refusal{http.StatusTooManyRequests, fmt.Sprintf("this server takes %g requests a second from each client; slow down", g.options.Rate)}
	}
	if err != nil {
		return rights, "", err
	}
	// No other site's page can send a token of ours, but it can have the browser send its cookie.
	if bearerOf(r) == "" && g.sameOrigin.Check(r) != nil {
		return rights, "", &Refusal{http.StatusForbidden, "a page of another site may not write here; behind a proxy, pass the Host header on, or start the server with --public-url"}
	}
	rights = held
	if rights.Public, err = g.publicProjects(r.Context()); err != nil {
		return rights, "", err
	}
	need, err := g.needOf(r)
	if err != nil {
		return rights, "", err
	}
	used := caller.usedFor(need)
	g.noteUse(r.Context(), caller.session, used.token)
	if !need.MetBy(rights) {
		return rights, "", g.refusalOf(need, caller)
	}
	return rights, used.actor, nil
}

func (g *Gate) publicProjects(ctx context.Context) ([]string, error) {
	public := g.options.Policy().Public
	if g.options.Demo == "" {
		return public, nil
	}
	// The demo can be deleted, and a real project made under its name.
	demo, err := g.store.Project(ctx, g.options.Demo)
	if errors.Is(err, store.ErrNotFound) {
		return public, nil
	} else if demo.Simulated {
		public = append(slices.Clip(public), demo.Name)
	}
	return public, err
}

func (g *Gate) needOf(r *http.Request) (auth.Need, error) {
	need := auth.NeedOf(r.Method, r.URL.EscapedPath())
	if need.Project != "default" || g.options.Home == "" || g.options.Home == need.Project || !strings.HasPrefix(r.URL.Path, "/api/") {
		return need, nil
	}
	_, err := g.store.Project(r.Context(), need.Project)
	if errors.Is(err, store.ErrNotFound) {
		need.Project, err = g.options.Home, nil
	}
	return need, err
}

// refusalOf is the same whether or not the project exists.
func (g *Gate) refusalOf(need auth.Need, c caller) *Refusal {
	token := fmt.Sprintf("a token of project %s with the scope %s", need.Project, need.Scope)
	role := fmt.Sprintf("the role %s in project %s", need.Scope.RoleName(), need.Project)
	switch {
	case need.Session:
		return &Refusal{http.StatusUnauthorized, "this needs a browser that is signed in"}
	case need.Token, need.SomeProject:
		token, role = "a token", "a role"
	case need.Project == auth.AnyProject:
		token, role = "the owner's token, if there is such a route", ""
	case need.Scope == auth.Upload:
		role = ""
	}
	switch {
	case len(c.credentials) == 0 && role != "" && len(g.options.Providers) > 0:
		return &Refusal{http.StatusUnauthorized, "this needs " + role + ", or " + token}
	case len(c.credentials) == 0:
		return &Refusal{http.StatusUnauthorized, "this needs " + token}
	case c.session.Person != nil:
		return &Refusal{http.StatusForbidden, fmt.Sprintf("this needs %s, which %s does not have", cmp.Or(role, token), c.session.Actor)}
	}
	held := c.credentials[0].grants[0]
	return &Refusal{http.StatusForbidden, fmt.Sprintf("this needs %s; the one given is of project %s, with the scope %s", token, held.Project, held.Scope)}
}

func bearerOf(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "" // It may be a proxy's own sign-in.
	}
	return strings.TrimSpace(token)
}

// isFree spots what must answer without the database, and costs next to nothing.
func isFree(r *http.Request) bool {
	path := r.URL.EscapedPath()
	return auth.NeedOf(r.Method, path) == auth.Need{} && (path == "/healthz" || path == "/readyz" || strings.HasPrefix(path, "/static/"))
}
