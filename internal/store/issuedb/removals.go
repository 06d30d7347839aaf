package issuedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// GitHub redelivers for three days. After a week, what was only hidden for a time may come back.
const tombstoneLife = 7 * 24 * time.Hour

// RemoveIssue forgets an issue that was deleted or transferred, with all that belongs to it.
func RemoveIssue(ctx context.Context, s *store.Store, repoID int32, number int) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) { queueIssueRemoval(statements, repoID, number) })
}

// RemoveComment forgets a comment that was deleted.
func RemoveComment(ctx context.Context, s *store.Store, repoID int32, id int64) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) { queueCommentRemoval(statements, repoID, id) })
}

func queueIssueRemoval(statements *pgx.Batch, repoID int32, number int) *pgx.QueuedQuery {
	for _, table := range []string{"issues", "comments", "issue_events", "unread_events", "pulls"} {
		statements.Queue(`DELETE FROM `+table+` WHERE repo_id = $1 AND number = $2`, repoID, number)
	}
	return statements.Queue(`
		WITH added AS (INSERT INTO tombstones (repo_id, kind, key) VALUES ($1, 'issue', $2) ON CONFLICT DO NOTHING RETURNING repo_id)
		UPDATE repos SET removals = removals + 1 FROM added WHERE id = repo_id`, repoID, number)
}

func queueCommentRemoval(statements *pgx.Batch, repoID int32, id int64) *pgx.QueuedQuery {
	statements.Queue(`INSERT INTO tombstones (repo_id, kind, key) VALUES ($1, 'comment', $2) ON CONFLICT DO NOTHING`, repoID, id)
	return statements.Queue(`DELETE FROM comments WHERE repo_id = $1 AND github_id = $2`, repoID, id)
}

// Removals counts the issues that were ever removed from a repository.
func Removals(ctx context.Context, s *store.Store, repoID int32) (int, error) {
	return store.Value[int](ctx, s, `SELECT removals FROM repos WHERE id = $1`, repoID)
}

// MiscountedIssues lists the changed issues of which we hold another number of comments than
// GitHub counts. The other changed ones are checked hereby.
func MiscountedIssues(ctx context.Context, s *store.Store, repoID int32) (numbers []int, err error) {
	err = WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		statements.Queue(`
			UPDATE issues i SET comments_checked = true WHERE repo_id = $1 AND NOT comments_checked
			  AND comment_count = (SELECT count(*) FROM comments WHERE repo_id = $1 AND number = i.number)`, repoID)
		statements.Queue(`SELECT number FROM issues WHERE repo_id = $1 AND NOT comments_checked ORDER BY updated DESC`, repoID).
			Query(func(rows pgx.Rows) (err error) {
				numbers, err = pgx.CollectRows(rows, pgx.RowTo[int])
				return err
			})
	})
	return numbers, err
}

// OtherComments lists the ids of an issue's stored comments that are not among those given.
func OtherComments(ctx context.Context, s *store.Store, repoID int32, number int, comments []ci.Comment) ([]int64, error) {
	ids := lists.Map(comments, func(comment ci.Comment) int64 { return comment.ID })
	return store.Column[int64](ctx, s, `SELECT github_id FROM comments WHERE repo_id = $1 AND number = $2 AND github_id <> ALL($3)`, repoID, number, ids)
}

// SetCommentsChecked takes an issue off MiscountedIssues until it changes. GitHub also counts comments that it hides.
func SetCommentsChecked(ctx context.Context, s *store.Store, repoID int32, number int) error {
	_, err := s.Exec(ctx, `UPDATE issues SET comments_checked = true WHERE repo_id = $1 AND number = $2`, repoID, number)
	return err
}

// OpenNumbers lists the open issues and pull requests that came from GitHub.
func OpenNumbers(ctx context.Context, s *store.Store, repoID int32) ([]int, error) {
	return store.Column[int](ctx, s, `SELECT number FROM issues WHERE repo_id = $1 AND state = 'open' AND swept IS NOT NULL ORDER BY number`, repoID)
}

// BeginSweep lets a full comparison bring back what was removed long ago and is listed again.
// The feed of events has passed those of such an issue, so they are asked for.
func BeginSweep(ctx context.Context, s *store.Store, repoID int32) error {
	_, err := s.Exec(ctx, `
		WITH expired AS (DELETE FROM tombstones WHERE repo_id = $1 AND noticed < now() - $2::interval RETURNING kind, key)
		INSERT INTO unread_events SELECT $1, key FROM expired WHERE kind = 'issue' ON CONFLICT DO NOTHING`, repoID, tombstoneLife)
	return err
}

// SetSwept notes that a full comparison has met these issues, and has their comments counted again.
func SetSwept(ctx context.Context, s *store.Store, repoID int32, sweep int, numbers []int) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		statements.Queue(`UPDATE issues SET swept = $2, comments_checked = false WHERE repo_id = $1 AND number = ANY($3)`, repoID, sweep, numbers)
	})
}

// Unswept lists the numbers, known from GitHub, that a full comparison has not met.
func Unswept(ctx context.Context, s *store.Store, repoID int32, sweep int) ([]int, error) {
	return store.Column[int](ctx, s, `
		SELECT number FROM issues WHERE repo_id = $1 AND swept < $2
		UNION (SELECT number FROM comments WHERE repo_id = $1 UNION SELECT number FROM issue_events WHERE repo_id = $1
		       EXCEPT SELECT number FROM issues WHERE repo_id = $1)
		ORDER BY number`, repoID, sweep)
}
