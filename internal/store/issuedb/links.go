package issuedb

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Link ties an issue to a cluster.
type Link struct {
	Issue        Issue
	ClusterID    int64
	ClusterTitle string
	// Strength is confirmed, strong, likely, related or rejected. Covers is true of the first three.
	Strength, Reason string
	Covers, Umbrella bool
	// Assignees are the issue's, also those that only a command names.
	Assignees []string
}

// LinkFilter selects links by their issue's Cursor, or by cluster.
type LinkFilter struct {
	IssueIDs, ClusterIDs []int64
	// Covering leaves out the related and the rejected.
	Covering bool
	// Limit is 0 for all.
	Limit int
}

// Links lists links: those that cover their failure first, then those of open issues, the strongest and the oldest.
func Links(ctx context.Context, s *store.Store, projectID int32, filter LinkFilter) ([]Link, error) {
	rows, _ := s.Query(ctx, `
		SELECT `+IssueColumns+`, c.id, coalesce(c.name, c.title), l.strength, l.reason, l.covers, coalesce(f.umbrella, false), coalesce(f.assignees, '{}')
		FROM (SELECT l.*, row_number() OVER (
				ORDER BY NOT l.covers, i.state IS NOT DISTINCT FROM 'closed', array_position('{confirmed,strong,likely,related}', l.strength), i.number, l.cluster_id) AS place
			FROM issue_links l JOIN issues i ON i.id = l.issue_id JOIN repos r ON r.id = i.repo_id
			WHERE r.project_id = $1 AND NOT r.superseded AND (l.issue_id = ANY($2) OR l.cluster_id = ANY($3)) AND (l.covers OR NOT $4)
			ORDER BY place LIMIT $5) l
		JOIN issues i ON i.id = l.issue_id JOIN repos r ON r.id = i.repo_id JOIN clusters c ON c.id = l.cluster_id
		LEFT JOIN issue_facts f ON f.issue_id = i.id ORDER BY l.place`,
		projectID, filter.IssueIDs, filter.ClusterIDs, filter.Covering, store.OrNull(filter.Limit))
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (l Link, err error) {
		l.Issue, err = ScanIssue(row, &l.ClusterID, &l.ClusterTitle, &l.Strength, &l.Reason, &l.Covers, &l.Umbrella, &l.Assignees)
		return l, err
	})
}

// IssueTests lists the tests that an issue names and that have failed.
func IssueTests(ctx context.Context, s *store.Store, issue Issue) ([]triage.Test, error) {
	return store.All[triage.Test](ctx, s, `
		SELECT id, suite, name, origin, job_level FROM tests WHERE id IN (SELECT test_id FROM issue_tests WHERE issue_id = $1) ORDER BY suite, name`, issue.Cursor)
}

// TestIssues lists the issues that name a test, open ones first, then the newest.
func TestIssues(ctx context.Context, s *store.Store, projectID, testID int32, limit int) ([]Issue, error) {
	return SelectIssues(ctx, s, `
		FROM issue_tests t JOIN issues i ON i.id = t.issue_id JOIN repos r ON r.id = i.repo_id
		WHERE t.test_id = $2 AND r.project_id = $1 AND NOT r.superseded
		ORDER BY i.state IS NOT DISTINCT FROM 'closed', i.number DESC LIMIT $3`, projectID, testID, limit)
}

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

// Linkable is an issue as linking needs it.
type Linkable struct {
	ID int64
	// Issue has only its state and times.
	Issue ci.Issue
	Clues triage.Clues
}

// NoteFailures marks the issues that new failures could concern as unlinked, if any have arrived or been
// regrouped since the last call: the open ones, those with a link, and those closed in the last half year.
func NoteFailures(ctx context.Context, s *store.Store, projectID int32) error {
	now, err := store.One[Fingerprint](ctx, s, `
		SELECT concat_ws(' ', identity_version, rules_applied_through, regroupings,
			(SELECT max(started) FROM runs WHERE project_id = $1), (SELECT max(revision) FROM history_revisions WHERE project_id = $1),
			(SELECT count(*) FROM histories WHERE project_id = $1 AND judge_from IS NOT NULL),
			(SELECT (count(*), count(successor_id)) FROM clusters WHERE project_id = $1), (SELECT count(*) FROM job_names WHERE project_id = $1),
			(SELECT (count(*), max(id), sum(issue_number)) FROM rules WHERE project_id = $1),
			(SELECT count(*) FROM bot_log WHERE project_id = $1 AND key IS NOT NULL AND action = 'file' AND outcome = 'done'))
		FROM projects WHERE id = $1`, projectID)
	if err != nil {
		return err
	}
	if last, err := store.ReadSetting[Fingerprint](ctx, s, projectID, linkingSetting); err != nil || last == now {
		return err
	}
	return pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			UPDATE issue_facts SET unlinked = true WHERE NOT unlinked AND issue_id IN (
				SELECT i.id FROM repos r JOIN issues i ON i.repo_id = r.id JOIN issue_facts f ON f.issue_id = i.id
				WHERE r.project_id = $1 AND NOT i.pull_request AND f.clues IS NOT NULL
				  AND (i.state IS DISTINCT FROM 'closed' OR i.closed > (SELECT max(started) FROM runs WHERE project_id = $1) - interval '180 days')
				UNION SELECT issue_id FROM issue_links l JOIN clusters c ON c.id = l.cluster_id WHERE c.project_id = $1
				UNION SELECT issue_id FROM (`+fixedTies+`) t)`, projectID)
		if err != nil {
			return err
		}
		return store.WriteSetting(ctx, tx, projectID, linkingSetting, now)
	})
}

// fixedTies are the issues of the project $1 that the bot filed for a cluster, or that a rule names.
const fixedTies = `
	SELECT i.id AS issue_id, s.cluster_id, 'The bot filed it for this cause.' AS reason
	FROM bot_log l JOIN issues i ON (i.repo_id, i.number) = (l.repo_id, l.issue_number) JOIN signatures s ON s.project_id = $1 AND s.hash = ANY(l.signatures)
	WHERE l.project_id = $1 AND l.key IS NOT NULL AND l.action = 'file' AND l.outcome = 'done' AND s.cluster_id IS NOT NULL
	UNION SELECT i.id, u.cluster_id, 'The rule ' || u.name || ' names it.'
	FROM rules u JOIN repos r ON r.project_id = $1 AND lower(r.name) = lower(u.issue_repo) AND NOT r.superseded
	JOIN issues i ON (i.repo_id, i.number) = (r.id, u.issue_number) WHERE u.project_id = $1`

// Unlinked returns some of the issues that are to be linked again.
func Unlinked(ctx context.Context, s *store.Store, projectID int32, limit int) ([]Linkable, error) {
	rows, _ := s.Query(ctx, `
		SELECT i.id, coalesce(i.state, ''), i.created, i.closed, coalesce(f.clues, '{}')
		FROM issue_facts f JOIN issues i ON i.id = f.issue_id JOIN repos r ON r.id = i.repo_id WHERE f.unlinked AND r.project_id = $1 LIMIT $2`, projectID, limit)
	return store.Scan(rows, func(l *Linkable) []any {
		return []any{&l.ID, &l.Issue.State, store.UTC(&l.Issue.Created), store.UTC(&l.Issue.Closed), &l.Clues}
	})
}

// SaveLinks replaces what was found for each issue, lays people's decisions over it, and judges its failures.
func SaveLinks(ctx context.Context, s *store.Store, projectID int32, issues []Linkable, links []triage.Links) error {
	ids := lists.Map(issues, func(issue Linkable) int64 { return issue.ID })
	var statements pgx.Batch
	statements.Queue(keepPlans)
	statements.Queue(`SELECT FROM issue_facts WHERE issue_id = ANY($1) ORDER BY issue_id FOR UPDATE`, ids)
	statements.Queue(`DELETE FROM issue_links WHERE issue_id = ANY($1)`, ids)
	statements.Queue(`DELETE FROM issue_tests WHERE issue_id = ANY($1)`, ids)
	statements.Queue(`
		INSERT INTO issue_links (issue_id, cluster_id, strength, found, reason)
		SELECT issue_id, cluster_id, 'strong', 'strong', reason FROM (`+fixedTies+`) t WHERE issue_id = ANY($2) ON CONFLICT DO NOTHING`, projectID, ids)
	var clusters, tests, facts columns
	for i, found := range links {
		for _, link := range found.Clusters {
			clusters.add(ids[i], link.Cluster, link.Strength, store.Storable(link.Reason))
		}
		for _, test := range found.Tests {
			tests.add(ids[i], test)
		}
		facts.add(ids[i], store.StorableList(found.Jobs), found.Umbrella)
	}
	// The issue, the cluster or the test may have gone since it was read. Of two links to clusters that were merged, the first is kept.
	clusters.queue(&statements, `
		INSERT INTO issue_links (issue_id, cluster_id, strength, found, reason)
		SELECT issue_id, coalesce(c.successor_id, c.id), l.strength, l.strength, l.reason
		FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::text[]) WITH ORDINALITY AS l (issue_id, cluster_id, strength, reason, place)
		JOIN issue_facts USING (issue_id) JOIN clusters c ON c.id = l.cluster_id ORDER BY place ON CONFLICT DO NOTHING`)
	tests.queue(&statements, `
		INSERT INTO issue_tests SELECT issue_id, t.id FROM unnest($1::bigint[], $2::int[]) AS named (issue_id, test_id)
		JOIN issue_facts USING (issue_id) JOIN tests t ON t.id = named.test_id`)
	facts.queue(&statements, `
		UPDATE issue_facts f SET (linked_jobs, umbrella) = (`+textList("found.jobs")+`, found.umbrella)
		FROM unnest($1::bigint[], $2::jsonb[], $3::bool[]) AS found (issue_id, jobs, umbrella)
		WHERE f.issue_id = found.issue_id AND f.issue_id = ANY($1) AND (to_jsonb(f.linked_jobs), f.umbrella) <> (found.jobs, found.umbrella)`)
	statements.Queue(clusterdb.LinkAsDecided(`issue_id = ANY($1)`), ids)
	if err := s.SendBatch(ctx, &statements).Close(); err != nil {
		return err
	}
	if err := judgeCourses(ctx, s, projectID, ids); err != nil {
		return err
	}
	_, err := s.Exec(ctx, `UPDATE issue_facts SET unlinked = false WHERE issue_id = ANY($1)`, ids)
	return err
}

// DecideLink records that a cluster's failures are an issue's, or are not. With nil it withdraws the decision.
func DecideLink(ctx context.Context, s *store.Store, projectID int32, issue Issue, clusterID int64, confirmed *bool) error {
	err := s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		if err := clusterdb.Decide(ctx, tx, projectID, []int64{clusterID}, func(d *curation.Decisions) { d.Link(issue.Cursor, confirmed) }); err != nil {
			return err
		}
		repoID, err := store.Value[int32](ctx, tx, `SELECT repo_id FROM issues WHERE id = $1`, issue.Cursor)
		if err != nil {
			return err
		}
		action := "withdraw_link"
		if confirmed != nil {
			action = map[bool]string{true: "confirm_link", false: "reject_link"}[*confirmed]
		}
		return store.Audit(ctx, tx, projectID, store.Change{Action: action, Target: issue.AuditTarget(),
			Detail: "to " + store.ClusterNames(clusterID), Clusters: []int64{clusterID}, RepoID: repoID, Issue: issue.Number})
	})
	if err != nil {
		return err
	}
	return judgeCourses(ctx, s, projectID, []int64{issue.Cursor})
}

func judgeCourses(ctx context.Context, s *store.Store, projectID int32, issueIDs []int64) error {
	issues, err := store.All[struct {
		ID             int64
		Closed, Newest *time.Time
		Clusters       []int64
	}](ctx, s, `
		SELECT id, CASE WHEN state = 'closed' THEN closed END, (SELECT max(started) FROM runs WHERE project_id = $1),
		       ARRAY(SELECT cluster_id FROM issue_links WHERE issue_id = i.id AND covers)
		FROM issues i WHERE id = ANY($2) ORDER BY id`, projectID, issueIDs)
	if err != nil {
		return err
	}
	var clusterIDs []int64
	for _, issue := range issues {
		clusterIDs = append(clusterIDs, issue.Clusters...)
	}
	traces, err := Traces(ctx, s, clusterIDs)
	if err != nil {
		return err
	}
	var courses columns
	for _, issue := range issues {
		var own []triage.Trace
		for _, id := range issue.Clusters {
			own = append(own, traces[id]...)
		}
		course, last := triage.CourseOf(own, store.UTCOrZero(issue.Closed), store.UTCOrZero(issue.Newest))
		courses.add(issue.ID, course, store.OrNull(last))
	}
	var statements pgx.Batch
	courses.queue(&statements, `
		UPDATE issue_facts f SET (course, last_failure) = (judged.course, judged.last)
		FROM unnest($1::bigint[], $2::text[], $3::timestamptz[]) AS judged (issue_id, course, last)
		WHERE f.issue_id = judged.issue_id AND f.issue_id = ANY($1) AND (f.course, f.last_failure) IS DISTINCT FROM (judged.course, judged.last)`)
	return s.SendBatch(ctx, &statements).Close()
}
