package api

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// PullState is what a mirrored pull request's thread says.
type PullState struct {
	Repo string `json:"repo"`
	FixPull
	Created          *time.Time        `json:"created"`
	Draft            bool              `json:"draft"`
	Kinds            []string          `json:"kinds" nullable:"false" doc:"The weightiest first."`
	Note             *string           `json:"note" doc:"Its release note, in Markdown."`
	NoteNone         bool              `json:"note_none" doc:"It says that it needs no note."`
	Fixes            []string          `json:"fixes" nullable:"false" doc:"Issues, as OWNER/REPO#N."`
	LGTM             PullVote          `json:"lgtm"`
	Approval         PullVote          `json:"approval"`
	Hold             PullVote          `json:"hold"`
	Notifier         *string           `json:"notifier" doc:"The approval notifier's verdict: approved or not_approved."`
	AwaitedOwners    []string          `json:"awaited_owners" nullable:"false" doc:"The OWNERS files that still need an approver."`
	PatchCoverage    *float64          `json:"patch_coverage" doc:"Codecov's, in percent."`
	ProjectCoverage  *float64          `json:"project_coverage"`
	CoverageChange   *float64          `json:"coverage_change"`
	BackportRequests []BackportRequest `json:"backport_requests" nullable:"false"`
	Blockers         []PullBlocker     `json:"blockers" nullable:"false" doc:"What stands between it and a merge. A queue looks at its runs only if nothing else does."`
}

// PullVote is the state of a command.
type PullVote struct {
	Stands bool     `json:"stands"`
	By     []string `json:"by" nullable:"false"`
}

// PullBlocker is something between a pull request and its merge.
type PullBlocker struct {
	Kind string `json:"kind" enum:"draft,hold,label,review,approval,failure,broken,flakes,running"`
	Text string `json:"text"`
}

// PullQueue is a choice of open pull requests.
type PullQueue struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	About string `json:"about"`
	Size  int    `json:"size"`
}

type pullQueueRequest struct {
	InRepo
	Name string `path:"name" enum:"review,approval,flakes"`
}

func (s *server) addPulls() {
	handle(s, get("pulls/{owner}/{repo}/{number}", "get-pull", "Describe a mirrored pull request, and what stands between it and a merge"),
		func(ctx context.Context, project store.Project, in OneIssue) (PullState, error) {
			state, err := s.query.PullState(ctx, project.ID, in.Owner+"/"+in.Repo, in.Number)
			return pullStateOf(state), notFoundAs(err, fmt.Sprintf("the project has no pull request %s/%s#%d", in.Owner, in.Repo, in.Number))
		})
	handle(s, get("pull-queues", "list-pull-queues", "List the queues of pull requests with their sizes"),
		func(ctx context.Context, project store.Project, in InRepo) (List[PullQueue], error) {
			queues, err := s.query.PullQueues(ctx, project.ID, in.Repo)
			return List[PullQueue]{Items: lists.Map(release.Queues, func(q release.Queue) PullQueue { return PullQueue{q.Name, q.Title, q.About, len(queues[q.Name])} })}, err
		})
	handle(s, get("pull-queues/{name}", "list-queue-pulls", "List a queue's pull requests, oldest first"),
		func(ctx context.Context, project store.Project, in pullQueueRequest) (List[PullState], error) {
			queues, err := s.query.PullQueues(ctx, project.ID, in.Repo)
			return List[PullState]{Items: lists.Map(queues[in.Name], pullStateOf)}, err
		})
}

func pullStateOf(p query.QueuedPull) PullState {
	vote := func(v release.Vote) PullVote { return PullVote{v.Stands, listOrEmpty(v.By)} }
	return PullState{p.Repo, fixPullOf(p.Pull.Pull), orNull(p.Created), p.Draft, lists.Map(p.Kinds, func(k release.Kind) string { return string(k) }), orNull(p.Note), p.NoteNone,
		lists.Map(p.Fixes, func(i release.IssueRef) string { return fmt.Sprintf("%s#%d", cmp.Or(i.Repo, p.Repo), i.Number) }),
		vote(p.Review.LGTM), vote(p.Review.Approval), vote(p.Review.Hold), orNull(p.Review.Verdict), listOrEmpty(p.Review.Awaited),
		p.Coverage.Patch, p.Coverage.Project, p.Coverage.Change, lists.Map(p.Requests, requestOf),
		lists.Map(p.Blockers, func(b release.Blocker) PullBlocker { return PullBlocker(b) })}
}
