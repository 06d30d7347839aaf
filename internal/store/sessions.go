package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/auth"
)

// Session is a browser that is signed in, as a person or else with tokens.
type Session struct {
	ID     int64
	Actor  string
	Person *auth.Person
	// TokenIDs are newest first. OwnerProof is set if it signed in with a token of the server's own.
	TokenIDs                   []int32
	OwnerProof                 []byte
	UserAgent                  string
	Created, LastUsed, Expires time.Time
}

const sessionColumns = `id, actor, person, token_ids, owner_proof, user_agent, created, last_used, expires`

// StartSession stores a session under its cookie, in place of the browser's last one, if it had any.
func (s *Store) StartSession(ctx context.Context, cookie string, session Session, replaces int64) error {
	return pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		id, err := Value[int64](ctx, tx, `
			WITH ended AS (DELETE FROM sessions WHERE id = $1 OR expires <= now())
			INSERT INTO sessions (hash, actor, person, token_ids, owner_proof, user_agent, expires)
			VALUES ($2, $3, $4, coalesce($5::integer[], '{}'), $6, left($7, 300), $8) RETURNING id`,
			replaces, auth.Hash(cookie), Storable(session.Actor), session.Person, session.TokenIDs, session.OwnerProof, Storable(session.UserAgent), session.Expires)
		if err != nil {
			return err
		}
		return Audit(auth.As(ctx, session.Actor), tx, 0, Change{Action: "sign_in", Target: fmt.Sprint("session ", id)})
	})
}

// SessionOf returns ErrNotFound if the cookie's session has ended.
func (s *Store) SessionOf(ctx context.Context, cookie string) (Session, error) {
	return One[Session](ctx, s, `SELECT `+sessionColumns+` FROM sessions WHERE hash = $1 AND expires > now()`, auth.Hash(cookie))
}

// Sessions lists those that have not ended, the last used first.
func (s *Store) Sessions(ctx context.Context) ([]Session, error) {
	return All[Session](ctx, s, `SELECT `+sessionColumns+` FROM sessions WHERE expires > now() ORDER BY last_used DESC, id`)
}

// OwnSessions lists a session with the others of its person, the last used first.
func (s *Store) OwnSessions(ctx context.Context, id int64) ([]Session, error) {
	return All[Session](ctx, s, `
		SELECT `+sessionColumns+` FROM sessions
		WHERE expires > now() AND (id = $1 OR (person->>'issuer', person->>'subject') = (SELECT person->>'issuer', person->>'subject' FROM sessions WHERE id = $1))
		ORDER BY last_used DESC, id`, id)
}

// EndSessions returns how many there were. The project is that whose admin ends them, or 0.
func (s *Store) EndSessions(ctx context.Context, projectID int32, ids ...int64) (count int, err error) {
	err = pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		ended, err := All[Session](ctx, tx, `DELETE FROM sessions WHERE id = ANY($1) RETURNING `+sessionColumns, ids)
		if count = len(ended); err != nil {
			return err
		}
		for _, session := range ended {
			if err := Audit(ctx, tx, projectID, Change{Action: "sign_out", Target: fmt.Sprint("session ", session.ID), Detail: "of " + session.Actor}); err != nil {
				return err
			}
		}
		return nil
	})
	return count, err
}

// NoteSessionUsed does not wait for another who holds the row.
func (s *Store) NoteSessionUsed(ctx context.Context, id int64) error {
	_, err := s.Exec(ctx, `UPDATE sessions SET last_used = now() WHERE id = (SELECT id FROM sessions WHERE id = $1 FOR UPDATE SKIP LOCKED)`, id)
	return err
}
