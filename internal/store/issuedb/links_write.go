package issuedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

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
		SELECT concat_ws(' ', identity_version, rules_applied_through,
			(SELECT max(started) FROM runs WHERE project_id = $1), (SELECT max(id) FROM runs), (SELECT max(id) FROM attempts),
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
	statements.Queue(`SELECT FROM issue_facts WHERE issue_id = ANY($1) ORDER BY issue_id FOR UPDATE`, ids)
	statements.Queue(`DELETE FROM issue_links WHERE issue_id = ANY($1)`, ids)
	statements.Queue(`DELETE FROM issue_tests WHERE issue_id = ANY($1)`, ids)
	statements.Queue(`
		INSERT INTO issue_links (issue_id, cluster_id, strength, found, reason)
		SELECT issue_id, cluster_id, 'strong', 'strong', reason FROM (`+fixedTies+`) t WHERE issue_id = ANY($2) ON CONFLICT DO NOTHING`, projectID, ids)
	for i, found := range links {
		// The issue, the cluster or the test may have gone since it was read.
		for _, link := range found.Clusters {
			statements.Queue(`
				INSERT INTO issue_links (issue_id, cluster_id, strength, found, reason)
				SELECT f.issue_id, coalesce(c.successor_id, c.id), $3, $3, $4 FROM issue_facts f, clusters c WHERE f.issue_id = $1 AND c.id = $2
				ON CONFLICT DO NOTHING`, ids[i], link.Cluster, link.Strength, store.Storable(link.Reason))
		}
		statements.Queue(`
			WITH named AS (INSERT INTO issue_tests SELECT f.issue_id, t.id FROM issue_facts f, tests t WHERE f.issue_id = $1 AND t.id = ANY($2))
			UPDATE issue_facts SET linked_jobs = $3, umbrella = $4 WHERE issue_id = $1 AND (linked_jobs, umbrella) <> ($3::text[], $4::boolean)`,
			ids[i], found.Tests, store.StorableList(found.Jobs), found.Umbrella)
	}
	statements.Queue(applyDecisions, ids)
	if err := s.SendBatch(ctx, &statements).Close(); err != nil {
		return err
	}
	if err := judgeCourses(ctx, s, projectID, ids); err != nil {
		return err
	}
	_, err := s.Exec(ctx, `UPDATE issue_facts SET unlinked = false WHERE issue_id = ANY($1)`, ids)
	return err
}

// applyDecisions takes the latest decision where a merge has brought several together.
const applyDecisions = `
	INSERT INTO issue_links (issue_id, cluster_id, strength, reason)
	SELECT DISTINCT ON (1, 2) d.issue_id, coalesce(c.successor_id, c.id), CASE WHEN d.confirmed THEN 'confirmed' ELSE 'rejected' END, 'A person decided.'
	FROM link_decisions d JOIN clusters c ON c.id = d.cluster_id WHERE d.issue_id = ANY($1) ORDER BY 1, 2, d.decided DESC
	ON CONFLICT (issue_id, cluster_id) DO UPDATE SET strength = excluded.strength`

// DecideLink records that a cluster is an issue's failure, or is not. With nil it withdraws the decision.
func DecideLink(ctx context.Context, s *store.Store, projectID int32, issue Issue, clusterID int64, confirmed *bool) error {
	clusterID, err := clusterdb.CurrentCluster(ctx, s, projectID, clusterID)
	if err != nil {
		return err
	}
	ids := []int64{issue.Cursor}
	var statements pgx.Batch
	statements.Queue(`SELECT FROM issue_facts WHERE issue_id = $1 FOR UPDATE`, issue.Cursor)
	statements.Queue(`DELETE FROM link_decisions WHERE issue_id = $1 AND cluster_id IN (SELECT id FROM clusters WHERE $2 IN (id, successor_id))`, issue.Cursor, clusterID)
	statements.Queue(`DELETE FROM issue_links WHERE issue_id = $1 AND cluster_id = $2 AND found IS NULL`, issue.Cursor, clusterID)
	statements.Queue(`UPDATE issue_links SET strength = found WHERE issue_id = $1 AND cluster_id = $2`, issue.Cursor, clusterID)
	if confirmed != nil {
		statements.Queue(`INSERT INTO link_decisions (issue_id, cluster_id, confirmed) VALUES ($1, $2, $3)`, issue.Cursor, clusterID, *confirmed)
	}
	statements.Queue(applyDecisions, ids)
	if err := s.SendBatch(ctx, &statements).Close(); err != nil {
		return err
	}
	return judgeCourses(ctx, s, projectID, ids)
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
	var statements pgx.Batch
	for _, issue := range issues {
		var own []triage.Trace
		for _, id := range issue.Clusters {
			own = append(own, traces[id]...)
		}
		course, last := triage.CourseOf(own, store.UTCOrZero(issue.Closed), store.UTCOrZero(issue.Newest))
		statements.Queue(`UPDATE issue_facts SET course = $2, last_failure = $3 WHERE issue_id = $1 AND (course, last_failure) IS DISTINCT FROM ($2, $3)`,
			issue.ID, course, store.OrNull(last))
	}
	return s.SendBatch(ctx, &statements).Close()
}
