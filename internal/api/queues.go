package api

import (
	"context"
	"fmt"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Queue is a named choice of issues, with its size and age.
type Queue struct {
	Name    string     `json:"name"`
	Title   string     `json:"title"`
	About   string     `json:"about"`
	Holds   string     `json:"holds" enum:"issues,clusters" doc:"Which of the routes below the queue lists it."`
	Size    int        `json:"size"`
	Unknown int        `json:"unknown" doc:"The further issues of which it cannot be told whether they belong, as when an export has no comments."`
	Oldest  *time.Time `json:"oldest" doc:"When its oldest issue was opened, or its oldest failure began."`
	Median  *time.Time `json:"median"`
	Trend   []QueueDay `json:"trend" nullable:"false" doc:"Its size on each of the last 30 days on which it was counted. Empty for one owner."`
}

// QueueDay is a queue's size on one day.
type QueueDay struct {
	Day  string `json:"day" format:"date"`
	Size int    `json:"size"`
}

// Unreported is a cause that no open issue covers.
type Unreported struct {
	ID       int64     `json:"id"`
	Title    string    `json:"title"`
	State    string    `json:"state" enum:"broken,flaky"`
	Failures int       `json:"failures"`
	Tests    int       `json:"tests"`
	Since    time.Time `json:"since"`
	LastSeen time.Time `json:"last_seen"`
}

// IssueFlow is how issues moved in the last weeks.
type IssueFlow struct {
	Weeks  []IssueWeek `json:"weeks" nullable:"false"`
	Owners []OwnerFlow `json:"owners" nullable:"false"`
}

// IssueWeek counts one week's issues.
type IssueWeek struct {
	Week   string `json:"week" format:"date" doc:"Its Monday."`
	Opened int    `json:"opened"`
	Closed int    `json:"closed"`
}

// OwnerFlow is how one owner's issues moved.
type OwnerFlow struct {
	Owner            string   `json:"owner" doc:"Empty for the issues with none, and * for all."`
	Opened           int      `json:"opened"`
	Closed           int      `json:"closed"`
	Answered         int      `json:"answered" doc:"Those of opened that a maintainer has replied to."`
	SecondsToRespond *float64 `json:"seconds_to_respond" doc:"The median, over answered."`
	SecondsToClose   *float64 `json:"seconds_to_close" doc:"The median, over closed."`
	RepliesUnknown   int      `json:"replies_unknown" doc:"Those of opened of which it cannot be told whether they are answered."`
	OpenedUnknown    int      `json:"opened_unknown" doc:"Further issues that may have been opened in these weeks, and have no date."`
	ClosedUnknown    int      `json:"closed_unknown" doc:"Further issues that may have been closed in these weeks, and have no state or date."`
}

// ForOwner is the part of a request that narrows it to one owner's issues.
type ForOwner struct {
	InProject
	Owner string `query:"owner" doc:"Such as sig-node or @login."`
}

type queueRequest struct {
	ForOwner
	Paged
	Name    string `path:"name"`
	Repo    string `query:"repo" doc:"OWNER/REPO."`
	Query   string `query:"q" doc:"A search, as for the list of issues."`
	Unknown bool   `query:"unknown" doc:"List instead the issues that the queue counts as unknown."`
}

type flowRequest struct {
	ForOwner
	Weeks int `query:"weeks" minimum:"1" maximum:"520" default:"12" doc:"Up to that of the newest issue."`
}

func (s *server) addQueues() {
	handle(s, get("queues", "list-queues", "List the queues with their sizes, ages and trends"), s.queues)
	handle(s, get("queues/{name}/issues", "list-queue-issues", "List a queue's issues, oldest first"), s.queueIssues)
	handle(s, get("queues/"+triage.Unreported+"/clusters", "list-unreported", "List the causes that no open issue covers"), s.unreported)
	handle(s, get("issues/flow", "get-issue-flow", "Count issues opened and closed, and the time to reply and to close, by owner"), s.issueFlow)
}

func (s *server) queues(ctx context.Context, project store.Project, in ForOwner) (List[Queue], error) {
	queues, err := s.query.Queues(ctx, project.ID, in.Owner, time.Now())
	return List[Queue]{Items: lists.Map(queues, func(q issuedb.QueueSummary) Queue {
		holds := "issues"
		if q.Name == triage.Unreported {
			holds = "clusters"
		}
		return Queue{q.Name, q.Title, q.About, holds, q.Size, q.Unknown, utcOrNull(q.Oldest), utcOrNull(q.Median),
			lists.Map(q.Days, func(d issuedb.QueueDay) QueueDay { return QueueDay{dateOf(d.Day), d.Size} })}
	})}, err
}

func (s *server) queueIssues(ctx context.Context, project store.Project, in queueRequest) (List[Issue], error) {
	c, err := in.cursor()
	if err != nil {
		return List[Issue]{}, err
	}
	wanted := query.IssueSearch{Queue: in.Name, Owner: in.Owner, Repo: in.Repo, Query: in.Query, After: c.ID, Limit: in.Limit + 1}
	var found query.IssueList
	switch {
	case !in.Unknown:
		found, err = s.query.SearchIssues(ctx, project.ID, wanted, time.Now())
	case in.Repo != "" || in.Query != "":
		err = invalid("query.unknown", true, "it cannot be combined with q or repo")
	default:
		_, found.Issues, err = s.query.UnknownInQueue(ctx, project.ID, wanted, time.Now())
	}
	return issuePage(found.Issues, in.Paged), notFoundAs(err, fmt.Sprintf("there is no queue of issues named %q; the queues route lists them", in.Name))
}

func (s *server) unreported(ctx context.Context, project store.Project, in narrowedRequest) (List[Unreported], error) {
	scope, err := s.narrowedScope(ctx, project, in)
	if err != nil {
		return List[Unreported]{}, err
	}
	clusters, err := s.query.UnreportedClusters(ctx, scope)
	return List[Unreported]{Items: lists.Map(clusters, func(c query.Unreported) Unreported {
		return Unreported{c.ID, c.Title, string(c.State), c.Failures, c.Tests, c.Since.UTC(), c.LastSeen.UTC()}
	})}, err
}

func (s *server) issueFlow(ctx context.Context, project store.Project, in flowRequest) (IssueFlow, error) {
	flow, err := issuedb.Flow(ctx, s.store, project.ID, in.Owner, in.Weeks)
	return IssueFlow{
		lists.Map(flow.Weeks, func(w issuedb.IssueWeek) IssueWeek {
			return IssueWeek{dateOf(w.Week), w.Opened, w.Closed}
		}),
		lists.Map(flow.Owners, func(o issuedb.OwnerFlow) OwnerFlow {
			return OwnerFlow{o.Owner, o.Opened, o.Closed, o.Answered, o.ToRespond, o.ToClose, o.RepliesUnknown, o.OpenedUnknown, o.ClosedUnknown}
		}),
	}, err
}
