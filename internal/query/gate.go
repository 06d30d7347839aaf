package query

import (
	"context"
	"errors"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/identity"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// GateRequest is a run that is not stored, with what its verdict needs besides blame.
type GateRequest struct {
	CheckRequest
	// Unfinished is as in verdict.RunFacts, and the lists of suites as in ci.Report.
	Unfinished, EmptySuites []string
	StoppedSuites           []ci.Stop
	// Ran and Skipped need only names and origins. Ran matters only with one of the lists of suites.
	Ran, Skipped []ci.Attempt
}

// Gate is RunVerdict for a run that is not stored.
func (q *Reader) Gate(ctx context.Context, project store.Project, request GateRequest) (verdict.Gate, []CheckedFailure, error) {
	facts := verdict.RunFacts{Unfinished: request.Unfinished}
	if len(request.Failures) == 0 {
		return verdict.Decide(facts, nil), nil, nil
	}
	mainlines, err := rundb.Mainlines(ctx, q.Store, project.ID)
	if err != nil {
		return verdict.Gate{}, nil, err
	}
	var onMainline bool
	request.Run, request.HeadCommit, onMainline = mainlines.AsChange(request.Run, request.HeadCommit)
	request.HeadBranch = request.Run.HeadBranch
	if request.Run, err = rundb.FindJob(ctx, q.Store, project.ID, request.Run); err != nil {
		return verdict.Gate{}, nil, err
	}
	checked, err := q.Check(ctx, project, request.CheckRequest)
	if err != nil {
		return verdict.Gate{}, nil, err
	}
	if facts.Gaps, err = q.gaps(ctx, project, mainlines, request); err != nil {
		return verdict.Gate{}, nil, err
	}
	run, _ := judgedRunOf(request.CheckRequest, make([]int64, len(request.Failures)))
	facts.MainlineOutage = onMainline && verdict.IsOutage(run)
	gated := make([]verdict.GatedFailure, len(checked))
	for i, failure := range checked {
		gated[i] = verdict.GatedFailure{Retried: failure.Retried, Blame: failure.Blame}
	}
	return verdict.Decide(facts, gated), checked, nil
}

func (q *Reader) gaps(ctx context.Context, project store.Project, mainlines mainline.Set, request GateRequest) (verdict.Gaps, error) {
	if len(request.Skipped)+len(request.EmptySuites)+len(request.StoppedSuites) == 0 {
		return verdict.Gaps{}, nil
	}
	run := request.Run
	found, err := rundb.FindTests(ctx, q.Store, project.ID, run, slices.Concat([]ci.Attempt{request.Failures[0].Attempt}, request.Ran, request.Skipped))
	if err != nil {
		return verdict.Gaps{}, err
	}
	ids := lists.Map(found, func(test rundb.FoundTest) int32 { return test.ID })
	gaps := historydb.GapQuery{Job: run.Job, Started: run.Started, Pulls: run.Change().Pulls, HeadBranch: run.HeadBranch, Failed: ids[0], MayBeShard: true,
		Ran: ids[1 : 1+len(request.Ran)], Skipped: ids[1+len(request.Ran):], EmptySuites: request.EmptySuites, StoppedSuites: request.StoppedSuites}
	slices.Sort(gaps.Ran)
	slices.Sort(gaps.Skipped)
	if gaps.Branch, err = rundb.TestedBranch(ctx, q.Store, project.ID, run); err != nil {
		return verdict.Gaps{}, err
	} else if gaps.Branch == "" {
		gaps.Branch = mainlines.Default(run.Repo)
	}
	if gaps.RunID, err = historydb.FindRun(ctx, q.Store, project.ID, run.Job, run.Build); err != nil && !errors.Is(err, store.ErrNotFound) {
		return verdict.Gaps{}, err
	}
	return q.Gaps(ctx, project.ID, gaps)
}

// FindBuild returns a job's stored name, and the run of a build in each repository that has it. An empty repo stands for any.
func (q *Reader) FindBuild(ctx context.Context, projectID int32, repo, job, build string) (_ string, ids []int64, repos []string, err error) {
	run, err := rundb.FindJob(ctx, q.Store, projectID, ci.Run{Job: job, Repo: repo})
	var claims []identity.Claim
	if err == nil && repo == "" {
		claims, err = rundb.JobClaims(ctx, q.Store, projectID, job)
	}
	if err != nil {
		return "", nil, nil, err
	}
	if len(claims) == 0 {
		claims = []identity.Claim{{Key: run.Job}}
	}
	for _, claim := range claims {
		id, err := historydb.FindRun(ctx, q.Store, projectID, claim.Key, build)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return "", nil, nil, err
		} else if err == nil && !slices.Contains(ids, id) {
			ids, repos = append(ids, id), append(repos, claim.Repo)
		}
	}
	return run.Job, ids, repos, nil
}
