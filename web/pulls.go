package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

type pullsData struct {
	list[query.TestedPull]
	Queues pullQueues
}

func (s *site) pulls(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Pull requests", "pulls"
	skip, err := p.skip()
	if err != nil {
		return nil, err
	}
	queues, err := s.pullQueues(r.Context(), p, skip)
	if err != nil || queues.Chosen != nil {
		return pullsData{Queues: queues}, err
	}
	pulls, err := s.query.TestedPulls(r.Context(), p.Scope, p.Query.Get("failing") != "", skip, pageSize+1)
	return pullsData{skipping(p, pulls, skip), queues}, err
}

type pullData struct {
	query.PullDetail
	// State is nil unless the project has the pull request itself.
	State   *pullState
	Red     []redRun
	Earlier firstOf[historydb.Run]
}

type redRun struct {
	query.RedRun
	// Failures are shown in full. Named are further ones that stand.
	Failures []query.DetailedFailure
	Named    firstOf[query.BlamedFailure]
}

func (s *site) pull(r *http.Request, p *page) (any, error) {
	ctx := r.Context()
	number, err := idOf(r, 32)
	if err != nil {
		return nil, err
	}
	p.Title, p.Section = fmt.Sprint("Pull request ", number), "pulls"
	detail, err := s.query.PullDetail(ctx, p.Project.ID, p.Query.Get("repo"), int(number))
	if err != nil {
		return nil, err
	}
	d := pullData{PullDetail: detail, Red: lists.Map(detail.Red, func(run query.RedRun) redRun { return redRun{RedRun: run} })}
	if d.Earlier = first(detail.Earlier, shownRows); detail.State != nil {
		d.State = &pullState{QueuedPull: *detail.State}
		if err := s.loadFixes(p, releasedb.FixFilter{Repo: d.Repo, Pull: d.Number}, &d.State.Chains)(ctx); err != nil {
			return nil, err
		}
	}
	return d, s.showFailures(ctx, p, d.Red)
}

// showFailures gives what fits on a page to the failures that stand, in all runs, and only what is left to the excused.
func (s *site) showFailures(ctx context.Context, p *page, runs []redRun) error {
	const maxInFull, maxNamed, maxExcusedOfARun = 24, 300, 5
	inFull, named, shown := maxInFull, maxNamed, make([]int, len(runs))
	for i := range runs {
		// Each later run keeps room for one, as far as there is any.
		later := len(slices.DeleteFunc(slices.Clone(runs[i+1:]), func(run redRun) bool { return run.Verdict.Standing == 0 }))
		shown[i] = min(runs[i].Verdict.Standing, inFull, max(1, inFull-later), shownFailures)
		inFull -= shown[i]
	}
	var loads []func(context.Context) error
	for i := range runs {
		run := &runs[i]
		failures, standing := run.Verdict.UnexcusedFirst(), run.Verdict.Standing
		run.Named = first(failures[shown[i]:standing], min(pageSize, max(1, named)))
		named -= len(run.Named.Rows)
		if shown[i] == standing {
			excused := min(len(failures)-standing, inFull, maxExcusedOfARun)
			shown[i], inFull = shown[i]+excused, inFull-excused
		}
		loads = append(loads, func(ctx context.Context) (err error) {
			run.Failures, err = s.query.DetailFailures(ctx, p.Project.ID, failures[:shown[i]], shownFailures)
			return err
		})
	}
	return query.Together(ctx, loads...)
}

// pullQueues are the queues of open pull requests. Chosen is nil unless the address names one.
type pullQueues struct {
	Queues []release.Queue
	Pulls  map[string][]query.QueuedPull
	Chosen *release.Queue
	Listed list[query.QueuedPull]
}

func (s *site) pullQueues(ctx context.Context, p *page, skip int) (q pullQueues, err error) {
	q.Queues = release.Queues
	q.Pulls, err = s.query.PullQueues(ctx, p.Project.ID, p.Query.Get("repo"))
	name := p.Query.Get("queue")
	if at := slices.IndexFunc(q.Queues, func(queue release.Queue) bool { return queue.Name == name }); at >= 0 {
		q.Chosen, q.Listed = &q.Queues[at], skipping(p, q.Pulls[name][min(skip, len(q.Pulls[name])):], skip)
	} else if name != "" {
		err = badRequest(fmt.Sprintf("queue=%s is none of review, approval and flakes.", name))
	}
	return q, err
}

// pullState is what a mirrored pull request's thread says, and where its fix has come to.
type pullState struct {
	query.QueuedPull
	Chains []query.Fix
}

// CoverageSaid words Codecov's figures. It is empty without any.
func (s pullState) CoverageSaid() (parts []string) {
	if c := s.Coverage; c.Patch != nil {
		parts = append(parts, fmt.Sprintf("%g%% of the patch", *c.Patch))
	}
	if c := s.Coverage; c.Project != nil && c.Change != nil {
		parts = append(parts, fmt.Sprintf("%g%% of the project (%+g points)", *c.Project, *c.Change))
	} else if c.Project != nil {
		parts = append(parts, fmt.Sprintf("%g%% of the project", *c.Project))
	}
	return parts
}
