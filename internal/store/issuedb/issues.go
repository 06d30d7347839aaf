// Package issuedb stores repositories and their issues, what is read from those, and their links to clusters.
package issuedb

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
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

// IssueColumns are what ScanIssue reads, of an issue i and its repository r.
const IssueColumns = `
	i.id, r.name, coalesce(i.github_id, 0), i.number, i.pull_request, i.title, i.body, coalesce(i.state, ''),
	coalesce(i.state_reason, ''), coalesce(i.author_id, 0), coalesce(i.author, ''), nullif(i.labels, '{}'), nullif(i.assignees, '{}'),
	coalesce(i.milestone, ''), i.created, i.updated, i.closed, coalesce(i.url, ''),
	coalesce(i.association, ''), coalesce(i.comment_count, 0), coalesce(i.duplicate_of, 0)`

// ScanIssue reads IssueColumns, and any that follow into more.
func ScanIssue(row pgx.CollectableRow, more ...any) (i Issue, err error) {
	err = row.Scan(append([]any{&i.Cursor, &i.Repo, &i.ID, &i.Number, &i.PullRequest, &i.Title, &i.Body, &i.State,
		&i.StateReason, &i.Author.ID, &i.Author.Login, &i.Labels, &i.Assignees,
		&i.Milestone, store.UTC(&i.Created), store.UTC(&i.Updated), store.UTC(&i.Closed), &i.URL, &i.Association, &i.CommentCount, &i.DuplicateOf}, more...)...)
	return i, err
}

// Issues lists the project's issues, newest first. Only a query can ask for pull requests.
func Issues(ctx context.Context, s *store.Store, projectID int32, filter IssueFilter) ([]Issue, error) {
	if strings.TrimSpace(filter.Query) != "" {
		return searchIssues(ctx, s, projectID, filter)
	}
	return SelectIssues(ctx, s, `
		FROM issues i JOIN repos r ON r.id = i.repo_id
		WHERE r.project_id = $1 AND NOT r.superseded AND NOT i.pull_request
		  AND ($2 = '' OR lower(r.name) = lower($2))
		  AND ($3::bigint = 0 OR (coalesce(i.created, '-infinity'), i.number, i.id)
		                       < (SELECT coalesce(created, '-infinity'), number, id FROM issues WHERE id = $3))
		ORDER BY coalesce(i.created, '-infinity') DESC, i.number DESC, i.id DESC LIMIT $4`,
		projectID, store.Storable(filter.Repo), filter.After, store.OrNull(filter.Limit))
}

// CountIssues counts what Issues lists.
func CountIssues(ctx context.Context, s *store.Store, projectID int32) (int, error) {
	return store.Value[int](ctx, s, `
		SELECT count(*) FROM issues i JOIN repos r ON r.id = i.repo_id
		WHERE r.project_id = $1 AND NOT r.superseded AND NOT i.pull_request`, projectID)
}

// CountRepoIssues counts a repository's issues, without pull requests.
func CountRepoIssues(ctx context.Context, s *store.Store, repoID int32) (int, error) {
	return store.Value[int](ctx, s, `SELECT count(*) FROM issues WHERE repo_id = $1 AND NOT pull_request`, repoID)
}

// EachTitle visits those of some issues or pull requests that are mirrored, with their place among the numbers.
func EachTitle(ctx context.Context, s *store.Store, projectID int32, repos []string, numbers []int32, visit func(place int, title, author string)) (err error) {
	rows, _ := s.Query(ctx, `
		SELECT p.place - 1, coalesce(i.title, ''), coalesce(i.author, '') FROM unnest($2::text[], $3::int[]) WITH ORDINALITY p (repo, number, place)
		JOIN repos r ON r.project_id = $1 AND lower(r.name) = lower(p.repo) AND NOT r.superseded
		JOIN issues i ON (i.repo_id, i.number) = (r.id, p.number)`, projectID, repos, numbers)
	var place int
	var title, author string
	_, err = pgx.ForEachRow(rows, []any{&place, &title, &author}, func() error {
		visit(place, title, author)
		return nil
	})
	return err
}

// IssuesNumbered lists the issues and pull requests that have a number. An empty repo stands for any.
func IssuesNumbered(ctx context.Context, s *store.Store, projectID int32, repo string, number int) ([]Issue, error) {
	return SelectIssues(ctx, s, `
		FROM issues i JOIN repos r ON r.id = i.repo_id
		WHERE r.project_id = $1 AND NOT r.superseded AND lower($2) IN ('', lower(r.name)) AND i.number = $3 ORDER BY r.name`, projectID, store.Storable(repo), number)
}

// SelectIssues lists the issues i, in their repositories r, that the rest of a query chooses.
func SelectIssues(ctx context.Context, s *store.Store, rest string, args ...any) ([]Issue, error) {
	rows, _ := s.Query(ctx, `SELECT `+IssueColumns+rest, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Issue, error) { return ScanIssue(row) })
}
