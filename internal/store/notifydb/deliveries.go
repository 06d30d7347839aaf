package notifydb

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/notify"
	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/store"
)

// Delivery is a message to one route, and how far it has come.
type Delivery struct {
	ID        int64
	MessageID string
	Route     string
	Channel   news.Channel
	news.Message
	Created  time.Time
	Outcome  notify.Outcome
	Detail   string
	Attempts int
	// NextAttempt is nil unless it is pending.
	LastAttempt, NextAttempt *time.Time
}

// Envelope is what a sender needs of it.
func (d Delivery) Envelope(project string) notify.Envelope {
	return notify.Envelope{ID: d.MessageID, Project: project, Created: d.Created, Message: d.Message}
}

const deliveryColumns = `id, message_id, route, channel, kind, title, lines, url, clusters, owners, topics, follows, created,
	outcome, detail, attempts, last_attempt, CASE WHEN outcome = 'pending' THEN next_attempt END`

// enqueue returns no delivery if the route has one on the same topics.
func enqueue(ctx context.Context, tx pgx.Tx, projectID int32, route news.Route, m news.Message, now time.Time) ([]Delivery, error) {
	return store.All[Delivery](ctx, tx, `
		INSERT INTO deliveries (project_id, route, channel, topics, key, follows, kind, title, lines, url, clusters, owners, created, next_attempt)
		VALUES ($1, $2, $3, $4, md5($4::text[]::text), $5, $6, $7, $8, $9, coalesce($10::bigint[], '{}'), $11, $12, $12)
		ON CONFLICT DO NOTHING RETURNING `+deliveryColumns,
		projectID, route.Name, route.Channel, store.StorableList(m.Topics), store.StorableList(m.Follows), m.Kind, store.Storable(m.Title),
		store.StorableList(m.Lines), m.URL, m.Clusters, store.StorableList(m.Owners), now)
}

// EnqueueTest queues a test message for a route, or returns ErrNotFound.
func EnqueueTest(ctx context.Context, s *store.Store, project store.Project, name string, now time.Time) (d Delivery, err error) {
	err = pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		stored, err := store.One[Route](ctx, tx, `SELECT route, checked FROM notify_routes WHERE project_id = $1 AND name = $2`, project.ID, store.Storable(name))
		if err != nil {
			return err
		}
		message := news.TestMessage(project.Name, name)
		message.Topics = []string{"test " + rand.Text()}
		queued, err := enqueue(ctx, tx, project.ID, stored.Route, message, now)
		if err != nil {
			return err
		}
		d = queued[0]
		return store.Audit(ctx, tx, project.ID, store.Change{Action: "send_test", Target: "route " + name})
	})
	return d, err
}

// Deliveries lists those before an id, or with 0 all, newest first.
func Deliveries(ctx context.Context, s *store.Store, projectID int32, before int64, limit int) ([]Delivery, error) {
	return store.All[Delivery](ctx, s, `SELECT `+deliveryColumns+` FROM deliveries WHERE project_id = $1 AND ($2::bigint = 0 OR id < $2) ORDER BY id DESC LIMIT $3`,
		projectID, before, limit)
}

// DueRoutes names the routes with a delivery whose time has come by then, or which is being sent.
func DueRoutes(ctx context.Context, s *store.Store, projectID int32, by time.Time) ([]string, error) {
	return store.Column[string](ctx, s, `
		SELECT DISTINCT route FROM deliveries WHERE project_id = $1 AND outcome IN ('pending', 'sending') AND next_attempt <= $2`, projectID, by)
}

// Unsettled lists a route's deliveries that are pending or being sent: the tests, and then the oldest first.
func Unsettled(ctx context.Context, s *store.Store, projectID int32, route string) ([]Delivery, error) {
	return store.All[Delivery](ctx, s, `
		SELECT `+deliveryColumns+` FROM deliveries WHERE project_id = $1 AND route = $2 AND outcome IN ('pending', 'sending') ORDER BY kind <> 'test', id`, projectID, route)
}

// Predecessors has the outcomes of the deliveries that one follows.
func Predecessors(ctx context.Context, s *store.Store, projectID int32, d Delivery) ([]notify.Outcome, error) {
	return store.Column[notify.Outcome](ctx, s, `SELECT outcome FROM deliveries WHERE project_id = $1 AND route = $2 AND topics && $3`, projectID, d.Route, d.Follows)
}

// Claim records that an attempt begins, and returns the delivery as it is now. It returns ErrNotFound unless that was pending.
func Claim(ctx context.Context, s *store.Store, id int64, channel news.Channel, now time.Time) (Delivery, error) {
	return store.One[Delivery](ctx, s, `
		UPDATE deliveries SET outcome = 'sending', attempts = attempts + 1, last_attempt = $2, next_attempt = $2, channel = $3
		WHERE id = $1 AND outcome = 'pending' RETURNING `+deliveryColumns, id, now, channel)
}

// Settle records a delivery's Outcome and Detail.
func Settle(ctx context.Context, s *store.Store, d Delivery) error {
	_, err := s.Exec(ctx, `UPDATE deliveries SET outcome = $2, detail = $3 WHERE id = $1 AND outcome IN ('pending', 'sending')`, d.ID, d.Outcome, store.Redacted(d.Detail))
	return err
}

// PutOff gives some deliveries the time of their next attempt.
func PutOff(ctx context.Context, s *store.Store, ids []int64, until time.Time) error {
	_, err := s.Exec(ctx, `UPDATE deliveries SET next_attempt = $2 WHERE id = ANY($1) AND outcome = 'pending'`, ids, until)
	return err
}

// EraseTexts clears the messages that may quote some runs, which are all that were made since the first of those was stored.
// One that is pending still goes out, with its link.
func EraseTexts(ctx context.Context, tx pgx.Tx, projectID int32, runIDs []int64) error {
	_, err := tx.Exec(ctx, `
		UPDATE deliveries SET title = format('[%s] News of the kind %s', (SELECT name FROM projects WHERE id = $1), kind),
		       lines = '{Its text went with a deleted run.}', owners = '{}'
		WHERE project_id = $1 AND kind NOT IN ('test', 'source') AND created >= (SELECT min(least(started, first_seen)) FROM runs WHERE id = ANY($2))`, projectID, runIDs)
	return err
}
