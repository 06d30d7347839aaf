// Package auth says who may do what. Package middleware applies it to requests.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
)

// Scope is what a token or a role allows in its project.
type Scope string

// The scopes are stored, so they never change.
const (
	Read   Scope = "read"
	Upload Scope = "upload"
	Triage Scope = "triage"
	Admin  Scope = "admin"
)

// Scopes are all there are.
var Scopes = []Scope{Read, Upload, Triage, Admin}

// Includes reports whether s allows all that other does. The empty scope allows nothing.
func (s Scope) Includes(other Scope) bool {
	return slices.Contains(Scopes, s) && slices.Contains(Scopes, other) && (s == other || s == Admin || other == Read)
}

// AnyProject is the Project of a Grant that holds for all.
const AnyProject = "*"

// Grant is a scope in a project.
type Grant struct {
	Project string
	Scope   Scope
}

// Rights are what a request may do.
type Rights struct {
	// Grants come from its token or session.
	Grants []Grant
	// Public are the projects that anyone may read.
	Public []string
	// Session is the id of the browser's, or 0.
	Session int64
	// Name says who asks, and GitHubLogin is set if they signed in with GitHub.
	Name, GitHubLogin string
}

// SignedIn reports whether they come from a browser's session.
func (r Rights) SignedIn() bool { return r.Session != 0 }

// May reports whether the scope is allowed in the project.
func (r Rights) May(project string, scope Scope) bool {
	return r.Holds(project, scope) || scope == Read && (slices.Contains(r.Public, project) || slices.Contains(r.Public, AnyProject))
}

// Holds is May without what the public is allowed.
func (r Rights) Holds(project string, scope Scope) bool {
	return slices.ContainsFunc(r.Grants, func(g Grant) bool {
		return (g.Project == project || g.Project == AnyProject) && g.Scope.Includes(scope)
	})
}

// NameOf is what they may be shown of somebody who acted in a project. The public is told no name, which is often an e-mail address.
func (r Rights) NameOf(project, actor string) string {
	if actor == "" || r.Holds(project, Read) {
		return actor
	}
	return "a triager"
}

// TokenProject is the project of the one grant, or empty.
func (r Rights) TokenProject() string {
	if len(r.Grants) != 1 {
		return ""
	}
	return r.Grants[0].Project
}

type rightsKey struct{}

// With attaches rights to a request's context.
func With(ctx context.Context, rights Rights) context.Context {
	return context.WithValue(ctx, rightsKey{}, rights)
}

// Of returns a request's rights. One that has passed no gate has none.
func Of(ctx context.Context) Rights {
	rights, _ := ctx.Value(rightsKey{}).(Rights)
	return rights
}

// NewToken returns 130 random bits, behind a prefix by which scanners of secrets can know it.
func NewToken() string { return "flk_" + rand.Text() }

// Hash is all that is stored of a token or a cookie.
func Hash(token string) []byte {
	hash := sha256.Sum256([]byte(token))
	return hash[:]
}

// Same reports whether what was given is a secret, which is not empty. The time taken tells nothing of the secret, not even its length.
func Same(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare(Hash(given), Hash(secret)) == 1
}
