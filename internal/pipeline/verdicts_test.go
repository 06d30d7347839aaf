package pipeline_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/testkit/trial"
)

var (
	trialSeeds     = flag.Int("trial-seeds", 20, "how many simulated histories BenchmarkVerdicts judges")
	firstTrialSeed = flag.Uint64("trial-first-seed", 0, "the seed of the first")
	trialMistakes  = flag.Bool("trial-mistakes", false, "print each failure that is wrongly excused, or wrongly not")
)

// share counts how often something held.
type share struct{ held, of int }

func (s *share) add(held bool) {
	if s.of++; held {
		s.held++
	}
}

func (s share) percent() float64 { return 100 * float64(s.held) / float64(s.of) }

func (s share) String() string {
	if s.of == 0 {
		return "none"
	}
	return fmt.Sprintf("%.2f%% (%d/%d)", s.percent(), s.held, s.of)
}

var (
	ownCauses   = []trial.Cause{trial.NewFault, trial.NearFlake, trial.GenericFault, trial.Mistake, trial.Relapse, trial.MergedFault}
	testCauses  = []trial.Cause{trial.Flake, trial.VaryingFlake, trial.GenericFlake, trial.Breakage}
	otherCauses = append([]trial.Cause{trial.Outage, trial.LoneOutage}, testCauses...)
)

// scores are one method's.
type scores struct {
	breakages, flakes, falseAlarms share
	// calledBroken is of the excused failures of breakages.
	calledBroken share
	excused      map[trial.Cause]share
}

func (s *scores) excusedOf(causes ...trial.Cause) (sum share) {
	for _, cause := range causes {
		sum.held, sum.of = sum.held+s.excused[cause].held, sum.of+s.excused[cause].of
	}
	return sum
}

// call is a method's word on a test. Its onset lies after lastGood, up to and with firstBad.
type call struct {
	state              ci.State
	lastGood, firstBad time.Time
}

func (s *scores) addState(history trial.Trial, test string, got call) {
	switch began := history.BrokenFrom[test]; history.Truth[test] {
	case ci.Broken:
		s.breakages.add(got.state == ci.Broken && got.lastGood.Before(began) && !got.firstBad.Before(began))
	case ci.Flaky:
		s.flakes.add(got.state == ci.Flaky)
	default:
		s.falseAlarms.add(got.state == ci.Broken || got.state == ci.Flaky)
	}
}

func (s *scores) addBlame(cause trial.Cause, blame ci.Blame) {
	if s.excused == nil {
		s.excused = map[trial.Cause]share{}
	}
	excused := s.excused[cause]
	excused.add(blame.Excused())
	if s.excused[cause] = excused; cause == trial.Breakage && blame.Excused() {
		s.calledBroken.add(blame == ci.BlameAlreadyBroken)
	}
}

// grid is the branch's runs, oldest first, with the tests that failed in each.
type grid []column

type column struct {
	started time.Time
	red     map[string]bool
}

func gridOf(builds []simulate.Build) (g grid) {
	for _, build := range builds {
		red := map[string]bool{}
		for _, attempt := range build.Attempts {
			if attempt.Status == ci.Failed {
				red[attempt.Test] = true
			}
		}
		g = append(g, column{started: build.Run.Started, red: red})
	}
	return g
}

// call is TestGrid's rule: broken after three reds, and flaky if any of the last ten runs is red.
func (g grid) call(test string, at time.Time) call {
	var got call
	reds, sinceRed := 0, 10
	for _, run := range g {
		switch {
		case run.started.After(at):
		case !run.red[test]:
			reds, sinceRed, got.lastGood = 0, sinceRed+1, run.started
		case reds == 0:
			reds, sinceRed, got.firstBad = 1, 0, run.started
		default:
			reds++
		}
	}
	switch {
	case reds >= 3:
		got.state = ci.Broken
	case sinceRed < 10:
		got.state = ci.Flaky
	}
	return got
}

// blame excuses a failure of any test that the rule calls flaky or broken at the time.
func (g grid) blame(test string, at time.Time) ci.Blame {
	return map[ci.State]ci.Blame{ci.Broken: ci.BlameAlreadyBroken, ci.Flaky: ci.BlameKnownFlake}[g.call(test, at).state]
}

var trialEnd = time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)

// judgeTrial stores a trial's pull requests with some runs of the branch, and scores one job's states and all blame.
func (s *scores) judgeTrial(t testing.TB, st *store.Store, name string, history trial.Trial, branch []simulate.Build, job string) {
	ctx, builds := t.Context(), slices.Clone(branch)
	for _, build := range history.Pulls {
		builds = append(builds, build.Build)
	}
	project := storetest.Must(st.EnsureProject(ctx, name))
	storetest.Load(t, st, project, builds)
	if err := clusterdb.RefreshStatistics(ctx, st); err != nil {
		t.Fatal(err)
	}
	scope := storetest.Must(historydb.NewScope(ctx, st, project.ID, job, time.Time{}, trialEnd))
	for _, test := range storetest.Must(storetest.Query(st).Tests(ctx, scope, query.TestFilter{Limit: 1000})) {
		s.addState(history, test.Name, call{state: test.State, lastGood: test.LastGood.Started, firstBad: test.FirstBad.Started})
	}
	for _, build := range history.Pulls {
		run := storetest.Must(historydb.GetRun(ctx, st, project.ID, storetest.Must(historydb.FindRun(ctx, st, project.ID, build.Run.Job, build.Run.Build))))
		failures := storetest.Must(historydb.RunFailures(ctx, st, run.ID, 0, 0, 1000))
		for i, accusation := range storetest.Accusations(t, st, project.ID, failures) {
			cause := build.Causes[failures[i].Name]
			s.addBlame(cause, accusation.Blame)
			if *trialMistakes && accusation.Blame.Excused() != slices.Contains(otherCauses, cause) {
				fmt.Printf("%s, build %s, %s, %s: %s\n", name, run.Build, failures[i].Name, cause, accusation.Reason)
			}
		}
	}
}

func (s *scores) judgeByTestGrid(history trial.Trial) {
	testGrid := gridOf(history.Branch)
	for _, attempt := range slices.CompactFunc(slices.Clone(history.Branch[0].Attempts), func(a, b ci.Attempt) bool { return a.Test == b.Test }) {
		s.addState(history, attempt.Test, testGrid.call(attempt.Test, trialEnd))
	}
	for _, build := range history.Pulls {
		for test, cause := range build.Causes {
			s.addBlame(cause, testGrid.blame(test, build.Run.Started))
		}
	}
}

func table(heads []string, methods ...*scores) string {
	var out strings.Builder
	line := func(name string, cell func(i int) any) {
		fmt.Fprintf(&out, "%-42s", name)
		for i := range methods {
			fmt.Fprintf(&out, " %-24v", cell(i))
		}
		out.WriteString("\n")
	}
	excused := func(name string, causes ...trial.Cause) {
		line(name, func(i int) any { return methods[i].excusedOf(causes...) })
		for _, cause := range causes {
			line("  "+string(cause), func(i int) any { return methods[i].excused[cause] })
		}
	}
	line("", func(i int) any { return heads[i] })
	line("Breakages found, with their onset", func(i int) any { return methods[i].breakages })
	line("Flakes found", func(i int) any { return methods[i].flakes })
	line("Healthy tests called flaky or broken", func(i int) any { return methods[i].falseAlarms })
	excused("A pull request's own faults excused", ownCauses...)
	// In the sum, its hundreds of failures would hide the others.
	line("  besides: "+string(trial.MassFault), func(i int) any { return methods[i].excused[trial.MassFault] })
	excused("Other failures on pull requests excused", otherCauses...)
	line("The same, outside outages", func(i int) any { return methods[i].excusedOf(testCauses...) })
	line("Excused breakages called already_broken", func(i int) any { return methods[i].calledBroken })
	return out.String()
}

// BenchmarkVerdicts judges simulated histories through the store, whole and with their pull requests
// alone, beside TestGrid's rule.
func BenchmarkVerdicts(b *testing.B) {
	for b.Loop() {
		st, _ := storetest.New(b)
		var ours, pullsAlone, baseline scores
		for seed := range uint64(*trialSeeds) {
			history := trial.New(*firstTrialSeed+seed, trialEnd)
			ours.judgeTrial(b, st, fmt.Sprint("whole ", seed), history, history.Branch, trial.Job)
			baseline.judgeByTestGrid(history)
			// With no branch to show it, a breakage begins with the first pull request that it hits.
			for _, build := range slices.Backward(history.Pulls) {
				for test, cause := range build.Causes {
					if cause == trial.Breakage {
						history.BrokenFrom[test] = build.Run.Started
					}
				}
			}
			pullsAlone.judgeTrial(b, st, fmt.Sprint("pulls alone ", seed), history, nil, trial.PullJob)
		}
		fmt.Print(table([]string{"Flakeline", "TestGrid's rule", "Pull requests alone"}, &ours, &baseline, &pullsAlone))
	}
}

func TestVerdictsOnASimulatedHistory(t *testing.T) {
	st, _ := storetest.New(t)
	history := trial.New(0, trialEnd)
	var ours scores
	ours.judgeTrial(t, st, "whole", history, history.Branch, trial.Job)
	if ours.breakages.percent() < 100 || ours.flakes.percent() < 95 || ours.falseAlarms.held > 0 || ours.excused[trial.MassFault].held > 0 ||
		ours.excusedOf(ownCauses...).percent() > 1 || ours.excusedOf(testCauses...).percent() < 95 || ours.excusedOf(trial.Outage).percent() < 99 {
		t.Errorf("short of a target:\n%s", table([]string{"Flakeline"}, &ours))
	}
}
