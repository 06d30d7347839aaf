package api

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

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
