package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/auth/middleware"
	"github.com/flakeline/flakeline/internal/auth/provider"
	"github.com/flakeline/flakeline/internal/store"
)

type signInData struct {
	// Why says what the reader may not do, and Next where to go once signed in.
	Why, Next string
	Providers []*provider.Provider
}

func (s *site) offerSignIn(w http.ResponseWriter, r *http.Request, status int, why, next string) {
	s.render(w, status, "sign_in", &page{Title: "Sign in", Rights: auth.Of(r.Context()), Data: signInData{why, next, s.Gate.Providers()}})
}

// Refuse answers a request for a page that may not be had, with the form to sign in where that would help.
func (s *Site) Refuse(w http.ResponseWriter, r *http.Request, status int, reason string) {
	rights := auth.Of(r.Context())
	if status != http.StatusUnauthorized && !rights.SignedIn() || status > http.StatusForbidden {
		s.site.render(w, status, "error", &page{Title: http.StatusText(status), Data: sentence(reason), Rights: rights})
		return
	}
	next := r.URL.RequestURI()
	if r.Method != http.MethodGet {
		next = "/"
		if from, err := url.Parse(r.Referer()); err == nil {
			next = from.RequestURI()
		}
	}
	s.site.offerSignIn(w, r, status, sentence(reason), next)
}

func sentence(text string) string { return strings.ToUpper(text[:1]) + text[1:] + "." }

// serveSignIn shows the form, or follows the link that the server printed.
func (s *site) serveSignIn(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	switch token := s.Link.Redeem(query.Get("code"), time.Now()); {
	case !query.Has("code"):
		s.offerSignIn(w, r, http.StatusOK, "", query.Get("next"))
	case token != "":
		s.signedIn(w, r, "/", s.Gate.SignInWithToken(w, r, token))
	case auth.Of(r.Context()).SignedIn():
		http.Redirect(w, r, "/", http.StatusSeeOther)
	default:
		s.offerSignIn(w, r, http.StatusUnauthorized, "That link is no longer good. Each start of the server prints one that lasts an hour.", "")
	}
}

func (s *site) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, largestForm)
	err := parseForm(r)
	if err == nil {
		err = s.Gate.SignInWithToken(w, r, strings.TrimSpace(r.PostFormValue("token")))
	}
	s.signedIn(w, r, r.PostFormValue("next"), err)
}

// signedIn leads on after a sign-in, or says why that failed.
func (s *site) signedIn(w http.ResponseWriter, r *http.Request, next string, err error) {
	if refused, worded := errors.AsType[*middleware.Refusal](err); worded {
		s.offerSignIn(w, r, refused.Status, sentence(refused.Reason), next)
	} else if err != nil {
		s.fail(w, r, &page{Rights: auth.Of(r.Context())}, err)
	} else {
		http.Redirect(w, r, ownAddress(next), http.StatusSeeOther)
	}
}

const (
	attemptCookie = "flakeline_sign_in"
	attemptLife   = 10 * time.Minute
	// Browsers drop a cookie of more than 4 kB.
	longestNext = 3000
)

// withProvider serves a route of the provider that the address names.
func (s *site) withProvider(serve func(http.ResponseWriter, *http.Request, *provider.Provider)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		providers := s.Gate.Providers()
		if at := slices.IndexFunc(providers, func(p *provider.Provider) bool { return p.Name == chi.URLParam(r, "provider") }); at >= 0 {
			w.Header().Set("Cache-Control", "no-store")
			serve(w, r, providers[at])
		} else {
			s.fail(w, r, &page{}, store.ErrNotFound)
		}
	}
}

// keepAttempt has the browser hold it, so that a stranger makes the server store nothing, and any server can take the answer.
func (s *site) keepAttempt(w http.ResponseWriter, p *provider.Provider, attempt string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{Name: attemptCookie, Value: attempt, Path: p.Path(), MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: s.Gate.HTTPS()})
}

func (s *site) leaveForProvider(w http.ResponseWriter, r *http.Request, p *provider.Provider) {
	next := r.URL.Query().Get("next")
	address, attempt, err := p.Begin(r.Context())
	if err != nil {
		s.signedIn(w, r, next, s.providerFault(p, err))
		return
	}
	kept := url.Values{"state": {attempt.State}, "verifier": {attempt.Verifier}, "nonce": {attempt.Nonce}}
	if len(url.QueryEscape(next)) <= longestNext {
		kept.Set("next", next)
	}
	s.keepAttempt(w, p, kept.Encode(), attemptLife)
	http.Redirect(w, r, address, http.StatusFound)
}

func (s *site) returnFromProvider(w http.ResponseWriter, r *http.Request, p *provider.Provider) {
	var kept url.Values
	if cookie, err := r.Cookie(attemptCookie); err == nil {
		kept, _ = url.ParseQuery(cookie.Value) // Without its state it is refused.
	}
	person, err := p.Finish(r.Context(), provider.Attempt{State: kept.Get("state"), Verifier: kept.Get("verifier"), Nonce: kept.Get("nonce")}, r.URL.Query())
	// The answer to an older attempt must not spoil a newer one in another tab.
	if !errors.Is(err, provider.ErrOtherAttempt) {
		s.keepAttempt(w, p, "", -time.Second)
	}
	if err != nil {
		err = s.providerFault(p, err)
	} else {
		err = s.Gate.SignIn(w, r, person)
	}
	s.signedIn(w, r, kept.Get("next"), err)
}

// providerFault shows none of the provider's own words, which anybody can put in the address.
func (s *site) providerFault(p *provider.Provider, err error) *middleware.Refusal {
	if errors.Is(err, provider.ErrOtherAttempt) || errors.Is(err, provider.ErrDenied) {
		return &middleware.Refusal{Status: http.StatusUnauthorized, Reason: err.Error()}
	}
	s.Log.Warn("a sign-in failed", "provider", p.Name, "error", err)
	return &middleware.Refusal{Status: http.StatusBadGateway, Reason: "signing in with " + p.Label + " failed. Try again; the server's log has the cause"}
}

func (s *site) signOut(w http.ResponseWriter, r *http.Request) {
	s.signedIn(w, r, "/", s.Gate.SignOut(w, r))
}

// ownAddress keeps a link to our form from leading to another site. Browsers read a backslash as a slash.
func ownAddress(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/p/") && next != "/account" || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

// Address is the page's own, without its query.
func (p *page) Address() string { return p.path }
