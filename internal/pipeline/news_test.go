package pipeline_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/notify"
	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/notifydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// newsWorld has one route, whose receiver it is. The bot is off.
type newsWorld struct {
	quarantineWorld
	given pipeline.Project
	heard []notify.Envelope
	// fault is the receiver's answer.
	fault error
}

func newNewsWorld(base quarantineWorld, route news.Route) *newsWorld {
	w := &newsWorld{quarantineWorld: base}
	w.given = pipeline.Project{Project: w.project, Bot: pipeline.BotSettings{Mode: bot.ModeOff}, Routes: []notify.Route{{Route: route, Sender: w}}}
	w.must(w.runner.Adopt(w.t.Context(), w.given))
	return w
}

var teamRoute = news.Route{Name: "team", Channel: news.Slack, Kinds: []news.Kind{news.KindBroken, news.KindRecovered, news.KindFlaky, news.KindSource}}

func (w *newsWorld) Send(_ context.Context, e notify.Envelope) error {
	if w.fault == nil || errors.Is(w.fault, notify.ErrUnanswered) {
		w.heard = append(w.heard, e)
	}
	return w.fault
}

// hears makes a pass in two processes at once, and checks that each message arrived once, with these words in it.
func (w *newsWorld) hears(parts ...string) {
	w.t.Helper()
	w.heard = nil
	var passes sync.WaitGroup
	for _, runner := range []*pipeline.Runner{w.runner, {Store: w.st, GitHub: w.client, Observer: unobserved{}, Now: w.now}} {
		passes.Go(func() {
			if _, err := runner.Pass(w.t.Context(), w.given); err != nil && !errors.Is(err, w.fault) {
				w.t.Error(err)
			}
		})
	}
	passes.Wait()
	texts := lists.Map(w.heard, func(e notify.Envelope) string { return e.Title + "\n" + e.Body() })
	if !slices.EqualFunc(texts, parts, strings.Contains) {
		w.t.Fatalf("it heard %q, want %q", texts, parts)
	}
}

func (w *newsWorld) deliveries() []notifydb.Delivery {
	return storetest.Must(notifydb.Deliveries(w.t.Context(), w.st, w.project.ID, 0, 100))
}

// wantOutcomes takes the newest first.
func (w *newsWorld) wantOutcomes(want string) {
	w.t.Helper()
	if got := lists.Map(w.deliveries(), func(d notifydb.Delivery) string { return string(d.Outcome) }); strings.Join(got, " ") != want {
		w.t.Fatalf("the outcomes are %v, want %s", got, want)
	}
}

func TestARouteHearsOfWhatBreaksAfterItsImport(t *testing.T) {
	base := newQuarantineWorld(t)
	base.build(5, 0)
	w := newNewsWorld(base, teamRoute)
	w.hears()
	w.build(5, 0, 1)
	w.hears("Broken: TestBreaks1\nError: TestBreaks1: " + breakages[1] + "\nWhere: job-1 on main")
	w.build(2, 0, 1)
	w.hears()
	w.build(10)
	w.hears("Recovered: TestBreaks1")
	w.wantOutcomes("sent sent")
}

// lateRuns stores runs of one job, a minute apart from so long ago. A fingerprint makes them a source's.
func (w *newsWorld) lateRuns(ago time.Duration, results, fingerprint string) {
	var deliveries []*ci.Delivery
	for i, result := range results {
		started := w.now().Add(time.Duration(i)*time.Minute - ago)
		run := ci.Run{Job: "late", Build: fmt.Sprint(started.Unix()), Kind: ci.Periodic, Repo: "o/code", Branch: "main", Commit: fmt.Sprintf("%040x", started.Unix()),
			Started: started, Finished: started.Add(time.Second), Result: ci.Success}
		attempt := ci.Attempt{Test: "TestLate", Status: ci.Passed}
		if result == 'x' {
			run.Result, attempt.Status, attempt.Text = ci.Failure, ci.Failed, breakages[0]
		}
		deliveries = append(deliveries, &ci.Delivery{Run: run, Settled: true, Fingerprint: cmp.Or(fingerprint, upload.Mark),
			Reports: []ci.Report{{Path: "junit.xml", Attempts: []ci.Attempt{attempt}}}})
	}
	w.deliver(deliveries)
}

func TestRunsThatBeganBeforeTheRouteAreNewsOnlyIfRecentAndAfterTheImport(t *testing.T) {
	for name, c := range map[string]struct {
		ago, pause  time.Duration
		fingerprint string
		want        []string
	}{
		"uploaded after a pause": {ago: 3 * time.Hour, pause: time.Minute, want: []string{"Broken: TestLate"}},
		"read in the next pass":  {ago: 3 * time.Hour, fingerprint: "read", want: []string{"Broken: TestLate"}},
		"in the same burst":      {ago: 3 * time.Hour, pause: -time.Hour},
		"old, after a stall":     {ago: 30 * time.Hour, pause: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			w := newNewsWorld(newQuarantineWorld(t), teamRoute)
			w.lateRuns(40*time.Hour, "..........", c.fingerprint)
			w.hears()
			storetest.Must(w.st.Exec(t.Context(), `UPDATE runs SET first_seen = now() - $2::interval WHERE project_id = $1`, w.project.ID, c.pause))
			w.lateRuns(c.ago, "xxxxx", c.fingerprint)
			w.hears(c.want...)
		})
	}
}

func TestAnEditOfARouteLosesNoBreakage(t *testing.T) {
	w := newNewsWorld(newQuarantineWorld(t), teamRoute)
	w.hears()
	w.build(5, 0)
	w.given.Routes[0].Jobs = []string{"job-*"}
	w.must(w.runner.Adopt(t.Context(), w.given))
	w.hears("Broken: TestBreaks0")
}

func TestABreakageNamesItsSuspects(t *testing.T) {
	w := newNewsWorld(newQuarantineWorld(t), teamRoute)
	w.hears()
	w.build(5, 1)
	between := historydb.CommitRange{Repo: "o/code", Base: fmt.Sprintf("%040x", w.builds-5), Head: fmt.Sprintf("%040x", w.builds-4)}
	w.must(historydb.SaveRange(t.Context(), w.st, w.project.ID, between, ci.Merges{Pulls: []ci.MergedPull{{Number: 7, Title: "Rotate the keys", Author: "ann"}}}, "", w.now()))
	w.hears("Suspect: #7 Rotate the keys, by ann")
}

func TestAFlakeIsToldOnceItHasFailedRuns(t *testing.T) {
	w := newNewsWorld(newQuarantineWorld(t), teamRoute)
	w.hears()
	w.flake(0)
	for range 2 {
		w.build(1, 1)
		w.build(3)
		w.hears()
	}
	w.build(1, 1)
	w.hears()
	w.build(3)
	w.hears("New flake: TestBreaks1")
}

func TestMessagesWaitInOrderForAReceiverThatIsDown(t *testing.T) {
	w := newNewsWorld(newQuarantineWorld(t), teamRoute)
	w.hears()
	w.fault = errors.New("down")
	w.build(5, 0)
	w.hears()
	w.build(10)
	w.hears()
	w.wantOutcomes("pending pending")
	w.fault = nil
	w.hears("Broken", "Recovered")

	// Nobody hears of the end of a breakage whose message was given up.
	w.fault = errors.New("down")
	w.build(5, 1)
	w.hears()
	w.advance(25 * time.Hour)
	w.hears()
	w.fault = nil
	w.build(10)
	w.hears()
	w.wantOutcomes("dropped failed sent sent")
}

func TestAfterAKillOnlyASignedWebhookIsSentAgain(t *testing.T) {
	for channel, want := range map[news.Channel][]string{news.Webhook: {"A test"}, news.Slack: nil, news.Email: nil} {
		w := newNewsWorld(newQuarantineWorld(t), news.Route{Name: "team", Channel: channel, Kinds: teamRoute.Kinds})
		decision := notifydb.Decision{Route: w.given.Routes[0].Route, Messages: []news.Message{{Kind: news.KindBroken, Title: "A test", Topics: []string{"a"}}}}
		for range 2 {
			w.must(notifydb.Save(t.Context(), w.st, w.project.ID, decision, w.now()))
		}
		first := storetest.Must(notifydb.Claim(t.Context(), w.st, w.deliveries()[0].ID, channel, w.now()))
		if w.hears(want...); want == nil {
			w.wantOutcomes("unanswered")
		} else if w.heard[0].ID != first.MessageID {
			t.Errorf("its id was %s, and is %s", first.MessageID, w.heard[0].ID)
		}
	}
}

func TestADeletedRunARestoreAndARemovedRouteLeaveNothingBehind(t *testing.T) {
	w := newNewsWorld(newQuarantineWorld(t), teamRoute)
	w.hears()
	w.fault = errors.New("down")
	w.build(6, 0)
	w.hears()
	run := storetest.Must(rundb.FindRuns(t.Context(), w.st, w.project.ID, "job-0", fmt.Sprint(w.builds)))
	w.must(rundb.DeleteRun(t.Context(), w.st, w.project.ID, run[0]))
	if d := w.deliveries()[0]; strings.Contains(fmt.Sprint(d), "TestBreaks") || strings.Contains(fmt.Sprint(d), "checksum") {
		t.Errorf("%+v", d)
	}

	w.must(notifydb.AfterRestore(t.Context(), w.st))
	w.build(5, 1)
	w.hears()
	w.wantOutcomes("dropped")

	w.build(5, 1, 2)
	w.hears()
	w.wantOutcomes("pending dropped")
	w.must(w.runner.Adopt(t.Context(), pipeline.Project{Project: w.project, Conventions: &config.Conventions{}}))
	w.wantOutcomes("dropped dropped")
}

func TestASourceIsToldOfOnceItsPassesHaveFailedForAWhile(t *testing.T) {
	w := newNewsWorld(newQuarantineWorld(t), teamRoute)
	source := storetest.Must(sourcedb.EnsureSource(t.Context(), w.st, w.project.ID, "/builds", time.Time{}, time.Time{}))
	pass := func(outcome error) { w.must(sourcedb.RecordPass(t.Context(), w.st, source.ID, outcome)) }
	pass(errors.New("no such folder"))
	pass(errors.New("no such folder"))
	w.hears()
	storetest.Must(w.st.Exec(t.Context(), `UPDATE sources SET failing_since = failing_since - interval '1 hour' WHERE id = $1`, source.ID))
	for _, want := range [][]string{{"Cannot read /builds\nError: no such folder"}, nil} {
		pass(errors.New("no such folder"))
		w.hears(want...)
	}
	pass(nil)
	w.hears("Read again: /builds")
	pass(errors.New("no such folder"))
	w.hears()
}

func TestTheDigestComesOnceAndHasTheHoursOfTheClusters(t *testing.T) {
	base := quarantineWorld{newBotWorld(t, "robot")}
	w := newNewsWorld(base, news.Route{Name: "team", Channel: news.Email, Owners: []string{"none", "nobody"}, Jobs: []string{"job-0", "job-1"}, Kinds: []news.Kind{news.KindDigest}})
	w.hears()
	w.advance(7 * 24 * time.Hour)
	w.hears("Broken tests: 2. Flaky tests: 0.\nCI hours lost: 0.0 h.\nCostly")
	w.build(10, 1)
	for i := range 3 {
		run := ci.Run{Job: "job-1", Build: fmt.Sprint("slow-", i), Kind: ci.Periodic, Repo: "o/code", Branch: "main", Started: w.now().Add(time.Duration(i) * time.Minute), Result: ci.Failure}
		run.Finished = run.Started.Add(time.Hour)
		w.deliver([]*ci.Delivery{{Run: run, Settled: true, Reports: []ci.Report{{Path: "junit.xml", Attempts: []ci.Attempt{{Test: "TestBreaks1", Status: ci.Failed, Text: breakages[1]}}}}}})
	}
	w.hears()
	w.advance(7 * 24 * time.Hour)
	w.hears("The week to 23 March for none\nBroken tests: 1, was 2. Flaky tests: 0, was 0.\nCI hours lost: 3.0 h, after 0.0 h the week before.\nBetter:\n- TestBreaks0\nCostly: TestBreaks1: certificate")
	week := historydb.Scope{ProjectID: w.project.ID, From: w.now().Add(-8 * 24 * time.Hour), To: w.now()}
	if worst := storetest.Must(w.runner.Query().Clusters(t.Context(), week, query.ClusterFilter{ByHarm: true, Limit: 1})); fmt.Sprintf("%.1f", worst[0].Harm.Hours) != "3.0" {
		t.Error(worst)
	}
	w.hears()
}

var botRoute = news.Route{Name: news.BotRoute, Channel: news.Slack, Kinds: []news.Kind{news.KindSet, news.KindQuarantine}}

func TestTheBotsWebhookHearsOfEachChangeOfASetOnce(t *testing.T) {
	w := newNewsWorld(quarantineWorld{newBotWorld(t, "robot")}, botRoute)
	w.fault = notify.ErrRefused
	w.hears()
	w.fault = nil
	w.hears("is broken")
	w.hears()
	w.build(80)
	w.fault = notify.ErrUnanswered
	w.hears("has recovered")
	w.fault = nil
	w.hears()
}

func TestTheBotsWebhookIsNotToldAgainWhatItsLogHas(t *testing.T) {
	w := newNewsWorld(quarantineWorld{newBotWorld(t, "robot")}, botRoute)
	w.must(botdb.BeginWrite(t.Context(), w.st, w.project.ID, 0, bot.Entry{At: w.now(), Action: "notify", Key: "old", Title: "all", Topic: "broken"}))
	w.hears()
	w.build(80)
	w.hears("has recovered")
}

func TestAQuarantinedCauseThatBreaksIsToldOnce(t *testing.T) {
	w := newNewsWorld(newQuarantineWorld(t), news.Route{Name: news.BotRoute, Channel: news.Slack, Kinds: []news.Kind{news.KindQuarantine}})
	w.flake(0)
	w.set(breakages[0], "Ask the pickers")
	w.hears()
	w.build(8, 0)
	w.hears("has turned into a breakage: TestBreaks0")
	w.build(1, 0)
	w.hears()
}
