package issuedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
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
