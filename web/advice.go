package web

import (
	"context"
	"net/http"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/advice"
	"github.com/flakeline/flakeline/internal/verdict/owners"
)

type adviceData struct {
	Qualify, Recovered firstOf[advice.Entry]
	Skips              []advice.Skip
	Slower             firstOf[store.SlowerTest]
	Stopped            firstOf[store.StoppedTest]
	JobsLeftOut        int
}

func (s *site) advice(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Advice", "tests"
	quarantine, err := s.store.Quarantine(r.Context(), p.Scope)
	if err != nil {
		return nil, err
	}
	slower, err := s.store.SlowerTests(r.Context(), p.Scope)
	if err != nil {
		return nil, err
	}
	stopped, err := s.store.StoppedTests(r.Context(), p.Scope)
	return adviceData{first(quarantine.Qualify, pageSize), first(quarantine.Recovered, pageSize), quarantine.Skips,
		first(slower.Tests, pageSize), first(stopped.Tests, pageSize), stopped.JobsLeftOut}, err
}

// testContext is whom to ask about a test.
type testContext struct {
	Owned    owners.Owned
	Suspects map[store.TestRef]*store.Suspects
}

func (s *site) testContext(ctx context.Context, p *page, test store.Test, jobs []store.JobTest) (testContext, error) {
	finder, err := s.store.Owners(ctx, p.Project.ID)
	if err != nil {
		return testContext{}, err
	}
	suspects, err := s.store.Suspects(ctx, p.Project.ID, jobs)
	return testContext{finder.Of(test.Suite, test.Name, test.File), suspects}, err
}
