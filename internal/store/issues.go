package store

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
)

// Issue is a stored issue.
type Issue struct {
	ci.Issue
	// Repo is OWNER/REPO.
	Repo string
	// Cursor is the IssueFilter.After of the page that follows this issue.
	Cursor int64
}

// IssueFilter narrows a list of issues. Zero fields do not.
type IssueFilter struct {
	Repo string
	// Query is a search: words, filters, part of a title, or a number. A bad one gives a *search.Error.
	Query string
	After int64
	Limit int
}

const issueColumns = `
	i.id, r.name, coalesce(i.github_id, 0), i.number, i.pull_request, i.title, i.body, coalesce(i.state, ''),
	coalesce(i.state_reason, ''), coalesce(i.author_id, 0), coalesce(i.author, ''), nullif(i.labels, '{}'), nullif(i.assignees, '{}'),
	coalesce(i.milestone, ''), i.created, i.updated, i.closed, coalesce(i.url, ''),
	coalesce(i.association, ''), coalesce(i.comment_count, 0), coalesce(i.duplicate_of, 0)`

// scanIssue reads issueColumns, and any that follow into more.
func scanIssue(row pgx.CollectableRow, more ...any) (Issue, error) {
	var i Issue
	var created, updated, closed *time.Time
	err := row.Scan(append([]any{&i.Cursor, &i.Repo, &i.ID, &i.Number, &i.PullRequest, &i.Title, &i.Body, &i.State,
		&i.StateReason, &i.Author.ID, &i.Author.Login, &i.Labels, &i.Assignees,
		&i.Milestone, &created, &updated, &closed, &i.URL, &i.Association, &i.CommentCount, &i.DuplicateOf}, more...)...)
	i.Created, i.Updated, i.Closed = utcOrZero(created), utcOrZero(updated), utcOrZero(closed)
	return i, err
}

// Issues lists the project's issues, newest first. Only a query can ask for pull requests.
func (s *Store) Issues(ctx context.Context, projectID int32, filter IssueFilter) ([]Issue, error) {
	if strings.TrimSpace(filter.Query) != "" {
		return s.searchIssues(ctx, projectID, filter)
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT `+issueColumns+` FROM issues i JOIN repos r ON r.id = i.repo_id
		WHERE r.project_id = $1 AND NOT r.superseded AND NOT i.pull_request
		  AND ($2 = '' OR lower(r.name) = lower($2))
		  AND ($3::bigint = 0 OR (coalesce(i.created, '-infinity'), i.number, i.id)
		                       < (SELECT coalesce(created, '-infinity'), number, id FROM issues WHERE id = $3))
		ORDER BY coalesce(i.created, '-infinity') DESC, i.number DESC, i.id DESC LIMIT $4`,
		projectID, storable(filter.Repo), filter.After, orNull(filter.Limit))
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Issue, error) { return scanIssue(row) })
}

// CountIssues counts what Issues lists.
func (s *Store) CountIssues(ctx context.Context, projectID int32) (count int, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT count(*) FROM issues i JOIN repos r ON r.id = i.repo_id
		WHERE r.project_id = $1 AND NOT r.superseded AND NOT i.pull_request`, projectID).Scan(&count)
	return count, err
}

// CountRepoIssues counts a repository's issues, without pull requests.
func (s *Store) CountRepoIssues(ctx context.Context, repoID int32) (count int, err error) {
	err = s.pool.QueryRow(ctx, `SELECT count(*) FROM issues WHERE repo_id = $1 AND NOT pull_request`, repoID).Scan(&count)
	return count, err
}

// clusterTies has, as ties, the issues that cover the clusters $2 of the project $1, or with null any of its clusters.
const clusterTies = `
	WITH ties AS (
		SELECT s.cluster_id, r.id AS repo_id, r.name AS repo, l.issue_number AS number
		FROM bot_log l JOIN repos r ON r.id = l.repo_id AND NOT r.superseded CROSS JOIN unnest(l.signatures) filed (hash)
		JOIN cluster_signatures s ON s.project_id = $1 AND s.hash = filed.hash AND s.cluster_id IS NOT NULL
		WHERE l.project_id = $1 AND l.key IS NOT NULL AND l.action = 'file' AND l.outcome = 'done' AND ($2::bigint[] IS NULL OR s.cluster_id = ANY($2))
		  AND NOT EXISTS (
			SELECT FROM issue_links k JOIN issues i ON i.id = k.issue_id
			WHERE (i.repo_id, i.number, k.cluster_id, k.strength) = (l.repo_id, l.issue_number, s.cluster_id, 'rejected'))
		UNION
		SELECT u.cluster_id, r.id, coalesce(r.name, u.issue_repo), u.issue_number
		FROM rules u LEFT JOIN repos r ON r.project_id = u.project_id AND lower(r.name) = lower(u.issue_repo) AND NOT r.superseded
		WHERE u.project_id = $1 AND u.issue_number > 0 AND u.cluster_id IS NOT NULL AND ($2 IS NULL OR u.cluster_id = ANY($2))
		UNION
		SELECT k.cluster_id, r.id, r.name, i.number
		FROM issue_links k JOIN issues i ON i.id = k.issue_id JOIN repos r ON r.id = i.repo_id AND r.project_id = $1 AND NOT r.superseded
		WHERE k.covers AND ($2 IS NULL OR k.cluster_id = ANY($2)))`

// tiedClusters is clusterTies' $2. Planning for a long list takes longer than reading every tie.
func tiedClusters(ids []int64) []int64 {
	const long = 1000
	if len(ids) > long {
		return nil
	}
	return append([]int64{}, ids...)
}

// ClusterIssues returns the issues that the bot filed for each of the clusters, or that a rule or a link ties to it, open ones first.
// Each has what a link to it shows, or if it is not mirrored only its repository and number. Other clusters may be added.
func (s *Store) ClusterIssues(ctx context.Context, projectID int32, clusterIDs []int64) (map[int64][]Issue, error) {
	rows, _ := s.pool.Query(ctx, clusterTies+`
		SELECT t.cluster_id, coalesce(i.id, 0), t.repo, t.number, coalesce(i.pull_request, false), coalesce(i.title, ''), coalesce(i.state, ''),
		       coalesce(i.url, ''), nullif(i.assignees, '{}')
		FROM ties t LEFT JOIN issues i ON i.repo_id = t.repo_id AND i.number = t.number
		ORDER BY i.state IS DISTINCT FROM 'open', i.state IS NOT NULL, i.id NULLS FIRST`, projectID, tiedClusters(clusterIDs))
	issues := map[int64][]Issue{}
	var clusterID int64
	var i Issue
	_, err := pgx.ForEachRow(rows, []any{&clusterID, &i.Cursor, &i.Repo, &i.Number, &i.PullRequest, &i.Title, (*string)(&i.State), &i.URL, &i.Assignees}, func() error {
		issues[clusterID] = append(issues[clusterID], i)
		return nil
	})
	return issues, err
}
