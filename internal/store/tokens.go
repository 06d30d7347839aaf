package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/auth"
)

// Token is what is known of a token. Its secret is not.
type Token struct {
	ID        int32
	ProjectID int32
	auth.Grant
	Name      string
	Created   time.Time
	CreatedBy string
	// Expires is nil for never, and LastUsed for never yet.
	Expires, LastUsed *time.Time
}

const tokenColumns = `t.id, t.project_id, p.name, t.scope, t.name, t.created, t.created_by, t.expires, t.last_used`

// Actor names the token in the audit log.
func (t Token) Actor() string {
	if t.Name == "" {
		return fmt.Sprint("token ", t.ID)
	}
	return fmt.Sprintf("token %d (%s)", t.ID, t.Name)
}

// Expired reports whether it no longer works.
func (t Token) Expired(now time.Time) bool { return t.Expires != nil && !now.Before(*t.Expires) }

// CreateToken returns a new token, and its secret, which cannot be had again. With the zero time it never expires.
func (s *Store) CreateToken(ctx context.Context, projectID int32, name string, scope auth.Scope, expires time.Time) (token Token, secret string, err error) {
	secret = auth.NewToken()
	err = pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		token, err = One[Token](ctx, tx, `
			WITH t AS (INSERT INTO tokens (project_id, name, scope, hash, created_by, expires) VALUES ($1, $2, $3, $4, $5, $6) RETURNING *)
			SELECT `+tokenColumns+` FROM t JOIN projects p ON p.id = t.project_id`,
			projectID, Redacted(name), scope, auth.Hash(secret), Storable(auth.ActorOf(ctx)), OrNull(StorableTime(expires)))
		if err != nil {
			return err
		}
		detail := "scope " + string(scope)
		if !expires.IsZero() {
			detail += ", until " + expires.UTC().Format(time.DateOnly)
		}
		return Audit(ctx, tx, projectID, Change{Action: "create_token", Target: token.Actor(), Detail: detail})
	})
	return token, secret, err
}

// Tokens lists a project's, or with 0 those of every project.
func (s *Store) Tokens(ctx context.Context, projectID int32) ([]Token, error) {
	return All[Token](ctx, s, `
		SELECT `+tokenColumns+` FROM tokens t JOIN projects p ON p.id = t.project_id WHERE $1 IN (0, p.id) ORDER BY p.name, t.id`, projectID)
}

// RevokeToken returns the token that it deleted, or ErrNotFound. The project 0 stands for any.
func (s *Store) RevokeToken(ctx context.Context, projectID, id int32) (token Token, err error) {
	err = pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		token, err = One[Token](ctx, tx, `
			DELETE FROM tokens t USING projects p WHERE t.id = $2 AND p.id = t.project_id AND $1 IN (0, p.id) RETURNING `+tokenColumns, projectID, id)
		if err != nil {
			return err
		}
		return Audit(ctx, tx, token.ProjectID, Change{Action: "revoke_token", Target: token.Actor()})
	})
	return token, err
}

// TokenOf returns the token that has the secret, expired or not, or ErrNotFound.
func (s *Store) TokenOf(ctx context.Context, secret string) (Token, error) {
	return One[Token](ctx, s, `SELECT `+tokenColumns+` FROM tokens t JOIN projects p ON p.id = t.project_id WHERE t.hash = $1`, auth.Hash(secret))
}

// TokensByID leaves out those that were revoked, and keeps the order.
func (s *Store) TokensByID(ctx context.Context, ids []int32) ([]Token, error) {
	return All[Token](ctx, s, `
		SELECT `+tokenColumns+` FROM tokens t JOIN projects p ON p.id = t.project_id WHERE t.id = ANY($1) ORDER BY array_position($1, t.id)`, ids)
}

// NoteTokenUsed does not wait for another who holds the row.
func (s *Store) NoteTokenUsed(ctx context.Context, id int32) error {
	_, err := s.Exec(ctx, `UPDATE tokens SET last_used = now() WHERE id = (SELECT id FROM tokens WHERE id = $1 FOR UPDATE SKIP LOCKED)`, id)
	return err
}
