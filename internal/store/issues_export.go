package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
)

// IssueRecords adds to issues what a file keeps of them: their comments and events, and whether an empty list is known to be so.
func (s *Store) IssueRecords(ctx context.Context, issues []Issue) ([]ci.IssueRecord, error) {
	ids, records, byID := make([]int64, len(issues)), make([]ci.IssueRecord, len(issues)), map[int64]*ci.IssueRecord{}
	for i, issue := range issues {
		ids[i], records[i], byID[issue.Cursor] = issue.Cursor, ci.IssueRecord{Repo: issue.Repo, Issue: issue.Issue}, &records[i]
	}
	comments, err := s.Comments(ctx, ids)
	if err != nil {
		return nil, err
	}
	lists, err := queryAll[struct {
		ID                int64
		Labels, Assignees []string
	}](ctx, s, `SELECT id, labels, assignees FROM issues WHERE id = ANY($1)`, ids)
	if err != nil {
		return nil, err
	}
	for _, l := range lists {
		byID[l.ID].Labels, byID[l.ID].Assignees, byID[l.ID].Comments = l.Labels, l.Assignees, comments[l.ID]
	}
	rows, _ := s.Query(ctx, `
		SELECT i.id, e.github_id, e.number, e.kind, coalesce(e.actor_id, 0), coalesce(e.actor, ''), coalesce(e.subject, ''), coalesce(e.commit, ''), e.created
		FROM issues i JOIN issue_events e USING (repo_id, number) WHERE i.id = ANY($1) ORDER BY e.created, e.github_id`, ids)
	var id int64
	var e ci.Event
	_, err = pgx.ForEachRow(rows, []any{&id, &e.ID, &e.Number, &e.Kind, &e.Actor.ID, &e.Actor.Login, &e.Subject, &e.Commit, &e.Created}, func() error {
		e.Created = e.Created.UTC()
		byID[id].Events = append(byID[id].Events, e)
		return nil
	})
	return records, err
}
