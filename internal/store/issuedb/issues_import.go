package issuedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
)

// RepoNamed returns the id of the project's repository of that name, which need not be known to GitHub.
func RepoNamed(ctx context.Context, s *store.Store, projectID int32, name string) (id int32, err error) {
	err = pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('flakeline repos'), $1)`, projectID); err != nil {
			return err
		}
		return tx.QueryRow(ctx, `
			WITH known AS (SELECT id FROM repos WHERE project_id = $1 AND lower(name) = lower($2) AND NOT superseded),
			added AS (INSERT INTO repos (project_id, name) SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM known) RETURNING id)
			TABLE known UNION ALL TABLE added`, projectID, store.Storable(name)).Scan(&id)
	})
	return id, err
}

// ImportIssues stores the records of a file, and returns how many of their issues and pull requests were new or had changed.
func ImportIssues(ctx context.Context, s *store.Store, repoID int32, records []ci.IssueRecord) (changed int, err error) {
	err = WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		statements.Queue(keepPlans)
		for _, record := range records {
			// It only fills in what the mirror has not told.
			if p := record.Pull; p != nil {
				statements.Queue(`
					INSERT INTO pulls AS p (repo_id, number, draft, base, head, merged, merge_commit) VALUES ($1, $2, $3, $4, '', $5, $6)
					ON CONFLICT (repo_id, number) DO UPDATE SET (draft, base, merged, merge_commit)
						= ($3, coalesce(nullif($4, ''), p.base), coalesce($5, p.merged), coalesce(nullif($6, ''), p.merge_commit)) WHERE p.updated IS NULL`,
					repoID, p.Number, p.Draft, store.Redacted(p.Base), store.OrNull(p.Merged), store.Storable(p.MergeCommit))
			}
			for _, comment := range record.Comments {
				QueueComment(statements, repoID, comment, keepStored)
			}
			for _, event := range record.Events {
				queueEvent(statements, repoID, event)
			}
		}
		// The issues come last, since each comment rewrites the row of an issue that is already stored.
		for _, issues := range withoutRepeats(records) {
			countRows(queueImported(statements, repoID, issues), &changed)
		}
	})
	return changed, err
}

// withoutRepeats cuts the records of issues into parts in which no number repeats, as a statement may change a row only once.
func withoutRepeats(records []ci.IssueRecord) (parts [][]ci.IssueRecord) {
	seen := map[int]bool{}
	for _, record := range records {
		if record.ThreadOnly {
			continue
		}
		if parts == nil || seen[record.Number] {
			parts = append(parts, nil)
			clear(seen)
		}
		parts[len(parts)-1], seen[record.Number] = append(parts[len(parts)-1], record), true
	}
	return parts
}

const importedColumns = `github_id, pull_request, title, body, state, state_reason, author_id, author, labels, assignees,
	milestone, created, updated, closed, url, association, duplicate_of, comment_count`

// mergedImport is the stored issue i, with what the file's row says of it. Whichever is preferred,
// the other fills its gaps. The file is preferred unless it is older, or no newer than what GitHub
// itself said. Only a newer row can say that a body or a milestone has gone, which those numbered in $2 and $3 do.
const mergedImport = `(
	SELECT coalesce(i.github_id, excluded.github_id), i.pull_request OR excluded.pull_request,
	       coalesce(nullif(a.title, ''), b.title), CASE WHEN newer AND i.number = ANY($2) THEN '' ELSE coalesce(nullif(a.body, ''), b.body) END,
	       coalesce(a.state, b.state), coalesce(a.state_reason, CASE WHEN alike THEN b.state_reason END),
	       coalesce(a.author_id, b.author_id), coalesce(a.author, b.author), coalesce(a.labels, b.labels), coalesce(a.assignees, b.assignees),
	       CASE WHEN newer AND i.number = ANY($3) THEN NULL WHEN a.swept IS NOT NULL THEN a.milestone ELSE coalesce(a.milestone, b.milestone) END,
	       coalesce(a.created, b.created), CASE WHEN i.swept IS NULL THEN greatest(i.updated, excluded.updated) ELSE i.updated END,
	       coalesce(a.closed, CASE WHEN alike THEN b.closed END), coalesce(i.url, excluded.url),
	       coalesce(a.association, b.association), coalesce(a.duplicate_of, CASE WHEN alike THEN b.duplicate_of END), coalesce(a.comment_count, b.comment_count)
	FROM (SELECT coalesce(excluded.updated > i.updated, false) AS newer, coalesce(excluded.updated < i.updated, false) AS older,
	             coalesce(excluded.state = i.state, true) AS alike) facts,
	     LATERAL (SELECT newer OR NOT older AND i.swept IS NULL AS preferred) choice,
	     LATERAL (SELECT excluded.* WHERE preferred UNION ALL SELECT i.* WHERE NOT preferred) a,
	     LATERAL (SELECT i.* WHERE preferred UNION ALL SELECT excluded.* WHERE NOT preferred) b)`

func queueImported(statements *pgx.Batch, repoID int32, records []ci.IssueRecord) *pgx.QueuedQuery {
	var rows columns
	var noBody, noMilestone []int
	for _, r := range records {
		var commentCount *int
		if r.Comments != nil || r.CommentCount > 0 {
			commentCount = new(max(r.CommentCount, len(r.Comments)))
		}
		if r.NoBody {
			noBody = append(noBody, r.Number)
		}
		if r.NoMilestone {
			noMilestone = append(noMilestone, r.Number)
		}
		rows.add(r.Number, store.OrNull(r.ID), r.PullRequest, store.Redacted(r.Title), storableBody(r.Body), knownText(string(r.State)), knownText(r.StateReason),
			store.OrNull(r.Author.ID), knownText(r.Author.Login), store.Mapped(r.Labels, store.Redacted), store.Mapped(r.Assignees, store.Storable), knownText(r.Milestone),
			store.OrNull(r.Created), store.OrNull(r.Updated), store.OrNull(r.Closed), knownText(r.URL), knownText(r.Association), store.OrNull(r.DuplicateOf), commentCount)
	}
	return rows.queue(statements, `
		INSERT INTO issues AS i (repo_id, number, `+importedColumns+`)
		SELECT $1::int, number, github_id, pull_request, title, body, state, state_reason, author_id, author, `+textList("labels")+`, `+textList("assignees")+`,
		       milestone, created, updated, closed, url, association, duplicate_of, comment_count
		FROM unnest($4::int[], $5::bigint[], $6::bool[], $7::text[], $8::text[], $9::text[], $10::text[], $11::bigint[], $12::text[], $13::jsonb[], $14::jsonb[], $15::text[],
		            $16::timestamptz[], $17::timestamptz[], $18::timestamptz[], $19::text[], $20::text[], $21::int[], $22::int[]) AS file (number, `+importedColumns+`)
		WHERE number NOT IN (SELECT key FROM tombstones WHERE repo_id = $1 AND kind = 'issue')
		ON CONFLICT (repo_id, number) DO UPDATE SET (`+importedColumns+`) = `+mergedImport+`
		WHERE NOT EXISTS (`+mergedImport+` INTERSECT SELECT `+importedColumns+` FROM (SELECT i.*) stored)`, repoID, noBody, noMilestone)
}

// NoteCommentsExport takes a file, written at some time, to have held all of a repository's comments.
func NoteCommentsExport(ctx context.Context, s *store.Store, repoID int32, written time.Time) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		statements.Queue(`
			UPDATE issues i SET revision = nextval('issue_revisions') FROM repos r
			WHERE r.id = $1 AND i.repo_id = r.id AND NOT i.pull_request AND `+lastChange+` <= $2 AND i.comment_count IS NULL AND NOT `+commentsKnown, repoID, written)
		statements.Queue(`UPDATE repos SET comments_exported = greatest(comments_exported, $2) WHERE id = $1`, repoID, written)
	})
}

// RefreshIssueStatistics tells the planner of a large import, without waiting for autovacuum.
func RefreshIssueStatistics(ctx context.Context, s *store.Store) error {
	_, err := s.Exec(ctx, `ANALYZE (SKIP_LOCKED) repos, issues, comments, issue_events`)
	return err
}

// IssueRecords adds to issues what a file keeps of them: their comments and events, and whether an empty list is known to be so.
func IssueRecords(ctx context.Context, s *store.Store, issues []Issue) ([]ci.IssueRecord, error) {
	ids, records, byID := make([]int64, len(issues)), make([]ci.IssueRecord, len(issues)), map[int64]*ci.IssueRecord{}
	for i, issue := range issues {
		ids[i], records[i], byID[issue.Cursor] = issue.Cursor, ci.IssueRecord{Repo: issue.Repo, Issue: issue.Issue}, &records[i]
	}
	comments, err := Comments(ctx, s, ids)
	if err != nil {
		return nil, err
	}
	lists, err := store.All[struct {
		ID                int64
		Labels, Assignees []string
		CommentsKnown     bool
	}](ctx, s, `SELECT i.id, i.labels, i.assignees, `+commentsKnown+` FROM issues i JOIN repos r ON r.id = i.repo_id WHERE i.id = ANY($1)`, ids)
	if err != nil {
		return nil, err
	}
	for _, l := range lists {
		record := byID[l.ID]
		if record.Labels, record.Assignees, record.Comments = l.Labels, l.Assignees, comments[l.ID]; l.CommentsKnown {
			record.CommentCount, record.Comments = 0, append([]ci.Comment{}, record.Comments...)
		}
	}
	rows, _ := s.Query(ctx, `
		SELECT i.id, e.github_id, e.number, e.kind, coalesce(e.actor_id, 0), coalesce(e.actor, ''), coalesce(e.subject, ''), coalesce(e.commit, ''), e.created
		FROM issues i JOIN issue_events e USING (repo_id, number) WHERE i.id = ANY($1) ORDER BY e.created, e.github_id`, ids)
	var id int64
	var e ci.Event
	_, err = pgx.ForEachRow(rows, []any{&id, &e.ID, &e.Number, &e.Kind, &e.Actor.ID, &e.Actor.Login, &e.Subject, &e.Commit, store.UTC(&e.Created)}, func() error {
		byID[id].Events = append(byID[id].Events, e)
		return nil
	})
	return records, err
}
