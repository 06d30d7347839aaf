package issuedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// SaveMirrorState stores how far the lists have been read. It follows the items, which may come twice.
func SaveMirrorState(ctx context.Context, s *store.Store, repoID int32, state ci.MirrorState) error {
	_, err := s.Exec(ctx, `UPDATE repos SET mirror_state = $2 WHERE id = $1 AND mirror_state <> $2`, repoID, state)
	return err
}

// Quota is GitHub's hourly allowance of requests, as it was last stated.
type Quota struct {
	Remaining, Limit int
	Reset            time.Time
}

// RecordQuota notes the quota after a pass over a source.
func RecordQuota(ctx context.Context, s *store.Store, sourceID int32, quota Quota) error {
	_, err := s.Exec(ctx, `UPDATE sources SET quota_remaining = $2, quota_limit = $3, quota_reset = $4 WHERE id = $1`,
		sourceID, quota.Remaining, quota.Limit, quota.Reset)
	return err
}

// Quotas has, by location, the quota of each of the project's github: sources for which one is known.
func Quotas(ctx context.Context, s *store.Store, projectID int32) (map[string]Quota, error) {
	rows, _ := s.Query(ctx, `SELECT location, quota_remaining, quota_limit, quota_reset FROM sources WHERE project_id = $1 AND quota_limit > 0`, projectID)
	quotas := map[string]Quota{}
	var location string
	var quota Quota
	_, err := pgx.ForEachRow(rows, []any{&location, &quota.Remaining, &quota.Limit, store.UTC(&quota.Reset)}, func() error {
		quotas[location] = quota
		return nil
	})
	return quotas, err
}

// NoteUnreadEvents queues the issues that may have events between two times.
func NoteUnreadEvents(ctx context.Context, s *store.Store, repoID int32, from, to time.Time) error {
	_, err := s.Exec(ctx, `
		INSERT INTO unread_events SELECT repo_id, number FROM issues
		WHERE repo_id = $1 AND swept IS NOT NULL AND updated >= $2 AND created <= $3 ON CONFLICT DO NOTHING`, repoID, from, to)
	return err
}

// UnreadEvents lists queued issues: open ones first, pull requests last, and otherwise the newest.
func UnreadEvents(ctx context.Context, s *store.Store, repoID int32, limit int) ([]int, error) {
	return store.Column[int](ctx, s, `
		SELECT number FROM unread_events LEFT JOIN issues i USING (repo_id, number)
		WHERE repo_id = $1 ORDER BY i.pull_request, i.state <> 'open', number DESC LIMIT $2`, repoID, limit)
}

// SaveIssueEvents stores all of an issue's events, and takes it off the queue.
func SaveIssueEvents(ctx context.Context, s *store.Store, repoID int32, number int, events []ci.Event) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		for _, event := range events {
			queueEvent(statements, repoID, event)
		}
		statements.Queue(`DELETE FROM unread_events WHERE repo_id = $1 AND number = $2`, repoID, number)
	})
}

// UnaskedDuplicates lists issues closed as duplicates whose target has not been asked for.
func UnaskedDuplicates(ctx context.Context, s *store.Store, repoID int32, limit int) ([]int, error) {
	return store.Column[int](ctx, s, `
		SELECT number FROM issues
		WHERE repo_id = $1 AND state_reason = 'duplicate' AND swept IS NOT NULL AND duplicate_asked IS DISTINCT FROM closed
		ORDER BY number DESC LIMIT $2`, repoID, limit)
}

// SaveDuplicateTargets stores the answer about the issues that were asked about.
func SaveDuplicateTargets(ctx context.Context, s *store.Store, repoID int32, asked []int, targets map[int]int) error {
	return saveEach(ctx, s, repoID, asked, func(statements *pgx.Batch, repoID int32, number int) {
		statements.Queue(`UPDATE issues SET duplicate_asked = closed, duplicate_of = coalesce($3, duplicate_of) WHERE repo_id = $1 AND number = $2`,
			repoID, number, store.OrNull(targets[number]))
	})
}

// ReadDuplicateComments gives a closed duplicate that has no target the one that its last
// "Duplicate of #N" comment names. That is GitHub's older way to mark one.
func ReadDuplicateComments(ctx context.Context, s *store.Store, repoID int32) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		statements.Queue(`
			WITH marked AS (
				SELECT number FROM issues WHERE repo_id = $1 AND state_reason = 'duplicate'
				UNION SELECT number FROM issue_events e WHERE repo_id = $1 AND kind = 'marked_as_duplicate' AND NOT EXISTS (
					SELECT FROM issue_events WHERE repo_id = $1 AND number = e.number AND kind = 'unmarked_as_duplicate' AND created >= e.created)),
			named AS (
				SELECT DISTINCT ON (number) number, target
				FROM marked JOIN issues i USING (number) JOIN comments c USING (repo_id, number),
				     LATERAL (SELECT substring(c.body FROM '(?in)^\s*duplicate of #(\d{1,9})\y')::int AS target) t
				WHERE repo_id = $1 AND i.state = 'closed' AND i.duplicate_of IS NULL AND target <> number
				ORDER BY number, c.created DESC)
			UPDATE issues i SET duplicate_of = target FROM named WHERE i.repo_id = $1 AND i.number = named.number`, repoID)
	})
}

// RepoEvents lists the events of the given issues, or of all for none, oldest first.
func RepoEvents(ctx context.Context, s *store.Store, repoID int32, numbers ...int) ([]ci.Event, error) {
	rows, _ := s.Query(ctx, `
		SELECT github_id, number, kind, coalesce(actor_id, 0), coalesce(actor, ''), coalesce(subject, ''), coalesce(commit, ''), created
		FROM issue_events WHERE repo_id = $1 AND ($2::int[] IS NULL OR number = ANY($2)) ORDER BY created, github_id`, repoID, numbers)
	return store.Scan(rows, func(e *ci.Event) []any {
		return []any{&e.ID, &e.Number, &e.Kind, &e.Actor.ID, &e.Actor.Login, &e.Subject, &e.Commit, store.UTC(&e.Created)}
	})
}

// RepoReleases lists a repository's releases, newest first.
func RepoReleases(ctx context.Context, s *store.Store, repoID int32) ([]ci.Release, error) {
	rows, _ := s.Query(ctx, `
		SELECT tag, name, target, body, prerelease, published, url FROM github_releases WHERE repo_id = $1 ORDER BY published DESC NULLS LAST, tag DESC`, repoID)
	return store.Scan(rows, func(r *ci.Release) []any {
		return []any{&r.Tag, &r.Name, &r.Target, &r.Body, &r.Prerelease, store.UTC(&r.Published), &r.URL}
	})
}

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
	_, err := s.Exec(ctx, `
		UPDATE issues SET comments_checked = true, revision = nextval('issue_revisions') WHERE repo_id = $1 AND number = $2`, repoID, number)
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
