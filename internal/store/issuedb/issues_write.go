package issuedb

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// SaveMirrored stores issues from GitHub and the mark to resume from, both or neither.
// It returns how many of them, pull requests aside, were new or had changed.
func SaveMirrored(ctx context.Context, s *store.Store, repoID int32, issues []ci.Issue, mark ci.MirrorMark) (changed int, err error) {
	err = WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		statements.Queue(`UPDATE repos SET mirrored_through = $2, mirror_etag = $3, mirror_complete = $4 WHERE id = $1`,
			repoID, store.OrNull(mark.Through), store.Storable(mark.ETag), mark.Complete)
		queueIssues(statements, repoID, issues, &changed)
	})
	return changed, err
}

// SaveIssues is SaveMirrored without a mark, for issues just as GitHub sent them.
func SaveIssues(ctx context.Context, s *store.Store, repoID int32, issues []ci.Issue) (changed int, err error) {
	err = WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) { queueIssues(statements, repoID, issues, &changed) })
	return changed, err
}

// WriteRepo runs statements as one transaction. The repository's row comes first, so that two writers take turns.
func WriteRepo(ctx context.Context, s *store.Store, repoID int32, queue func(*pgx.Batch)) error {
	var statements pgx.Batch
	statements.Queue(`SELECT FROM repos WHERE id = $1 FOR NO KEY UPDATE`, repoID)
	queue(&statements)
	return s.SendBatch(ctx, &statements).Close()
}

func queueIssues(statements *pgx.Batch, repoID int32, issues []ci.Issue, changed *int) {
	for _, issue := range issues {
		if query := QueueIssue(statements, repoID, issue); !issue.PullRequest {
			countRows(query, changed)
		}
	}
}

func countRows(query *pgx.QueuedQuery, rows *int) {
	query.Exec(func(tag pgconn.CommandTag) error {
		*rows += int(tag.RowsAffected())
		return nil
	})
}

// onTie says which of two versions with the same second of update is kept. An answer of the API is
// as of now, and so replaces what is stored. A delivery may be late.
type onTie bool

// ReplaceStored lets the new version win a tie, and keepStored the stored one.
const ReplaceStored, keepStored onTie = true, false

// QueueIssue stores an issue unless what is stored is newer or the same, or it was removed. A date in the future is not newer.
func QueueIssue(statements *pgx.Batch, repoID int32, issue ci.Issue) *pgx.QueuedQuery {
	return queueIssueVersion(statements, repoID, issue, ReplaceStored)
}

func queueIssueVersion(statements *pgx.Batch, repoID int32, issue ci.Issue, tie onTie) *pgx.QueuedQuery {
	return statements.Queue(`
		INSERT INTO issues AS i (repo_id, number, github_id, pull_request, title, body, state, state_reason, author_id, author, labels, assignees,
		                         milestone, created, updated, closed, url, association, comment_count, duplicate_of, comments_checked, swept)
		SELECT $1::int, $2::int, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, false, 0
		WHERE NOT EXISTS (SELECT FROM tombstones WHERE repo_id = $1 AND kind = 'issue' AND key = $2::int)
		ON CONFLICT (repo_id, number) DO UPDATE
		SET (github_id, pull_request, title, body, state, state_reason, author_id, author, labels, assignees, milestone, created, updated, closed, url,
		     association, comment_count, comments_checked, swept)
		  = (coalesce($3, i.github_id), $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, false, coalesce(i.swept, 0)),
		    duplicate_of = coalesce($20, CASE WHEN i.closed = $16 THEN i.duplicate_of END)
		WHERE (i.updated IS NULL OR i.updated < $15 OR i.updated = $15 AND $21 OR i.updated > now() + interval '1 day')
		  AND (i.github_id, i.title, i.body, i.state, i.state_reason, i.author, i.labels, i.assignees, i.milestone, i.updated, i.url,
		       i.association, i.comment_count, i.swept IS NULL)
		      IS DISTINCT FROM ($3, $5, $6, $7, $8, $10, $11, $12, $13, $15, $17, $18, $19, false)`,
		repoID, issue.Number, store.OrNull(issue.ID), issue.PullRequest, store.Redacted(issue.Title), storableBody(issue.Body),
		knownText(string(issue.State)), knownText(issue.StateReason), store.OrNull(issue.Author.ID), knownText(issue.Author.Login),
		store.Mapped(store.StorableList(issue.Labels), redact.Text), store.StorableList(issue.Assignees), knownText(issue.Milestone),
		store.OrNull(issue.Created), store.OrNull(issue.Updated), store.OrNull(issue.Closed), knownText(issue.URL),
		knownText(issue.Association), issue.CommentCount, store.OrNull(issue.DuplicateOf), bool(tie))
}

// knownText is null for no text.
func knownText(text string) *string { return store.OrNull(store.Redacted(text)) }

func storableBody(body string) string { return bot.Redact(store.Storable(body)) }
