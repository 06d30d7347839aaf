package githubtest

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"
)

const oauthPath = "/login/oauth/"

// oauthApp is the one that people sign in through.
type oauthApp struct {
	id, secret string
	// visitor is who is signed in to GitHub, in any browser.
	visitor string
	// codes are those not yet exchanged.
	codes map[string]grant
}

type grant struct{ login, challenge, redirect string }

// AddOAuthApp registers the app that people sign in through.
func (s *Server) AddOAuthApp(id, secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.oauth = oauthApp{id: id, secret: secret, codes: map[string]grant{}}
}

// SetVisitor says who authorizes the app from now on. With no login the visitor cancels.
func (s *Server) SetVisitor(login string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.oauth.visitor = login
}

func (s *Server) serveOAuth(w http.ResponseWriter, r *http.Request) {
	if r.ParseForm() != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch known := r.FormValue("client_id") == s.oauth.id && s.oauth.id != ""; {
	case known && r.URL.Path == oauthPath+"authorize":
		answer := url.Values{"state": {r.FormValue("state")}, "error": {"access_denied"}}
		if s.oauth.visitor != "" {
			answer = url.Values{"state": answer["state"], "code": {rand.Text()}}
			s.oauth.codes[answer.Get("code")] = grant{s.oauth.visitor, r.FormValue("code_challenge"), r.FormValue("redirect_uri")}
		}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	case known && r.URL.Path == oauthPath+"access_token":
		// GitHub answers with a form, and with 200 for a refusal too.
		w.Header().Set("Content-Type", "application/x-www-form-urlencoded; charset=utf-8")
		_, _ = w.Write([]byte(s.exchange(r.Form).Encode())) // The client may have gone.
	default:
		http.NotFound(w, r)
	}
}

// exchange insists on PKCE, which GitHub only recommends.
func (s *Server) exchange(form url.Values) url.Values {
	granted, found := s.oauth.codes[form.Get("code")]
	delete(s.oauth.codes, form.Get("code"))
	switch {
	case form.Get("client_secret") != s.oauth.secret:
		return url.Values{"error": {"incorrect_client_credentials"}}
	case !found, oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) != granted.challenge:
		return url.Values{"error": {"bad_verification_code"}}
	case form.Get("redirect_uri") != granted.redirect:
		return url.Values{"error": {"redirect_uri_mismatch"}}
	}
	secret := "gho_" + rand.Text()
	s.tokens[secret] = Token{Login: granted.login, ReadOnly: true}
	return url.Values{"access_token": {secret}, "token_type": {"bearer"}, "scope": {""}}
}

// SetRole makes a login a collaborator: read, triage, write, maintain or admin. An empty role removes it.
func (s *Server) SetRole(repoName, login, role string) {
	s.in(repoName, func(r *repo) {
		if r.roles == nil {
			r.roles = map[string]string{}
		}
		r.roles[login] = role
	})
}

// MakePrivate changes what the repository says of itself and of permissions. Any token can still read it.
func (s *Server) MakePrivate(repoName string) { s.in(repoName, func(r *repo) { r.private = true }) }

func (s *Server) getPermission(c call) {
	if c.token.Login == "" || c.token.NoPush {
		refuse(c.w, http.StatusForbidden, "Must have push access to view collaborator permission.")
		return
	}
	login := c.r.PathValue("login")
	role := c.repo.roles[login]
	if role == "" && !c.repo.private {
		role = "read"
	}
	base := map[string]string{"": "none", "triage": "read", "maintain": "write"}[role]
	send(c.w, http.StatusOK, object{"permission": cmp.Or(base, role), "role_name": role, "user": accountJSON(AccountOf(login))})
}
