package issuedb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/triage/similar"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Duplicate is an earlier issue that another may duplicate.
type Duplicate struct {
	Issue
	// Score is from 0 to 1. From similar.Likely on, it is a likely duplicate.
	Score   float64
	Reasons []string
}

// LikelyDuplicates has the likely earlier duplicate of those issues that the last pass found one for, by their Cursor.
func LikelyDuplicates(ctx context.Context, s *store.Store, issues []Issue) (map[int64]Duplicate, error) {
	ids := lists.Map(issues, func(issue Issue) int64 { return issue.Cursor })
	rows, _ := s.Query(ctx, `
		SELECT `+IssueColumns+`, d.issue_id, d.score, d.reasons
		FROM issue_duplicates d JOIN issues i ON i.id = d.earlier_id JOIN repos r ON r.id = i.repo_id WHERE d.issue_id = ANY($1)`, ids)
	found := map[int64]Duplicate{}
	_, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (id int64, err error) {
		var d Duplicate
		d.Issue, err = ScanIssue(row, &id, &d.Score, &d.Reasons)
		found[id] = d
		return id, err
	})
	return found, err
}

// SharedFacts lists the clusters, tests and jobs that each of some issues has in common with others of its repository, by its Cursor.
func SharedFacts(ctx context.Context, s *store.Store, issues []Issue) (map[int64][]similar.Shared, error) {
	// OFFSET 0 keeps the planner to one look-up in the index for each name.
	named := func(kind, column string) string {
		return `
			SELECT own.issue_id, o.issue_id, '` + kind + `', name, name, cardinality(own.` + column + `), cardinality(o.` + column + `)
			FROM issue_facts own, unnest(own.` + column + `) name, LATERAL (
				SELECT issue_id, ` + column + ` FROM issue_facts WHERE ` + column + ` <> '{}' AND ` + column + ` @> ARRAY[name] OFFSET 0) o
			WHERE own.issue_id = ANY($1)`
	}
	rows, _ := s.Query(ctx, `
		WITH shared (own_id, issue_id, kind, key, name, ours, theirs) AS (
			SELECT own.issue_id, o.issue_id, 'cluster', c.id::text, c.title, (SELECT count(*) FROM issue_links WHERE issue_id = own.issue_id AND covers),
			       (SELECT count(*) FROM issue_links WHERE issue_id = o.issue_id AND covers)
			FROM issue_links own JOIN issue_links o USING (cluster_id) JOIN clusters c ON c.id = own.cluster_id
			WHERE own.issue_id = ANY($1) AND own.covers AND o.covers
			UNION ALL `+named("test", "tests")+` UNION ALL `+named("job", "jobs")+`)
		SELECT own_id, i.number, kind, name, ours, theirs, count(*) OVER (PARTITION BY own_id, kind, key)
		FROM shared, LATERAL (SELECT repo_id, number FROM issues WHERE id = shared.issue_id OFFSET 0) i
		WHERE issue_id <> own_id AND i.repo_id = (SELECT repo_id FROM issues WHERE id = own_id)
		ORDER BY kind, name`, lists.Map(issues, func(issue Issue) int64 { return issue.Cursor }))
	byIssue := map[int64][]similar.Shared{}
	var id int64
	var shared similar.Shared
	_, err := pgx.ForEachRow(rows, []any{&id, &shared.Number, &shared.Kind, &shared.Name, &shared.Ours, &shared.Theirs, &shared.Uses}, func() error {
		byIssue[id] = append(byIssue[id], shared)
		return nil
	})
	return byIssue, err
}

// IssuesByNumber returns those of a repository's issues that exist.
func IssuesByNumber(ctx context.Context, s *store.Store, repoID int32, numbers []int) (map[int]Issue, error) {
	issues, err := SelectIssues(ctx, s, ` FROM issues i JOIN repos r ON r.id = i.repo_id WHERE i.repo_id = $1 AND i.number = ANY($2)`, repoID, numbers)
	return lists.ByKey(issues, func(i Issue) int { return i.Number }), err
}

// Uncompared is an issue whose likely duplicate is not known, or may have changed.
type Uncompared struct {
	Issue
	revision int64
	clusters []int64
}

// UncomparedIssues returns the newest such issues of a repository, leaving out those that are closed.
func UncomparedIssues(ctx context.Context, s *store.Store, repoID int32, limit int) ([]Uncompared, error) {
	if _, err := s.Exec(ctx, `
		WITH arrived AS (
			SELECT min(number) AS lowest, max(id) AS newest FROM issues
			WHERE repo_id = $1 AND NOT pull_request AND id > coalesce((SELECT through_id FROM compared_repos WHERE repo_id = $1), 0)),
		noted AS (
			INSERT INTO compared_repos SELECT $1, newest FROM arrived WHERE newest IS NOT NULL
			ON CONFLICT (repo_id) DO UPDATE SET through_id = excluded.through_id)
		UPDATE issue_duplicates SET revision = 0
		WHERE revision <> 0 AND issue_id IN (SELECT id FROM issues WHERE repo_id = $1 AND number > (SELECT lowest FROM arrived))`, repoID); err != nil {
		return nil, err
	}
	rows, _ := s.Query(ctx, `
		SELECT `+IssueColumns+`, i.revision, coalesce(k.clusters, '{}')
		FROM issues i JOIN repos r ON r.id = i.repo_id LEFT JOIN issue_duplicates d ON d.issue_id = i.id
		LEFT JOIN (SELECT issue_id, array_agg(cluster_id ORDER BY cluster_id) AS clusters FROM issue_links WHERE covers GROUP BY issue_id) k ON k.issue_id = i.id
		WHERE i.repo_id = $1 AND i.state IS DISTINCT FROM 'closed' AND NOT i.pull_request
		  AND (d.revision, d.clusters) IS DISTINCT FROM (i.revision, coalesce(k.clusters, '{}'))
		ORDER BY i.number DESC LIMIT $2`, repoID, limit)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (u Uncompared, err error) {
		u.Issue, err = ScanIssue(row, &u.revision, &u.clusters)
		return u, err
	})
}

// SaveLikelyDuplicates stores each issue's likely duplicate, which is zero where it has none.
func SaveLikelyDuplicates(ctx context.Context, s *store.Store, issues []Uncompared, likely []Duplicate) error {
	var rows columns
	for i, issue := range issues {
		rows.add(issue.Cursor, issue.revision, issue.clusters, likely[i].Cursor, likely[i].Score, store.StorableList(likely[i].Reasons))
	}
	statements := store.LookUps()
	rows.queue(statements, `
		INSERT INTO issue_duplicates (issue_id, revision, clusters, earlier_id, score, reasons)
		SELECT issue_id, revision, `+textList("clusters")+`::bigint[], (SELECT id FROM issues WHERE id = earlier_id), score, `+textList("reasons")+`
		FROM unnest($1::bigint[], $2::bigint[], $3::jsonb[], $4::bigint[], $5::float8[], $6::jsonb[]) AS found (issue_id, revision, clusters, earlier_id, score, reasons),
			LATERAL (SELECT FROM issues WHERE id = found.issue_id OFFSET 0) still_there
		ON CONFLICT (issue_id) DO UPDATE SET (revision, clusters, earlier_id, score, reasons)
		  = (excluded.revision, excluded.clusters, excluded.earlier_id, excluded.score, excluded.reasons)`)
	return s.SendBatch(ctx, statements).Close()
}
