package issuedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
)

// RepoIssues lists all of a repository's issues and pull requests by number.
func RepoIssues(ctx context.Context, s *store.Store, repoID int32) ([]ci.Issue, error) {
	rows, _ := s.Query(ctx, `SELECT `+IssueColumns+` FROM issues i JOIN repos r ON r.id = i.repo_id WHERE i.repo_id = $1 ORDER BY i.number`, repoID)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (ci.Issue, error) {
		issue, err := ScanIssue(row)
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

// RepoEvents lists the events of the given issues, or of all for none, oldest first.
func RepoEvents(ctx context.Context, s *store.Store, repoID int32, numbers ...int) ([]ci.Event, error) {
	rows, _ := s.Query(ctx, `
		SELECT github_id, number, kind, coalesce(actor_id, 0), coalesce(actor, ''), coalesce(subject, ''), coalesce(commit, ''), created
		FROM issue_events WHERE repo_id = $1 AND ($2::int[] IS NULL OR number = ANY($2)) ORDER BY created, github_id`, repoID, numbers)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (e ci.Event, err error) {
		err = row.Scan(&e.ID, &e.Number, &e.Kind, &e.Actor.ID, &e.Actor.Login, &e.Subject, &e.Commit, &e.Created)
		e.Created = e.Created.UTC()
		return e, err
	})
}

// RepoPulls lists the given pull requests, or all for none, by number.
func RepoPulls(ctx context.Context, s *store.Store, repoID int32, numbers ...int) ([]ci.PullRequest, error) {
	rows, _ := s.Query(ctx, `
		SELECT number, draft, base, head, merged, merge_commit, updated FROM pulls
		WHERE repo_id = $1 AND ($2::int[] IS NULL OR number = ANY($2)) ORDER BY number`, repoID, numbers)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (p ci.PullRequest, err error) {
		var merged, updated *time.Time
		err = row.Scan(&p.Number, &p.Draft, &p.Base, &p.Head, &merged, &p.MergeCommit, &updated)
		p.Merged, p.Updated = store.UTCOrZero(merged), store.UTCOrZero(updated)
		return p, err
	})
}

// RepoReleases lists a repository's releases, newest first.
func RepoReleases(ctx context.Context, s *store.Store, repoID int32) ([]ci.Release, error) {
	rows, _ := s.Query(ctx, `
		SELECT tag, name, target, body, prerelease, published, url FROM github_releases WHERE repo_id = $1 ORDER BY published DESC NULLS LAST, tag DESC`, repoID)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (r ci.Release, err error) {
		var published *time.Time
		err = row.Scan(&r.Tag, &r.Name, &r.Target, &r.Body, &r.Prerelease, &published, &r.URL)
		r.Published = store.UTCOrZero(published)
		return r, err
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
