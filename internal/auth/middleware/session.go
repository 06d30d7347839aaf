package middleware

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

const (
	sessionCookie = "flakeline_session"
	// A session with tokens can be long, since each request looks them up again.
	tokenSessionLife = 30 * 24 * time.Hour
)

// ownerProof does not let a copy of the database test guesses at the token, since that lacks the cookie.
func ownerProof(cookie, token string) []byte { return auth.Hash(cookie + " " + token) }

// SignInWithToken adds a token to those of the browser. A wrong one is a *Refusal.
func (g *Gate) SignInWithToken(w http.ResponseWriter, r *http.Request, secret string) error {
	held, err := g.credentialOf(r.Context(), secret)
	if err != nil {
		return err
	}
	before, err := g.identify(r)
	if err != nil {
		return err
	}
	cookie, session := rand.Text(), store.Session{Actor: held.actor, Expires: time.Now().Add(tokenSessionLife)}
	if held.token.ID == 0 {
		session.OwnerProof = ownerProof(cookie, secret)
	} else {
		session.TokenIDs = lists.AppendNew([]int32{held.token.ID}, before.session.TokenIDs...)
	}
	return g.start(w, r, cookie, session, strings.HasPrefix(r.Header.Get("Origin"), "https://"))
}

// SignIn starts a person's session. One who has no role gets a *Refusal, since anybody can have an account with a provider.
func (g *Gate) SignIn(w http.ResponseWriter, r *http.Request, person auth.Person) error {
	switch roles, complete := g.RolesOf(r.Context(), person); {
	case len(roles) > 0:
		return g.start(w, r, rand.Text(), store.Session{Actor: person.Actor(), Person: &person, Expires: time.Now().Add(g.options.SessionLife)}, g.HTTPS())
	case !complete:
		return &Refusal{http.StatusServiceUnavailable, "you are " + person.Actor() + ", but GitHub did not tell your permissions; the server's log has the cause"}
	case len(person.Groups) > 0:
		return &Refusal{http.StatusForbidden, "you are " + person.Actor() + ", of the groups " + strings.Join(person.Groups, ", ") + ", and have no role in any project; ask an admin for one"}
	}
	return &Refusal{http.StatusForbidden, "you are " + person.Actor() + ", and have no role in any project; ask an admin for one"}
}

// HTTPS reports whether browsers come back from a provider over TLS.
func (g *Gate) HTTPS() bool { return strings.HasPrefix(g.options.PublicOrigin, "https://") }

// start always gives a new cookie, so that nobody can plant one beforehand.
func (g *Gate) start(w http.ResponseWriter, r *http.Request, cookie string, session store.Session, secure bool) error {
	session.UserAgent = r.UserAgent()
	if err := g.store.StartSession(r.Context(), cookie, session, auth.Of(r.Context()).Session); err != nil {
		return err
	}
	http.SetCookie(w, &http.Cookie{Name: sessionCookie, Value: cookie, Path: "/", MaxAge: int(time.Until(session.Expires).Seconds()) + 1,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: secure})
	return nil
}

// SignOut ends the browser's session, so that a copy of its cookie is worth nothing.
func (g *Gate) SignOut(w http.ResponseWriter, r *http.Request) error {
	_, err := g.store.EndSessions(r.Context(), 0, auth.Of(r.Context()).Session)
	if err == nil {
		http.SetCookie(w, &http.Cookie{Name: sessionCookie, Path: "/", MaxAge: -1, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	}
	return err
}
