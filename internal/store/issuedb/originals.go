package issuedb

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
)

// markedOriginal is the number that the tracker marks the issue i, with its facts f, as a duplicate of. Reopening takes a comment's word back.
const markedOriginal = `coalesce(i.duplicate_of, CASE WHEN i.state IS DISTINCT FROM 'open' THEN f.duplicate_of END)`

// OriginalOf is the issue that the tracker marks one as a duplicate of, or nil. It has only its repository and number if it is not stored.
func OriginalOf(ctx context.Context, s *store.Store, projectID int32, issue Issue) (*Issue, error) {
	number, err := store.Value[*int](ctx, s, `SELECT min(`+markedOriginal+`) FROM issues i LEFT JOIN issue_facts f ON f.issue_id = i.id WHERE i.id = $1`, issue.Cursor)
	if err != nil || number == nil {
		return nil, err
	}
	original, err := IssueByNumber(ctx, s, projectID, issue.Repo, *number)
	if errors.Is(err, store.ErrNotFound) {
		return &Issue{Repo: issue.Repo, Issue: ci.Issue{Number: *number}}, nil
	}
	return &original, err
}

// LaterDuplicate is an issue that repeats an original.
type LaterDuplicate struct {
	Duplicate
	// Marked means that the tracker says so. It then has no score and no reasons.
	Marked bool
}

// LaterDuplicates lists the issues that are marked as an issue's duplicates, and those that the last pass found it the likeliest original of.
func LaterDuplicates(ctx context.Context, s *store.Store, original Issue) ([]LaterDuplicate, error) {
	rows, _ := s.Query(ctx, `
		WITH own AS (SELECT repo_id FROM issues WHERE id = $1),
		named (id) AS (
			SELECT id FROM issues WHERE repo_id = (TABLE own) AND duplicate_of = $2
			UNION SELECT issue_id FROM issue_facts WHERE duplicate_of = $2
			UNION SELECT issue_id FROM issue_duplicates WHERE earlier_id = $1)
		SELECT `+IssueColumns+`, marked, coalesce(d.score, 0), d.reasons
		FROM named JOIN issues i USING (id) JOIN repos r ON r.id = i.repo_id LEFT JOIN issue_facts f ON f.issue_id = i.id
		CROSS JOIN LATERAL (SELECT `+markedOriginal+` IS NOT DISTINCT FROM $2 AS marked) m
		LEFT JOIN issue_duplicates d ON d.issue_id = i.id AND d.earlier_id = $1 AND NOT marked
		WHERE i.repo_id = (TABLE own) AND i.id <> $1 AND NOT i.pull_request AND (marked OR d.issue_id IS NOT NULL)`, original.Cursor, original.Number)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (d LaterDuplicate, err error) {
		d.Issue, err = ScanIssue(row, &d.Marked, &d.Score, &d.Reasons)
		return d, err
	})
}

// DuplicateChain follows the marks of duplicates from an issue, and returns the numbers that they lead to.
func DuplicateChain(ctx context.Context, s *store.Store, repoID int32, number int) ([]int, error) {
	return store.Column[int](ctx, s, `
		WITH RECURSIVE originals (number) AS (
			SELECT duplicate_of FROM issues WHERE repo_id = $1 AND number = $2
			UNION SELECT i.duplicate_of FROM originals o JOIN issues i ON i.repo_id = $1 AND i.number = o.number)
		SELECT number FROM originals WHERE number IS NOT NULL`, repoID, number)
}
