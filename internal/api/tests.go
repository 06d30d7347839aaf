package api

import (
	"context"
	"errors"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/owners"
	"github.com/flakeline/flakeline/internal/verdict/suspect"
)

// Test is a test in a job on a branch.
type Test struct {
	ID             int32      `json:"id" doc:"The test's id, the same in every job."`
	Job            string     `json:"job"`
	Branch         *string    `json:"branch"`
	Presubmit      bool       `json:"presubmit" doc:"The row is about changes under test: pull requests, batches, and branches that are no mainline."`
	Suite          string     `json:"suite"`
	Name           string     `json:"name"`
	File           *string    `json:"file" doc:"Its source file, if a report has told."`
	Origin         *string    `json:"origin" doc:"What tells it from the other tests of its suite and name: its repository, file, enclosing suites or target framework. Null if it has no namesake."`
	Tags           []string   `json:"tags" nullable:"false" doc:"The labels in its name, which are no part of its identity."`
	JobLevel       bool       `json:"job_level" doc:"It stands for the job's builds that failed with no failing test."`
	Runs           int        `json:"runs" doc:"Runs in the window that executed it."`
	Failures       int        `json:"failures" doc:"Those of runs in which an attempt failed."`
	Flakes         int        `json:"flakes" doc:"Those of failures in which another attempt passed."`
	State          ci.State   `json:"state" enum:"passing,flaky,broken,unknown" doc:"At to, judged on all history up to then."`
	LastGoodBuild  *string    `json:"last_good_build"`
	FirstBadBuild  *string    `json:"first_bad_build" doc:"Where a broken or flaky state began."`
	Since          *time.Time `json:"since" doc:"When first_bad_build started."`
	LastGoodCommit *string    `json:"last_good_commit"`
	FirstBadCommit *string    `json:"first_bad_commit"`
	CompareURL     *string    `json:"compare_url" doc:"The commits between those two, on the repository's forge if that is known."`
	Reason         string     `json:"reason" doc:"Why it is in that state."`
	Excused        int        `json:"excused" doc:"Those of failures that do not count against it."`
	Inferred       int        `json:"inferred" doc:"Those of runs in which its pass was not read, but taken from another run."`
	Rate           float64    `json:"rate" doc:"Failures among runs, both without the excused ones."`
	RateLow        float64    `json:"rate_low" doc:"The rate's 95% interval."`
	RateHigh       float64    `json:"rate_high"`
	Setup          bool       `json:"setup" doc:"It is a hook or a package's build, counted against all of its job's runs."`
	Step           bool       `json:"step" doc:"It is a step of the CI job, which its runner reports as if it were a test."`
	Collision      bool       `json:"collision" doc:"It failed and passed in every run, as two tests with one name would."`
	Owned
	Suspects *Suspects `json:"suspects,omitempty" doc:"For a broken test, the pull requests merged between those two commits. Absent until a GitHub source has been asked."`
}

type testsRequest struct {
	InProject
	Windowed
	Paged
	Narrowed
	Query string   `query:"q" doc:"Part of the name, in any letter case."`
	State ci.State `query:"state" enum:"passing,flaky,broken,unknown"`
}

func (s *server) addTests() {
	handle(s, get("tests", "list-tests", "List each job's tests that ran in a window, or are broken at its end"), s.tests)
}

func (s *server) tests(ctx context.Context, project store.Project, in testsRequest) (List[Test], error) {
	scope, c, err := s.pagedScope(ctx, project, in.Windowed, in.Paged)
	if err == nil {
		scope, err = s.query.Narrow(ctx, scope, in.narrowing())
	}
	if err != nil {
		return List[Test]{}, err
	}
	tests, err := s.query.Tests(ctx, scope, query.TestFilter{
		Query: in.Query, State: in.State, After: compact.TestRef{HistoryID: c.Rank, TestID: int32(c.ID)}, Limit: in.Limit + 1})
	if err != nil {
		return List[Test]{}, err
	}
	err = s.query.AddOwners(ctx, project.ID, tests)
	return pageOf(tests, in.Paged, testOf, func(last query.JobTest) cursor {
		c.Rank, c.ID = last.HistoryID, int64(last.TestID)
		return c
	}), err
}

func testOf(t query.JobTest) Test {
	rate := t.Rate()
	return Test{ID: t.TestID, Job: t.Job, Branch: orNull(t.Branch), Presubmit: t.Presubmit, Suite: t.Suite, Name: t.Name,
		File: orNull(t.File), Origin: orNull(t.Origin), Tags: ci.Tags(t.Name), JobLevel: t.JobLevel,
		Runs: t.Runs, Failures: t.Failures, Flakes: t.Flakes, State: t.State, LastGoodBuild: orNull(t.LastGood.Build), FirstBadBuild: orNull(t.FirstBad.Build),
		Since: utcOrNull(&t.FirstBad.Started), LastGoodCommit: orNull(t.LastGood.Commit), FirstBadCommit: orNull(t.FirstBad.Commit),
		CompareURL: orNull(ci.CompareURL(t.LastGood, t.FirstBad)), Reason: t.Reason(), Excused: t.Excused, Inferred: t.Inferred,
		Rate: rate.Estimate, RateLow: rate.Low, RateHigh: rate.High, Setup: t.Setup, Step: t.IsStep(), Collision: t.MayCollide(),
		Owned: ownedOf(t.Owned), Suspects: suspectsOf(t.Suspects)}
}

// Owned says who owns a test.
type Owned struct {
	Owners     []string `json:"owners" nullable:"false"`
	OwnersFrom *string  `json:"owners_from" doc:"config, tag, CODEOWNERS or OWNERS."`
}

// Suspects are the pull requests merged in a breakage's commit range.
type Suspects struct {
	Pulls   []SuspectPull `json:"pulls" nullable:"false" doc:"Those that touch a file named in the failure first, then the latest first."`
	Partial bool          `json:"partial" doc:"The range is long, and only its latest part was read."`
	Problem *string       `json:"problem" doc:"Why GitHub could not say."`
}

// SuspectPull is a merged pull request.
type SuspectPull struct {
	Number     int      `json:"number"`
	Title      string   `json:"title"`
	Author     *string  `json:"author"`
	URL        *string  `json:"url"`
	NamedFiles []string `json:"named_files" nullable:"false" doc:"Its files that the first bad build's failure names."`
}

func ownedOf(o owners.Owned) Owned { return Owned{append([]string{}, o.Owners...), orNull(o.Source)} }

func suspectsOf(found *query.Suspects) *Suspects {
	if found == nil {
		return nil
	}
	return &Suspects{lists.Map(found.Pulls, func(p suspect.Pull) SuspectPull {
		return SuspectPull{p.Number, p.Title, orNull(p.Author), orNull(p.URL), listOrEmpty(p.Named)}
	}), found.Partial, orNull(found.Problem)}
}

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
	test, err := historydb.GetTest(ctx, s.store, project.ID, id)
	if err != nil {
		return test, scope, nil, err
	}
	jobs, err := s.query.TestJobs(ctx, scope, id)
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
