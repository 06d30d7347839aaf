package issuedb

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/search"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// InQueue selects a queue's issues as i, with their repository as r and their facts as f.
const InQueue = queueScope + ` AND ` + queueVerdict

// queueScope has the conditions that can be told of any issue.
const queueScope = `
	FROM issues i JOIN repos r ON r.id = i.repo_id JOIN issue_facts f ON f.issue_id = i.id
	WHERE r.project_id = @project AND NOT r.superseded AND NOT i.pull_request
	  AND CASE WHEN @closed::bool THEN i.state = 'closed' ELSE ` + isOpen + ` END
	  AND (@repo::text = '' OR lower(r.name) = lower(@repo)) AND (@owner::text = '' OR @owner = ANY(` + ownersOf + `))
	  AND (@labels::text[] = '{}' OR NOT EXISTS (SELECT FROM unnest(@labels) wanted WHERE NOT EXISTS (SELECT FROM unnest(f.labels) l WHERE l ILIKE wanted)))
	  AND (@without::text[] = '{}' OR NOT EXISTS (SELECT FROM unnest(f.labels) l WHERE l ILIKE ANY(@without)))
	  AND CASE @failure::text WHEN '' THEN true WHEN 'not_happening' THEN f.course NOT IN ('happening', 'returned')
	                          WHEN 'happening' THEN f.course IN ('happening', 'returned') ELSE f.course = @failure END
	  AND (@failure <> 'returned' OR coalesce(i.state_reason, '') NOT IN ('not_planned', 'duplicate') AND NOT EXISTS (
		SELECT FROM issue_links own JOIN issue_links other USING (cluster_id) JOIN issues o ON o.id = other.issue_id
		WHERE own.issue_id = i.id AND own.covers AND other.covers AND o.state = 'open' AND o.created > i.created))`

// queueVerdict has the other conditions. It is null for an issue that may belong in the queue, but lacks what would tell.
const queueVerdict = `((NOT @untriaged::bool OR CASE WHEN '` + string(triage.GapTriage) + `' <> ALL(f.unknown) THEN NOT f.triaged END)
	  AND (NOT @unowned::bool OR CASE WHEN '` + string(triage.GapOwners) + `' <> ALL(f.unknown) THEN f.owners = '{}' END)
	  AND (NOT @unassigned::bool OR f.assignees = '{}' AND CASE WHEN i.assignees IS NOT NULL OR '` + string(triage.GapComments) + `' <> ALL(f.unknown) THEN true END)
	  AND (@waiting::text = '' OR CASE WHEN '` + string(triage.GapTurn) + `' <> ALL(f.unknown) THEN f.waiting = @waiting END)
	  AND (NOT @duplicate::bool OR (SELECT d.earlier_id IS NOT NULL AND ` + Undismissed + ` FROM issue_duplicates d WHERE d.issue_id = i.id))
	  AND (@idle_since::timestamptz IS NULL OR f.active < @idle_since AND (i.created IS NULL OR i.created < @idle_since) AND NOT EXISTS (
		SELECT FROM issue_events e WHERE (e.repo_id, e.number) = (i.repo_id, i.number) AND e.kind = 'reopened' AND e.created >= @idle_since))
	  AND (@created_before::timestamptz IS NULL OR i.created < @created_before))`

// oldestFirstPage ends a query of issues i with at most @limit of them, from the one past the id @after.
const oldestFirstPage = `
	  AND (@after::bigint = 0 OR (coalesce(i.created, '-infinity'), i.number, i.id) > (SELECT coalesce(created, '-infinity'), number, id FROM issues WHERE id = @after))
	ORDER BY coalesce(i.created, '-infinity'), i.number, i.id LIMIT @limit`

// QueueArgs are the arguments of InQueue. Owner may be empty.
func QueueArgs(projectID int32, q triage.Queue, owner string, now time.Time) pgx.NamedArgs {
	patterns := func(globs []string) []string {
		like := make([]string, len(globs))
		for i, glob := range globs {
			whole := store.Containing(glob)
			like[i] = strings.ReplaceAll(whole[1:len(whole)-1], "*", "%")
		}
		return like
	}
	ago := func(length time.Duration) *time.Time {
		if length == 0 {
			return nil
		}
		return store.OrNull(now.Add(-length))
	}
	return pgx.NamedArgs{"project": projectID, "closed": q.Closed, "repo": store.Storable(q.Repo), "owner": store.Storable(owner),
		"labels": patterns(q.Labels), "without": patterns(q.WithoutLabels), "untriaged": q.Untriaged, "unowned": q.Unowned, "unassigned": q.Unassigned,
		"duplicate": q.Duplicate, "waiting": q.WaitingFor, "failure": string(q.Failure), "idle_since": ago(q.IdleFor), "created_before": ago(q.OlderThan)}
}

// UnknownInQueue lists the issues of which it cannot be told whether they belong in a queue, oldest first. Of the filter it takes After and Limit.
func UnknownInQueue(ctx context.Context, s *store.Store, projectID int32, queue triage.Queue, owner string, filter IssueFilter, now time.Time) ([]Issue, error) {
	args := QueueArgs(projectID, queue, owner, now)
	args["after"], args["limit"] = filter.After, store.OrNull(filter.Limit)
	return SelectIssues(ctx, s, queueScope+` AND `+queueVerdict+` IS NULL`+oldestFirstPage, args)
}

// QueueSummary is a queue with its size and age.
type QueueSummary struct {
	triage.Queue
	QueueCount
	// Days are its sizes on those of the last 30 days on which it was counted, oldest first.
	Days []QueueDay
}

// QueueCount is a queue's size and age.
type QueueCount struct {
	Size int
	// Oldest and Median are when its issues were opened, or its failures began. They are nil if none says.
	Oldest, Median *time.Time
	// Unknown counts the further issues of which it cannot be told whether they belong.
	Unknown int
}

// QueueDay is a queue's size on one day.
type QueueDay struct {
	Day  time.Time
	Size int
}

// CountQueues counts each of the project's queues, for one owner's issues or, with "", for all. The queue of clusters is given.
func CountQueues(ctx context.Context, s *store.Store, projectID int32, owner string, unreported QueueCount, now time.Time) ([]QueueSummary, error) {
	settings, err := TriageSettings(ctx, s, projectID)
	if err != nil {
		return nil, err
	}
	var summaries []QueueSummary
	var statements pgx.Batch
	for _, queue := range settings.AllQueues() {
		if queue.Name == triage.Unreported && owner != "" {
			continue
		}
		at := len(summaries)
		if summaries = append(summaries, QueueSummary{Queue: queue}); queue.Name == triage.Unreported {
			summaries[at].QueueCount = unreported
		} else {
			statements.Queue(`
				WITH judged AS MATERIALIZED (SELECT i.created, `+queueVerdict+` AS belongs`+queueScope+`)
				SELECT count(*) FILTER (WHERE belongs), min(created) FILTER (WHERE belongs),
				       percentile_disc(0.5) WITHIN GROUP (ORDER BY created) FILTER (WHERE belongs), count(*) FILTER (WHERE belongs IS NULL) FROM judged`,
				QueueArgs(projectID, queue, owner, now)).QueryRow(func(row pgx.Row) error {
				return row.Scan(&summaries[at].Size, &summaries[at].Oldest, &summaries[at].Median, &summaries[at].Unknown)
			})
		}
		if owner == "" {
			statements.Queue(`
				SELECT day::timestamptz, size FROM queue_days
				WHERE project_id = $1 AND queue = $2 AND day BETWEEN $3::timestamptz::date - 30 AND $3::timestamptz::date - 1 ORDER BY 1`,
				projectID, queue.Name, now).Query(func(rows pgx.Rows) error {
				days, err := pgx.CollectRows(rows, pgx.RowToStructByPos[QueueDay])
				summaries[at].Days = append(days, QueueDay{compact.At(now).Day().UTC(), summaries[at].Size})
				return err
			})
		}
	}
	return summaries, s.SendBatch(ctx, &statements).Close()
}

// RecordQueues notes today's size of each queue, for its trend.
func RecordQueues(ctx context.Context, s *store.Store, projectID int32, queues []QueueSummary, now time.Time) error {
	var statements pgx.Batch
	for _, queue := range queues {
		statements.Queue(`
			INSERT INTO queue_days VALUES ($1, $2, $3::timestamptz::date, $4)
			ON CONFLICT (project_id, queue, day) DO UPDATE SET size = $4 WHERE queue_days.size <> $4`, projectID, queue.Name, now, queue.Size)
	}
	return s.SendBatch(ctx, &statements).Close()
}

// QueuesRecorded reports whether RecordQueues has run on the day of now.
func QueuesRecorded(ctx context.Context, s *store.Store, projectID int32, now time.Time) (bool, error) {
	return store.Value[bool](ctx, s, `SELECT EXISTS (SELECT FROM queue_days WHERE project_id = $1 AND day = $2::timestamptz::date)`, projectID, now)
}

const (
	// Unowned stands for the owner of tests and issues that have none.
	Unowned = "none"
	// OwnerUnknown stands for the owner of issues of which too little is stored to tell.
	OwnerUnknown = search.OwnerUnknown
)

// ownersOf is the owners of an issue with the facts f, and never empty.
const ownersOf = `CASE WHEN f.owners <> '{}' THEN f.owners WHEN ` + ownerIsUnknown + ` THEN '{` + OwnerUnknown + `}' ELSE '{` + Unowned + `}' END`

const ownerIsUnknown = `f.owners = '{}' AND '` + string(triage.GapOwners) + `' = ANY(f.unknown)`

// OpenIssuesByOwner counts the others under Unowned and OwnerUnknown.
func OpenIssuesByOwner(ctx context.Context, s *store.Store, projectID int32) (map[string]int, error) {
	return store.Map[string, int](ctx, s, `
		SELECT owner, count(*) FROM issues i JOIN repos r ON r.id = i.repo_id JOIN issue_facts f ON f.issue_id = i.id, unnest(`+ownersOf+`) owner
		WHERE r.project_id = $1 AND NOT r.superseded AND NOT i.pull_request AND `+isOpen+` GROUP BY 1`, projectID)
}

// ReportedClusters lists those that are muted, or that an open issue or a rule covers.
func ReportedClusters(ctx context.Context, s *store.Store, projectID int32) ([]int64, error) {
	return store.Column[int64](ctx, s, `
		SELECT id FROM clusters WHERE project_id = $1 AND muted_until > now()
		UNION ALL SELECT l.cluster_id FROM issue_links l JOIN issues i ON i.id = l.issue_id WHERE l.covers AND `+isOpen+`
		UNION ALL SELECT u.cluster_id FROM rules u WHERE u.project_id = $1 AND u.issue_number > 0 AND NOT EXISTS (
			SELECT FROM issue_links l WHERE l.cluster_id = u.cluster_id AND l.covers)`, projectID)

}
