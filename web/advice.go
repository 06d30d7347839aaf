package web

import (
	"net/http"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/verdict/advice"
)

type adviceData struct {
	Qualify, Recovered firstOf[advice.Entry]
	Skips              []advice.Skip
	Slower             firstOf[[]query.SlowerTest]
	Stopped            firstOf[[]query.StoppedTest]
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
		byTest(slower.Tests, func(t query.SlowerTest) int32 { return t.TestID }),
		byTest(stopped.Tests, func(t query.StoppedTest) int32 { return t.TestID }), stopped.JobsLeftOut}, err
}

// byTest has the first tests of some rows, each with its own rows, in the order in which they come.
func byTest[T any](rows []T, testOf func(T) int32) firstOf[[]T] {
	var groups [][]T
	places := map[int32]int{}
	for _, row := range rows {
		if _, known := places[testOf(row)]; !known {
			places[testOf(row)], groups = len(groups), append(groups, nil)
		}
		groups[places[testOf(row)]] = append(groups[places[testOf(row)]], row)
	}
	return first(groups, pageSize)
}

// Shown bounds the jobs beneath a test.
func (adviceData) Shown() int { return shownFailures }
