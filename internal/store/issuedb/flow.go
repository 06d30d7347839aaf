package issuedb

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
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
	const moved = `
		WITH moved AS (
			SELECT i.created, CASE WHEN i.state = 'closed' THEN i.closed END AS closed, f.responded, f.owners
			FROM issues i JOIN repos r ON r.id = i.repo_id JOIN issue_facts f ON f.issue_id = i.id
			WHERE r.project_id = $1 AND NOT r.superseded AND NOT i.pull_request AND (coalesce(i.created, '-infinity') >= $2 OR i.closed >= $2)
			  AND ($3 = '' OR $3 = ANY(f.owners) OR $3 = '` + Unowned + `' AND f.owners = '{}'))`
	flow.From = from.UTC()
	flow.Weeks, err = store.All[IssueWeek](ctx, s, moved+`
		SELECT week, count(*) FILTER (WHERE what = 'opened'), count(*) FILTER (WHERE what = 'closed')
		FROM generate_series($2::timestamptz, $2::timestamptz + ($4::int - 1) * interval '1 week', interval '1 week') week
		LEFT JOIN (SELECT 'opened' AS what, date_trunc('week', created) AS week FROM moved UNION ALL SELECT 'closed', date_trunc('week', closed) FROM moved) m USING (week)
		GROUP BY 1 ORDER BY 1`, projectID, from, store.Storable(owner), weeks)
	if err != nil {
		return flow, err
	}
	flow.Owners, err = store.All[OwnerFlow](ctx, s, moved+`
		SELECT owner, count(*) FILTER (WHERE created >= $2) AS opened, count(*) FILTER (WHERE closed >= $2), count(responded) FILTER (WHERE created >= $2),
		       percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM responded - created)::float8) FILTER (WHERE created >= $2),
		       percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM closed - created)::float8) FILTER (WHERE closed >= $2)
		FROM moved, unnest(CASE WHEN owners = '{}' THEN '{""}' ELSE owners END || '{*}'::text[]) owner
		WHERE $3 IN ('', owner) OR $3 = '`+Unowned+`' AND owner = '' GROUP BY 1 ORDER BY owner <> '*', opened DESC, 1`, projectID, from, store.Storable(owner))
	return flow, err
}
