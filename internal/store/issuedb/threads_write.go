package issuedb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
)

// SaveComments stores comments by their ids. An older version never replaces a newer one.
func SaveComments(ctx context.Context, s *store.Store, repoID int32, comments []ci.Comment) error {
	return saveEach(ctx, s, repoID, comments, func(statements *pgx.Batch, repoID int32, comment ci.Comment) {
		QueueComment(statements, repoID, comment, ReplaceStored)
	})
}

// SaveEvents stores the events whose ids are new.
func SaveEvents(ctx context.Context, s *store.Store, repoID int32, events []ci.Event) error {
	return saveEach(ctx, s, repoID, events, queueEvent)
}

// SavePulls stores what only pull requests have. An older version never replaces a newer one.
func SavePulls(ctx context.Context, s *store.Store, repoID int32, pulls []ci.PullRequest) error {
	return saveEach(ctx, s, repoID, pulls, func(statements *pgx.Batch, repoID int32, pull ci.PullRequest) {
		queuePull(statements, repoID, pull, ReplaceStored)
	})
}

func saveEach[T any](ctx context.Context, s *store.Store, repoID int32, items []T, queue func(*pgx.Batch, int32, T)) error {
	if len(items) == 0 {
		return nil
	}
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		for _, item := range items {
			queue(statements, repoID, item)
		}
	})
}

// QueueComment stores a comment unless what is stored is newer, or it or its issue was removed.
func QueueComment(statements *pgx.Batch, repoID int32, c ci.Comment, tie onTie) *pgx.QueuedQuery {
	return statements.Queue(`
		INSERT INTO comments AS c (repo_id, github_id, number, author_id, author, association, body, created, updated, url)
		SELECT $1::int, $2::bigint, $3::int, $4, $5, $6, $7, $8, $9, $10
		WHERE NOT EXISTS (SELECT FROM tombstones WHERE repo_id = $1 AND (kind, key) IN (('comment', $2), ('issue', $3::int)))
		ON CONFLICT (repo_id, github_id) DO UPDATE
		SET (number, author_id, author, association, body, created, updated, url) = ($3, $4, $5, $6, $7, $8, $9, $10)
		WHERE (c.updated IS NULL OR c.updated < $9 OR c.updated = $9 AND $11)
		  AND (c.number, c.author, c.association, c.body, c.updated, c.url) IS DISTINCT FROM ($3, $5, $6, $7, $9, $10)`,
		repoID, c.ID, c.Number, store.OrNull(c.Author.ID), knownText(c.Author.Login), knownText(c.Association), storableBody(c.Body),
		store.OrNull(c.Created), store.OrNull(c.Updated), knownText(c.URL), bool(tie))
}

// queueEvent also notes a transfer, which brings along events older than any that the mirror still looks for.
func queueEvent(statements *pgx.Batch, repoID int32, e ci.Event) {
	statements.Queue(`
		WITH added AS (
			INSERT INTO issue_events (repo_id, github_id, number, kind, actor_id, actor, subject, commit, created)
			SELECT $1::int, $2, $3::int, $4, $5, $6, $7, $8, $9
			WHERE NOT EXISTS (SELECT FROM tombstones WHERE repo_id = $1 AND kind = 'issue' AND key = $3::int)
			ON CONFLICT DO NOTHING RETURNING kind)
		INSERT INTO unread_events SELECT $1, $3 FROM added WHERE kind = 'transferred' ON CONFLICT DO NOTHING`,
		repoID, e.ID, e.Number, store.Storable(e.Kind), store.OrNull(e.Actor.ID), knownText(e.Actor.Login), knownText(e.Subject), knownText(e.Commit), e.Created)
}

func queuePull(statements *pgx.Batch, repoID int32, p ci.PullRequest, tie onTie) *pgx.QueuedQuery {
	return statements.Queue(`
		INSERT INTO pulls AS p (repo_id, number, draft, base, head, merged, merge_commit, updated) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (repo_id, number) DO UPDATE SET (draft, base, head, merged, merge_commit, updated) = ($3, $4, $5, $6, $7, $8)
		WHERE (p.updated IS NULL OR p.updated < $8 OR p.updated = $8 AND $9)
		  AND (p.draft, p.base, p.head, p.merged, p.merge_commit, p.updated) IS DISTINCT FROM ($3, $4, $5, $6, $7, $8)`,
		repoID, p.Number, p.Draft, store.Redacted(p.Base), store.Storable(p.Head), store.OrNull(p.Merged), store.Storable(p.MergeCommit), store.OrNull(p.Updated), bool(tie))
}
