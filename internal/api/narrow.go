package api

import (
	"context"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
)

// Narrowed is the part of a request that chooses among failures.
type Narrowed struct {
	Jobs      string `query:"jobs" doc:"Parts of jobs' names, or globs, with commas between."`
	NotJobs   string `query:"not_jobs"`
	Test      string `query:"test" doc:"Parts of tests' names, or globs, with commas between."`
	NotTest   string `query:"not_test"`
	Branch    string `query:"branch" doc:"Names or globs, with commas between."`
	NotBranch string `query:"not_branch"`
	Owner     string `query:"owner" doc:"Names or globs, with commas between; none for tests without one."`
	NotOwner  string `query:"not_owner"`
}

func (n Narrowed) narrowing() query.Narrowing {
	return query.Narrowing{Jobs: query.Choice{With: n.Jobs, Without: n.NotJobs}, Tests: query.Choice{With: n.Test, Without: n.NotTest},
		Branches: query.Choice{With: n.Branch, Without: n.NotBranch}, Owners: query.Choice{With: n.Owner, Without: n.NotOwner}}
}

type narrowedRequest struct {
	InProject
	Windowed
	Narrowed
}

func (s *server) narrowedScope(ctx context.Context, project store.Project, in narrowedRequest) (historydb.Scope, error) {
	scope, err := s.scope(ctx, project, in.Windowed)
	if err != nil {
		return scope, err
	}
	return s.query.Narrow(ctx, scope, in.narrowing())
}
