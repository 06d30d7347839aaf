package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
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
	s.addSources()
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
				return SetAsideWork{orNull(w.Source), w.Job, w.Faults, w.Since.UTC(), w.Error, w.Kind.Remedy()}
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
