package api

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Job is a job on a branch, with pull requests apart, counted within a window.
type Job struct {
	ID            int32     `json:"id"`
	Name          string    `json:"name"`
	Branch        *string   `json:"branch"`
	Presubmit     bool      `json:"presubmit"`
	Runs          int       `json:"runs" doc:"Those that succeeded or failed."`
	Passed        int       `json:"passed"`
	MedianSeconds *float64  `json:"median_seconds"`
	LastStarted   time.Time `json:"last_started"`
	Broken        int       `json:"broken" doc:"Tests."`
	Flaky         int       `json:"flaky"`
}

// JobDay is how a job's runs of one UTC day ended.
type JobDay struct {
	Day           string   `json:"day" format:"date"`
	Passed        int      `json:"passed"`
	Failed        int      `json:"failed"`
	MedianSeconds *float64 `json:"median_seconds"`
}

// Grid is a window on a job's tests by its runs.
type Grid struct {
	Runs   []Run     `json:"runs" nullable:"false" doc:"Newest first."`
	Rows   []GridRow `json:"rows" nullable:"false" doc:"The tests that failed in these runs come first."`
	Tests  int       `json:"tests" doc:"The rows of all windows over these runs."`
	Before *int64    `json:"before" doc:"The before of the window of older runs; null if there is none."`
}

// GridRow is one test's results.
type GridRow struct {
	NamedTest
	State   ci.State `json:"state" enum:"passing,flaky,broken,unknown"`
	Results string   `json:"results" doc:"A letter for each run: . passed, F failed, R failed and passed, x failed but not counted, s skipped, - absent."`
}

// OfJob is the part of a request that names a job and a window.
type OfJob struct {
	InProject
	ID   int32     `path:"id"`
	From time.Time `query:"from" doc:"The default is 14 days before to. The grid ignores it."`
	To   time.Time `query:"to" doc:"The default is the start of the job's newest run."`
}

type gridRequest struct {
	OfJob
	Query  string `query:"q" doc:"Part of a test's name."`
	Before int64  `query:"before" doc:"Show only the runs older than this one."`
	Runs   int    `query:"runs" minimum:"1" maximum:"500" default:"60"`
	Skip   int    `query:"skip" minimum:"0" doc:"The rows to leave out."`
	Rows   int    `query:"rows" minimum:"1" maximum:"1000" default:"50"`
}

func (s *server) addJobs() {
	handle(s, get("jobs", "list-jobs", "List the jobs that ran in a window, the most troubled first"), s.jobs)
	handle(s, get("jobs/{id}/days", "list-job-days", "Count a job's passed and failed runs, and their length, by day"), s.jobDays)
	handle(s, get("jobs/{id}/grid", "get-grid", "Show a window on a job's tests by its runs"), s.grid)
}

func (s *server) jobs(ctx context.Context, project store.Project, in narrowedRequest) (List[Job], error) {
	scope, err := s.narrowedScope(ctx, project, in)
	if err != nil {
		return List[Job]{}, err
	}
	jobs, err := s.query.Jobs(ctx, scope)
	return List[Job]{Items: lists.Map(jobs, func(j query.JobCounts) Job {
		return Job{j.ID, j.Name, orNull(j.Branch), j.Presubmit, j.Runs, j.Passed, j.MedianSeconds, j.LastStarted.UTC(), j.Broken, j.Flaky}
	})}, err
}

func (s *server) jobScope(ctx context.Context, project store.Project, in OfJob) (historydb.Job, historydb.Scope, error) {
	job, err := historydb.GetJob(ctx, s.store, project.ID, in.ID)
	if err == nil && in.To.IsZero() {
		scope, err := historydb.JobScope(ctx, s.store, project.ID, job, in.From, in.To)
		return job, scope, err
	}
	if err != nil {
		return job, historydb.Scope{}, err
	}
	scope, err := s.scope(ctx, project, Windowed{From: in.From, To: in.To})
	return job, scope.OfJob(job.ID), err
}

func (s *server) jobDays(ctx context.Context, project store.Project, in OfJob) (List[JobDay], error) {
	_, scope, err := s.jobScope(ctx, project, in)
	if err != nil {
		return List[JobDay]{}, err
	}
	days, err := historydb.RunsByDay(ctx, s.store, scope)
	return List[JobDay]{Items: lists.Map(days, func(d historydb.RunDay) JobDay {
		return JobDay{dateOf(d.Day), d.Passed, d.Failed, orNull(d.MedianSeconds)}
	})}, err
}

func (s *server) grid(ctx context.Context, project store.Project, in gridRequest) (Grid, error) {
	job, scope, err := s.jobScope(ctx, project, in.OfJob)
	if err != nil {
		return Grid{}, err
	}
	stored, err := s.query.Grid(ctx, scope, job, historydb.GridWindow{Query: in.Query, BeforeRun: in.Before, Runs: in.Runs, Skip: in.Skip, Rows: in.Rows})
	grid := Grid{Runs: lists.Map(stored.Runs, runOf), Tests: stored.Tests, Rows: lists.Map(stored.Rows, func(r query.GridRow) GridRow {
		return GridRow{NamedTest{r.TestID, r.Suite, r.Name, orNull(r.Origin)}, r.State, string(lists.Map(r.Outcomes, func(o query.Outcome) byte { return byte(o) }))}
	})}
	if stored.OlderRuns && err == nil {
		grid.Before = &stored.Runs[len(stored.Runs)-1].ID
	}
	return grid, err
}
