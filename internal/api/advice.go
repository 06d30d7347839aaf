package api

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/advice"
)

// Quarantine is advice on which tests to set aside. Nothing acts on it.
type Quarantine struct {
	Qualify   []QuarantineEntry `json:"qualify" nullable:"false" doc:"Most failures first."`
	Recovered []QuarantineEntry `json:"recovered" nullable:"false"`
	Skips     []Skip            `json:"skips" nullable:"false"`
}

// QuarantineEntry is a test, over all the jobs that the advice rests on.
type QuarantineEntry struct {
	ID       int32    `json:"id"`
	Suite    string   `json:"suite"`
	Name     string   `json:"name"`
	Origin   *string  `json:"origin" doc:"What tells it from its namesakes."`
	Jobs     []string `json:"jobs" nullable:"false"`
	Runs     int      `json:"runs"`
	Failures int      `json:"failures" doc:"Those that count against it."`
	Reason   string   `json:"reason"`
	Owned
}

// Skip makes a tool leave out the tests that qualify.
type Skip struct {
	Tool     string  `json:"tool" enum:"go test,ginkgo"`
	Package  *string `json:"package" doc:"For go test, the package that it is meant for."`
	Pattern  string  `json:"pattern"`
	Argument string  `json:"argument" doc:"The flag with the pattern, quoted for a POSIX shell."`
}

// DriftingTest is a test in a job that changed without failing.
type DriftingTest struct {
	ID     int32   `json:"id"`
	Job    string  `json:"job"`
	Branch *string `json:"branch"`
	Suite  string  `json:"suite"`
	Name   string  `json:"name"`
	Owned
}

// SlowerTest is a test whose passes take longer than they did.
type SlowerTest struct {
	DriftingTest
	FirstSlowBuild string    `json:"first_slow_build" doc:"Among the runs compared, which are a sample if there are over 60."`
	Since          time.Time `json:"since"`
	BeforeMillis   int64     `json:"before_ms" doc:"The median."`
	AfterMillis    int64     `json:"after_ms"`
	RunsBefore     int       `json:"runs_before"`
	RunsAfter      int       `json:"runs_after"`
	Z              float64   `json:"z" doc:"The Mann-Whitney statistic, in standard deviations."`
}

// StoppedTest is a test that a job no longer executes.
type StoppedTest struct {
	DriftingTest
	LastBuild string    `json:"last_build"`
	LastRan   time.Time `json:"last_ran"`
	Runs      int       `json:"runs" doc:"Complete runs in the window that executed it."`
	Missed    int       `json:"missed" doc:"Complete runs since then."`
	Skipped   bool      `json:"skipped" doc:"It is still reported, as skipped."`
}

// Drift is a whole list of such tests.
type Drift[T any] struct {
	List[T]
	JobsLeftOut int `json:"jobs_left_out" doc:"Jobs beyond the 200 busiest. Ask for those by job."`
}

func (d Drift[T]) window(after cursor, limit int) any {
	d.List = d.List.window(after, limit).(List[T])
	return d
}

func (s *server) addAdvice() {
	handle(s, get("quarantine", "get-quarantine", "Advise which tests to quarantine, and which have recovered"), s.quarantine)
	handle(s, get("slower-tests", "list-slower-tests", "List the tests that became slower in a window"), s.slowerTests)
	handle(s, get("stopped-tests", "list-stopped-tests", "List the tests that stopped running in a window"), s.stoppedTests)
}

func (s *server) quarantine(ctx context.Context, project store.Project, in windowRequest) (Quarantine, error) {
	scope, err := s.scope(ctx, project, in.Windowed)
	if err != nil {
		return Quarantine{}, err
	}
	entryOf := func(e advice.Entry) QuarantineEntry {
		return QuarantineEntry{e.TestID, e.Suite, e.Name, orNull(e.Origin), e.Jobs, e.Runs, e.Failures, e.Reason, ownedOf(e.Owned)}
	}
	q, err := s.query.Quarantine(ctx, scope)
	return Quarantine{lists.Map(q.Qualify, entryOf), lists.Map(q.Recovered, entryOf),
		lists.Map(q.Skips, func(skip advice.Skip) Skip { return Skip{skip.Tool, orNull(skip.Package), skip.Pattern, skip.Argument} })}, err
}

func driftingOf(t query.DriftingTest) DriftingTest {
	return DriftingTest{t.TestID, t.Job, orNull(t.Branch), t.Suite, t.Name, ownedOf(t.Owned)}
}

func (s *server) slowerTests(ctx context.Context, project store.Project, in windowRequest) (Drift[SlowerTest], error) {
	scope, err := s.scope(ctx, project, in.Windowed)
	if err != nil {
		return Drift[SlowerTest]{}, err
	}
	found, err := s.query.SlowerTests(ctx, scope)
	return Drift[SlowerTest]{List[SlowerTest]{Items: lists.Map(found.Tests, func(t query.SlowerTest) SlowerTest {
		return SlowerTest{driftingOf(t.DriftingTest), t.Run.Build, t.Run.Started.UTC(), t.Before.Milliseconds(), t.After.Milliseconds(), t.RunsBefore, t.RunsAfter, t.Z}
	})}, found.JobsLeftOut}, err
}

func (s *server) stoppedTests(ctx context.Context, project store.Project, in windowRequest) (Drift[StoppedTest], error) {
	scope, err := s.scope(ctx, project, in.Windowed)
	if err != nil {
		return Drift[StoppedTest]{}, err
	}
	found, err := s.query.StoppedTests(ctx, scope)
	return Drift[StoppedTest]{List[StoppedTest]{Items: lists.Map(found.Tests, func(t query.StoppedTest) StoppedTest {
		return StoppedTest{driftingOf(t.DriftingTest), t.Run.Build, t.Run.Started.UTC(), t.Runs, t.Missed, t.Skipped}
	})}, found.JobsLeftOut}, err
}
