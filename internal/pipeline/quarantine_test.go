package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/quarantinedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/verdict/quarantine"
)

// quarantineWorld has no run yet. Its clock is near the real one, by which a check tells what is in force.
type quarantineWorld struct{ *botWorld }

func newQuarantineWorld(t *testing.T) quarantineWorld {
	w := quarantineWorld{newBotWorld(t, "robot")}
	w.advance(time.Since(w.now()) - 24*time.Hour)
	w.delivered = nil
	w.newDatabase()
	w.build(6)
	return w
}

// flake has some breakages' tests fail and pass on retry in three runs.
func (w quarantineWorld) flake(failing ...int) {
	for range 3 {
		for _, i := range failing {
			test := fmt.Sprint("TestBreaks", i)
			run := ci.Run{Job: fmt.Sprint("job-", i), Build: fmt.Sprint("retried-", w.builds), Kind: ci.Periodic, Repo: "o/code", Branch: "main", Started: w.now(), Result: ci.Success}
			attempts := []ci.Attempt{{Test: test, Status: ci.Failed, Text: breakages[i]}, {Test: test, Status: ci.Passed}, {Test: "TestSound", Status: ci.Passed}}
			w.deliver([]*ci.Delivery{{Run: run, Reports: []ci.Report{{Path: "junit.xml", Attempts: attempts}}, Settled: true}})
		}
		w.build(2)
	}
}

func (w quarantineWorld) clusterOf(text string) int64 {
	return storetest.Must(store.Value[int64](w.t.Context(), w.st, `SELECT cluster_id FROM signatures WHERE project_id = $1 AND example = $2`, w.project.ID, text))
}

func (w quarantineWorld) set(text, reason string) {
	w.t.Helper()
	draft, err := w.runner.Query().DraftQuarantine(w.t.Context(), w.project.ID, w.clusterOf(text), 0, quarantine.Terms{Reason: reason, Owner: "@o/pickers"}, w.now())
	w.must(err)
	w.must(quarantinedb.Set(w.t.Context(), w.st, w.project.ID, draft, w.now()))
}

func (w quarantineWorld) end(text string) {
	storetest.Must(quarantinedb.End(w.t.Context(), w.st, w.project.ID, w.clusterOf(text), w.now()))
}

// wantReviewed runs the step, and checks which breakages are then in quarantine.
func (w quarantineWorld) wantReviewed(want ...int) {
	w.t.Helper()
	w.must(w.runner.ReviewQuarantines(w.t.Context(), w.project))
	if last, next, err := quarantinedb.Reviews(w.t.Context(), w.st, w.project.ID, w.now()); err != nil || last != next {
		w.t.Fatalf("a review is still due: %v, %v, %v", last, next, err)
	}
	var got []int
	for _, q := range storetest.Must(quarantinedb.InForce(w.t.Context(), w.st, w.project.ID, w.now())) {
		text := storetest.Must(store.Value[string](w.t.Context(), w.st, `SELECT example FROM signatures WHERE cluster_id = $1`, q.ClusterID))
		got = append(got, slices.Index(breakages, text))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		w.t.Fatalf("in quarantine are %v, want %v", got, want)
	}
}

func (w quarantineWorld) wantFirstLine(breakage int, prefix string) {
	w.t.Helper()
	if body := w.hub.Issues(trackerRepo)[w.issueOf(breakage)-1].Body; !strings.HasPrefix(body, prefix) {
		w.t.Errorf("the issue does not begin with %q: %s", prefix, body)
	}
}

func TestAQuarantineEndsWithTheProofOfItsFixWithoutTheBot(t *testing.T) {
	w := newQuarantineWorld(t)
	w.flake(0)
	w.set(breakages[0], "It is being fixed.")
	w.wantReviewed(0)
	w.build(3)
	if last, next, _ := quarantinedb.Reviews(t.Context(), w.st, w.project.ID, w.now()); last.Inputs == next.Inputs {
		t.Error("new runs leave no review due")
	}
	w.wantReviewed(0)
	w.build(40)
	w.wantReviewed()

	// A person who doubts the proof has the last word on it.
	w.set(breakages[0], "It is only rarer.")
	w.build(3)
	w.wantReviewed(0)
}

func TestThePolicyQuarantinesProvenFlakesUpToItsCap(t *testing.T) {
	w := newQuarantineWorld(t)
	w.flake(0, 1)
	w.flake(0)
	for range 3 {
		w.build(1, 2)
		w.build(1)
	}
	w.build(5, 3)
	w.wantReviewed()
	w.must(quarantinedb.SetPolicy(t.Context(), w.st, w.project.ID, quarantine.Policy{Max: 1, Term: 6 * time.Hour}))
	w.wantReviewed(0)
	w.flake(0, 1)
	w.wantReviewed(0)
	w.end(breakages[0])
	w.wantReviewed(1)
	w.build(80)
	w.wantReviewed()
	w.flake(0, 1)
	w.wantReviewed(1)
	w.advance(7 * time.Hour)
	w.flake(0, 1)
	w.wantReviewed()
}

func TestTheBotSaysWhatIsQuarantinedAndTellsItsOwnerOfABreakageOnce(t *testing.T) {
	w := newQuarantineWorld(t)
	wrote := func(want string) {
		t.Helper()
		w.wantReviewed(0)
		result := storetest.Must(w.run())
		got := ""
		for _, entry := range result.Done {
			if entry.Issue == w.issueOf(0) {
				got += " " + string(entry.Action)
			}
		}
		if strings.TrimSpace(got) != want {
			t.Fatalf("it wrote %q, want %q", got, want)
		}
	}
	w.flake(0)
	storetest.Must(w.run())
	w.set(breakages[0], "Ask <!channel> `now`")
	wrote("update")
	w.wantFirstLine(0, "**Quarantined** by `@\u200bo/pickers` until ")
	wrote("")

	w.build(8, 0)
	wrote("comment")
	w.wantComment(w.issueOf(0), "this is quarantined, and is now **broken**")
	w.build(1, 0)
	wrote("")

	w.end(breakages[0])
	w.wantWrites("update")
	w.wantFirstLine(0, "This failure keeps")
}

func TestPullRequestsShowAQuarantineAtOnce(t *testing.T) {
	const text, pulls = "the new flag is parsed as a duration", 7
	w := newQuarantineWorld(t)
	w.settings.Policy.PullComments = true
	var number int
	for range pulls {
		number = w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Red", PullRequest: true}).Number
		w.hub.SetAssociation(trackerRepo, "ann", "MEMBER")
		w.hub.Review(trackerRepo, number, "ann", ci.ReviewApproved)
		run := ci.Run{Job: "job-0", Build: fmt.Sprint("pull-", number), Kind: ci.Presubmit, Repo: trackerRepo, Branch: "main", Result: ci.Failure,
			Pulls: []ci.Pull{{Number: number, Head: fmt.Sprint("head", number)}}, Started: w.now()}
		attempts := []ci.Attempt{{Test: "TestBreaks0", Status: ci.Passed}, {Test: "TestSound", Status: ci.Failed, Text: text}}
		w.deliver([]*ci.Delivery{{Run: run, Reports: []ci.Report{{Path: "junit.xml", Attempts: attempts}}, Settled: true}})
	}
	storetest.Must(w.run())
	w.must(w.runner.Triage(t.Context(), w.project))
	waiting := func() int {
		return len(storetest.Must(w.runner.Query().PullQueues(t.Context(), w.project.ID, ""))[release.OnFlakes])
	}
	wantWaiting := func(want int) {
		t.Helper()
		if got := waiting(); got != want {
			t.Errorf("%d wait on flakes alone, want %d", got, want)
		}
	}
	wantWaiting(0)
	w.set(text, "The parser is being replaced.")
	// The first answers are found in the background.
	for deadline := time.Now().Add(time.Minute); waiting() < pulls && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	storetest.Must(w.run())
	w.wantComment(number, "**Quarantined**, so they do not block:\n\n- `TestSound`", "`The parser is being replaced.`")
	w.end(text)
	wantWaiting(0)
	w.set(text, "It takes longer.")
	wantWaiting(pulls)
	storetest.Must(w.st.Exec(t.Context(), `UPDATE quarantines SET until = now()`))
	wantWaiting(0)
}
