package store

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Token is what is known of a token. Its secret is not.
type Token struct {
	ID int32
	auth.Grant
	Name    string
	Created time.Time
}

// CreateToken returns a new token's id, and its secret, which cannot be had again.
func (s *Store) CreateToken(ctx context.Context, projectID int32, name string, scope auth.Scope) (id int32, secret string, err error) {
	secret = auth.NewToken()
	err = s.QueryRow(ctx, `INSERT INTO tokens (project_id, name, scope, hash) VALUES ($1, $2, $3, $4) RETURNING id`,
		projectID, Storable(name), scope, auth.Hash(secret)).Scan(&id)
	return id, secret, err
}

// Tokens lists those of every project.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return All[Token](ctx, s, `
		SELECT t.id, p.name, t.scope, t.name, t.created FROM tokens t JOIN projects p ON p.id = t.project_id ORDER BY p.name, t.id`)
}

// RevokeToken returns the token that it deleted, or ErrNotFound.
func (s *Store) RevokeToken(ctx context.Context, id int32) (Token, error) {
	return One[Token](ctx, s, `
		DELETE FROM tokens t USING projects p WHERE t.id = $1 AND p.id = t.project_id RETURNING t.id, p.name, t.scope, t.name, t.created`, id)
}

// Grants returns what those of the secrets that are tokens allow.
func (s *Store) Grants(ctx context.Context, secrets []string) ([]auth.Grant, error) {
	hashes := lists.Map(secrets, auth.Hash)
	return All[auth.Grant](ctx, s, `
		SELECT p.name, t.scope FROM tokens t JOIN projects p ON p.id = t.project_id WHERE t.hash = ANY($1) ORDER BY t.id`, hashes)
}
