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

// startOf is the first $3 characters of a text. Counting them is slow, and most texts have fewer bytes than that.
func startOf(column string) string {
	return `CASE WHEN octet_length(` + column + `) > $3 THEN left(` + column + `, $3) ELSE ` + column + ` END`
}

// IssueTexts returns the repository's issues that have changed after a revision, without pull requests.
func IssueTexts(ctx context.Context, s *store.Store, repoID int32, afterRevision int64) ([]similar.Issue, error) {
	rows, _ := s.Query(ctx, `
		SELECT number, coalesce(author, ''), title, `+startOf("body")+`, created, closed FROM issues
		WHERE repo_id = $1 AND revision > $2 AND NOT pull_request`, repoID, afterRevision, similar.BodyBytes)
	return store.Scan(rows, func(issue *similar.Issue) []any {
		return []any{&issue.Number, &issue.Author, &issue.Title, &issue.Body, store.UTC(&issue.Created), store.UTC(&issue.Closed)}
	})
}

// LabelExamples returns the newest issues of some repositories whose labels are known, real or asked for by commands.
// It leaves out those with a label that the bot chose, until a maintainer has replied and let it stand.
func LabelExamples(ctx context.Context, s *store.Store, repoIDs []int32, limit int) ([]suggest.Example, error) {
	rows, _ := s.Query(ctx, `
		SELECT r.name, i.title, `+startOf("i.body")+`, coalesce(i.labels, f.labels), i.created, i.state IS DISTINCT FROM 'closed'
		FROM issues i JOIN repos r ON r.id = i.repo_id LEFT JOIN issue_facts f ON f.issue_id = i.id
		WHERE i.repo_id = ANY($1) AND NOT i.pull_request AND (i.labels IS NOT NULL OR f.labels <> '{}')
		  AND NOT EXISTS (
			SELECT FROM bot_log l WHERE l.repo_id = i.repo_id AND l.issue_number = i.number AND l.outcome = 'done' AND f.responded IS NULL
			   AND (l.action = 'file' OR l.action = 'label' AND l.asked_by = '' AND l.topic = ANY(i.labels)))
		ORDER BY coalesce(i.created, '-infinity') DESC, i.number DESC, i.id DESC LIMIT $2`, repoIDs, limit, suggest.BodyBytes)
	return store.Scan(rows, func(e *suggest.Example) []any {
		return []any{&e.Repo, &e.Title, &e.Body, &e.Labels, store.UTC(&e.Created), &e.Open}
	})
}

// ThreadsRead reports whether the commands of all issues have been read, which LabelExamples depends on.
func ThreadsRead(ctx context.Context, s *store.Store, projectID int32) (bool, error) {
	return store.Value[bool](ctx, s, `
		SELECT NOT EXISTS (SELECT FROM repos r, LATERAL (
			SELECT FROM issues WHERE repo_id = r.id AND read_revision <> revision AND NOT pull_request LIMIT 1) unread
		WHERE r.project_id = $1 AND NOT r.superseded)`, projectID)
}
