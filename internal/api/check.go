package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/api/wire"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/identity"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// The failures of a run in which everything broke, with texts of full length.
const mostCheckBytes = 32 << 20

type checkFailuresRequest struct {
	InProject
	Body wire.CheckRequest
}

type checkRunRequest struct {
	InProject
	Job   string `query:"job" required:"true"`
	Build string `query:"build" required:"true" doc:"Its latest try is checked."`
	Repo  string `query:"repo" doc:"OWNER/REPO. It is needed where several repositories have that job and build."`
}

func (s *server) addCheck() {
	handle(s, get("check", "check-run", "Ask whether every failure of a stored run is excused"), s.checkRun)
	handleWith(s, route{http.MethodPost, "check", "check-failures", "Ask the same of failures that are not stored, and store nothing"},
		func(operation *huma.Operation) { operation.MaxBodyBytes = mostCheckBytes }, s.checkFailures)
}

func (s *server) checkRun(ctx context.Context, project store.Project, in checkRunRequest) (wire.Check, error) {
	id, err := s.findBuild(ctx, project, in)
	if err != nil {
		return wire.Check{}, err
	}
	run, err := s.judgedRun(ctx, project, id)
	if err != nil {
		return wire.Check{}, err
	}
	v, err := s.store.RunVerdict(ctx, project.ID, run)
	check := checkOf(project, v.Gate, convert(v.Failures, func(f store.BlamedFailure) wire.CheckedFailure {
		return wire.CheckedFailure{Suite: f.Suite, Test: f.Name, Flaked: f.Flaked, Retried: f.Retried, NoRetry: f.NoRetry(),
			Cluster: orNull(f.ClusterID), Accusation: accusationOf(f.Accusation)}
	}))
	check.Run = &run.ID
	return check, err
}

// findBuild never answers with another repository's build of the same job and number.
func (s *server) findBuild(ctx context.Context, project store.Project, in checkRunRequest) (int64, error) {
	run, err := s.store.FindJob(ctx, project.ID, ci.Run{Job: in.Job, Repo: in.Repo})
	if err != nil {
		return 0, err
	}
	var claims []identity.Claim
	if in.Repo == "" {
		if claims, err = s.store.JobClaims(ctx, project.ID, in.Job); err != nil {
			return 0, err
		}
	}
	if len(claims) == 0 {
		claims = []identity.Claim{{Key: run.Job}}
	}
	var ids []int64
	var repos []string
	for _, claim := range claims {
		id, err := s.store.FindRun(ctx, project.ID, claim.Key, storedBuild(in.Job, in.Build))
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return 0, err
		} else if err == nil && !slices.Contains(ids, id) {
			ids, repos = append(ids, id), append(repos, claim.Repo)
		}
	}
	switch {
	case len(ids) == 0:
		return 0, huma.Error404NotFound("the project has no build " + in.Build + " of job " + run.Job)
	case len(ids) > 1:
		return 0, huma.Error409Conflict(strings.Join(repos, " and ") + " each have a build " + in.Build + " of job " + in.Job + ": name the repository, with --repo")
	}
	return ids[0], nil
}

func (s *server) checkFailures(ctx context.Context, project store.Project, in checkFailuresRequest) (wire.Check, error) {
	asked := in.Body
	mainlines, err := s.store.Mainlines(ctx, project.ID)
	if err != nil {
		return wire.Check{}, err
	}
	request := pipeline.GateRequest{CheckRequest: checkedRun(asked, mainlines), Unfinished: asked.Unfinished,
		EmptySuites: asked.EmptySuites, StoppedSuites: asked.StoppedSuites, Ran: convert(asked.Ran, wire.TestName.Attempt), Skipped: convert(asked.Skipped, wire.TestName.Attempt)}
	request.Failures = convert(asked.Failures, func(f wire.FailedAttempt) pipeline.CheckedFailure {
		attempt := f.Attempt()
		attempt.Text, attempt.CutOff = f.Text, f.CutOff
		return pipeline.CheckedFailure{Attempt: attempt, Flaked: f.Flaked, Retried: *cmp.Or(f.Retried, &f.Flaked), NoRetry: f.NoRetry}
	})
	if request.Run, err = s.store.FindJob(ctx, project.ID, request.Run); err != nil {
		return wire.Check{}, err
	}
	gate, checked, err := s.runner.Gate(ctx, project, request)
	return checkOf(project, gate, convert(checked, func(f pipeline.CheckedFailure) wire.CheckedFailure {
		return wire.CheckedFailure{Suite: f.Suite, Test: f.Test, Flaked: f.Flaked, Retried: f.Retried, NoRetry: f.NoRetry,
			Cluster: orNull(f.ClusterID), Accusation: accusationOf(f.Accusation)}
	})), err
}

// checkedRun always describes a change under test, as nothing shows that checked files come from a mainline.
func checkedRun(asked wire.CheckRequest, mainlines mainline.Set) pipeline.CheckRequest {
	run := ci.Run{Job: asked.Job, Build: asked.Build, Kind: ci.Presubmit, Repo: asked.Repo, Branch: asked.Branch, Commit: asked.Commit,
		HeadBranch: strings.TrimPrefix(asked.HeadBranch, "refs/heads/"), Started: time.Now()}
	if asked.Started != nil {
		run.Started = *asked.Started
	}
	for _, number := range asked.Pulls {
		run.Pulls = append(run.Pulls, ci.Pull{Number: int(number)})
	}
	if len(run.Pulls) == 1 {
		run.Pulls[0].Head = asked.HeadCommit
	}
	run, head := run.ResolveRef(), asked.HeadCommit
	onMainline := run.Branch == "" && len(run.Pulls) == 0 && mainlines.Has(run.HeadBranch)
	if onMainline {
		// A push to a release branch is judged against that branch, and not the default one.
		run.Branch, run.HeadBranch = run.HeadBranch, ""
	}
	if base := strings.TrimPrefix(strings.TrimPrefix(run.Branch, "refs/remotes/"), "origin/"); mainlines.Has(base) {
		run.Branch = base
	} else if len(run.Pulls) == 0 && run.Kind != ci.Batch && run.Branch != "" && len(mainlines.Lines) > 0 && run.HeadBranch == "" {
		// As in an upload, a branch that is no mainline is the change itself.
		run.Branch, run.Commit, run.HeadBranch, head = "", "", run.Branch, cmp.Or(run.Commit, head)
	}
	return pipeline.CheckRequest{Run: run, HeadBranch: run.HeadBranch, HeadCommit: head, OnMainline: onMainline, Executed: asked.Executed}
}

func checkOf(project store.Project, gate verdict.Gate, failures []wire.CheckedFailure) wire.Check {
	for i, f := range failures {
		failures[i].Stands = verdict.GatedFailure{Retried: f.Retried, Blame: f.Blame}.Stands()
	}
	return wire.Check{Project: project.Name, Excused: gate.Passes, Summary: gate.Summary(), Obstacles: listOrEmpty(gate.Obstacles), Failures: failures}
}
