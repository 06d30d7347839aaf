package issuedb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
)

// RepoCopy is one project's copy of a repository.
type RepoCopy struct {
	ID      int32
	Name    string
	Project string
}

// RepoCopies lists the copies of the repository that has an id on GitHub.
func RepoCopies(ctx context.Context, s *store.Store, githubID int64) ([]RepoCopy, error) {
	return store.All[RepoCopy](ctx, s, `
		SELECT r.id, r.name, p.name FROM repos r JOIN projects p ON p.id = r.project_id
		WHERE r.github_id = $1 AND NOT r.superseded ORDER BY r.id`, githubID)
}

// ApplyChange stores what a webhook tells, unless what is stored is as new, and reports whether that
// changed anything. It moves no mark, so polling still finds what was not delivered.
func ApplyChange(ctx context.Context, s *store.Store, repoID int32, change ci.TrackerChange) (changed bool, err error) {
	rows := 0
	err = WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		if change.Issue != nil {
			countRows(queueIssueVersion(statements, repoID, *change.Issue, keepStored), &rows)
		}
		if change.Pull != nil {
			countRows(queuePull(statements, repoID, *change.Pull, keepStored), &rows)
		}
		if change.Comment != nil {
			countRows(QueueComment(statements, repoID, *change.Comment, keepStored), &rows)
		}
		if change.RemovedComment != 0 {
			countRows(queueCommentRemoval(statements, repoID, change.RemovedComment), &rows)
		}
		if change.RemovedIssue != 0 {
			countRows(queueIssueRemoval(statements, repoID, change.RemovedIssue), &rows)
		}
	})
	return rows > 0, err
}
