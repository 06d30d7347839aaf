package issuedb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/triage/search"
)

// A transaction indexes this many issues, and so does a search that finds the index behind.
const indexBatch = 250

// IndexIssues brings the project's search index up to date.
func IndexIssues(ctx context.Context, s *store.Store, projectID int32) error {
	total := 0
	for {
		indexed, err := indexSomeIssues(ctx, s, projectID)
		if err != nil {
			return err
		}
		if total += indexed; indexed < indexBatch {
			break
		}
	}
	if total < 4*indexBatch {
		return nil
	}
	// Until autovacuum came by, searches would be planned blind and read the index's pending entries one by one.
	_, err := s.Exec(ctx, `VACUUM (ANALYZE, SKIP_LOCKED) issue_search, unindexed_issues`)
	return err
}

// indexSomeIssues passes over the issues that are being changed or indexed, and so never waits.
func indexSomeIssues(ctx context.Context, s *store.Store, projectID int32) (indexed int, err error) {
	err = pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		ids, err := store.Column[int64](ctx, tx, `
			DELETE FROM unindexed_issues WHERE issue_id = ANY(ARRAY(
				SELECT u.issue_id FROM unindexed_issues u, LATERAL (
					SELECT FROM issues WHERE id = u.issue_id AND repo_id = ANY(ARRAY(SELECT id FROM repos WHERE project_id = $1))
					FOR KEY SHARE SKIP LOCKED) i
				ORDER BY u.issue_id LIMIT $2 FOR UPDATE OF u SKIP LOCKED))
			RETURNING issue_id`, projectID, indexBatch)
		if indexed = len(ids); err != nil || indexed == 0 {
			return err
		}
		documents, err := store.All[struct {
			ID int64
			search.Document
		}](ctx, tx, `
			SELECT i.id, i.number, i.title, i.body, coalesce(i.state, ''), coalesce(i.state_reason, ''), coalesce(i.author, ''),
			       coalesce(i.labels, nullif(f.labels, '{}')), coalesce(i.assignees, nullif(f.assignees, '{}')), coalesce(i.milestone, ''), c.bodies, c.authors,
			       CASE WHEN NOT (`+ownerIsUnknown+`) THEN f.owners END, `+isOpen+`
			FROM issues i LEFT JOIN issue_facts f ON f.issue_id = i.id, LATERAL (
				SELECT array_agg(body ORDER BY created, github_id) AS bodies, array_agg(coalesce(author, '')) AS authors
				FROM comments WHERE repo_id = i.repo_id AND number = i.number) c
			WHERE i.id = ANY($1)`, ids)
		if err != nil {
			return err
		}
		ids, titles, vectors := ids[:0], []string{}, []string{}
		for _, d := range documents {
			ids, titles, vectors = append(ids, d.ID), append(titles, search.FoldTitle(d.Title)), append(vectors, d.Vector())
		}
		statements := store.LookUps()
		statements.Queue(`
			INSERT INTO issue_search (issue_id, repo_id, number, created, updated, closed, pull_request, title, lexemes)
			SELECT i.id, i.repo_id, i.number, coalesce(i.created, '-infinity'), i.updated, i.closed, i.pull_request, d.title, d.vector::tsvector
			FROM unnest($1::bigint[], $2::text[], $3::text[]) AS d (id, title, vector), LATERAL (SELECT id, repo_id, number, created, updated, closed, pull_request FROM issues WHERE id = d.id OFFSET 0) i
			ON CONFLICT (issue_id) DO UPDATE SET (created, updated, closed, pull_request, title, lexemes)
			  = (excluded.created, excluded.updated, excluded.closed, excluded.pull_request, excluded.title, excluded.lexemes)`, ids, titles, vectors)
		return tx.SendBatch(ctx, statements).Close()
	})
	return indexed, err
}
