package api

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// JobSet is a named choice of jobs.
type JobSet struct {
	Name   string       `json:"name"`
	Limits SignalLimits `json:"limits"`
}

// SignalLimits are what a set's jobs are held to. Missing one does not stop a release.
type SignalLimits struct {
	MinPassPercent     int     `json:"min_pass_percent"`
	MaxDurationSeconds float64 `json:"max_duration_seconds"`
	MaxIntervalSeconds float64 `json:"max_interval_seconds"`
}

// Signal says whether a set of jobs is fit to release from.
type Signal struct {
	Set       JobSet      `json:"set"`
	Verdict   string      `json:"verdict" enum:"go,no-go"`
	Reasons   []string    `json:"reasons" nullable:"false"`
	To        time.Time   `json:"to" doc:"The end of the week that the figures cover."`
	AsOf      time.Time   `json:"as_of" doc:"When staleness is judged: at to, or now if to was not given and runs are arriving as they happen."`
	Jobs      []SignalJob `json:"jobs" nullable:"false"`
	Untracked []Untracked `json:"untracked" nullable:"false" doc:"What is amiss and has no open issue."`
}

// SignalJob is a job of a set, on one branch.
type SignalJob struct {
	Job               string       `json:"job"`
	Branch            *string      `json:"branch"`
	Role              string       `json:"role" enum:"blocking,informing"`
	State             ci.State     `json:"state" enum:"passing,flaky,broken,unknown,stale"`
	Reason            string       `json:"reason"`
	Runs              int          `json:"runs" doc:"The week's runs that succeeded or failed."`
	Passed            int          `json:"passed"`
	PassRate          *float64     `json:"pass_rate"`
	DurationSeconds   *float64     `json:"duration_seconds" doc:"The median."`
	IntervalSeconds   *float64     `json:"interval_seconds" doc:"The median time between starts."`
	LastResult        *time.Time   `json:"last_result"`
	StaleAfterSeconds *float64     `json:"stale_after_seconds"`
	Breaches          []string     `json:"breaches" nullable:"false" doc:"The limits that it misses."`
	Tests             []SignalTest `json:"tests" nullable:"false" doc:"The broken ones, then the flaky ones."`
}

// SignalTest is a broken or flaky test.
type SignalTest struct {
	ID            int32         `json:"id"`
	Name          string        `json:"name"`
	State         ci.State      `json:"state" enum:"flaky,broken"`
	Runs          int           `json:"runs"`
	Failures      int           `json:"failures"`
	Excused       int           `json:"excused" doc:"Those of failures that do not count against it. The page and the Markdown leave them out of both counts."`
	FirstBadBuild *string       `json:"first_bad_build"`
	Issues        []SignalIssue `json:"issues" nullable:"false"`
}

// SignalIssue is an issue about a test's failures.
type SignalIssue struct {
	Repo   string  `json:"repo"`
	Number int     `json:"number"`
	URL    *string `json:"url"`
	Closed bool    `json:"closed"`
}

// Untracked is a test in a job, or with no test a whole job.
type Untracked struct {
	Job    string   `json:"job"`
	Branch *string  `json:"branch"`
	TestID *int32   `json:"test_id"`
	Test   *string  `json:"test"`
	State  ci.State `json:"state" enum:"flaky,broken,stale"`
}

// JobFlakes is a job's entry in flakes-latest.json.
type JobFlakes struct {
	Consistency float64        `json:"consistency" doc:"The share of commits on which the job always passed or always failed."`
	Flakes      int            `json:"flakes" doc:"The commits on which it did both."`
	TestFlakes  map[string]int `json:"test_flakes" doc:"For the ten flakiest tests, the commits on which the test failed in only some runs."`
	Flakiest    map[string]int `json:"flakiest" doc:"The same, under its older name."`
}

type signalRequest struct {
	InProject
	Set string    `query:"set" doc:"The default is the config file's first set, or else all."`
	To  time.Time `query:"to" doc:"Judge as of this time. The default is the start of the newest run."`
}

type markdownReply struct {
	ContentType string `header:"Content-Type"`
	Options     string `header:"X-Content-Type-Options"`
	Body        []byte
}

func (s *server) addSignal() {
	handle(s, get("sets", "list-sets", "List the named sets of jobs"), s.sets)
	handle(s, get("signal", "get-signal", "Say go or no-go for a set of jobs"), func(ctx context.Context, project store.Project, in signalRequest) (Signal, error) {
		report, err := s.signal(ctx, project, in)
		return signalOf(report), err
	})
	huma.Register(s.api, huma.Operation{Method: http.MethodGet, Path: prefix + "/projects/{project}/signal.md", OperationID: "get-signal-markdown",
		Summary:   "Write a set's signal as Markdown",
		Responses: map[string]*huma.Response{"200": {Description: "The report.", Content: map[string]*huma.MediaType{"text/markdown": {}}}},
	}, s.signalMarkdown)
	handle(s, get("flakes-latest.json", "get-job-flakes", "Measure each job's flakiness as Kubernetes does; from defaults to a week before to"), s.jobFlakes)
}

func (s *server) sets(ctx context.Context, project store.Project, _ InProject) (List[JobSet], error) {
	sets, err := s.query.Sets(ctx, project.ID)
	return List[JobSet]{Items: lists.Map(sets, jobSetOf)}, err
}

func (s *server) signal(ctx context.Context, project store.Project, in signalRequest) (signal.Report, error) {
	report, err := s.query.Signal(ctx, project, in.Set, in.To, time.Now())
	return report, notFoundAs(err, fmt.Sprintf("there is no set %q; the route sets lists them", in.Set))
}

func (s *server) signalMarkdown(ctx context.Context, in *signalRequest) (*markdownReply, error) {
	var report signal.Report
	project, err := s.project(ctx, in.Project, auth.Needs(auth.Read))
	if err == nil {
		report, err = s.signal(ctx, project, *in)
	}
	if err != nil {
		return nil, s.problem(ctx, "get-signal-markdown", err)
	}
	return &markdownReply{"text/markdown; charset=utf-8", "nosniff", []byte(report.Markdown())}, nil
}

func (s *server) jobFlakes(ctx context.Context, project store.Project, in windowRequest) (map[string]JobFlakes, error) {
	scope, err := s.scope(ctx, project, in.Windowed)
	if err != nil {
		return nil, err
	}
	if in.From.IsZero() {
		scope.From = scope.To.Add(-signal.Week)
	}
	jobs, err := s.query.JobFlakes(ctx, scope)
	byName := map[string]JobFlakes{}
	for _, job := range jobs {
		if job.Presubmit {
			job.Job = "pr:" + job.Job
		}
		byName[job.Job] = JobFlakes{math.Round(1000*float64(job.Commits-job.Flakes)/float64(job.Commits)) / 1000, job.Flakes, job.Tests, job.Tests}
	}
	return byName, err
}

func jobSetOf(set signal.Set) JobSet {
	return JobSet{set.Name, SignalLimits{set.Limits.MinPassPercent, set.Limits.MaxDuration.Seconds(), set.Limits.MaxInterval.Seconds()}}
}

func signalOf(r signal.Report) Signal {
	return Signal{jobSetOf(r.Set), r.Verdict(), r.Reasons(), r.To, r.AsOf, lists.Map(r.Jobs, signalJobOf), lists.Map(r.Gaps(), func(gap signal.Gap) Untracked {
		untracked := Untracked{Job: gap.Job.Job, Branch: orNull(gap.Job.Branch), State: gap.State}
		if gap.Test != nil {
			untracked.TestID, untracked.Test = &gap.Test.ID, &gap.Test.Name
		}
		return untracked
	})}
}

func signalJobOf(j signal.Job) SignalJob {
	job := SignalJob{Job: j.Job, Branch: orNull(j.Branch), Role: j.Role(), State: j.State, Reason: j.Reason, Runs: j.Runs, Passed: j.Passed,
		DurationSeconds: orNull(j.Duration.Seconds()), IntervalSeconds: orNull(j.Interval.Seconds()), LastResult: orNull(j.LastResult),
		StaleAfterSeconds: orNull(j.StaleAfter.Seconds()), Breaches: append([]string{}, j.Breaches...)}
	if j.Runs > 0 {
		job.PassRate = new(float64(j.Passed) / float64(j.Runs))
	}
	job.Tests = lists.Map(j.Tests, func(t signal.Test) SignalTest {
		return SignalTest{t.ID, t.Name, t.State, t.Runs, t.Failures, t.Excused, orNull(t.FirstBadBuild),
			lists.Map(t.Issues, func(i signal.Issue) SignalIssue { return SignalIssue{i.Repo, i.Number, orNull(i.URL), i.Closed} })}
	})
	return job
}
