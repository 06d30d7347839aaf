package api

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// PullState is what a mirrored pull request's thread says.
type PullState struct {
	Repo string `json:"repo"`
	FixPull
	Created            *time.Time        `json:"created"`
	Draft              bool              `json:"draft"`
	Kinds              []string          `json:"kinds" nullable:"false" doc:"The weightiest first."`
	Note               *string           `json:"note" doc:"Its release note, in Markdown."`
	NoteNone           bool              `json:"note_none" doc:"It says that it needs no note."`
	Fixes              []string          `json:"fixes" nullable:"false" doc:"Issues, as OWNER/REPO#N."`
	LGTM               PullVote          `json:"lgtm"`
	Approval           PullVote          `json:"approval"`
	Hold               PullVote          `json:"hold"`
	Notifier           *string           `json:"notifier" doc:"The approval notifier's verdict: approved or not_approved."`
	AwaitedOwners      []string          `json:"awaited_owners" nullable:"false" doc:"The OWNERS files that still need an approver."`
	Reviews            []PullReview      `json:"reviews" nullable:"true" doc:"Each reviewer's last word on GitHub. It is null until they have been read, which is only done while it is open."`
	RequestedReviewers []string          `json:"requested_reviewers" nullable:"false" doc:"People, and teams as ORG/TEAM."`
	ReviewDecision     *string           `json:"review_decision" doc:"approved, changes_requested or review_required, where the rules of its branch ask for reviews."`
	PatchCoverage      *float64          `json:"patch_coverage" doc:"Codecov's, in percent."`
	ProjectCoverage    *float64          `json:"project_coverage"`
	CoverageChange     *float64          `json:"coverage_change"`
	BackportRequests   []BackportRequest `json:"backport_requests" nullable:"false"`
	Blockers           []PullBlocker     `json:"blockers" nullable:"false" doc:"What stands between it and a merge. A queue looks at its runs only if nothing else does."`
}

// PullVote is the state of a command.
type PullVote struct {
	Stands bool     `json:"stands"`
	By     []string `json:"by" nullable:"false"`
}

// PullReview is a review on GitHub.
type PullReview struct {
	By        string    `json:"by"`
	State     string    `json:"state" enum:"approved,changes_requested,dismissed"`
	Submitted time.Time `json:"submitted"`
	Outdated  bool      `json:"outdated" doc:"There has been a push since."`
	Counts    bool      `json:"counts" doc:"Its author may write to the repository."`
}

func pullReviewsOf(reviews release.GitHubReviews) []PullReview {
	if !reviews.Known {
		return nil
	}
	return lists.Map(reviews.Stances(), func(s release.Stance) PullReview {
		return PullReview{s.Author, string(s.State), s.Submitted.UTC(), s.Outdated, s.Counts}
	})
}

// PullBlocker is something between a pull request and its merge.
type PullBlocker struct {
	Kind string `json:"kind" enum:"draft,hold,label,changes,review,approval,failure,broken,flakes,running"`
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
		pullReviewsOf(p.Reviews), listOrEmpty(p.Reviews.Requested), orNull(string(p.Reviews.Decision)),
		p.Coverage.Patch, p.Coverage.Project, p.Coverage.Change, lists.Map(p.Requests, requestOf),
		lists.Map(p.Blockers, func(b release.Blocker) PullBlocker { return PullBlocker(b) })}
}

// TestedPull is a pull request, with the newest run of each job that tested it.
type TestedPull struct {
	Repo        *string   `json:"repo"`
	Number      int       `json:"number"`
	Title       *string   `json:"title" doc:"Null unless it is mirrored."`
	Jobs        int       `json:"jobs"`
	Failing     int       `json:"failing" doc:"Those of jobs whose newest run failed."`
	Runs        int       `json:"runs"`
	LastStarted time.Time `json:"last_started"`
}

// PullRun is a run that tested a pull request.
type PullRun struct {
	Run
	Newest bool `json:"newest" doc:"No later run of its job has tested the pull request. A cancelled run hides no failure."`
}

// Attempt is one execution of a test that failed in a run.
type Attempt struct {
	Status     string `json:"status" enum:"passed,failed,skipped"`
	DurationMS *int32 `json:"duration_ms"`
}

type testedPullsRequest struct {
	InProject
	Windowed
	Paged
	Failing bool `query:"failing" doc:"Only those with a job whose newest run failed."`
}

type pullRunsRequest struct {
	InProject
	Number int32  `path:"number"`
	Repo   string `query:"repo" doc:"OWNER/REPO, where the project has several."`
}

type attemptsRequest struct {
	OfRun
	Test int32 `path:"test"`
}

func (s *server) addPullRuns() {
	handle(s, get("tested-pulls", "list-tested-pulls", "List the pull requests that ran in a window, the latest first"), s.testedPulls)
	handle(s, get("tested-pulls/{number}/runs", "list-pull-runs", "List the last 1,000 runs of a pull request, newest first"),
		func(ctx context.Context, project store.Project, in pullRunsRequest) (List[PullRun], error) {
			runs, err := historydb.PullRuns(ctx, s.store, project.ID, in.Repo, int(in.Number), 1000)
			newest, _ := query.NewestOfEachJob(runs)
			isNewest := map[int64]bool{}
			for _, run := range newest {
				isNewest[run.ID] = true
			}
			return List[PullRun]{Items: lists.Map(runs, func(r historydb.Run) PullRun { return PullRun{runOf(r), isNewest[r.ID]} })}, err
		})
	handle(s, get("runs/{id}/tests/{test}/attempts", "list-attempts", "List the attempts in a run of a test that failed or was retried there"),
		func(ctx context.Context, project store.Project, in attemptsRequest) (List[Attempt], error) {
			if _, err := historydb.GetRun(ctx, s.store, project.ID, in.ID); err != nil {
				return List[Attempt]{}, err
			}
			tries, err := historydb.Tries(ctx, s.store, in.ID, []int32{in.Test})
			return List[Attempt]{Items: lists.Map(tries[in.Test], func(t historydb.Try) Attempt { return Attempt{t.Status.String(), t.Millis} })}, err
		})
}

func (s *server) testedPulls(ctx context.Context, project store.Project, in testedPullsRequest) (List[TestedPull], error) {
	scope, c, err := s.pagedScope(ctx, project, in.Windowed, in.Paged)
	if err != nil {
		return List[TestedPull]{}, err
	}
	pulls, err := s.query.TestedPulls(ctx, scope, in.Failing, max(0, int(c.Rank)), in.Limit+1)
	return pageOf(pulls, in.Paged, func(p query.TestedPull) TestedPull {
		return TestedPull{orNull(p.Repo), p.Number, orNull(p.Title), p.Jobs, p.Failing, p.Runs, p.LastStarted.UTC()}
	}, func(query.TestedPull) cursor {
		c.Rank += int32(in.Limit)
		return c
	}), err
}
