package pipeline_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

const trackerRepo = "o/r"

var botEpoch = time.Date(2025, 3, 10, 12, 0, 0, 0, time.UTC)

// breakages have nothing in common, so that each is a cause of its own.
var breakages = []string{
	"checksum of the downloaded archive differs from the manifest",
	"certificate signed by unknown authority during the webhook handshake",
	"expected the scheduler queue to drain but pods remain pending",
	"panic: assignment to entry in nil map",
}

// botWorld is a project with breakages, and a stand-in GitHub with an empty tracker.
type botWorld struct {
	t        *testing.T
	st       *store.Store
	project  store.Project
	hub      *githubtest.Server
	client   *github.Client
	account  ci.Account
	settings pipeline.BotSettings
	// elapsed is in seconds since botEpoch. The client's pauses add to it.
	elapsed atomic.Int64
	// onPause may be nil.
	onPause func(time.Duration)

	runner    *pipeline.Runner
	delivered []*ci.Delivery
	// A pinnedCommit, if not 0, is what builds test. While skipping, they skip the breakages' tests that do not fail.
	builds, pinnedCommit int
	skipping             bool
}

func newBotWorld(t *testing.T, login string) *botWorld {
	t.Helper()
	st, _ := storetest.New(t)
	w := &botWorld{t: t, st: st, settings: pipeline.BotSettings{Mode: bot.ModeLive, Repo: trackerRepo}}
	var err error
	w.hub, err = githubtest.Start(githubtest.Options{Now: w.now})
	w.must(err)
	t.Cleanup(w.hub.Close)
	w.hub.AddRepo(trackerRepo)
	w.account = w.hub.AddToken("token", githubtest.Token{Login: login})
	w.useToken("token")
	w.newDatabase()
	w.build(6)
	w.build(5, 0, 1, 2, 3)
	return w
}

func (w *botWorld) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *botWorld) now() time.Time {
	return botEpoch.Add(time.Duration(w.elapsed.Load()) * time.Second)
}

func (w *botWorld) advance(d time.Duration) { w.elapsed.Add(int64(d.Seconds())) }

func (w *botWorld) useToken(token string) {
	var err error
	w.client, err = github.New(github.Options{BaseURL: w.hub.URL, Token: token, Sleep: func(_ context.Context, d time.Duration) error {
		w.advance(d)
		if w.onPause != nil {
			w.onPause(d)
		}
		return nil
	}})
	w.must(err)
	if w.runner != nil {
		w.runner.GitHub = w.client
	}
}

// newDatabase starts afresh from the CI's results.
func (w *botWorld) newDatabase() {
	w.t.Helper()
	var err error
	w.project, err = w.st.EnsureProject(w.t.Context(), rand.Text())
	w.must(err)
	w.runner = &pipeline.Runner{Store: w.st, GitHub: w.client, Observer: unobserved{}, Now: w.now}
	w.deliver(w.delivered)
}

func (w *botWorld) deliver(deliveries []*ci.Delivery) {
	w.t.Helper()
	_, err := rundb.NewWriter(w.st, w.project.ID).Save(w.t.Context(), deliveries)
	w.must(err)
	w.must(w.runner.Analyse(w.t.Context(), w.project))
}

// build lets CI run once a minute up to now, each time on a new commit. Each breakage has a job to itself, and fails if it is named.
func (w *botWorld) build(times int, failing ...int) {
	w.t.Helper()
	w.advance(time.Duration(times+1) * time.Minute)
	var deliveries []*ci.Delivery
	for n := range times {
		w.builds++
		started := w.now().Add(time.Duration(n-times) * time.Minute)
		for i, text := range breakages {
			run := ci.Run{Job: fmt.Sprint("job-", i), Build: fmt.Sprint(w.builds), Kind: ci.Periodic, Prow: true, Repo: "o/code", Branch: "main",
				Commit: fmt.Sprintf("%040x", cmp.Or(w.pinnedCommit, w.builds)), Started: started, Finished: started.Add(time.Second), Result: ci.Success}
			attempts := []ci.Attempt{{Test: fmt.Sprint("TestBreaks", i), Status: ci.Passed}, {Test: "TestSound", Status: ci.Passed}}
			if slices.Contains(failing, i) {
				run.Result, attempts[0].Status, attempts[0].Text = ci.Failure, ci.Failed, text
			} else if w.skipping {
				attempts[0].Status = ci.Skipped
			}
			deliveries = append(deliveries, &ci.Delivery{Run: run, Reports: []ci.Report{{Path: "junit.xml", Attempts: attempts}}, Settled: true})
		}
	}
	w.delivered = append(w.delivered, deliveries...)
	w.deliver(deliveries)
}

func (w *botWorld) tend(ctx context.Context, settings pipeline.BotSettings) (pipeline.BotResult, error) {
	return w.runner.Tend(ctx, pipeline.Project{Project: w.project, Bot: settings})
}

func (w *botWorld) run() (pipeline.BotResult, error) { return w.tend(w.t.Context(), w.settings) }

// wantPass runs the bot, and checks how many issues it filed and that each draft left is held in these words.
func (w *botWorld) wantPass(filed, drafts int, held, fault string) {
	w.t.Helper()
	result, err := w.run()
	if (err == nil) != (fault == "") || (err != nil && !strings.Contains(err.Error(), fault)) {
		w.t.Fatalf("the pass ended in %v, want %q", err, fault)
	}
	stored, err := botdb.Drafts(w.t.Context(), w.st, w.project.ID)
	w.must(err)
	if len(result.Filed) != filed || len(result.Drafts) != drafts || len(stored) != drafts {
		w.t.Fatalf("filed %d, drafted %d and stored %d; want %d filed and %d drafts", len(result.Filed), len(result.Drafts), len(stored), filed, drafts)
	}
	for _, draft := range stored {
		if (draft.Held == "") != (held == "") || !strings.Contains(draft.Held, held) {
			w.t.Errorf("a draft is held with %q, want %q", draft.Held, held)
		}
	}
}

func (w *botWorld) wantOneIssueEach() {
	w.t.Helper()
	for _, text := range breakages {
		issues := slices.DeleteFunc(w.hub.Issues(w.settings.Repo), func(issue ci.Issue) bool {
			return issue.Author.Login == "stranger" || !strings.Contains(issue.Body, text)
		})
		if len(issues) != 1 {
			w.t.Fatalf("%d issues for %q", len(issues), text)
		}
	}
}

// outcomes is the log, oldest first.
func (w *botWorld) outcomes() string {
	entries, err := botdb.Log(w.t.Context(), w.st, w.project.ID, 0, 0)
	w.must(err)
	var words []string
	for _, entry := range slices.Backward(entries) {
		if entry.Reason == "" || entry.ClusterID == 0 {
			w.t.Errorf("an entry lacks its reason or cluster: %+v", entry)
		}
		words = append(words, string(entry.Outcome))
	}
	return strings.Join(words, " ")
}

func (w *botWorld) wantLog(want string) {
	w.t.Helper()
	if got := w.outcomes(); got != want {
		w.t.Errorf("the log is %q, want %q", got, want)
	}
}

// crashWhileFiling leaves what a bot leaves that is killed between recording a write and recording
// its answer. It returns the rest of that write, or nil if there was nothing to file.
func (w *botWorld) crashWhileFiling() (arrive func()) {
	w.t.Helper()
	settings := w.settings
	settings.Mode = bot.ModePlan
	result, err := w.tend(w.t.Context(), settings)
	i := slices.IndexFunc(result.Drafts, func(d bot.Draft) bool { return d.Held == "" })
	if err != nil || i < 0 {
		return nil
	}
	mirrored, err := pipeline.MirrorIssues(w.t.Context(), w.st, w.client, w.project, settings.Repo)
	if err != nil {
		return nil
	}
	draft, key := result.Drafts[i], fmt.Sprint("crash", len(w.hub.Requests()))
	entry := bot.Entry{At: w.now(), Action: bot.File, Key: key, Signatures: draft.Signatures, Reason: draft.Reason}
	if botdb.BeginWrite(w.t.Context(), w.st, w.project.ID, mirrored.Repo.ID, entry) != nil {
		return nil
	}
	return func() {
		w.hub.AddIssue(settings.Repo, ci.Issue{Title: draft.Title, Body: draft.MarkedBody(key), Author: w.account})
	}
}
