package api

import (
	"context"
	"errors"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// TestDetail is a test in all of its jobs.
type TestDetail struct {
	NamedTest
	OtherNames []string `json:"other_names" nullable:"false"`
	Jobs       []Test   `json:"jobs" nullable:"false" doc:"Those in which it ran within the window."`
	Quarantine *string  `json:"quarantine" doc:"Why it should be quarantined, or let out again."`
}

// Result is a test's result in one run.
type Result struct {
	Job        string    `json:"job"`
	Branch     *string   `json:"branch"`
	Run        int64     `json:"run"`
	Build      string    `json:"build"`
	Started    time.Time `json:"started"`
	Failed     bool      `json:"failed"`
	Flaked     bool      `json:"flaked" doc:"It failed, and also passed."`
	Counted    bool      `json:"counted" doc:"Its failure counts against it."`
	Inferred   bool      `json:"inferred"`
	DurationMS *int64    `json:"duration_ms"`
}

type testRequest struct {
	InProject
	Windowed
	ID int32 `path:"id"`
}

type resultsRequest struct {
	InProject
	Windowed
	ID   int32 `path:"id"`
	Last int   `query:"last" minimum:"1" maximum:"1000" default:"100" doc:"The most runs of each job."`
}

func (s *server) addTestHistory() {
	handle(s, get("tests/{id}", "get-test", "Describe a test in each of its jobs"), s.test)
	handle(s, get("tests/{id}/results", "list-test-results", "List a test's latest results and durations, job by job and oldest first"), s.results)
}

func (s *server) testInJobs(ctx context.Context, project store.Project, id int32, w Windowed) (historydb.Test, historydb.Scope, []query.JobTest, error) {
	scope, err := s.scope(ctx, project, w)
	if err != nil {
		return historydb.Test{}, scope, nil, err
	}
	test, jobs, err := s.query.TestJobs(ctx, scope, id)
	return test, scope, jobs, err
}

func (s *server) test(ctx context.Context, project store.Project, in testRequest) (TestDetail, error) {
	test, scope, jobs, err := s.testInJobs(ctx, project, in.ID, in.Windowed)
	if err != nil {
		return TestDetail{}, err
	}
	ownersErr := s.query.AddOwners(ctx, project.ID, jobs)
	quarantine, err := s.query.Quarantine(ctx, scope.OfTest(test.ID))
	if err := errors.Join(ownersErr, err); err != nil {
		return TestDetail{}, err
	}
	detail := TestDetail{NamedTest{test.ID, test.Suite, test.Name, orNull(test.Origin)}, listOrEmpty(test.OtherNames), lists.Map(jobs, testOf), nil}
	for _, entry := range append(quarantine.Qualify, quarantine.Recovered...) {
		detail.Quarantine = &entry.Reason
	}
	return detail, nil
}

func (s *server) results(ctx context.Context, project store.Project, in resultsRequest) (List[Result], error) {
	list := List[Result]{Items: []Result{}}
	test, scope, jobs, err := s.testInJobs(ctx, project, in.ID, in.Windowed)
	if err != nil || len(jobs) == 0 {
		return list, err
	}
	strips, err := s.query.Strips(ctx, scope, jobs)
	if err != nil {
		return list, err
	}
	var shown []historydb.Cell
	for ref, cells := range strips {
		strips[ref] = cells[max(0, len(cells)-in.Last):]
		shown = append(shown, strips[ref]...)
	}
	durations, err := s.query.Durations(ctx, project.ID, test.ID, shown)
	if err != nil {
		return list, err
	}
	for _, job := range jobs {
		for _, cell := range strips[job.TestRef] {
			result := Result{job.Job, orNull(job.Branch), cell.RunID, cell.Build, cell.Started.UTC(), cell.Failed, cell.Flaked, cell.Counted, cell.Inferred, nil}
			if took, known := durations[cell.RunID]; known {
				result.DurationMS = new(took.Milliseconds())
			}
			list.Items = append(list.Items, result)
		}
	}
	return list, nil
}
