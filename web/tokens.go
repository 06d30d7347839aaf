package web

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/store"
)

type tokensData struct {
	Tokens []store.Token
	Now    time.Time
	// Secret is that of the token just Made. It is shown once, in the answer to the form.
	Made   store.Token
	Secret string
}

const longestTokenName, longestTokenDays = 100, 3650

func (s *site) tokens(r *http.Request, p *page) (any, error) { return s.tokensData(r, p) }

func (s *site) tokensData(r *http.Request, p *page) (d tokensData, err error) {
	p.Title, p.Section, d.Now = "Tokens", "settings", time.Now()
	d.Tokens, err = s.store.Tokens(r.Context(), p.Project.ID)
	return d, err
}

// createToken does not lead to another address, which would have to carry the secret.
func (s *site) createToken(r *http.Request, p *page) (string, error) {
	name, scope := strings.TrimSpace(r.PostFormValue("name")), auth.Scope(r.PostFormValue("scope"))
	days, err := strconv.Atoi(r.PostFormValue("lasts"))
	switch {
	case name == "" || utf8.RuneCountInString(name) > longestTokenName:
		return "", refusal("A token needs a name of up to 100 characters")
	case !slices.Contains(auth.Scopes, scope):
		return "", refusal("The scope is read, upload, triage or admin")
	case err != nil || days < 0 || days > longestTokenDays:
		return "", refusal("A token lasts up to 3650 days, or with 0 for ever")
	}
	var expires time.Time
	if days > 0 {
		expires = time.Now().AddDate(0, 0, days)
	}
	d, err := s.tokensData(r, p)
	if err != nil {
		return "", err
	}
	// Reloading the answer sends the form again.
	if slices.ContainsFunc(d.Tokens, func(t store.Token) bool {
		return t.Name == name && t.Scope == scope && d.Now.Sub(t.Created) < time.Hour
	}) {
		return "", refusal("A token of that name and scope was just made. If you have lost it, revoke it first")
	}
	if d.Made, d.Secret, err = s.store.CreateToken(r.Context(), p.Project.ID, name, scope, expires); err != nil {
		return "", err
	}
	d.Tokens = append(d.Tokens, d.Made)
	p.Data = d
	return "", formAnswer{"tokens", http.StatusOK}
}

func (s *site) revokeToken(r *http.Request, p *page) (string, error) {
	id, err := idOf(r, 32)
	if err != nil {
		return "", err
	}
	if _, err = s.store.RevokeToken(r.Context(), p.Project.ID, int32(id)); errors.Is(err, store.ErrNotFound) {
		err = refusal("That token is gone already")
	}
	return p.Link("/tokens", "done", "revoked"), err
}
