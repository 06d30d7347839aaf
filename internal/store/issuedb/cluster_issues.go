package issuedb

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
)

// selectTies lists the issues that cover the clusters $2 of the project $1, or with null any of its clusters. A tie may repeat.
const selectTies = `
	WITH named AS (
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
		WHERE u.project_id = $1 AND u.issue_number > 0 AND u.cluster_id IS NOT NULL AND ($2 IS NULL OR u.cluster_id = ANY($2)))
	SELECT t.cluster_id, t.repo, t.number, ` + tiedColumns + ` FROM named t LEFT JOIN issues i ON i.repo_id = t.repo_id AND i.number = t.number
	UNION ALL
	SELECT k.cluster_id, r.name, i.number, ` + tiedColumns + `
	FROM issue_links k JOIN issues i ON i.id = k.issue_id JOIN repos r ON r.id = i.repo_id AND r.project_id = $1 AND NOT r.superseded
	WHERE k.covers AND ($2 IS NULL OR k.cluster_id = ANY($2))`

const tiedColumns = `coalesce(i.id, 0), coalesce(i.pull_request, false), coalesce(i.title, ''), coalesce(i.state, ''), coalesce(i.url, ''), nullif(i.assignees, '{}')`

// ClusterIssues returns the issues that the bot filed for each of the clusters, or that a rule or a link ties to it, open ones first.
// Each has what a link to it shows, or if it is not mirrored only its repository and number. Other clusters may be added.
func ClusterIssues(ctx context.Context, s *store.Store, projectID int32, clusterIDs []int64) (map[int64][]Issue, error) {
	// Planning for a longer list takes more time than reading every tie.
	const longList = 1000
	issues := map[int64][]Issue{}
	if len(clusterIDs) == 0 {
		return issues, nil
	} else if len(clusterIDs) > longList {
		clusterIDs = nil
	}
	rows, _ := s.Query(ctx, selectTies, projectID, clusterIDs)
	var clusterID int64
	var i Issue
	_, err := pgx.ForEachRow(rows, []any{&clusterID, &i.Repo, &i.Number, &i.Cursor, &i.PullRequest, &i.Title, (*string)(&i.State), &i.URL, &i.Assignees}, func() error {
		if at, known := slices.BinarySearchFunc(issues[clusterID], i, openFirst); !known {
			issues[clusterID] = slices.Insert(issues[clusterID], at, i)
		}
		return nil
	})
	return issues, err
}

// openFirst puts those of an unknown state before the closed ones.
func openFirst(a, b Issue) int {
	states := []ci.IssueState{ci.IssueOpen, "", ci.IssueClosed}
	return cmp.Or(slices.Index(states, a.State)-slices.Index(states, b.State), cmp.Compare(a.Cursor, b.Cursor), cmp.Compare(a.Repo, b.Repo), a.Number-b.Number)
}
