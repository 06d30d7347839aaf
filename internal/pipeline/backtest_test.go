package pipeline_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

var backtestFolder = flag.String("history", "", "the Prow folder that BenchmarkBacktest reads; the default is the demo's")

type unobserved struct{}

func (unobserved) Note(string, string)               {}
func (unobserved) Unreadable(string, string)         {}
func (unobserved) Progress(string, string, int, int) {}

// BenchmarkBacktest asks, of every test that ever failed, how often its next run failed after each
// state. TestGrid's rule takes a pass on retry for red when it looks for flakes only.
func BenchmarkBacktest(b *testing.B) {
	st, project := loadBacktest(b)
	ctx := b.Context()
	for b.Loop() {
		ours, baseline := map[ci.State]*share{}, map[ci.State]*share{}
		for _, state := range ci.States() {
			ours[state], baseline[state] = &share{}, &share{}
		}
		scope := storetest.Must(historydb.NewScope(ctx, st, project.ID, "", time.Unix(0, 0), time.Time{}))
		tests := storetest.WorstTests(b, st, scope)
		for ref, cells := range storetest.Must(storetest.Query(st).Strips(ctx, scope, tests)) {
			for i, state := range statesAfter(b, st, ref, cells[:len(cells)-1]) {
				ours[state].add(cells[i+1].Failed)
				baseline[testGridState(cells[:i+1])].add(cells[i+1].Failed)
			}
		}
		fmt.Printf("%-22s %-26s %s\n", "Next run failed after", "Flakeline", "TestGrid's rule")
		for _, state := range ci.States() {
			fmt.Printf("%-22s %-26v %v\n", state, ours[state], baseline[state])
		}
		fmt.Println("Blame of the specific failures with no retry that passed:", blameCounts(b, st, scope))
	}
}

func loadBacktest(b *testing.B) (*store.Store, store.Project) {
	st, project := storetest.New(b)
	ctx := b.Context()
	if *backtestFolder == "" {
		storetest.Load(b, st, project, simulate.Demo(time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)).Builds())
	} else {
		runner := &pipeline.Runner{Store: st, Observer: unobserved{}, Now: time.Now}
		storetest.Must(runner.ReadSource(ctx, project, pipeline.Source{Location: *backtestFolder}, pipeline.Schedule{}))
		storetest.Deliver(b, st, project)
	}
	return st, project
}

// blameCounts shows how often real texts are alike enough to excuse one another.
func blameCounts(b *testing.B, st *store.Store, scope historydb.Scope) map[ci.Blame]int {
	byRun, counts := map[int64][]historydb.Failure{}, map[ci.Blame]int{}
	for _, failure := range storetest.Must(storetest.Query(st).Failures(b.Context(), scope, 0, 1<<20)) {
		if failure.Finding == ci.Counted && !failure.Generic {
			byRun[failure.RunID] = append(byRun[failure.RunID], failure)
		}
	}
	for _, failures := range byRun {
		for _, accusation := range storetest.Accusations(b, st, scope.ProjectID, failures) {
			counts[accusation.Blame]++
		}
	}
	return counts
}

func statesAfter(b *testing.B, st *store.Store, ref compact.TestRef, cells []historydb.Cell) (states []ci.State) {
	times := make([]time.Time, len(cells))
	for i, cell := range cells {
		times[i] = cell.Started
	}
	err := st.QueryRow(b.Context(), `
		SELECT array_agg(coalesce(state, 'passing') ORDER BY at) FROM unnest($3::timestamptz[]) AS at
		LEFT JOIN states ON (history_id, test_id) = ($1, $2) AND since <= at AND until > at`, ref.HistoryID, ref.TestID, times).Scan(&states)
	if err != nil {
		b.Fatal(err)
	}
	return states
}

func testGridState(cells []historydb.Cell) ci.State {
	last := func(n int) []historydb.Cell { return cells[max(0, len(cells)-n):] }
	switch {
	case len(cells) >= 3 && !slices.ContainsFunc(last(3), func(c historydb.Cell) bool { return !c.Failed || c.Flaked }):
		return ci.Broken
	case slices.ContainsFunc(last(10), func(c historydb.Cell) bool { return c.Failed }):
		return ci.Flaky
	}
	return ci.Passing
}
