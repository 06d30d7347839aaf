package pipeline_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
)

var botSchedules = flag.Int("bot-schedules", 4, "how many seeded schedules of faults to put the bot through")

var wireFaults = []githubtest.Fault{
	{}, {AfterEffect: true}, {CutShort: true}, {Status: 500}, {Status: 502, AfterEffect: true}, {Status: 403},
	{Status: 403, Message: githubtest.SecondaryLimit}, {Status: 429, RetryAfter: time.Second}, {Status: 429, RetryAfter: time.Hour},
}

// This is the bot package's test of schedules again, with Postgres, its locks and HTTP in place of memory.
func TestBotUnderSeededFaults(t *testing.T) {
	for seed := range *botSchedules {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			w := newBotWorld(t, []string{"robot", appLogin}[seed%2])
			w.settings.Policy = bot.Policy{MaxNewPerDay: 3, MaxOpen: 4, Account: []string{"", appLogin}[seed%2]}
			failing := []int{0, 1, 2, 3}
			for day := range 3 {
				if random.IntN(2) == 0 {
					if arrive := w.crashWhileFiling(); arrive != nil && random.IntN(2) == 0 {
						arrive()
					}
				}
				w.runTwoInstances(random)
				issues := w.hub.Issues(trackerRepo)
				if day == 0 && len(issues) > w.settings.Policy.MaxNewPerDay {
					t.Fatalf("%d issues in a day", len(issues))
				} else if len(issues) > 0 {
					w.hub.EditIssue(trackerRepo, 1+random.IntN(len(issues)), func(issue *ci.Issue) { issue.Body += "A note." })
					w.hub.CloseIssue(trackerRepo, 1+random.IntN(len(issues)), "maintainer", "completed")
				}
				if random.IntN(6) == 0 {
					w.newDatabase()
				}
				failing = [][]int{{1, 2, 3}, {2, 3}, {0, 2, 3}}[day]
				w.advance(25 * time.Hour)
				w.build(8, failing...)
			}
			for range 2 {
				_, err := w.run()
				w.must(err)
				w.advance(25 * time.Hour)
			}
			w.wantOpenIssuesFor(failing)
		})
	}
}

// runTwoInstances runs two passes at once through faults, and may stop both in the middle of a write.
func (w *botWorld) runTwoInstances(random *rand.Rand) {
	ctx, stop := context.WithCancel(w.t.Context())
	defer stop()
	for _, method := range []string{"POST", "POST", "PATCH", "GET"} {
		fault := wireFaults[random.IntN(len(wireFaults))]
		if fault.Method, fault.Skip, fault.Times = method, random.IntN(2), 1+random.IntN(2); method == "GET" {
			fault.Skip = random.IntN(40)
		}
		w.hub.Inject(fault)
	}
	if random.IntN(3) == 0 {
		w.hub.ClearFaults()
		w.hub.Inject(githubtest.Fault{Method: []string{"POST", "PATCH"}[random.IntN(2)], Skip: random.IntN(2), AfterEffect: true, Hang: true})
		go func(before int) {
			for ctx.Err() == nil && !slices.ContainsFunc(w.hub.Requests()[before:], func(r githubtest.Request) bool { return r.Status == 0 }) {
				time.Sleep(5 * time.Millisecond)
			}
			stop()
		}(len(w.hub.Requests()))
	}
	var instances sync.WaitGroup
	for range 2 {
		instances.Go(func() { _, _ = w.tend(ctx, w.settings) }) // Errors are the point. What counts is the tracker.
	}
	instances.Wait()
	w.hub.ClearFaults()
}

// wantOpenIssuesFor also checks that no issue or comment was written twice.
func (w *botWorld) wantOpenIssuesFor(failing []int) {
	w.t.Helper()
	for i, text := range breakages {
		issues := slices.DeleteFunc(w.hub.Issues(trackerRepo), func(issue ci.Issue) bool { return !strings.Contains(issue.Body, text) })
		if open := len(issues) == 1 && issues[0].State == ci.IssueOpen; len(issues) > 1 || open != slices.Contains(failing, i) {
			w.t.Errorf("the issues for %q are %+v", text, issues)
		}
	}
	seen := map[string]bool{}
	for _, issue := range w.hub.Issues(trackerRepo) {
		for _, comment := range w.hub.Comments(trackerRepo, issue.Number) {
			_, topic, _ := strings.Cut(comment.Body, "topic=")
			if topic = fmt.Sprint(issue.Number, topic); seen[topic] {
				w.t.Errorf("two comments on %s", topic)
			}
			seen[topic] = true
		}
	}
}
