package web

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/auth"
)

type signInData struct {
	// Why says what the reader may not do, and Next where to go once signed in.
	Why, Next string
}

// Refuse answers a request for a page that may not be had, with the form to sign in where that would help.
func (s *Site) Refuse(w http.ResponseWriter, r *http.Request, status int, reason string) {
	p := &page{Title: http.StatusText(status), Data: sentence(reason), Rights: auth.Of(r.Context())}
	if status != http.StatusUnauthorized && !p.Rights.SignedIn || status > http.StatusForbidden {
		s.site.render(w, status, "error", p)
		return
	}
	next := r.URL.RequestURI()
	if r.Method != http.MethodGet {
		next = "/"
		if from, err := url.Parse(r.Referer()); err == nil {
			next = from.RequestURI()
		}
	}
	p.Title, p.Data = "Sign in", signInData{sentence(reason), next}
	s.site.render(w, status, "sign_in", p)
}

func sentence(text string) string { return strings.ToUpper(text[:1]) + text[1:] + "." }

// serveSignIn shows the form, or follows the link that the server printed.
func (s *site) serveSignIn(w http.ResponseWriter, r *http.Request) {
	query, p := r.URL.Query(), &page{Title: "Sign in", Rights: auth.Of(r.Context())}
	switch token := s.Link.Redeem(query.Get("code"), time.Now()); {
	case !query.Has("code"):
		p.Data = signInData{Next: query.Get("next")}
		s.render(w, http.StatusOK, "sign_in", p)
	case token != "":
		http.SetCookie(w, auth.SignIn(r, token))
		fallthrough
	case p.Rights.SignedIn:
		http.Redirect(w, r, "/", http.StatusSeeOther)
	default:
		p.Data = signInData{Why: "That link is no longer good. Each start of the server prints one that lasts an hour."}
		s.render(w, http.StatusUnauthorized, "sign_in", p)
	}
}

func (s *site) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, largestForm)
	p := &page{Title: "Sign in", Rights: auth.Of(r.Context())}
	if err := parseForm(r); err != nil {
		s.fail(w, r, p, err)
		return
	}
	token, next := strings.TrimSpace(r.PostFormValue("token")), r.PostFormValue("next")
	switch grants, err := s.Grants(r.Context(), token); {
	case err != nil:
		s.fail(w, r, p, err)
	case len(grants) == 0:
		p.Data = signInData{"That is none of this server's tokens, or it was revoked.", next}
		s.render(w, http.StatusUnauthorized, "sign_in", p)
	default:
		http.SetCookie(w, auth.SignIn(r, token))
		http.Redirect(w, r, ownAddress(next), http.StatusSeeOther)
	}
}

func (s *site) signOut(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, auth.SignOut())
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// ownAddress keeps a link to our form from leading to another site. Browsers read a backslash as a slash.
func ownAddress(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/p/") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

// CanSignIn reports whether a token could give the reader more than they have.
func (p *page) CanSignIn() bool {
	return len(p.Rights.Grants) > 0 && !p.Rights.May(p.Project.Name, auth.Admin)
}

// Address is the page's own, without its query.
func (p *page) Address() string { return p.path }
