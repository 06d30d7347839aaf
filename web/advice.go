package web

import (
	"net/http"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/verdict/advice"
)

type adviceData struct {
	Qualify, Recovered firstOf[advice.Entry]
	Skips              []advice.Skip
	Slower             firstOf[query.SlowerTest]
	Stopped            firstOf[query.StoppedTest]
	JobsLeftOut        int
}

func (s *site) advice(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Advice", "tests"
	quarantine, err := s.query.Quarantine(r.Context(), p.Scope)
	if err != nil {
		return nil, err
	}
	slower, err := s.query.SlowerTests(r.Context(), p.Scope)
	if err != nil {
		return nil, err
	}
	stopped, err := s.query.StoppedTests(r.Context(), p.Scope)
	return adviceData{first(quarantine.Qualify, pageSize), first(quarantine.Recovered, pageSize), quarantine.Skips,
		first(slower.Tests, pageSize), first(stopped.Tests, pageSize), stopped.JobsLeftOut}, err
}
