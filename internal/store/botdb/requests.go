package botdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/store"
)

// BeginRequest is BeginWrite for what a triager has asked for, which is audited with it.
func BeginRequest(ctx context.Context, s *store.Store, projectID, repoID int32, e bot.Entry, change store.Change) error {
	return pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		if err := BeginWrite(ctx, tx, projectID, repoID, e); err != nil {
			return err
		}
		return store.Audit(ctx, tx, projectID, change)
	})
}

// UnsettledRequests lists triagers' changes to an issue, or with 0 to any, of which it is not known whether they were made.
func UnsettledRequests(ctx context.Context, s *store.Store, repoID int32, number int) ([]bot.Entry, error) {
	rows, _ := s.Query(ctx, `
		SELECT `+entryColumns+` FROM bot_log l
		WHERE repo_id = $1 AND asked_by <> '' AND outcome = 'sending' AND action <> 'file' AND $2 IN (0, issue_number) ORDER BY id`, repoID, number)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (bot.Entry, error) { return scanEntry(row) })
}

// AskedFilings counts the issues that triagers of any project have tried to file in a repository on GitHub. One under way is not counted yet.
func AskedFilings(ctx context.Context, s *store.Store, githubID int64) (int, error) {
	return store.Value[int](ctx, s, `
		SELECT count(*) FILTER (WHERE outcome <> 'sending' OR detail <> '') FROM bot_log l JOIN repos r ON r.id = l.repo_id
		WHERE r.github_id = $1 AND asked_by <> '' AND action = 'file'`, githubID)
}
