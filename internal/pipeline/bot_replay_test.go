package pipeline_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

var botHistories = flag.Int("bot-histories", 1, "how many simulated histories to replay the bot on")

// plantedHistory has a month of two jobs and of pull requests, a fifth of which break a test. Each of
// breakages lasts two days or more, in two tests, and the last never ends. There is also a flake, and two outages.
func plantedHistory(seed uint64) simulate.Scenario {
	const day = 24 * time.Hour
	random := rand.New(rand.NewPCG(seed, 0))
	hours := func(least, most int) time.Duration { return time.Duration(least+random.IntN(most-least)) * time.Hour }
	always := func(text string) func(*rand.Rand) string { return func(*rand.Rand) string { return text } }
	var tests []string
	for i := range 30 {
		tests = append(tests, fmt.Sprint("TestPart", i))
	}
	s := simulate.Scenario{Seed: seed, Repo: "o/code", End: botEpoch, Span: 30 * day, PullFaults: 0.2, Jobs: []simulate.Job{
		{Name: "ci-amd64", Kind: ci.Periodic, Every: 6 * time.Hour, Tests: tests}, {Name: "ci-arm64", Kind: ci.Periodic, Every: 8 * time.Hour, Tests: tests},
		{Name: "pull-amd64", Kind: ci.Presubmit, Every: 6 * time.Hour, Tests: tests}}}
	for range 2 {
		began := hours(48, 600)
		s.Faults = append(s.Faults, simulate.Fault{Began: began, Ended: began - 7*time.Hour, Rate: 0.95, Text: always("dial tcp 10.0.0.1:6443: connect: connection refused")})
	}
	for i, text := range breakages {
		fault := simulate.Fault{Tests: tests[2*i : 2*i+2], Began: hours(400, 640), Rate: 1, Text: always(text)}
		if i < len(breakages)-1 {
			fault.Ended = fault.Began - hours(60, 200)
		}
		s.Faults = append(s.Faults, fault)
	}
	s.Faults = append(s.Faults, simulate.Fault{Tests: tests[20:21], Began: s.Span, Rate: 0.15, Text: always("the lease was renewed after its owner had gone")})
	return s
}

func TestEveryPlantedBreakageGetsOneIssue(t *testing.T) {
	for seed := range uint64(*botHistories) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			st, project := storetest.New(t)
			history := plantedHistory(seed)
			storetest.Load(t, st, project, history.Builds())
			runner := &pipeline.Runner{Store: st}
			replay := storetest.Must(runner.Query().Replay(t.Context(), project, botdb.Setup{}, time.Time{}, time.Time{}))
			planted, shared := history.Faults[2:], 0
			for _, fault := range planted {
				text := fault.Text(nil)
				issues := slices.DeleteFunc(slices.Clone(replay.Issues), func(i bot.Rehearsed) bool { return !strings.Contains(i.Body, "```text\n"+text) })
				// Breakages that begin between the same two runs look like one cause.
				beganAlike := func(other simulate.Fault) bool {
					return other.Began != fault.Began && (other.Began-fault.Began).Abs() < 6*time.Hour
				}
				if len(issues) == 0 && slices.ContainsFunc(planted, beganAlike) &&
					slices.ContainsFunc(replay.Issues, func(i bot.Rehearsed) bool { return strings.Contains(i.Body, "`"+fault.Tests[0]+"`") }) {
					t.Logf("%q shares an issue", text)
					shared++
					continue
				}
				if len(issues) != 1 {
					t.Fatalf("%d issues for %q", len(issues), text)
				}
				if got := issues[0]; got.Reopened > 0 || got.Closed.IsZero() != (fault.Ended == 0) || fault.Ended != 0 && !got.Closed.After(botEpoch.Add(-fault.Ended)) {
					t.Errorf("%q ended on %v. Its issue was closed on %v, and reopened %d times", text, botEpoch.Add(-fault.Ended), got.Closed, got.Reopened)
				}
			}
			for _, issue := range replay.Issues {
				if len(replay.Issues) != len(planted)-shared {
					t.Errorf("one of too many is %s: %s", issue.Title, issue.Reason)
				}
			}
			if log := storetest.Must(botdb.Log(t.Context(), st, project.ID, 0, 0)); len(log) > 0 {
				t.Errorf("the replay logged %+v", log)
			}
		})
	}
}

func TestAReplayKnowsNothingOfLaterRuns(t *testing.T) {
	builds, until := plantedHistory(0).Builds(), botEpoch.Add(-15*24*time.Hour)
	builds = slices.DeleteFunc(builds, func(b simulate.Build) bool { return b.Run.Job != "ci-amd64" })
	var told []string
	for _, known := range [][]simulate.Build{builds, slices.DeleteFunc(slices.Clone(builds), func(b simulate.Build) bool { return b.Run.Started.After(until) })} {
		st, project := storetest.New(t)
		storetest.Load(t, st, project, known)
		replay := storetest.Must(storetest.Query(st).Replay(t.Context(), project, botdb.Setup{}, time.Time{}, until))
		story := fmt.Sprint(replay.Writes, replay.Covered, replay.Failures)
		for _, issue := range replay.Issues {
			story += fmt.Sprintln(issue.Filed, issue.Closed, issue.Body)
		}
		told = append(told, story)
	}
	if told[0] != told[1] || !strings.Contains(told[0], breakages[0]) {
		t.Errorf("with later runs stored:\n%s\nwithout them:\n%s", told[0], told[1])
	}
}
