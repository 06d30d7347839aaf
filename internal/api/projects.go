package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// Project is a set of sources that are analysed together.
type Project struct {
	Name      string `json:"name"`
	Simulated bool   `json:"simulated" doc:"True for the demo."`
}

// Summary is a project's totals, for all time.
type Summary struct {
	Project
	Runs            int        `json:"runs" doc:"Builds, unfinished ones too."`
	Jobs            int        `json:"jobs"`
	Issues          int        `json:"issues" doc:"Mirrored issues, without pull requests."`
	Passed          int64      `json:"passed" doc:"Attempts read from reports. Job-level failures are not among them."`
	Failed          int64      `json:"failed"`
	Skipped         int64      `json:"skipped"`
	UnreadableFiles int        `json:"unreadable_files"`
	FirstRun        *time.Time `json:"first_run"`
	LastRun         *time.Time `json:"last_run"`
}

// Source is a place that a project reads.
type Source struct {
	Location    string     `json:"location"`
	LastSuccess *time.Time `json:"last_success"`
	Error       *string    `json:"error" doc:"Why the last pass failed."`
	Unfinished  bool       `json:"unfinished" doc:"A pass is under way, or the last one did not reach its end. Of GitHub Actions: recent runs are still to be read."`
	RunsLeft    int        `json:"runs_left" doc:"Workflow runs that are listed and not read yet."`
	LogsLeft    int        `json:"logs_left" doc:"Green jobs whose passes are inferred until their logs are read."`
	Notice      *string    `json:"notice" doc:"Why the last pass stopped early or read nothing, if that was no fault."`
	Remedy      *string    `json:"remedy" doc:"What to do about the error."`
	QuotaLeft   *int       `json:"quota_left" doc:"Of GitHub's hourly quota, when the source was last read."`
	QuotaLimit  *int       `json:"quota_limit"`
	QuotaReset  *time.Time `json:"quota_reset"`
}

// SetAsideWork is background work that keeps failing. It is tried again in each round, apart from the rest.
type SetAsideWork struct {
	Source *string   `json:"source" doc:"Null for work that is not the reading of a CI job."`
	Job    string    `json:"job" doc:"The CI job, or else the kind of work."`
	Faults int       `json:"faults"`
	Since  time.Time `json:"since"`
	Error  string    `json:"error"`
	Remedy string    `json:"remedy"`
}

// Mainline is a branch that has states of its own.
type Mainline struct {
	Branch  string          `json:"branch"`
	Default bool            `json:"default" doc:"Changes that name no base are judged against it."`
	Reason  mainline.Reason `json:"reason" enum:"default_on_github,default_in_ci,usual_name,configured,release,periodic,busiest" doc:"busiest is a guess, which excuses no failure."`
	Why     string          `json:"why" doc:"The reason as a sentence."`
}

func (s *server) addProjects() {
	huma.Register(s.api, huma.Operation{Method: http.MethodGet, Path: prefix + "/projects", OperationID: "list-projects", Summary: "List the projects that the caller may read"},
		func(ctx context.Context, _ *struct{}) (*reply[List[Project]], error) {
			projects, err := s.store.ReadableProjects(ctx, auth.Of(ctx))
			if err != nil {
				return nil, s.problem(ctx, "list-projects", err)
			}
			return &reply[List[Project]]{List[Project]{Items: lists.Map(projects, projectOf)}}, nil
		})
	handle(s, get("summary", "get-summary", "Count everything that is stored"), s.summary)
	handle(s, get("sources", "list-sources", "List the sources and how their last pass went"), s.sources)
	handle(s, get("sources/mainlines", "list-mainlines", "List the branches that were chosen as mainlines, and why"),
		func(ctx context.Context, project store.Project, _ InProject) (List[Mainline], error) {
			set, err := rundb.Mainlines(ctx, s.store, project.ID)
			return List[Mainline]{Items: lists.Map(set.Shown(), func(line mainline.Line) Mainline {
				return Mainline{line.Branch, set.IsDefault(line.Branch), line.Reason, line.Reason.Explain()}
			})}, err
		})
	handle(s, get("sources/set-aside", "list-set-aside", "List the background work that keeps failing"),
		func(ctx context.Context, project store.Project, _ InProject) (List[SetAsideWork], error) {
			work, err := sourcedb.SetAsideWork(ctx, s.store, project)
			return List[SetAsideWork]{Items: lists.Map(work, func(w sourcedb.SetAside) SetAsideWork {
				return SetAsideWork{orNull(w.Source), w.Job, w.Faults, w.Since.UTC(), w.Error, words.Remedy(w.Error)}
			})}, err
		})
}

func projectOf(p store.Project) Project { return Project{p.Name, p.Simulated} }

func (s *server) summary(ctx context.Context, project store.Project, _ InProject) (Summary, error) {
	total, err := s.query.Summary(ctx, project.ID)
	if err != nil {
		return Summary{}, err
	}
	issues, err := issuedb.CountIssues(ctx, s.store, project.ID)
	return Summary{Project: projectOf(project), Runs: total.Runs, Jobs: total.Jobs, Issues: issues, Passed: total.Passed, Failed: total.Failed,
		Skipped: total.Skipped, UnreadableFiles: total.Unreadable, FirstRun: utcOrNull(total.First), LastRun: utcOrNull(total.Last)}, err
}

func (s *server) sources(ctx context.Context, project store.Project, _ InProject) (List[Source], error) {
	sources, err := s.query.Sources(ctx, project.ID)
	return List[Source]{Items: lists.Map(sources, func(s query.SourceStatus) Source {
		source := Source{Location: s.Location, LastSuccess: utcOrNull(s.LastSuccess), Error: orNull(s.LastError), Unfinished: s.Unfinished,
			RunsLeft: s.RunsLeft, LogsLeft: s.LogsLeft, Notice: orNull(s.Notice)}
		if s.LastError != "" {
			source.Remedy = new(words.Remedy(s.LastError))
		}
		if quota := s.Quota; quota.Limit > 0 {
			source.QuotaLeft, source.QuotaLimit, source.QuotaReset = &quota.Remaining, &quota.Limit, &quota.Reset
		}
		return source
	})}, err
}
