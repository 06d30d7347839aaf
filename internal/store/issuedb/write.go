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
		INSERT INTO pulls AS p (repo_id, number, draft, base, head, merged, merge_commit, updated, requested) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $10)
		ON CONFLICT (repo_id, number) DO UPDATE SET (draft, base, head, merged, merge_commit, updated, requested, reviews_current) = ($3, $4, $5, $6, $7, $8, $10, false)
		WHERE (p.updated IS NULL OR p.updated < $8 OR p.updated = $8 AND $9)
		  AND (p.draft, p.base, p.head, p.merged, p.merge_commit, p.updated, p.requested) IS DISTINCT FROM ($3, $4, $5, $6, $7, $8, $10)`,
		repoID, p.Number, p.Draft, store.Redacted(p.Base), store.Storable(p.Head), store.OrNull(p.Merged), store.Storable(p.MergeCommit), store.OrNull(p.Updated), bool(tie),
		store.StorableList(p.Requested))
}

// ReplaceReleases makes these the repository's only releases.
func ReplaceReleases(ctx context.Context, s *store.Store, repoID int32, releases []ci.Release) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		tags := make([]string, len(releases))
		for i, release := range releases {
			tags[i] = store.Storable(release.Tag)
			queueRelease(statements, repoID, release)
		}
		statements.Queue(`DELETE FROM github_releases WHERE repo_id = $1 AND tag <> ALL($2)`, repoID, tags)
	})
}

func queueRelease(statements *pgx.Batch, repoID int32, r ci.Release) {
	statements.Queue(`
		INSERT INTO github_releases AS r (repo_id, tag, name, target, body, prerelease, published, url) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (repo_id, tag) DO UPDATE SET (name, target, body, prerelease, published, url) = ($3, $4, $5, $6, $7, $8)
		WHERE (r.name, r.target, r.body, r.prerelease, r.published, r.url) IS DISTINCT FROM ($3, $4, $5, $6, $7, $8)`,
		repoID, store.Storable(r.Tag), store.Redacted(r.Name), store.Storable(r.Target), store.Redacted(r.Body), r.Prerelease, store.OrNull(r.Published), store.Redacted(r.URL))
}

// ReplaceRepoLabels makes these the labels that the repository offers.
func ReplaceRepoLabels(ctx context.Context, s *store.Store, repoID int32, labels []ci.Label) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		statements.Queue(`DELETE FROM repo_labels WHERE repo_id = $1`, repoID)
		for _, l := range labels {
			statements.Queue(`INSERT INTO repo_labels (repo_id, name, color, description) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
				repoID, store.Storable(l.Name), store.Storable(l.Color), store.Redacted(l.Description))
		}
	})
}

// ReplaceMilestones makes these the repository's only milestones.
func ReplaceMilestones(ctx context.Context, s *store.Store, repoID int32, milestones []ci.Milestone) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		statements.Queue(`DELETE FROM milestones WHERE repo_id = $1`, repoID)
		for _, m := range milestones {
			statements.Queue(`INSERT INTO milestones (repo_id, number, title, description, state, due) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
				repoID, m.Number, store.Redacted(m.Title), store.Redacted(m.Description), store.Storable(string(m.State)), store.OrNull(m.Due))
		}
	})
}

// RepoCopy is one project's copy of a repository.
type RepoCopy struct {
	ID      int32
	Name    string
	Project string
}

// RepoCopies lists the copies of the repository that has an id on GitHub.
func RepoCopies(ctx context.Context, s *store.Store, githubID int64) ([]RepoCopy, error) {
	return store.All[RepoCopy](ctx, s, `
		SELECT r.id, r.name, p.name FROM repos r JOIN projects p ON p.id = r.project_id
		WHERE r.github_id = $1 AND NOT r.superseded ORDER BY r.id`, githubID)
}

// ApplyChange stores what a webhook tells, unless what is stored is as new, and reports whether that
// changed anything. It moves no mark, so polling still finds what was not delivered.
func ApplyChange(ctx context.Context, s *store.Store, repoID int32, change ci.TrackerChange) (changed bool, err error) {
	// Most deliveries only wake the mirror, and need not wait for the repository's row.
	if change == (ci.TrackerChange{}) {
		return false, nil
	}
	rows := 0
	err = WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		if change.Issue != nil {
			countRows(queueIssueVersion(statements, repoID, *change.Issue, keepStored), &rows)
		}
		if change.Pull != nil {
			countRows(queuePull(statements, repoID, *change.Pull, keepStored), &rows)
		}
		if change.Opened { // It has no reviews but those that are delivered too.
			statements.Queue(`UPDATE pulls SET reviews_read = now() WHERE repo_id = $1 AND number = $2 AND reviews_read IS NULL`, repoID, change.Pull.Number)
		}
		if change.Review != nil {
			countRows(queueReview(statements, repoID, change.Pull.Number, *change.Review, keepStored), &rows)
		}
		if change.Comment != nil {
			countRows(QueueComment(statements, repoID, *change.Comment, keepStored), &rows)
		}
		if change.RemovedComment != 0 {
			countRows(queueCommentRemoval(statements, repoID, change.RemovedComment), &rows)
		}
		if change.RemovedIssue != 0 {
			countRows(queueIssueRemoval(statements, repoID, change.RemovedIssue), &rows)
		}
	})
	return rows > 0, err
}
