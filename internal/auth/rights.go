// Package auth says who may do what. Package gate applies it to requests.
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

// Includes reports whether s allows all that other does. The empty scope allows nothing.
func (s Scope) Includes(other Scope) bool {
	known := []Scope{Read, Upload, Triage, Admin}
	return slices.Contains(known, s) && slices.Contains(known, other) && (s == other || s == Admin || other == Read)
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
	Grants []Grant
	// SignedIn means that some come from a browser's cookie.
	SignedIn bool
	// TokenProject is the project of the request's token, if it has just one.
	TokenProject string
}

// May reports whether a grant allows the scope in the project.
func (r Rights) May(project string, scope Scope) bool {
	return slices.ContainsFunc(r.Grants, func(g Grant) bool {
		return (g.Project == project || g.Project == AnyProject) && g.Scope.Includes(scope)
	})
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

// Hash is all that is stored of a token.
func Hash(token string) []byte {
	hash := sha256.Sum256([]byte(token))
	return hash[:]
}

// Same reports whether what was given is a secret, which is not empty. The time taken tells nothing of the secret, not even its length.
func Same(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare(Hash(given), Hash(secret)) == 1
}
