package issuedb

import (
	"context"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/triage/similar"
	"github.com/flakeline/flakeline/internal/triage/suggest"
)

// RepoVersion changes whenever one of a repository's issues does. Its writers take turns, so no
// change can later appear with a lower revision.
type RepoVersion struct {
	ID       int32
	Name     string
	Revision int64
	Removals int
}

// RepoVersions lists the project's repositories by id.
func RepoVersions(ctx context.Context, s *store.Store, projectID int32) ([]RepoVersion, error) {
	return store.All[RepoVersion](ctx, s, `
		SELECT id, name, coalesce((SELECT max(revision) FROM issues WHERE repo_id = r.id), 0), removals
		FROM repos r WHERE project_id = $1 AND NOT superseded ORDER BY id`, projectID)
}

// IssueTexts returns the repository's issues that have changed after a revision, without pull requests.
func IssueTexts(ctx context.Context, s *store.Store, repoID int32, afterRevision int64) ([]similar.Issue, error) {
	rows, _ := s.Query(ctx, `
		SELECT number, title, left(body, $3), created, closed FROM issues
		WHERE repo_id = $1 AND revision > $2 AND NOT pull_request`, repoID, afterRevision, similar.BodyBytes)
	return store.Scan(rows, func(issue *similar.Issue) []any {
		return []any{&issue.Number, &issue.Title, &issue.Body, store.UTC(&issue.Created), store.UTC(&issue.Closed)}
	})
}

// LabelledIssues returns the newest issues of some repositories that have labels, real or asked for by commands.
func LabelledIssues(ctx context.Context, s *store.Store, repoIDs []int32, limit int) ([]suggest.Example, error) {
	return store.All[suggest.Example](ctx, s, `
		SELECT r.name, i.title, left(i.body, $3), coalesce(i.labels, f.labels)
		FROM issues i JOIN repos r ON r.id = i.repo_id LEFT JOIN issue_facts f ON f.issue_id = i.id AND i.labels IS NULL
		WHERE i.repo_id = ANY($1) AND NOT i.pull_request AND coalesce(i.labels, f.labels) <> '{}'
		ORDER BY coalesce(i.created, '-infinity') DESC, i.number DESC, i.id DESC LIMIT $2`, repoIDs, limit, suggest.BodyBytes)
}

// ThreadsRead reports whether the commands of all issues have been read, which LabelledIssues depends on.
func ThreadsRead(ctx context.Context, s *store.Store, projectID int32) (bool, error) {
	return store.Value[bool](ctx, s, `
		SELECT NOT EXISTS (SELECT FROM repos r, LATERAL (
			SELECT FROM issues WHERE repo_id = r.id AND read_revision <> revision AND NOT pull_request LIMIT 1) unread
		WHERE r.project_id = $1 AND NOT r.superseded)`, projectID)
}
