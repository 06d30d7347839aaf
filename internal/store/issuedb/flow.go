package issuedb

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/triage"
)

// IssueWeek counts the issues opened and closed in a week that begins on Monday, in UTC.
type IssueWeek struct {
	Week           time.Time
	Opened, Closed int
}

// OwnerFlow is how one owner's issues moved. Owner is empty for those with none, and "*" for all.
type OwnerFlow struct {
	Owner          string
	Opened, Closed int
	// Answered counts those of Opened that a maintainer has replied to.
	Answered int
	// The medians in seconds from opening to the first reply, and to closing; nil with nothing to measure.
	ToRespond, ToClose *float64
	// RepliesUnknown counts those of Opened of which it cannot be told whether they are answered.
	RepliesUnknown int
	// OpenedUnknown and ClosedUnknown count the further issues that may have been opened or closed in these weeks, but have no date or state to tell.
	OpenedUnknown, ClosedUnknown int
}

// IssueFlow covers the weeks up to the newest issue, so that an export looks as it did on its last day. A date in the future is in no week.
type IssueFlow struct {
	From   time.Time
	Weeks  []IssueWeek
	Owners []OwnerFlow
}

// Flow measures the last weeks, for one owner or, with "", for all.
func Flow(ctx context.Context, s *store.Store, projectID int32, owner string, weeks int) (flow IssueFlow, err error) {
	var from *time.Time
	err = s.QueryRow(ctx, `
		SELECT date_trunc('week', greatest(
			(SELECT i.created FROM issues i WHERE NOT pull_request AND repo_id = ANY(ids) AND coalesce(created, '-infinity') <= now() + $3::interval ORDER BY coalesce(created, '-infinity') DESC LIMIT 1),
			(SELECT max(closed) FROM issues WHERE NOT pull_request AND repo_id = ANY(ids) AND closed <= now() + $3::interval))) - ($2::int - 1) * interval '1 week'
		FROM (SELECT ARRAY(SELECT id FROM repos WHERE project_id = $1 AND NOT superseded) AS ids) r`, projectID, weeks, ci.ClockSlack).Scan(&from)
	if err != nil || from == nil {
		return flow, err
	}
	// What an issue does not date can have happened in these weeks only if it has changed since they began.
	const moved = `
		WITH moved AS (
			SELECT i.created, i.closed, f.responded, f.answered, f.unknown, ` + ownersOf + ` AS owners, m.*
			FROM issues i JOIN repos r ON r.id = i.repo_id JOIN issue_facts f ON f.issue_id = i.id,
			     LATERAL (SELECT $2::timestamptz + $4::int * interval '1 week' AS ending, coalesce(i.updated >= $2, true) AS changed) w,
			     LATERAL (SELECT i.created >= $2 AND i.created < ending AS was_opened, i.state = 'closed' AND i.closed >= $2 AND i.closed < ending AS was_closed,
			                     i.created IS NULL AND changed AND coalesce(i.closed >= $2, true) AS maybe_opened,
			                     i.closed IS NULL AND changed AND i.state IS DISTINCT FROM 'open' AS maybe_closed) m
			WHERE r.project_id = $1 AND NOT r.superseded AND NOT i.pull_request AND (was_opened OR was_closed OR maybe_opened OR maybe_closed)
			  AND ($3 = '' OR $3 = ANY(` + ownersOf + `)))`
	flow.From = from.UTC()
	flow.Weeks, err = store.All[IssueWeek](ctx, s, moved+`
		SELECT week, count(*) FILTER (WHERE what = 'opened'), count(*) FILTER (WHERE what = 'closed')
		FROM generate_series($2::timestamptz, $2::timestamptz + ($4::int - 1) * interval '1 week', interval '1 week') week
		LEFT JOIN (SELECT 'opened' AS what, date_trunc('week', created) AS week FROM moved
		           UNION ALL SELECT 'closed', date_trunc('week', closed) FROM moved WHERE was_closed) m USING (week)
		GROUP BY 1 ORDER BY 1`, projectID, from, store.Storable(owner), weeks)
	if err != nil {
		return flow, err
	}
	flow.Owners, err = store.All[OwnerFlow](ctx, s, moved+`
		SELECT CASE WHEN owner = '`+Unowned+`' THEN '' ELSE owner END, count(*) FILTER (WHERE was_opened) AS opened, count(*) FILTER (WHERE was_closed), count(*) FILTER (WHERE was_opened AND answered),
		       percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM responded - created)::float8) FILTER (WHERE was_opened AND responded >= created),
		       percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM closed - created)::float8) FILTER (WHERE was_closed AND closed >= created),
		       count(*) FILTER (WHERE was_opened AND '`+string(triage.GapReply)+`' = ANY(unknown)), count(*) FILTER (WHERE maybe_opened), count(*) FILTER (WHERE maybe_closed)
		FROM moved, unnest(owners || '{*}'::text[]) owner
		WHERE $3 IN ('', owner) GROUP BY owner ORDER BY owner <> '*', opened DESC, 1`, projectID, from, store.Storable(owner), weeks)
	return flow, err
}
