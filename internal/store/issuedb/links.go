package issuedb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/triage"
)

// Link ties an issue to a cluster.
type Link struct {
	Issue        Issue
	ClusterID    int64
	ClusterTitle string
	// Strength is confirmed, strong, likely, related or rejected. Covers is true of the first three.
	Strength, Reason string
	Covers, Umbrella bool
	// Assignees are the issue's, also those that only a command names.
	Assignees []string
}

// LinkFilter selects links by their issue's Cursor, or by cluster.
type LinkFilter struct {
	IssueIDs, ClusterIDs []int64
	// Covering leaves out the related and the rejected.
	Covering bool
	// Limit is 0 for all.
	Limit int
}

// Links lists links: those that cover their failure first, then those of open issues, the strongest and the oldest.
func Links(ctx context.Context, s *store.Store, projectID int32, filter LinkFilter) ([]Link, error) {
	rows, _ := s.Query(ctx, `
		SELECT `+IssueColumns+`, c.id, coalesce(c.name, c.title), l.strength, l.reason, l.covers, coalesce(f.umbrella, false), coalesce(f.assignees, '{}')
		FROM (SELECT l.*, row_number() OVER (
				ORDER BY NOT l.covers, i.state IS NOT DISTINCT FROM 'closed', array_position('{confirmed,strong,likely,related}', l.strength), i.number, l.cluster_id) AS place
			FROM issue_links l JOIN issues i ON i.id = l.issue_id JOIN repos r ON r.id = i.repo_id
			WHERE r.project_id = $1 AND NOT r.superseded AND (l.issue_id = ANY($2) OR l.cluster_id = ANY($3)) AND (l.covers OR NOT $4)
			ORDER BY place LIMIT $5) l
		JOIN issues i ON i.id = l.issue_id JOIN repos r ON r.id = i.repo_id JOIN clusters c ON c.id = l.cluster_id
		LEFT JOIN issue_facts f ON f.issue_id = i.id ORDER BY l.place`,
		projectID, filter.IssueIDs, filter.ClusterIDs, filter.Covering, store.OrNull(filter.Limit))
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (l Link, err error) {
		l.Issue, err = ScanIssue(row, &l.ClusterID, &l.ClusterTitle, &l.Strength, &l.Reason, &l.Covers, &l.Umbrella, &l.Assignees)
		return l, err
	})
}

// IssueTests lists the tests that an issue names and that have failed.
func IssueTests(ctx context.Context, s *store.Store, issue Issue) ([]triage.Test, error) {
	return store.All[triage.Test](ctx, s, `
		SELECT id, suite, name, origin, job_level FROM tests WHERE id IN (SELECT test_id FROM issue_tests WHERE issue_id = $1) ORDER BY suite, name`, issue.Cursor)
}

// TestIssues lists the issues that name a test, open ones first, then the newest.
func TestIssues(ctx context.Context, s *store.Store, projectID, testID int32, limit int) ([]Issue, error) {
	return SelectIssues(ctx, s, `
		FROM issue_tests t JOIN issues i ON i.id = t.issue_id JOIN repos r ON r.id = i.repo_id
		WHERE t.test_id = $2 AND r.project_id = $1 AND NOT r.superseded
		ORDER BY i.state IS NOT DISTINCT FROM 'closed', i.number DESC LIMIT $3`, projectID, testID, limit)
}
