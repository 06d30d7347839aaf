package storetest

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// RepoIssues lists all of a repository's issues and pull requests by number.
func RepoIssues(ctx context.Context, s *store.Store, repoID int32) ([]ci.Issue, error) {
	rows, _ := s.Query(ctx, `SELECT `+issuedb.IssueColumns+` FROM issues i JOIN repos r ON r.id = i.repo_id WHERE i.repo_id = $1 ORDER BY i.number`, repoID)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (ci.Issue, error) {
		issue, err := issuedb.ScanIssue(row)
		return issue.Issue, err
	})
}

// RepoComments lists the comments on the given issues, or on all for none, by issue and then oldest first.
func RepoComments(ctx context.Context, s *store.Store, repoID int32, numbers ...int) ([]ci.Comment, error) {
	rows, _ := s.Query(ctx, `
		SELECT github_id, number, coalesce(author_id, 0), coalesce(author, ''), coalesce(association, ''), body, created, updated, coalesce(url, '')
		FROM comments WHERE repo_id = $1 AND ($2::int[] IS NULL OR number = ANY($2)) ORDER BY number, created, github_id`, repoID, numbers)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c ci.Comment, err error) {
		var created, updated *time.Time
		err = row.Scan(&c.ID, &c.Number, &c.Author.ID, &c.Author.Login, &c.Association, &c.Body, &created, &updated, &c.URL)
		c.Created, c.Updated = store.UTCOrZero(created), store.UTCOrZero(updated)
		return c, err
	})
}

// RepoPulls lists the given pull requests, or all for none, by number.
func RepoPulls(ctx context.Context, s *store.Store, repoID int32, numbers ...int) ([]ci.PullRequest, error) {
	rows, _ := s.Query(ctx, `
		SELECT number, draft, base, head, merged, merge_commit, updated, nullif(requested, '{}') FROM pulls
		WHERE repo_id = $1 AND ($2::int[] IS NULL OR number = ANY($2)) ORDER BY number`, repoID, numbers)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (p ci.PullRequest, err error) {
		var merged, updated *time.Time
		err = row.Scan(&p.Number, &p.Draft, &p.Base, &p.Head, &merged, &p.MergeCommit, &updated, &p.Requested)
		p.Merged, p.Updated = store.UTCOrZero(merged), store.UTCOrZero(updated)
		return p, err
	})
}

// RepoLabels lists the labels that a repository offers, by name.
func RepoLabels(ctx context.Context, s *store.Store, repoID int32) ([]ci.Label, error) {
	return store.All[ci.Label](ctx, s, `SELECT name, color, description FROM repo_labels WHERE repo_id = $1 ORDER BY name`, repoID)
}

// RepoMilestones lists a repository's milestones by number.
func RepoMilestones(ctx context.Context, s *store.Store, repoID int32) ([]ci.Milestone, error) {
	rows, _ := s.Query(ctx, `SELECT number, title, description, state, due FROM milestones WHERE repo_id = $1 ORDER BY number`, repoID)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (m ci.Milestone, err error) {
		var due *time.Time
		err = row.Scan(&m.Number, &m.Title, &m.Description, &m.State, &due)
		m.Due = store.UTCOrZero(due)
		return m, err
	})
}
