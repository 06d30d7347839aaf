package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/rundb"
)

// Deleted acknowledges a deletion. What was derived follows in a moment.
type Deleted struct {
	Runs int `json:"runs"`
}

type deleteJobRequest struct {
	InProject
	Job string `query:"job" required:"true" minLength:"1" doc:"The job's exact name."`
}

func (s *server) addDeletions() {
	handle(s, route{http.MethodDelete, "runs/{id}", "delete-run", "Delete a run. Its source does not bring it back"},
		func(ctx context.Context, project store.Project, in OfRun) (Deleted, error) {
			return s.deleted(ctx, project, 1, rundb.DeleteRun(ctx, s.store, project.ID, in.ID))
		})
	handle(s, route{http.MethodDelete, "jobs", "delete-job", "Delete all of a job's runs"},
		func(ctx context.Context, project store.Project, in deleteJobRequest) (Deleted, error) {
			runs, err := rundb.DeleteJob(ctx, s.store, project.ID, in.Job)
			return s.deleted(ctx, project, runs, notFoundAs(err, fmt.Sprintf("the project has no job %q", in.Job)))
		})
	handleWith(s, route{http.MethodDelete, "", "delete-project", "Delete a project with all that is stored of it"},
		func(operation *huma.Operation) { operation.Path = strings.TrimSuffix(operation.Path, "/") },
		func(ctx context.Context, project store.Project, in InProject) (Deleted, error) {
			if in.Project != project.Name {
				return Deleted{}, huma.Error404NotFound("a project is deleted only by its own name")
			}
			total, err := s.query.Summary(ctx, project.ID)
			if err != nil {
				return Deleted{}, err
			}
			return Deleted{total.Runs}, s.store.DeleteProject(ctx, project)
		})
}

func (s *server) deleted(ctx context.Context, project store.Project, runs int, err error) (Deleted, error) {
	if err == nil {
		s.options.Changed(ctx, project)
	}
	return Deleted{runs}, err
}
