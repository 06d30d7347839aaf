package api

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
)

// DatedFailure is a failed attempt with its job and time.
type DatedFailure struct {
	Failure
	Job     string    `json:"job"`
	Started time.Time `json:"started" doc:"Of its run."`
}

// TestAttempt is one execution or skip of a test.
type TestAttempt struct {
	Run        int64     `json:"run"`
	Job        string    `json:"job"`
	Started    time.Time `json:"started" doc:"Of its run."`
	TestID     int32     `json:"test_id"`
	Suite      string    `json:"suite"`
	Test       string    `json:"test"`
	Status     string    `json:"status" enum:"passed,failed,skipped"`
	DurationMS *int32    `json:"duration_ms"`
}

type allFailuresRequest struct {
	InProject
	Windowed
	Paged
	Narrowed
	Cluster int64 `query:"cluster"`
}

func (s *server) addResults() {
	handle(s, get("failures", "list-failures", "List a window's failures with their text, in the order of storing"), s.allFailures)
	handle(s, get("attempts", "list-all-attempts", "List every attempt that was read from a window's reports, run by run"), s.allAttempts)
}

func (s *server) allFailures(ctx context.Context, project store.Project, in allFailuresRequest) (List[DatedFailure], error) {
	scope, c, err := s.pagedScope(ctx, project, in.Windowed, in.Paged)
	if err == nil {
		scope, err = s.query.Narrow(ctx, scope, in.narrowing())
	}
	if err != nil {
		return List[DatedFailure]{}, err
	}
	failures, err := s.query.FailuresAfter(ctx, scope, in.Cluster, c.ID, in.Limit+1)
	return pageOf(failures, in.Paged, func(f historydb.Failure) DatedFailure {
		return DatedFailure{failureOf(f), f.Run.Job, f.Run.Started.UTC()}
	},
		func(last historydb.Failure) cursor {
			c.ID = last.ID
			return c
		}), err
}

// allAttempts has the run to go on from in its cursor's ID, and how many of that run's attempts were listed in its Rank.
func (s *server) allAttempts(ctx context.Context, project store.Project, in runsRequest) (List[TestAttempt], error) {
	list := List[TestAttempt]{Items: []TestAttempt{}}
	scope, c, err := s.pagedScope(ctx, project, in.Windowed, in.Paged)
	if err != nil {
		return list, err
	}
	if isFile(ctx) {
		// Each page unpacks whole runs.
		in.Limit = 50_000
	}
	for {
		runs, names, err := historydb.AttemptsFrom(ctx, s.store, scope, c.ID, max(0, int(c.Rank))+in.Limit+1-len(list.Items))
		if err != nil || len(runs) == 0 {
			return list, err
		}
		for _, run := range runs {
			if run.Run.ID != c.ID || c.Rank < 0 {
				c.ID, c.Rank = run.Run.ID, 0
			}
			for ; int(c.Rank) < len(run.Attempts); c.Rank++ {
				if len(list.Items) == in.Limit {
					list.Next = c.encoded()
					return list, nil
				}
				attempt := &run.Attempts[c.Rank]
				row := TestAttempt{run.Run.ID, run.Run.Job, run.Run.Started.UTC(), attempt.TestID, names[attempt.TestID].Suite, names[attempt.TestID].Name, attempt.Status.String(), nil}
				if attempt.Millis >= 0 {
					row.DurationMS = &attempt.Millis
				}
				list.Items = append(list.Items, row)
			}
		}
		c.ID, c.Rank = c.ID+1, 0
	}
}
