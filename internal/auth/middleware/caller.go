package middleware

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/auth/provider"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// The actors of the server's own tokens.
const ownerActor, serverActor = "owner-token", "FLAKELINE_TOKEN"

// A use is stored only if the last stored one is older than this, so that most requests write nothing.
const useResolution = time.Minute

// credential is a token or a person.
type credential struct {
	actor  string
	grants []auth.Grant
	// token is zero unless it is a stored one.
	token store.Token
}

func ownCredential(actor string) credential {
	return credential{actor: actor, grants: []auth.Grant{{Project: auth.AnyProject, Scope: auth.Admin}}}
}

func tokenCredential(token store.Token) credential {
	return credential{token.Actor(), []auth.Grant{token.Grant}, token}
}

// caller is who sent a request. A browser may have signed in with several tokens.
type caller struct {
	credentials []credential
	// session is zero unless they come from one.
	session store.Session
}

func (c caller) rights() (rights auth.Rights) {
	if len(c.credentials) == 0 {
		return rights
	}
	for _, held := range c.credentials {
		rights.Grants = append(rights.Grants, held.grants...)
	}
	rights.Session, rights.Name = c.session.ID, c.credentials[0].actor
	if person := c.session.Person; person != nil {
		rights.GitHubLogin = person.Login
	}
	return rights
}

// usedFor returns the credential that meets a need, or else the first. It is zero for a stranger.
func (c caller) usedFor(need auth.Need) credential {
	if len(c.credentials) == 0 {
		return credential{}
	}
	return c.credentials[max(0, slices.IndexFunc(c.credentials, func(held credential) bool { return need.MetBy(auth.Rights{Grants: held.grants}) }))]
}

// ownToken is the token of the server's own that an actor stands for, if any.
func (g *Gate) ownToken(actor string) string {
	switch actor {
	case ownerActor:
		return g.options.OwnerToken
	case serverActor:
		return g.options.ServerToken
	}
	return ""
}

// credentialOf returns a *Refusal for a secret that is no token, or no longer.
func (g *Gate) credentialOf(ctx context.Context, secret string) (credential, error) {
	for _, actor := range []string{ownerActor, serverActor} {
		if auth.Same(secret, g.ownToken(actor)) {
			return ownCredential(actor), nil
		}
	}
	token, err := g.store.TokenOf(ctx, secret)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return credential{}, &Refusal{http.StatusUnauthorized, "the token is none of this server's, or was revoked"}
	case err != nil:
		return credential{}, err
	case token.Expired(time.Now()):
		return credential{}, &Refusal{http.StatusUnauthorized, "the token expired on " + token.Expires.UTC().Format(time.DateOnly) + "; an admin can make a new one"}
	}
	return tokenCredential(token), nil
}

// identify goes by the token if the request has one, and else by its cookie.
func (g *Gate) identify(r *http.Request) (c caller, err error) {
	if bearer := bearerOf(r); bearer != "" {
		held, err := g.credentialOf(r.Context(), bearer)
		if err != nil {
			return c, err
		}
		return caller{credentials: []credential{held}}, nil
	}
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return c, nil
	}
	if c.session, err = g.store.SessionOf(r.Context(), cookie.Value); errors.Is(err, store.ErrNotFound) {
		return caller{}, nil
	} else if err != nil {
		return c, err
	}
	c.credentials, err = g.credentialsOf(r.Context(), c.session, cookie.Value)
	return c, err
}

// credentialsOf returns those that are still good. So a session ends with its tokens, or with its provider.
func (g *Gate) credentialsOf(ctx context.Context, session store.Session, cookie string) ([]credential, error) {
	if person := session.Person; person != nil {
		if !g.knows(*person) {
			return nil, nil
		}
		roles, _ := g.RolesOf(ctx, *person)
		return []credential{{actor: person.Actor(), grants: lists.Map(roles, func(role auth.Role) auth.Grant { return role.Grant })}}, nil
	}
	if session.OwnerProof != nil {
		if token := g.ownToken(session.Actor); token == "" || !slices.Equal(session.OwnerProof, ownerProof(cookie, token)) {
			return nil, nil
		}
		return []credential{ownCredential(session.Actor)}, nil
	}
	tokens, err := g.store.TokensByID(ctx, session.TokenIDs)
	return lists.Map(slices.DeleteFunc(tokens, func(t store.Token) bool { return t.Expired(time.Now()) }), tokenCredential), err
}

func (g *Gate) knows(person auth.Person) bool {
	return slices.ContainsFunc(g.options.Providers, func(p *provider.Provider) bool { return p.Issuer == person.Issuer })
}

// RolesOf returns a person's roles as they are now. They are not complete while GitHub does not answer.
func (g *Gate) RolesOf(ctx context.Context, person auth.Person) (roles []auth.Role, complete bool) {
	projects := g.options.Policy().Access
	roles, told := make([]auth.Role, len(projects)), make([]bool, len(projects))
	var asking sync.WaitGroup
	for i, access := range projects {
		asking.Go(func() { roles[i], told[i] = g.roleBy(ctx, access, person) })
	}
	asking.Wait()
	return slices.DeleteFunc(roles, func(role auth.Role) bool { return role.Scope == "" }), !slices.Contains(told, false)
}

// RoleIn returns a person's role in one project.
func (g *Gate) RoleIn(ctx context.Context, project string, person auth.Person) (role auth.Role, found bool) {
	role, _ = g.roleBy(ctx, g.AccessTo(project), person)
	return role, role.Scope != "" && g.knows(person)
}

func (g *Gate) roleBy(ctx context.Context, access auth.Access, person auth.Person) (role auth.Role, told bool) {
	if access.Repo == "" || person.Login == "" {
		return access.RoleOf(person, ""), true
	}
	onRepo, told := g.permissions.scopeOf(ctx, access.Repo, person)
	return access.RoleOf(person, onRepo), told
}

// AccessTo says who has a role in a project.
func (g *Gate) AccessTo(project string) auth.Access {
	return lists.ByKey(g.options.Policy().Access, func(a auth.Access) string { return a.Project })[project]
}

// noteUse ignores a failure, or a full disk would stop all reading.
func (g *Gate) noteUse(ctx context.Context, session store.Session, token store.Token) {
	if session.ID != 0 && time.Since(session.LastUsed) > useResolution {
		_ = g.store.NoteSessionUsed(ctx, session.ID)
	}
	if token.ID != 0 && time.Since(store.UTCOrZero(token.LastUsed)) > useResolution {
		_ = g.store.NoteTokenUsed(ctx, token.ID)
	}
}
