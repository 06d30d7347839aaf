package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func (w *botWorld) clusterOf(breakage int) int64 {
	return w.clusterOfTest(fmt.Sprint("TestBreaks", breakage))
}

func (w *botWorld) clusterOfTest(name string) int64 {
	return storetest.Must(store.Value[int64](w.t.Context(), w.st, `
		SELECT max(f.cluster_id) FROM failures f JOIN tests t ON t.id = f.test_id WHERE f.project_id = $1 AND t.name = $2`, w.project.ID, name))
}

func (w *botWorld) fileNow(cluster int64) (pipeline.Filed, error) {
	return w.runner.FileNow(auth.As(w.t.Context(), "dee"), w.project, cluster)
}

func (w *botWorld) wantFiled(cluster int64, isNew bool) ci.Issue {
	w.t.Helper()
	filed, err := w.fileNow(cluster)
	if err != nil || filed.New != isNew || filed.Number == 0 {
		w.t.Fatalf("filing gave %+v, %v", filed, err)
	}
	return w.hub.Issues(trackerRepo)[filed.Number-1]
}

func TestAHeldDraftIsFiledNowAndThenTended(t *testing.T) {
	w := newTriageWorld(t, "robot")
	cluster := w.clusterOf(0)
	draft := storetest.Must(botdb.ReviewDraft(t.Context(), w.st, w.project.ID, cluster, bot.Dismissed, w.now()))
	issue := w.wantFiled(cluster, true)
	if issue.Title != draft.Title || !strings.HasPrefix(issue.Body, draft.Body) || !slices.Equal(issue.Labels, draft.Labels) {
		t.Errorf("the issue is %+v, and the draft was %+v", issue, draft)
	}
	if again := w.wantFiled(cluster, false); again.Number != issue.Number || storetest.Must(botdb.DraftOf(t.Context(), w.st, w.project.ID, cluster)) != nil {
		t.Errorf("asking again gave #%d, or the draft is left", again.Number)
	}
	w.wantRows(askedWrites, "dee file done")
	w.wantRows(auditTrail, "dee file_issue 1", "dee review_draft 1")

	// It takes nothing from the bot's own share of the day.
	w.settings.Policy = bot.Policy{MaxNewPerDay: 3}
	w.wantPass(3, 0, "", "")
	w.advance(25 * time.Hour)
	w.build(2, 0, 1, 2, 3)
	storetest.Must(w.run())
	if w.hub.Issues(trackerRepo)[issue.Number-1].Body == issue.Body {
		t.Error("the issue was not brought up to date")
	}
	w.wantOneIssueEach()
}

func TestFilingNowLooksForAnOpenIssue(t *testing.T) {
	w := newTriageWorld(t, "robot")
	w.advance(time.Minute)
	theirs := w.hub.AddIssue(trackerRepo, ci.Issue{Title: "TestBreaks1 fails", Body: "```\n" + breakages[1] + "\n```", Author: ci.Account{Login: "bo"}})
	if got := w.wantFiled(w.clusterOf(1), false); got.Number != theirs.Number {
		t.Errorf("its issue is #%d", got.Number)
	}
	w.hub.CloseIssue(trackerRepo, theirs.Number, "ann", "not_planned")
	first := w.wantFiled(w.clusterOf(1), true)
	w.hub.CloseIssue(trackerRepo, first.Number, "ann", "completed")
	w.wantFiled(w.clusterOf(1), true)
	w.wantFiled(w.clusterOf(1), false)

	w.hub.Inject(githubtest.Fault{Method: "POST", Status: 422})
	_, err := w.fileNow(w.clusterOf(2))
	wantRefusal(t, err, http.StatusUnprocessableEntity, "422")
	w.hub.Inject(githubtest.Fault{Method: "POST", Status: 500})
	w.wantFiled(w.clusterOf(2), true)
	w.hub.Inject(githubtest.Fault{Method: "POST", AfterEffect: true})
	w.wantFiled(w.clusterOf(3), true)
	w.wantRows(askedWrites, "dee file done", "dee file done", "dee file invalid", "dee file lost", "dee file done", "dee file done")
}

func TestAFailureThatHasNoDraftIsFiledForWhatItIs(t *testing.T) {
	w := newTriageWorld(t, "robot")
	w.deliver([]*ci.Delivery{{Settled: true, Run: ci.Run{Job: "once", Build: "1", Kind: ci.Periodic, Started: w.now(), Result: ci.Failure},
		Reports: []ci.Report{{Path: "junit.xml", Attempts: []ci.Attempt{{Test: "TestOnce", Status: ci.Failed, Text: "the ladder has no rungs"}}}}}})
	cluster := w.clusterOfTest("TestOnce")
	issue := w.wantFiled(cluster, true)
	if !strings.Contains(issue.Body, "keeps none broken or flaky so far") || !strings.Contains(issue.Body, "`once`: failed this way in 1 of its 1 run ") || len(issue.Labels) > 0 {
		t.Errorf("the issue is %+v", issue)
	}
	storetest.Must(w.run())
	w.wantFiled(cluster, false)
	w.hub.CloseIssue(trackerRepo, issue.Number, "ann", "completed")
	w.advance(15 * 24 * time.Hour)
	w.build(1)
	_, err := w.fileNow(cluster)
	wantRefusal(t, err, http.StatusConflict, "has not failed")
}

// Triagers on two servers ask for everything at once, beside two passes of the bot and through faults.
func TestTriagersUnderSeededFaults(t *testing.T) {
	for seed := range *botSchedules {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 22))
			w := newTriageWorld(t, []string{"robot", appLogin}[seed%2])
			w.settings.Policy = bot.Policy{Account: []string{"", appLogin}[seed%2]}
			requests := []bot.Request{addLabel, assignAnn, closeAsIs}
			second, issue := &pipeline.Runner{Store: w.st, GitHub: w.client, Observer: unobserved{}, Now: w.now}, w.issue(2)
			if arrive := w.crashWhileFiling(); arrive != nil && random.IntN(2) == 0 {
				arrive()
			}
			for range 4 {
				fault := wireFaults[random.IntN(len(wireFaults))]
				fault.Method, fault.Skip = []string{"POST", "PATCH"}[random.IntN(2)], random.IntN(4)
				w.hub.Inject(fault)
			}
			var all sync.WaitGroup
			for _, runner := range []*pipeline.Runner{w.runner, second} {
				// Errors are the point. What counts is the tracker.
				all.Go(func() { _, _ = runner.Tend(t.Context(), pipeline.Project{Project: w.project, Bot: w.settings}) })
				for _, request := range requests {
					all.Go(func() { _, _ = runner.ChangeIssue(auth.As(t.Context(), "dee"), w.project, issue, request) })
				}
				order := random.Perm(len(breakages))
				all.Go(func() {
					for _, breakage := range order {
						_, _ = runner.FileNow(auth.As(t.Context(), "dee"), w.project, w.clusterOf(breakage))
					}
				})
			}
			all.Wait()
			w.hub.ClearFaults()
			w.advance(time.Minute)
			for _, request := range requests {
				storetest.Must(w.ask(2, request))
			}
			storetest.Must(w.run())
			w.wantOneIssueEach()
			w.wantRows(`SELECT action || count(*) FROM bot_log WHERE project_id = $1 AND outcome IN ('done', 'sending') GROUP BY action ORDER BY 1`, "assign1", "close1", "file4", "label1")
			if events := slices.DeleteFunc(w.hub.Events(trackerRepo), func(e ci.Event) bool { return e.Number != 2 }); len(events) != len(requests) {
				t.Errorf("the events are %+v", events)
			}
		})
	}
}
