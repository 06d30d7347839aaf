package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Token is a project's token, without its secret.
type Token struct {
	ID        int32      `json:"id"`
	Name      string     `json:"name"`
	Scope     auth.Scope `json:"scope" enum:"read,upload,triage,admin"`
	Created   time.Time  `json:"created"`
	CreatedBy *string    `json:"created_by"`
	Expires   *time.Time `json:"expires" doc:"Null for never."`
	LastUsed  *time.Time `json:"last_used" doc:"To the minute."`
}

// TokenTerms describe a token to make.
type TokenTerms struct {
	Name    string     `json:"name" minLength:"1" maxLength:"100" doc:"Who or what it is for."`
	Scope   auth.Scope `json:"scope" enum:"read,upload,triage,admin"`
	Expires time.Time  `json:"expires,omitzero" doc:"The default is never."`
}

// NewToken is a token that was just made.
type NewToken struct {
	Token
	Secret string `json:"secret" doc:"It cannot be shown again."`
}

type createTokenRequest struct {
	InProject
	Body TokenTerms
}

type ofTokenRequest struct {
	InProject
	ID int32 `path:"id"`
}

func (s *server) addTokens() {
	handle(s, get("tokens", "list-tokens", "List the project's tokens. It takes the scope admin"),
		func(ctx context.Context, project store.Project, _ InProject) (List[Token], error) {
			tokens, err := s.store.Tokens(ctx, project.ID)
			return List[Token]{Items: lists.Map(tokens, tokenOf)}, err
		})
	handle(s, route{http.MethodPost, "tokens", "create-token", "Make a token"},
		func(ctx context.Context, project store.Project, in createTokenRequest) (NewToken, error) {
			terms := in.Body
			if !terms.Expires.IsZero() && terms.Expires.Before(time.Now()) {
				return NewToken{}, invalid("body.expires", terms.Expires, "it is in the past")
			}
			token, secret, err := s.store.CreateToken(ctx, project.ID, strings.TrimSpace(terms.Name), terms.Scope, terms.Expires)
			return NewToken{tokenOf(token), secret}, err
		})
	handle(s, route{http.MethodDelete, "tokens/{id}", "revoke-token", "End a token at once, in every server and browser"},
		func(ctx context.Context, project store.Project, in ofTokenRequest) (Token, error) {
			token, err := s.store.RevokeToken(ctx, project.ID, in.ID)
			return tokenOf(token), notFoundAs(err, fmt.Sprintf("the project has no token %d", in.ID))
		})
}

func tokenOf(t store.Token) Token {
	return Token{t.ID, t.Name, t.Scope, t.Created.UTC(), orNull(t.CreatedBy), utcOrNull(t.Expires), utcOrNull(t.LastUsed)}
}
