package botdb

import (
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// repoIssues lists by number those of the issues i of the repository $1 that meet a condition.
func repoIssues(ctx context.Context, s *store.Store, condition string, args ...any) ([]ci.Issue, error) {
	issues, err := issuedb.SelectIssues(ctx, s, ` FROM issues i JOIN repos r ON r.id = i.repo_id WHERE i.repo_id = $1 AND `+condition+` ORDER BY i.number`, args...)
	return lists.Map(issues, func(i issuedb.Issue) ci.Issue { return i.Issue }), err
}

// MarkedIssues returns a repository's issues that may carry the bot's marker, that it filed, labelled or
// closed, and those that they were closed in favour of.
func MarkedIssues(ctx context.Context, s *store.Store, repoID int32) ([]ci.Issue, error) {
	return repoIssues(ctx, s, `i.number IN (
		WITH RECURSIVE marked (number) AS (
			(SELECT number FROM issues WHERE repo_id = $1 AND body LIKE '%<!-- flakeline:%'
			 UNION SELECT issue_number FROM bot_log WHERE repo_id = $1 AND key IS NOT NULL AND (action = 'file' OR action IN ('label', 'close') AND asked_by = ''))
			UNION SELECT d.duplicate_of FROM marked JOIN issues d ON d.repo_id = $1 AND d.number = marked.number)
		SELECT number FROM marked)`, repoID)
}

// MarkedComments returns those that may carry the bot's marker, oldest first. Closed pull requests are done with.
func MarkedComments(ctx context.Context, s *store.Store, repoID int32) ([]ci.Comment, error) {
	rows, _ := s.Query(ctx, `
		SELECT github_id, number, coalesce(author_id, 0), coalesce(author, ''), body, coalesce(created, 'epoch') FROM comments c
		WHERE repo_id = $1 AND body LIKE '%<!-- flakeline:comment %'
		  AND (NOT EXISTS (SELECT FROM issues i WHERE i.repo_id = $1 AND i.number = c.number AND i.pull_request AND i.state = 'closed')
		       OR number IN (SELECT issue_number FROM bot_log WHERE repo_id = $1 AND outcome = 'sending'))
		ORDER BY created, github_id`, repoID)
	return store.Scan(rows, func(c *ci.Comment) []any {
		return []any{&c.ID, &c.Number, &c.Author.ID, &c.Author.Login, &c.Body, &c.Created}
	})
}

// SignatureClusters has the clusters that go by each of the signatures.
func SignatureClusters(ctx context.Context, s *store.Store, projectID int32, signatures []string) (map[string][]int64, error) {
	return store.Map[string, []int64](ctx, s, `
		SELECT encode(hash, 'hex'), array_agg(DISTINCT cluster_id) FROM cluster_signatures
		WHERE project_id = $1 AND cluster_id IS NOT NULL AND hash = ANY(`+signaturesFromHex("$2")+`) GROUP BY hash`, projectID, signatures)
}

// Founders has the first signature of each cluster, as a list of one.
func Founders(ctx context.Context, s *store.Store, clusterIDs []int64) (map[int64][]string, error) {
	return store.Map[int64, []string](ctx, s, `
		SELECT DISTINCT ON (cluster_id) cluster_id, ARRAY[encode(hash, 'hex')] FROM cluster_signatures
		WHERE cluster_id = ANY($1) ORDER BY cluster_id, version DESC, placed`, clusterIDs)
}

// RejectedLinks has, by an issue's number, the clusters that a person has said it is not about.
func RejectedLinks(ctx context.Context, s *store.Store, repoID int32) (map[int][]int64, error) {
	return store.Map[int, []int64](ctx, s, `
		SELECT i.number, array_agg(l.cluster_id) FROM issue_links l JOIN issues i ON i.id = l.issue_id WHERE i.repo_id = $1 AND l.strength = 'rejected' GROUP BY 1`, repoID)
}

// Links lists the links to the causes, and to the clusters that a repository's open issues cover, the best first.
func Links(ctx context.Context, s *store.Store, projectID, repoID int32, causes []ci.Cause) ([]bot.Link, error) {
	clusters, err := store.Column[int64](ctx, s, `
		SELECT DISTINCT l.cluster_id FROM issue_links l JOIN issues i ON i.id = l.issue_id WHERE i.repo_id = $1 AND i.state = 'open' AND l.covers`, repoID)
	if err != nil {
		return nil, err
	}
	for _, cause := range causes {
		clusters = append(clusters, cause.ClusterID)
	}
	stored, err := issuedb.Links(ctx, s, projectID, issuedb.LinkFilter{ClusterIDs: clusters})
	var links []bot.Link
	for _, link := range stored {
		if link.Strength != "rejected" {
			links = append(links, bot.Link{ClusterID: link.ClusterID, Repo: link.Issue.Repo, Issue: link.Issue.Issue, Covers: link.Covers, Umbrella: link.Umbrella})
		}
	}
	return links, err
}

// IssuesOpenedSince lists a repository's open issues from a time on.
func IssuesOpenedSince(ctx context.Context, s *store.Store, repoID int32, since time.Time) ([]issuedb.Issue, error) {
	return issuedb.SelectIssues(ctx, s, `
		FROM issues i JOIN repos r ON r.id = i.repo_id WHERE i.repo_id = $1 AND NOT i.pull_request AND i.state = 'open' AND i.created >= $2 ORDER BY i.number`, repoID, since)
}

// OpenPullsTestedSince lists a repository's open pull requests that have run from a time on, the latest so many.
func OpenPullsTestedSince(ctx context.Context, s *store.Store, projectID int32, repo issuedb.Repo, since time.Time, limit int) ([]ci.Issue, error) {
	return repoIssues(ctx, s, `i.pull_request AND i.state = 'open' AND i.number IN (
		SELECT pulls[1] FROM runs WHERE project_id = $2 AND started >= $3 AND kind = 'presubmit' AND (repo = '' OR lower(repo) = lower($4))
		GROUP BY 1 ORDER BY max(started) DESC LIMIT $5)`, repo.ID, projectID, since, repo.GitHub.Name, limit)
}

// IdleIssues lists the open issues of a repository that are in the stale queue, the longest idle first, without their bodies.
func IdleIssues(ctx context.Context, s *store.Store, projectID int32, repo issuedb.Repo, now time.Time) ([]bot.Idle, error) {
	settings, err := issuedb.TriageSettings(ctx, s, projectID)
	queues := settings.AllQueues()
	at := slices.IndexFunc(queues, func(q triage.Queue) bool { return q.Name == triage.StaleQueue })
	if err != nil || at < 0 {
		return nil, err
	}
	args := issuedb.QueueArgs(projectID, queues[at], "", now)
	args["repo_id"] = repo.ID
	rows, _ := s.Query(ctx, `SELECT i.number, i.title, i.state, coalesce(i.state_reason, ''), i.labels, f.active `+issuedb.InQueue+`
		AND i.repo_id = @repo_id AND i.state = 'open' AND f.active IS NOT NULL ORDER BY f.active, i.number`, args)
	return store.Scan(rows, func(i *bot.Idle) []any {
		return []any{&i.Issue.Number, &i.Issue.Title, &i.Issue.State, &i.Issue.StateReason, &i.Issue.Labels, &i.Since}
	})
}

// SureDuplicate is the number of an open issue that a later one surely repeats, or 0. Like wording is not
// enough, as sibling tasks have it too: both must also have the same title, or be about the same failures.
func SureDuplicate(ctx context.Context, s *store.Store, repoID int32, number int) (int, error) {
	return store.Value[int](ctx, s, `
		SELECT coalesce(max(e.number), 0)
		FROM issues i JOIN issue_duplicates d ON d.issue_id = i.id JOIN issues e ON e.id = d.earlier_id
		WHERE i.repo_id = $1 AND i.number = $2 AND e.state = 'open' AND `+issuedb.Undismissed+` AND i.body !~ ('#' || e.number || '\y')
		  AND (lower(trim(i.title)) = lower(trim(e.title))
		       OR d.clusters <> '{}' AND d.clusters = ARRAY(SELECT cluster_id FROM issue_links WHERE issue_id = e.id AND covers ORDER BY 1))`, repoID, number)
}
