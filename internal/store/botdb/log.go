// Package botdb stores the bot's drafts and its log of writes, and reads the issues that it plans from.
package botdb

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// ErrWriteOverlaps means that the log shows another write under way, or the same one done.
var ErrWriteOverlaps = errors.New("another bot is writing to the repository")

// Entry is a line of the bot's log, with what a page needs to link it.
type Entry struct {
	bot.Entry
	ID int64
	// Repo and IssueURL are empty, and ClusterID is 0, where there is none. A pull request has no IssueURL.
	Repo, IssueURL string
	ClusterID      int64
}

const entryColumns = `
	l.at, l.action, l.outcome, coalesce(l.key, ''), l.topic, ` + signaturesInHex + `, l.title, l.reason, l.detail,
	coalesce(l.issue_number, 0), coalesce(l.author_id, 0), coalesce(l.author, ''), l.asked_by`

// scanEntry reads entryColumns, and any that follow into more.
func scanEntry(row pgx.CollectableRow, more ...any) (e bot.Entry, err error) {
	err = row.Scan(append([]any{store.UTC(&e.At), &e.Action, &e.Outcome, &e.Key, &e.Topic, &e.Signatures, &e.Title, &e.Reason, &e.Detail,
		&e.Issue, &e.Author.ID, &e.Author.Login, &e.AskedBy}, more...)...)
	return e, err
}

// Log returns the project's latest entries, newest first, before the one of an id. A zero id or limit means all.
func Log(ctx context.Context, s *store.Store, projectID int32, before int64, limit int) ([]Entry, error) {
	rows, _ := s.Query(ctx, `
		SELECT `+entryColumns+`, l.id, coalesce(r.name, ''), coalesce(CASE WHEN NOT i.pull_request THEN i.url END, ''),
		       coalesce((SELECT min(cluster_id) FROM signatures s WHERE s.project_id = $1 AND s.hash = ANY(l.signatures)), 0)
		FROM bot_log l LEFT JOIN repos r ON r.id = l.repo_id LEFT JOIN issues i ON i.repo_id = l.repo_id AND i.number = l.issue_number
		WHERE l.project_id = $1 AND ($3::bigint = 0 OR l.id < $3) ORDER BY l.id DESC LIMIT $2`, projectID, store.OrNull(limit), before)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (e Entry, err error) {
		e.Entry, err = scanEntry(row, &e.ID, &e.Repo, &e.IssueURL, &e.ClusterID)
		return e, err
	})
}

// Writes returns the log's writes to a repository and maintainers' decisions, oldest first.
// It leaves out finished edits, which are many and which no plan depends on, and triagers' changes to issues, which are not the bot's doing.
func Writes(ctx context.Context, s *store.Store, projectID, repoID int32) ([]bot.Entry, error) {
	rows, _ := s.Query(ctx, `
		SELECT `+entryColumns+` FROM bot_log l
		WHERE l.project_id = $1 AND (l.outcome IN ('approved', 'dismissed', 'withdrawn')
		   OR l.key IS NOT NULL AND l.repo_id = $2 AND (l.outcome <> 'done' OR l.action NOT IN ('update', 'edit_comment'))
		      AND (l.asked_by = '' OR l.action = 'file'))
		ORDER BY l.id`, projectID, repoID)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (bot.Entry, error) { return scanEntry(row) })
}

// BeginWrite records a write that is about to be sent, or returns ErrWriteOverlaps.
// A triager may repeat a change to an issue, since someone may have undone it.
func BeginWrite(ctx context.Context, db store.Querier, projectID, repoID int32, e bot.Entry) error {
	tag, err := db.Exec(ctx, `
		INSERT INTO bot_log (project_id, repo_id, at, action, outcome, key, signatures, title, reason, detail, topic, issue_number, asked_by)
		SELECT $1, $2, $3, $4, 'sending', $5, hashes, $7, $8, '', $9, $10, $11 FROM (SELECT `+signaturesFromHex("$6")+` AS hashes) AS cause
		WHERE NOT EXISTS (
			SELECT FROM bot_log WHERE repo_id = $2 AND key IS NOT NULL AND action = $4 AND topic = $9
			  AND CASE action WHEN 'file' THEN outcome IN ('done', 'sending') AND signatures && hashes
			      ELSE outcome = 'done' AND topic <> '' AND issue_number = $10 AND asked_by = '' AND $11 = '' END)
		ON CONFLICT DO NOTHING`,
		projectID, store.OrNull(repoID), e.At, e.Action, e.Key, e.Signatures, store.Storable(e.Title), store.Storable(e.Reason), store.Storable(e.Topic), store.OrNull(e.Issue),
		store.Storable(e.AskedBy))
	if err == nil && tag.RowsAffected() == 0 {
		return ErrWriteOverlaps
	}
	return err
}

// SettleWrite records the outcome of a write, adding it if the log lacks it, together with what
// GitHub answered. One that is done stays as it is.
func SettleWrite(ctx context.Context, s *store.Store, projectID, repoID int32, e bot.Entry, answer ci.TrackerChange) error {
	return issuedb.WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		if answer.Issue != nil {
			issuedb.QueueIssue(statements, repoID, *answer.Issue)
		}
		if answer.Comment != nil {
			issuedb.QueueComment(statements, repoID, *answer.Comment, issuedb.ReplaceStored)
		}
		statements.Queue(`
			INSERT INTO bot_log AS l (project_id, repo_id, at, action, key, signatures, title, reason, outcome, detail, issue_number, author_id, author, topic)
			VALUES ($1, $2, $3, $4, $5, `+signaturesFromHex("$6")+`, $7, $8, $9, $10, $11, $12, $13, $14)
			ON CONFLICT (project_id, coalesce(repo_id, 0), key) DO UPDATE SET (at, outcome, detail, issue_number, author_id, author) = ($3, $9, $10, $11, $12, $13)
			WHERE l.outcome <> 'done'`,
			projectID, store.OrNull(repoID), e.At, e.Action, e.Key, e.Signatures, store.Storable(e.Title), store.Storable(e.Reason),
			e.Outcome, store.Redacted(e.Detail), store.OrNull(e.Issue), store.OrNull(e.Author.ID), store.OrNull(store.Storable(e.Author.Login)), store.Storable(e.Topic))
	})
}

// ToldStates has the state that Slack was last told of each set, or may have been, while its messages went into this log.
func ToldStates(ctx context.Context, s *store.Store, projectID int32) (map[string]string, error) {
	return store.Map[string, string](ctx, s, `
		SELECT DISTINCT ON (title) title, topic FROM bot_log
		WHERE project_id = $1 AND key IS NOT NULL AND action = 'notify' AND outcome <> 'refused' ORDER BY title, id DESC`, projectID)
}

const signaturesInHex = `ARRAY(SELECT encode(hash, 'hex') FROM unnest(signatures) AS hash)`

// CountLog counts the bot's log by action and outcome. A write that is still in doubt is left out, as its outcome will change.
func CountLog(ctx context.Context, s *store.Store, projectID int32) ([]store.Count, error) {
	return store.All[store.Count](ctx, s, `SELECT action, outcome, count(*) FROM bot_log WHERE project_id = $1 AND outcome <> 'sending' GROUP BY 1, 2`, projectID)
}
