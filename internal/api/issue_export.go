package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/source/issuefile"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

type exportRequest struct {
	InProject
	Format issuefile.Format `query:"format" enum:"json,jsonl,csv,parquet" default:"json"`
	Repo   string           `query:"repo" doc:"OWNER/REPO."`
	Query  string           `query:"q" doc:"A search, as for the list of issues. is:pr gives pull requests."`
}

func (s *server) addIssueExport() {
	const id = "export-issues"
	content := map[string]*huma.MediaType{}
	for _, mediaType := range issuefile.MediaTypes {
		content[mediaType] = &huma.MediaType{}
	}
	huma.Register(s.api, huma.Operation{
		Method: http.MethodGet, Path: prefix + "/projects/{project}/issues/export", OperationID: id,
		Summary:   "Download issues with their comments and events, as a file that ingest reads",
		Responses: map[string]*huma.Response{"200": {Description: "The file.", Content: content}},
		Errors:    []int{http.StatusNotFound},
	}, func(ctx context.Context, in *exportRequest) (*huma.StreamResponse, error) {
		project, err := s.project(ctx, in.Project, auth.Read)
		if err != nil {
			return nil, s.problem(ctx, id, err)
		}
		write, err := s.query.ExportIssues(ctx, project, issuedb.IssueFilter{Repo: in.Repo, Query: in.Query}, in.Format)
		if err != nil {
			return nil, s.problem(ctx, id, err)
		}
		return &huma.StreamResponse{Body: func(reply huma.Context) {
			reply.SetHeader("Content-Type", issuefile.MediaTypes[in.Format])
			reply.SetHeader("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-issues.%s"`, project.Name, in.Format))
			if err := write(reply.BodyWriter()); err != nil {
				_ = s.problem(ctx, id, err)
				panic(http.ErrAbortHandler) // A broken connection keeps a part from passing for the whole.
			}
		}}, nil
	})
}
